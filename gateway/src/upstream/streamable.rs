//! Streamable HTTP towards a server: a POST for each message, and for a legacy server a stream of its own.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use reqwest::{Response, StatusCode, header::HeaderMap};
use tokio::{
    sync::oneshot,
    task::JoinHandle,
    time::{sleep, timeout},
};
use tokio_util::task::TaskTracker;
use zkmcp_facts::Method;
use zkmcp_gate::Failure;

use super::{
    inbound::Inbound,
    lifetime::Ending,
    messages::Messages,
    rejection::Rejection,
    remote::{Remote, Unaccepted},
    session::{PATIENCE, ServerSession},
    transport::{Numbered, Transport},
};
use crate::{
    web::{EVENT_STREAM, media_type},
    wire::{Request, events::Events, headers},
};

/// Between two tries at a stream, unless the server names a time within these.
const SHORTEST_WAIT: Duration = Duration::from_millis(100);
const USUAL_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// How often in a row a call's stream may fail to open again.
const RESUMPTIONS: usize = 5;

/// A server that asks without end, and takes no answer, gets no more than this at once.
const MAX_TELLING: usize = 1000;

pub(super) struct Streamable {
    session: ServerSession,
    inbound: Arc<Inbound>,
    /// Reads the session's own stream. It finishes if the server has none.
    listener: OnceLock<JoinHandle<Option<()>>>,
    telling: TaskTracker,
}

pub(super) fn open(
    remote: Arc<Remote>,
    caller: Option<&str>,
    inbound: Arc<Inbound>,
) -> Arc<Streamable> {
    let session = ServerSession::new(remote, caller, inbound.clone());
    let transport = Arc::new(Streamable {
        session,
        inbound,
        listener: OnceLock::new(),
        telling: TaskTracker::new(),
    });
    tokio::spawn(transport.clone().end_when_closed());
    transport
}

#[tonic::async_trait]
impl Transport for Streamable {
    fn is_http(&self) -> bool {
        true
    }

    async fn prepare(&self) -> Result<(), Failure> {
        self.session.remote.token().await.map(drop)
    }

    fn ask(
        self: Arc<Self>,
        Numbered {
            number,
            request,
            routing,
            stop,
        }: Numbered,
    ) -> Result<(), Failure> {
        tokio::spawn(stop.run_until_cancelled_owned(async move {
            let following = self.follow(number, request, routing);
            if let Some(Err(failure)) = self
                .inbound
                .lifetime
                .ended
                .run_until_cancelled(following)
                .await
            {
                self.inbound.board().settle(number, Err(failure), None);
            }
        }));
        Ok(())
    }

    async fn tell(self: Arc<Self>, notification: &Request) {
        self.post_unanswered(notification.write(None)).await;
        if notification.method() == "notifications/initialized" {
            let (opened, open) = oneshot::channel();
            self.listener.get_or_init(|| {
                let ended = self.inbound.lifetime.ended.clone();
                tokio::spawn(ended.run_until_cancelled_owned(self.clone().listen(opened)))
            });
            // A server drops what it has to say while there is no stream. Some send no head until they speak.
            _ = timeout(2 * SHORTEST_WAIT, open).await;
        }
    }

    fn tell_soon(self: Arc<Self>, message: String) {
        if self.telling.len() < MAX_TELLING && !self.inbound.lifetime.ended.is_cancelled() {
            let transport = self.clone();
            self.telling
                .spawn(async move { transport.post_unanswered(message).await });
        }
    }
}

impl Streamable {
    fn awaits(&self, number: u64) -> bool {
        self.inbound.board().awaits(number)
    }

    async fn follow(
        self: &Arc<Self>,
        number: u64,
        request: Request,
        routing: Option<HeaderMap>,
    ) -> Result<(), Failure> {
        let is_legacy = routing.is_none();
        let mut more = routing.unwrap_or_default();
        more.extend(headers::trace(&request));
        let repeatable = Method::from_name(request.method()).is_none();
        let body = request.write(Some(&number.to_string()));
        drop(request);
        let response = match self.session.post(more, body, repeatable).await {
            Ok(response) => response,
            Err(Unaccepted::Failed(failure)) => return Err(failure),
            Err(Unaccepted::Rejected(rejection)) => return self.rejected(number, &rejection).await,
        };
        if is_legacy {
            self.session.take_id_from(&response);
        }
        let is_deferred = response.status() == StatusCode::ACCEPTED;
        let mut events = Events::new();
        let mut cut = self.read(response, &mut events, Some(number)).await.err();
        // The answer to a request that was only accepted comes on the session's own stream.
        while is_deferred
            && self.awaits(number)
            && self.listener.get().is_some_and(|it| !it.is_finished())
        {
            sleep(SHORTEST_WAIT).await;
        }
        let mut failures = 0;
        while is_legacy && events.last_id.is_some() && self.awaits(number) && failures < RESUMPTIONS
        {
            sleep(wait(&events)).await;
            let before = events.last_id.clone();
            match self.session.get(&mut events).await {
                Ok(response) if is_stream(&response) => {
                    cut = self.read(response, &mut events, Some(number)).await.err()
                }
                Err(Unaccepted::Rejected(rejection)) if rejection.is_final() => break,
                _ => {}
            }
            failures = if events.last_id == before {
                failures + 1
            } else {
                0
            };
        }
        Err(match cut {
            Some(why) => Failure::unanswered(format!("the connection to the server failed: {why}")),
            None => Failure::unanswered("the server's response ended without an answer"),
        })
    }

    /// Ends a request that the server has turned away, with the server's own error if that says it all.
    async fn rejected(&self, number: u64, rejection: &Rejection) -> Result<(), Failure> {
        let mut failure = rejection.failure(&self.session.remote.remedy);
        if self.session.is_forgotten(rejection).await {
            self.session.forget();
            failure.told =
                "the server has ended its session; the next request opens a new one".into();
            failure.is_passing = !failure.sent;
            failure.wants_login = false;
        } else if !rejection.has_next_step()
            && let Some(answer) = rejection.answer_to(number)
        {
            let answer = self.inbound.screened_answer(number, Ok(answer)).await;
            self.inbound.board().settle(number, answer, None);
            return Ok(());
        }
        Err(self
            .inbound
            .quoting(number, failure, &rejection.words())
            .await)
    }

    /// Delivers the messages in a response's body. `stream` is the request that it is the response to.
    async fn read(
        self: &Arc<Self>,
        response: Response,
        events: &mut Events,
        stream: Option<u64>,
    ) -> Result<(), String> {
        let mut messages = Messages::of(response);
        while stream.is_none_or(|number| self.awaits(number)) {
            let frames = messages.next(events).await?;
            if frames.is_empty() {
                return Ok(());
            }
            for frame in frames {
                self.session.forget_if_told_by(&frame).await;
                self.inbound.deliver(frame, stream, self.clone()).await;
            }
        }
        // A server need not end a stream that it has answered on. If it does, its connection is used again.
        if let Ok(Ok(frames)) = timeout(USUAL_WAIT, messages.next(events)).await {
            for frame in frames {
                self.inbound.deliver(frame, stream, self.clone()).await;
            }
        }
        Ok(())
    }

    async fn post_unanswered(&self, message: String) {
        let why = match timeout(PATIENCE, self.session.post(HeaderMap::new(), message, true)).await
        {
            Ok(Ok(_)) => return,
            Ok(Err(Unaccepted::Rejected(rejection))) => {
                if rejection.status == StatusCode::NOT_FOUND && self.session.has_id() {
                    self.session.forget();
                }
                rejection.failure(&self.session.remote.remedy).told
            }
            Ok(Err(Unaccepted::Failed(failure))) => failure.cause().to_owned(),
            Err(_) => "it did not answer".into(),
        };
        tracing::warn!("the server did not take a message: {why}");
    }

    /// The session's own stream, opened again whenever it ends, unless the server has none.
    async fn listen(self: Arc<Self>, opened: oneshot::Sender<()>) {
        let mut events = Events::new();
        let mut opened = Some(opened);
        let mut backoff = Duration::ZERO;
        loop {
            let response = self.session.get(&mut events).await;
            let first = opened.take().is_some();
            match response {
                Ok(response) if is_stream(&response) => {
                    backoff = Duration::ZERO;
                    _ = self.read(response, &mut events, None).await;
                }
                Ok(_) if first => return,
                Err(Unaccepted::Rejected(rejection)) if first && rejection.is_final() => return,
                // The server has restarted. The next call gets a new session, and is not spent on this one.
                Err(Unaccepted::Rejected(rejection))
                    if !first && self.session.is_forgotten(&rejection).await =>
                {
                    return self.session.forget();
                }
                _ => backoff = (2 * backoff).clamp(USUAL_WAIT, LONGEST_WAIT),
            }
            sleep(wait(&events).max(backoff)).await;
        }
    }

    async fn end_when_closed(self: Arc<Self>) {
        let lifetime = &self.inbound.lifetime;
        lifetime.closing.cancelled().await;
        self.telling.close();
        // This also lets the request that found the session gone say so.
        let finished = async {
            while self.inbound.board().has_work() {
                sleep(Duration::from_millis(10)).await;
            }
            self.telling.wait().await;
        };
        _ = timeout(lifetime.patience().max(SHORTEST_WAIT), finished).await;
        _ = timeout(USUAL_WAIT, self.session.delete()).await;
        let why = "the session with the server has ended".into();
        self.inbound.end(Ending {
            why,
            exit_code: None,
        });
    }
}

fn wait(events: &Events) -> Duration {
    events
        .retry
        .unwrap_or(USUAL_WAIT)
        .clamp(SHORTEST_WAIT, LONGEST_WAIT)
}

fn is_stream(response: &Response) -> bool {
    media_type(response.headers()) == EVENT_STREAM
}
