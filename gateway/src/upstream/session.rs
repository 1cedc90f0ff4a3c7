//! What a server over HTTP knows us by, and the requests that carry it. A legacy server gives a session an id,
//! and may forget it.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use reqwest::{
    Method, Response, StatusCode,
    header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue},
};
use tokio::time::timeout;
use zkmcp_facts::Digest;
use zkmcp_gate::lock;

use super::{
    inbound::Inbound,
    liveness,
    messages::Messages,
    rejection::Rejection,
    remote::{Remote, Unaccepted},
};
use crate::{
    web::{EVENT_STREAM, JSON},
    wire::{events::Events, frame::Frame, headers},
};

/// For the server to accept a notification or a response, or to answer a ping.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);

pub(super) struct ServerSession {
    pub(super) remote: Arc<Remote>,
    inbound: Arc<Inbound>,
    caller: Option<HeaderValue>,
    id: Mutex<Option<HeaderValue>>,
    pings: AtomicU64,
    /// The server no longer knows the id.
    was_forgotten: AtomicBool,
}

impl ServerSession {
    /// A guard is told a digest of the `caller`.
    pub(super) fn new(remote: Arc<Remote>, caller: Option<&str>, inbound: Arc<Inbound>) -> Self {
        let caller =
            caller.map(|agent| Digest::labelled("caller", &[agent.as_bytes()]).to_string());
        Self {
            remote,
            inbound,
            caller: caller.and_then(|caller| caller.try_into().ok()),
            id: Mutex::default(),
            pings: AtomicU64::default(),
            was_forgotten: AtomicBool::new(false),
        }
    }

    pub(super) fn has_id(&self) -> bool {
        lock(&self.id).is_some()
    }

    /// Some servers name the session only after `initialize`, or rename it as they go.
    pub(super) fn take_id_from(&self, response: &Response) {
        if let Some(id) = response
            .headers()
            .get(headers::SESSION)
            .filter(|id| !id.is_empty())
        {
            *lock(&self.id) = Some(id.clone());
        }
    }

    fn headers(&self, accept: &'static str) -> HeaderMap {
        let version = self
            .inbound
            .greeting()
            .and_then(|greeting| greeting.result.string("protocolVersion"));
        let mut all = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(accept))]);
        for (name, value) in [
            (headers::CALLER, self.caller.clone()),
            (headers::SESSION, lock(&self.id).clone()),
            (
                headers::VERSION,
                version.and_then(|version| version.try_into().ok()),
            ),
        ] {
            if let Some(value) = value {
                all.insert(name, value);
            }
        }
        all
    }

    pub(super) async fn post(
        &self,
        more: HeaderMap,
        body: String,
        repeatable: bool,
    ) -> Result<Response, Unaccepted> {
        let mut all = self.headers("application/json, text/event-stream");
        all.insert(CONTENT_TYPE, HeaderValue::from_static(JSON));
        all.extend(more);
        self.remote
            .send(Method::POST, all, body.into(), repeatable)
            .await
    }

    /// Whether the server turned a request away because it has forgotten the session.
    pub(super) async fn is_forgotten(&self, rejection: &Rejection) -> bool {
        if !self.has_id() {
            return false;
        }
        rejection.status == StatusCode::NOT_FOUND
            || liveness::may_be_about_session(rejection) && self.refuses_ping().await
    }

    /// A server that cannot be asked keeps its session, and is asked again after its next refusal.
    async fn refuses_ping(&self) -> bool {
        let ping = liveness::ping(self.pings.fetch_add(1, Relaxed));
        let asking = async {
            match self.post(HeaderMap::new(), ping, true).await {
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
    pub(super) fn forget(&self) {
        self.was_forgotten.store(true, Relaxed);
        self.inbound.lifetime.close(PATIENCE);
    }

    pub(super) async fn get(&self, events: &mut Events) -> Result<Response, Unaccepted> {
        events.restart();
        let mut all = self.headers(EVENT_STREAM);
        if let Some(Ok(id)) = events.last_id.as_deref().map(HeaderValue::from_bytes) {
            all.insert("last-event-id", id);
        }
        self.remote
            .send(Method::GET, all, Default::default(), true)
            .await
    }

    /// Some servers say in an ordinary error that they have forgotten the session.
    pub(super) async fn forget_if_told_by(&self, frame: &Frame) {
        if self.has_id() && liveness::is_error_about_session(frame) && self.refuses_ping().await {
            self.forget();
        }
    }

    pub(super) async fn delete(&self) {
        if self.has_id() && !self.was_forgotten.load(Relaxed) {
            _ = self
                .remote
                .send(Method::DELETE, self.headers(JSON), Default::default(), true)
                .await;
        }
    }
}
