//! One conversation with a server: the requests in flight, and which of them each message belongs to.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, OnceLock},
    time::Duration,
};

use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio_util::sync::CancellationToken;
use zkmcp_facts::{Method, Shown};
use zkmcp_gate::{Failure, lock};

use super::{Exchange, Owner, ServerRequest, pipe::Pipe, session::Session};
use crate::{
    activity::{Activity, Busy},
    screen::{Screen, Subject},
    wire::{
        Era, INTERNAL_ERROR, Object, Permitted, Request, Response, Unguarded,
        frame::Frame,
        from_server::{self, FromServer},
        headers::{self, Binding},
        id_key,
        revision::SUBSCRIPTION_KEY,
    },
};

/// Of a server's messages that the client has yet to take. Past it, the server is not read.
const MAX_UNREAD_BYTES: usize = 64 << 20;

pub(super) enum Transport {
    Pipe(Pipe),
    Http(Arc<Session>),
}

/// The result of `initialize`, or of `server/discover`.
pub(crate) struct Greeting {
    pub(crate) era: Era,
    pub(crate) result: String,
}

#[derive(Clone)]
pub(crate) struct Ending {
    pub(crate) why: String,
    /// A process's, if it ended by itself.
    pub(crate) exit_code: Option<i32>,
}

pub(crate) enum Event {
    Notification(Request),
    Request(ServerRequest),
    Answer(Result<Response, Failure>),
}

/// An event, and its share of what may be unread.
pub(crate) type Delivery = (Event, Option<OwnedSemaphorePermit>);

pub struct Link {
    pub(super) transport: Transport,
    pub(crate) activity: Activity,
    greeting: Mutex<Option<Arc<Greeting>>>,
    screen: Option<Arc<Screen>>,
    pub(super) board: Mutex<Board>,
    unread: Arc<Semaphore>,
    /// From now on it takes no request.
    pub(crate) closing: CancellationToken,
    patience: OnceLock<Duration>,
    pub(super) ended: CancellationToken,
    ending: OnceLock<Ending>,
}

pub(crate) struct Opened {
    pub(crate) link: Arc<Link>,
    pub(crate) busy: Busy,
    /// What belongs to no request. It closes when the link has ended.
    pub(crate) general: mpsc::UnboundedReceiver<Delivery>,
}

pub(super) struct Board {
    /// An id is never used twice, so a late answer to a cancelled call cannot be taken for another's.
    last_id: u64,
    pub(super) pending: BTreeMap<u64, Pending>,
    pub(super) general: Option<mpsc::UnboundedSender<Delivery>>,
}

pub(super) struct Pending {
    subject: Subject,
    events: mpsc::UnboundedSender<Delivery>,
    progress: Option<String>,
    /// Its client has been asked for input, and nothing reads its events until the client is back.
    pub(super) parked: bool,
}

impl Link {
    pub(super) fn open(transport: Transport, owner: &Owner) -> Opened {
        let (activity, busy) = Activity::new();
        let (sender, general) = mpsc::unbounded_channel();
        let link = Self {
            transport,
            activity,
            greeting: Mutex::default(),
            screen: owner.screen.clone(),
            board: Mutex::new(Board { last_id: 0, pending: BTreeMap::new(), general: Some(sender) }),
            unread: Arc::new(Semaphore::new(MAX_UNREAD_BYTES)),
            closing: CancellationToken::new(),
            patience: OnceLock::new(),
            ended: CancellationToken::new(),
            ending: OnceLock::new(),
        };
        Opened { link: Arc::new(link), busy, general }
    }

    pub(crate) fn greeting(&self) -> Option<Arc<Greeting>> {
        lock(&self.greeting).clone()
    }

    pub(crate) fn set_greeting(&self, era: Era, result: &str) {
        *lock(&self.greeting) = Some(Arc::new(Greeting { era, result: result.into() }));
    }

    /// A client that skips the handshake is taken to know that its server is a legacy one.
    pub(crate) fn era(&self) -> Era {
        self.greeting().map_or(Era::Legacy, |greeting| greeting.era)
    }

    /// Whether a call's arguments may have to go into headers too.
    pub(crate) fn mirrors_arguments(&self) -> bool {
        self.is_http() && self.era() == Era::Modern
    }

    fn is_http(&self) -> bool {
        matches!(self.transport, Transport::Http(_))
    }

    /// Does now what would otherwise fail a call after it is spent.
    pub(crate) async fn prepare(&self) -> Result<(), Failure> {
        let Transport::Http(session) = &self.transport else { return Ok(()) };
        session.remote.token().await.map(drop)
    }

    /// Sends a request that needs no permit.
    pub fn ask(self: &Arc<Self>, request: Unguarded) -> Exchange {
        self.send(request.into_request(), &[])
    }

    /// Sends a call, once. The `bindings` are its tool's.
    pub(crate) fn call(self: &Arc<Self>, request: Permitted, bindings: &[Binding]) -> Exchange {
        self.send(request.into_request(), bindings)
    }

    fn send(self: &Arc<Self>, mut request: Request, bindings: &[Binding]) -> Exchange {
        let is_modern = self.era() == Era::Modern || request.method == "server/discover";
        let routing = is_modern.then(|| headers::routing(&request, bindings));
        let (events, received) = mpsc::unbounded_channel();
        let stop = CancellationToken::new();
        let subject = Subject::answer_to(&request);
        let mut board = lock(&self.board);
        board.last_id += 1;
        let number = board.last_id;
        let method = request.method;
        let mut progress = request.meta().get("progressToken").and_then(id_key);
        // Stateless clients of one agent share a link, and each picks its tokens alone.
        if progress.is_some() && board.pending.values().any(|pending| pending.progress == progress) {
            request = request.with_meta("progressToken", progress.insert(format!("\"zkmcp-{number}\"")));
        }
        board.pending.insert(number, Pending { subject, events, progress, parked: false });
        drop(board);
        let cancels_by_closing = self.is_http() && routing.is_some();
        let sent = match &self.transport {
            _ if self.closing.is_cancelled() => Err(Failure::unreachable(self.why_closed())),
            Transport::Pipe(pipe) => pipe.send(request.write(Some(&number.to_string()))),
            Transport::Http(session) => {
                let posting = session.clone().ask(self.clone(), number, request, routing);
                tokio::spawn(stop.clone().run_until_cancelled_owned(posting));
                Ok(())
            }
        };
        sent.unwrap_or_else(|failure| self.settle(number, Err(failure), None));
        let silent = cancels_by_closing || matches!(method, "initialize" | "server/discover");
        let notice = (!silent).then(|| Request::new("notifications/cancelled", "{}"));
        Exchange { link: self.clone(), number, received, notice, stop: Some(stop.drop_guard()) }
    }

    /// Sends a notification, ahead of whatever is sent once this has returned.
    pub(crate) async fn tell(self: &Arc<Self>, notification: Unguarded) {
        let message = notification.write(None);
        match &self.transport {
            Transport::Pipe(_) => self.tell_soon(message),
            Transport::Http(session) => session.tell(self, message).await,
        }
    }

    pub(super) fn tell_soon(self: &Arc<Self>, message: String) {
        match &self.transport {
            Transport::Pipe(pipe) => pipe.send(message).unwrap_or_else(|failure| {
                tracing::warn!("dropped a message for the server: {}", failure.told)
            }),
            Transport::Http(session) => session.tell_soon(self.clone(), message),
        }
    }

    /// Passes on what a server has sent. `stream` is the request in whose response it came.
    pub(super) async fn deliver(self: &Arc<Self>, frame: Frame, stream: Option<u64>) {
        for message in frame.unbatched() {
            self.deliver_one(message, stream).await;
        }
    }

    async fn deliver_one(self: &Arc<Self>, frame: Frame, stream: Option<u64>) {
        let bytes = frame.text.as_ref().map_or(0, String::len) + 1024;
        let share =
            self.unread.clone().acquire_many_owned(u32::try_from(bytes).unwrap_or(u32::MAX)).await.ok();
        let message =
            from_server::read(&frame, self.screen.as_ref().map_or(&[], |screen| screen.defences().methods));
        drop(frame);
        match message {
            None => {}
            Some(FromServer::Refused { unknown, answer }) => {
                if let Some((screen, method)) = self.screen.as_ref().zip(unknown) {
                    screen.unknown("server", &method, answer.is_some()).await;
                }
                answer.into_iter().for_each(|answer| self.tell_soon(answer));
            }
            Some(FromServer::Response { number, response }) => {
                // An error about a request that the server could not read has no id.
                let is_error = response.as_ref().is_ok_and(|response| response.error_code().is_some());
                let Some(number) = number.or(stream.filter(|_| is_error)) else { return };
                self.settle(number, self.screened_answer(number, response).await, share);
            }
            Some(FromServer::Request { id, request }) => {
                let mut question =
                    ServerRequest { id, request: Request { params: None, ..request }, link: self.clone() };
                match self.screened(request).await {
                    Ok(request) => question.request = request,
                    Err(why) => return question.refuse(&why),
                }
                self.route(stream, (Event::Request(question), share));
            }
            Some(FromServer::Notification(notification)) => match self.listen_ended_by(&notification) {
                Some(number) => self.settle(number, Ok(Response::empty()), None),
                None => {
                    if let Ok(notification) = self.screened(notification).await {
                        self.route(stream, (Event::Notification(notification), share));
                    }
                }
            },
        }
    }

    pub(super) async fn screened_answer(
        &self,
        number: u64,
        response: Result<Response, String>,
    ) -> Result<Response, Failure> {
        let subject = lock(&self.board).pending.get(&number).map(|pending| pending.subject.clone());
        match (self.screen.as_ref().zip(subject), response) {
            (Some((screen, subject)), Ok(response)) => screen.response(&subject, self.era(), response).await,
            (Some((screen, subject)), Err(why)) => Err(screen.unreadable(&subject, why).await),
            (None, response) => response.map_err(Failure::unanswered),
        }
    }

    /// A request's failure, with what the server said of it outside JSON-RPC. That is screened as an error is.
    pub(super) async fn quoting(&self, number: u64, mut failure: Failure, words: &str) -> Failure {
        if words.is_empty() {
            return failure;
        }
        match self.screened_answer(number, Ok(Response::error(INTERNAL_ERROR, words))).await {
            Ok(Response::Error(error) | Response::Result(error)) => {
                let words = Object::of(&error).string("message").unwrap_or_default();
                failure.told += &format!(" (it said: {})", abridged(&words));
            }
            Err(withheld) => failure.told += &format!(" (its words are withheld: {})", withheld.told),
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
        let id = notification.params().get("requestId").filter(|_| self.era() == Era::Modern)?;
        let number = id_key(id)?.parse().ok()?;
        (lock(&self.board).pending.get(&number)?.subject.method() == "subscriptions/listen").then_some(number)
    }

    fn route(&self, stream: Option<u64>, delivery: Delivery) {
        let board = lock(&self.board);
        let owner =
            stream.and_then(|number| board.pending.get(&number)).or_else(|| board.owner_of(&delivery.0));
        if owner.is_some_and(|owner| owner.parked) && matches!(delivery.0, Event::Notification(_)) {
            return;
        }
        if let Some(events) = owner.map(|owner| &owner.events).or(board.general.as_ref()) {
            _ = events.send(delivery);
        }
    }

    /// Ends a request, unless it has ended.
    pub(super) fn settle(
        &self,
        number: u64,
        answer: Result<Response, Failure>,
        share: Option<OwnedSemaphorePermit>,
    ) {
        let pending = lock(&self.board).pending.remove(&number);
        _ = pending.map(|pending| pending.events.send((Event::Answer(answer), share)));
    }

    pub(super) fn awaits(&self, number: u64) -> bool {
        lock(&self.board).pending.contains_key(&number)
    }

    /// Whether an answer is due that a client is waiting for.
    pub(super) fn has_work(&self) -> bool {
        lock(&self.board)
            .pending
            .values()
            .any(|pending| !pending.parked && pending.subject.method() != "subscriptions/listen")
    }

    /// Hangs up. The server has `patience` to finish what it was sent.
    pub(crate) fn close(&self, patience: Duration) {
        _ = self.patience.set(patience);
        self.closing.cancel();
    }

    pub(super) fn patience(&self) -> Duration {
        self.patience.get().copied().unwrap_or_default()
    }

    pub(super) fn end(&self, ending: Ending) {
        let why = &self.ending.get_or_init(|| ending).why;
        self.closing.cancel();
        let mut board = lock(&self.board);
        for pending in std::mem::take(&mut board.pending).into_values() {
            _ = pending.events.send((Event::Answer(Err(Failure::unanswered(why))), None));
        }
        board.general = None;
        self.ended.cancel();
    }

    pub(crate) async fn ended(&self) -> Ending {
        self.ended.cancelled().await;
        self.ending.get().cloned().unwrap_or(Ending { why: self.why_closed(), exit_code: None })
    }

    pub(crate) fn why_closed(&self) -> String {
        self.ending.get().map_or("the server has ended".into(), |ending| ending.why.clone())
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
    let end = words.split_at(words.floor_char_boundary(words.len() - EACH_END)).1;
    format!("{} … {}", Shown(start), Shown(end))
}

impl Board {
    /// A pipe does not say which request a message belongs to. Where the message does not either, it is
    /// taken for the latest call's. All requests on a link are one agent's, so a wrong guess leaks nothing.
    fn owner_of(&self, event: &Event) -> Option<&Pending> {
        let latest_call = || {
            let calls =
                self.pending.values().filter(|pending| Method::from_name(pending.subject.method()).is_some());
            calls.max_by_key(|pending| !pending.parked)
        };
        let Event::Notification(notification) = event else { return latest_call() };
        if let Some(subscription) = notification.meta().get(SUBSCRIPTION_KEY) {
            return self.pending.get(&subscription.trim_matches('"').parse().ok()?);
        }
        match notification.method {
            "notifications/progress" => {
                let token = notification.params().get("progressToken").and_then(id_key)?;
                self.pending.values().find(|pending| pending.progress.as_ref() == Some(&token))
            }
            "notifications/message" | "notifications/cancelled" => latest_call(),
            _ => None,
        }
    }
}
