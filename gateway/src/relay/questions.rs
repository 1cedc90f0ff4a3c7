//! The requests that a legacy client has been sent, and has yet to answer.

use std::{collections::HashMap, sync::Mutex};

use tokio::sync::oneshot;
use zkmcp_gate::{Failure, lock};

use super::outlet::MAX_IN_FLIGHT;
use crate::{
    upstream::ServerRequest,
    wire::{Request, Response, id_key},
};

#[derive(Default)]
pub(super) struct Questions(Mutex<Unanswered>);

/// By the id that the client sees. It is ours, since a server that is started again repeats its own.
#[derive(Default)]
struct Unanswered {
    last_id: u64,
    askers: HashMap<u64, Asker>,
}

pub(super) enum Asker {
    Server(ServerRequest),
    /// We ask for ourselves, or for a modern server, which cannot.
    Relay(oneshot::Sender<Response>),
}

/// A request of our own to the client.
pub(super) struct OwnQuestion {
    pub(super) id: u64,
    pub(super) message: String,
    pub(super) answer: oneshot::Receiver<Response>,
}

impl Asker {
    pub(super) fn answer(self, response: &Response) {
        match self {
            Self::Server(request) => request.answer(response),
            Self::Relay(waiting) => _ = waiting.send(response.clone()),
        }
    }

    fn is_waiting(&self) -> bool {
        match self {
            Self::Server(request) => request.is_awaited(),
            Self::Relay(waiting) => !waiting.is_closed(),
        }
    }
}

impl Unanswered {
    /// `None` if there is no room for another.
    fn next_id(&mut self) -> Option<u64> {
        self.askers.retain(|_, asker| asker.is_waiting());
        self.last_id += 1;
        (self.askers.len() < MAX_IN_FLIGHT).then_some(self.last_id)
    }
}

impl Questions {
    /// The message that puts a server's request to the client, unless it is refused.
    pub(super) fn pass_on(&self, mut asked: ServerRequest) -> Option<String> {
        let mut open = lock(&self.0);
        let Some(id) = open.next_id() else {
            asked.refuse("too many requests are in flight");
            return None;
        };
        let message = asked.request.write(Some(&id.to_string()));
        asked.request.params = None;
        open.askers.insert(id, Asker::Server(asked));
        Some(message)
    }

    pub(super) fn ask(&self, request: &Request) -> Result<OwnQuestion, Failure> {
        let mut open = lock(&self.0);
        let id = open
            .next_id()
            .ok_or_else(|| Failure::unanswered("the client has too many requests to answer"))?;
        let (waiting, answer) = oneshot::channel();
        open.askers.insert(id, Asker::Relay(waiting));
        Ok(OwnQuestion {
            id,
            message: request.write(Some(&id.to_string())),
            answer,
        })
    }

    /// Who asked under that id, if anybody did.
    pub(super) fn take(&self, key: &str) -> Option<Asker> {
        lock(&self.0).askers.remove(&key.parse().ok()?)
    }

    /// A server's cancellation of one of its requests, under the id that the client knows.
    pub(super) fn withdraw(&self, cancellation: &Request) -> Option<Request> {
        let key = cancellation.params().get("requestId").and_then(id_key);
        let is_meant =
            |asker: &Asker| matches!(asker, Asker::Server(asked) if id_key(&asked.id) == key);
        let (id, _) = lock(&self.0)
            .askers
            .extract_if(|_, asker| is_meant(asker))
            .next()?;
        Some(cancellation.with("requestId", &id.to_string()))
    }

    pub(super) fn clear(&self) {
        lock(&self.0).askers.clear();
    }
}
