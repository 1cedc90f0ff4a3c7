//! Streamable HTTP towards a server: a POST for each message, and for a legacy server a session and
//! a stream of its own.

use std::{
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use reqwest::{
    Method, Response, StatusCode,
    header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue},
};
use tokio::{
    task::JoinHandle,
    time::{sleep, timeout},
};
use tokio_util::task::TaskTracker;
use zkmcp_facts::Digest;
use zkmcp_gate::{Failure, lock};

use super::{
    Ending, Link, Opened, Owner, Remote, link::Transport, liveness, messages::Messages, rejection::Rejection,
    remote::Unaccepted,
};
use crate::{
    web::{EVENT_STREAM, JSON, media_type},
    wire::{
        Object, Request,
        events::Events,
        frame::Frame,
        from_server::{self, FromServer},
        headers,
    },
};

/// For the server to accept a notification or a response, or to answer a ping.
const PATIENCE: Duration = Duration::from_secs(10);

/// Between two tries at a stream, unless the server names a time within these.
const SHORTEST_WAIT: Duration = Duration::from_millis(100);
const USUAL_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// How often in a row a call's stream may fail to open again.
const RESUMPTIONS: usize = 5;

pub(super) struct Session {
    pub(super) remote: Arc<Remote>,
    caller: Option<HeaderValue>,
    id: Mutex<Option<HeaderValue>>,
    /// Reads the session's own stream. It finishes if the server has none.
    listener: OnceLock<JoinHandle<Option<()>>>,
    pings: AtomicU64,
    /// The server no longer knows the id.
    forgotten: OnceLock<()>,
    telling: TaskTracker,
}

pub(super) fn open(remote: Arc<Remote>, owner: &Owner) -> Opened {
    let caller = owner.guarded.then(|| Digest::labelled("caller", &[owner.agent.as_bytes()]).to_string());
    let session = Arc::new(Session {
        remote,
        caller: caller.and_then(|caller| caller.try_into().ok()),
        id: Mutex::default(),
        listener: OnceLock::new(),
        pings: AtomicU64::default(),
        forgotten: OnceLock::new(),
        telling: TaskTracker::new(),
    });
    let opened = Link::open(Transport::Http(session.clone()), owner);
    tokio::spawn(session.end_when_closed(opened.link.clone()));
    opened
}

impl Session {
    fn id(&self) -> Option<HeaderValue> {
        lock(&self.id).clone()
    }

    fn headers(&self, link: &Link, accept: &'static str) -> HeaderMap {
        let version =
            link.greeting().and_then(|greeting| Object::of(&greeting.result).string("protocolVersion"));
        let mut all = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(accept))]);
        for (name, value) in [
            (headers::CALLER, self.caller.clone()),
            (headers::SESSION, self.id()),
            (headers::VERSION, version.and_then(|version| version.try_into().ok())),
        ] {
            value.map(|value| all.insert(name, value));
        }
        all
    }

    async fn post(
        &self,
        link: &Link,
        more: HeaderMap,
        body: String,
        repeatable: bool,
    ) -> Result<Response, Unaccepted> {
        let mut all = self.headers(link, "application/json, text/event-stream");
        all.insert(CONTENT_TYPE, HeaderValue::from_static(JSON));
        all.extend(more);
        self.remote.send(Method::POST, all, body.into(), repeatable).await
    }

    /// Whether the server turned a request away because it has forgotten the session.
    async fn is_forgotten(&self, link: &Link, rejection: &Rejection) -> bool {
        if self.id().is_none() {
            return false;
        }
        rejection.status == StatusCode::NOT_FOUND
            || liveness::may_be_about_session(rejection) && self.refuses_ping(link).await
    }

    /// A server that cannot be asked keeps its session, and is asked again after its next refusal.
    async fn refuses_ping(&self, link: &Link) -> bool {
        let ping = liveness::ping(self.pings.fetch_add(1, Relaxed));
        let asking = async {
            match self.post(link, HeaderMap::new(), ping, true).await {
                Ok(response) => {
                    let frames = Messages::of(response).next(&mut Events::new()).await;
                    frames.is_ok_and(|frames| frames.iter().any(liveness::is_error_about_session))
                }
                Err(Unaccepted::Rejected(rejection)) => liveness::may_be_about_session(&rejection),
                Err(Unaccepted::Failed(_)) => false,
            }
        };
        timeout(PATIENCE, asking).await.unwrap_or(false)
    }

    /// The next request opens a new session. Those in flight get the time to learn their own fate.
    fn forget(&self, link: &Link) {
        _ = self.forgotten.set(());
        link.close(PATIENCE);
    }

    pub(super) async fn ask(
        self: Arc<Self>,
        link: Arc<Link>,
        number: u64,
        request: Request,
        routing: Option<HeaderMap>,
    ) {
        let following = self.follow(&link, number, request, routing);
        if let Some(Err(failure)) = link.ended.run_until_cancelled(following).await {
            link.settle(number, Err(failure), None);
        }
    }

    async fn follow(
        &self,
        link: &Arc<Link>,
        number: u64,
        request: Request,
        routing: Option<HeaderMap>,
    ) -> Result<(), Failure> {
        let is_legacy = routing.is_none();
        let mut more = routing.unwrap_or_default();
        more.extend(headers::trace(&request));
        let repeatable = zkmcp_facts::Method::from_name(request.method).is_none();
        let body = request.write(Some(&number.to_string()));
        drop(request);
        let response = match self.post(link, more, body, repeatable).await {
            Ok(response) => response,
            Err(Unaccepted::Failed(failure)) => return Err(failure),
            Err(Unaccepted::Rejected(rejection)) => return self.rejected(link, number, &rejection).await,
        };
        // Some servers name the session only after `initialize`, or rename it as they go.
        if is_legacy && let Some(id) = response.headers().get(headers::SESSION).filter(|id| !id.is_empty()) {
            *lock(&self.id) = Some(id.clone());
        }
        let is_deferred = response.status() == StatusCode::ACCEPTED;
        let mut events = Events::new();
        let mut cut = self.read(link, response, &mut events, Some(number)).await.err();
        // The answer to a request that was only accepted comes on the session's own stream.
        while is_deferred && link.awaits(number) && self.listener.get().is_some_and(|it| !it.is_finished()) {
            sleep(SHORTEST_WAIT).await;
        }
        let mut failures = 0;
        while is_legacy && events.last_id.is_some() && link.awaits(number) && failures < RESUMPTIONS {
            sleep(wait(&events)).await;
            let before = events.last_id.clone();
            match self.get(link, &mut events).await {
                Ok(response) if is_stream(&response) => {
                    cut = self.read(link, response, &mut events, Some(number)).await.err()
                }
                Err(Unaccepted::Rejected(rejection)) if is_final(&rejection) => break,
                _ => {}
            }
            failures = if events.last_id == before { failures + 1 } else { 0 };
        }
        Err(match cut {
            Some(why) => Failure::unanswered(format!("the connection to the server failed: {why}")),
            None => Failure::unanswered("the server's response ended without an answer"),
        })
    }

    /// Ends a request that the server has turned away, with the server's own error if that says it all.
    async fn rejected(&self, link: &Link, number: u64, rejection: &Rejection) -> Result<(), Failure> {
        let mut failure = rejection.failure(&self.remote.remedy);
        if self.is_forgotten(link, rejection).await {
            self.forget(link);
            failure.told = "the server has ended its session; the next request opens a new one".into();
            failure.is_passing = !failure.sent;
        } else if !rejection.has_next_step()
            && let Some(answer) = rejection.frames().iter().find_map(|frame| answer_in(frame, number))
        {
            link.settle(number, link.screened_answer(number, Ok(answer)).await, None);
            return Ok(());
        }
        Err(link.quoting(number, failure, &rejection.words()).await)
    }

    /// Delivers the messages in a response's body. `stream` is the request that it is the response to.
    async fn read(
        &self,
        link: &Arc<Link>,
        response: Response,
        events: &mut Events,
        stream: Option<u64>,
    ) -> Result<(), String> {
        let mut messages = Messages::of(response);
        while stream.is_none_or(|number| link.awaits(number)) {
            let frames = messages.next(events).await?;
            if frames.is_empty() {
                return Ok(());
            }
            for frame in frames {
                if self.id().is_some()
                    && liveness::is_error_about_session(&frame)
                    && self.refuses_ping(link).await
                {
                    self.forget(link);
                }
                link.deliver(frame, stream).await;
            }
        }
        // A server need not end a stream that it has answered on. If it does, its connection is used again.
        if let Ok(Ok(frames)) = timeout(USUAL_WAIT, messages.next(events)).await {
            for frame in frames {
                link.deliver(frame, stream).await;
            }
        }
        Ok(())
    }

    async fn get(&self, link: &Link, events: &mut Events) -> Result<Response, Unaccepted> {
        events.restart();
        let mut all = self.headers(link, EVENT_STREAM);
        if let Some(Ok(id)) = events.last_id.as_deref().map(HeaderValue::from_bytes) {
            all.insert("last-event-id", id);
        }
        self.remote.send(Method::GET, all, Default::default(), true).await
    }

    pub(super) async fn tell(self: &Arc<Self>, link: &Arc<Link>, message: String) {
        let initialized =
            Object::of(&message).string("method").as_deref() == Some("notifications/initialized");
        let why = match timeout(PATIENCE, self.post(link, HeaderMap::new(), message, true)).await {
            Ok(Ok(_)) => None,
            Ok(Err(Unaccepted::Rejected(rejection))) => {
                if rejection.status == StatusCode::NOT_FOUND && self.id().is_some() {
                    self.forget(link);
                }
                Some(rejection.failure(&self.remote.remedy).told)
            }
            Ok(Err(Unaccepted::Failed(failure))) => Some(failure.cause().to_owned()),
            Err(_) => Some("it did not answer".into()),
        };
        if let Some(why) = why {
            tracing::warn!("the server did not take a message: {why}");
        }
        if initialized {
            let (opened, open) = tokio::sync::oneshot::channel();
            self.listener.get_or_init(|| {
                let listening = self.clone().listen(link.clone(), opened);
                tokio::spawn(link.ended.clone().run_until_cancelled_owned(listening))
            });
            // A server drops what it has to say while there is no stream. Some send no head until they speak.
            _ = timeout(2 * SHORTEST_WAIT, open).await;
        }
    }

    pub(super) fn tell_soon(self: &Arc<Self>, link: Arc<Link>, message: String) {
        // A server that asks without end, and takes no answer, gets no more than this.
        if self.telling.len() < 1000 && !link.ended.is_cancelled() {
            let session = self.clone();
            self.telling.spawn(async move { session.tell(&link, message).await });
        }
    }

    /// The session's own stream, opened again whenever it ends, unless the server has none.
    async fn listen(self: Arc<Self>, link: Arc<Link>, opened: tokio::sync::oneshot::Sender<()>) {
        let mut events = Events::new();
        let mut opened = Some(opened);
        let mut backoff = Duration::ZERO;
        loop {
            let response = self.get(&link, &mut events).await;
            let first = opened.take().is_some();
            match response {
                Ok(response) if is_stream(&response) => {
                    backoff = Duration::ZERO;
                    _ = self.read(&link, response, &mut events, None).await;
                }
                Ok(_) if first => return,
                Err(Unaccepted::Rejected(rejection)) if first && is_final(&rejection) => return,
                // The server has restarted. The next call gets a new session, and is not spent on this one.
                Err(Unaccepted::Rejected(rejection))
                    if !first && self.is_forgotten(&link, &rejection).await =>
                {
                    return self.forget(&link);
                }
                _ => backoff = (2 * backoff).clamp(USUAL_WAIT, LONGEST_WAIT),
            }
            sleep(wait(&events).max(backoff)).await;
        }
    }

    async fn end_when_closed(self: Arc<Self>, link: Arc<Link>) {
        link.closing.cancelled().await;
        self.telling.close();
        // This also lets the request that found the session gone say so.
        let finished = async {
            while link.has_work() {
                sleep(Duration::from_millis(10)).await;
            }
            self.telling.wait().await;
        };
        _ = timeout(link.patience().max(SHORTEST_WAIT), finished).await;
        if self.id().is_some() && self.forgotten.get().is_none() {
            let delete =
                self.remote.send(Method::DELETE, self.headers(&link, JSON), Default::default(), true);
            _ = timeout(USUAL_WAIT, delete).await;
        }
        link.end(Ending { why: "the session with the server has ended".into(), exit_code: None });
    }
}

/// The response to the request of this number. An error is that whatever its id, since a server that
/// turns a request away unread puts `null` there, or a word of its own.
fn answer_in(frame: &Frame, number: u64) -> Option<crate::wire::Response> {
    if !frame.outline().is_json_rpc {
        return None;
    }
    let FromServer::Response { number: found, response } = from_server::read(frame, &[])? else {
        return None;
    };
    response.ok().filter(|response| found == Some(number) || response.error_code().is_some())
}

/// Whether asking for a stream again would be of no use.
fn is_final(rejection: &Rejection) -> bool {
    rejection.status.is_client_error() && !rejection.has_next_step()
}

fn wait(events: &Events) -> Duration {
    events.retry.unwrap_or(USUAL_WAIT).clamp(SHORTEST_WAIT, LONGEST_WAIT)
}

fn is_stream(response: &Response) -> bool {
    media_type(response.headers()) == EVENT_STREAM
}
