//! The receiving half of a link: each message from the server is read, screened and put on the board.

use std::sync::{Arc, Mutex, MutexGuard};

use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc::UnboundedSender};
use zkmcp_facts::Shown;
use zkmcp_gate::{Failure, lock};

use super::{
    board::Board,
    event::{Delivery, ServerEvent, ServerRequest},
    lifetime::{Ending, Lifetime},
    transport::Transport,
};
use crate::{
    screen::Screen,
    wire::{
        Era, INTERNAL_ERROR, Request, Response,
        frame::Frame,
        from_server::{self, FromServer},
        id_key,
        revision::Greeting,
    },
};

/// Of a server's messages that the client has yet to take. Past it, the server is not read.
const MAX_UNREAD_BYTES: usize = 64 << 20;

pub(super) struct Inbound {
    pub(super) lifetime: Lifetime,
    greeting: Mutex<Option<Arc<Greeting>>>,
    screen: Option<Arc<Screen>>,
    board: Mutex<Board>,
    unread: Arc<Semaphore>,
}

impl Inbound {
    pub(super) fn new(screen: Option<Arc<Screen>>, general: UnboundedSender<Delivery>) -> Self {
        Self {
            lifetime: Lifetime::default(),
            greeting: Mutex::default(),
            screen,
            board: Mutex::new(Board::new(general)),
            unread: Arc::new(Semaphore::new(MAX_UNREAD_BYTES)),
        }
    }

    pub(super) fn board(&self) -> MutexGuard<'_, Board> {
        lock(&self.board)
    }

    pub(super) fn greeting(&self) -> Option<Arc<Greeting>> {
        lock(&self.greeting).clone()
    }

    pub(super) fn set_greeting(&self, greeting: Greeting) {
        *lock(&self.greeting) = Some(Arc::new(greeting));
    }

    /// A client that skips the handshake is taken to know that its server is a legacy one.
    pub(super) fn era(&self) -> Era {
        self.greeting().map_or(Era::Legacy, |greeting| greeting.era)
    }

    /// Passes on what a server has sent. `stream` is the request in whose response it came.
    pub(super) async fn deliver(
        &self,
        frame: Frame,
        stream: Option<u64>,
        from: Arc<dyn Transport>,
    ) {
        for message in frame.unbatched() {
            self.deliver_one(message, stream, from.clone()).await;
        }
    }

    async fn deliver_one(&self, frame: Frame, stream: Option<u64>, from: Arc<dyn Transport>) {
        let unread = self.share_for(&frame).await;
        let allowed = self
            .screen
            .as_ref()
            .map_or(&[][..], |screen| &screen.defences().methods);
        let Some(message) = from_server::read(&frame, allowed) else {
            return;
        };
        drop(frame);
        match message {
            FromServer::Refused { unknown, answer } => {
                if let Some((screen, method)) = self.screen.as_ref().zip(unknown) {
                    screen
                        .reporter
                        .unknown("server", &method, answer.is_some())
                        .await;
                }
                if let Some(answer) = answer {
                    from.tell_soon(answer);
                }
            }
            FromServer::Response { number, response } => {
                // An error about a request that the server could not read has no id.
                let is_error = matches!(response, Ok(Response::Error(_)));
                let Some(number) = number.or(stream.filter(|_| is_error)) else {
                    return;
                };
                let answer = self.screened_answer(number, response).await;
                self.board().settle(number, answer, unread);
            }
            FromServer::Request { id, request } => {
                let closing = self.lifetime.closing.clone();
                let mut question = ServerRequest {
                    id,
                    request: request.without_params(),
                    transport: from,
                    closing,
                };
                match self.screened(request).await {
                    Ok(request) => question.request = request,
                    Err(why) => return question.refuse(&why),
                }
                self.board().route(
                    stream,
                    Delivery {
                        event: ServerEvent::Request(question),
                        unread,
                    },
                );
            }
            FromServer::Notification(notification) => {
                if let Some(number) = self.listen_ended_by(&notification) {
                    self.board().settle(number, Ok(Response::empty()), None);
                } else if let Ok(notification) = self.screened(notification).await {
                    let event = ServerEvent::Notification(notification);
                    self.board().route(stream, Delivery { event, unread });
                }
            }
        }
    }

    /// Waits until the client has taken enough of what came before.
    async fn share_for(&self, frame: &Frame) -> Option<OwnedSemaphorePermit> {
        let bytes = frame.text.as_ref().map_or(0, String::len) + 1024;
        let bytes = u32::try_from(bytes).unwrap_or(u32::MAX);
        self.unread.clone().acquire_many_owned(bytes).await.ok()
    }

    pub(super) async fn screened_answer(
        &self,
        number: u64,
        response: Result<Response, String>,
    ) -> Result<Response, Failure> {
        let subject = self.board().subject(number);
        match (self.screen.as_ref().zip(subject), response) {
            (Some((screen, subject)), Ok(response)) => {
                screen.response(&subject, self.era(), response).await
            }
            (Some((screen, subject)), Err(why)) => Err(screen.unreadable(&subject, why).await),
            (None, response) => response.map_err(Failure::unanswered),
        }
    }

    /// A request's failure, with what the server said of it outside JSON-RPC. That is screened as an error is.
    pub(super) async fn quoting(&self, number: u64, mut failure: Failure, words: &str) -> Failure {
        if words.is_empty() {
            return failure;
        }
        match self
            .screened_answer(number, Ok(Response::error(INTERNAL_ERROR, words)))
            .await
        {
            Ok(Response::Error(error) | Response::Result(error)) => {
                let words = error.string("message").unwrap_or_default();
                failure.told += &format!(" (it said: {})", abridged(&words));
            }
            Err(withheld) => {
                failure.told += &format!(" (its words are withheld: {})", withheld.told)
            }
        }
        failure
    }

    async fn screened(&self, request: Request) -> Result<Request, String> {
        match &self.screen {
            Some(screen) => screen.request(request).await,
            None => Ok(request),
        }
    }

    /// A modern server on stdio ends a subscription by cancelling the request that opened it.
    fn listen_ended_by(&self, notification: &Request) -> Option<u64> {
        let id = notification
            .params()
            .get("requestId")
            .filter(|_| self.era() == Era::Modern)?;
        let number = id_key(id)?.parse().ok()?;
        self.board().is_subscription(number).then_some(number)
    }

    pub(super) fn end(&self, ending: Ending) {
        let why = &self.lifetime.ending.get_or_init(|| ending).why;
        self.lifetime.closing.cancel();
        self.board().end(why);
        self.lifetime.ended.cancel();
    }
}

/// On one line. Its end is kept, since the screen puts its warning there.
fn abridged(words: &str) -> String {
    const EACH_END: usize = 300;
    let words = words.split_whitespace().collect::<Vec<_>>().join(" ");
    if words.len() <= 2 * EACH_END {
        return Shown(&words).to_string();
    }
    let start = words.split_at(words.floor_char_boundary(EACH_END)).0;
    let end = words
        .split_at(words.floor_char_boundary(words.len() - EACH_END))
        .1;
    format!("{} … {}", Shown(start), Shown(end))
}
