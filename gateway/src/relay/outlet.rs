//! What passes between a front and a connection.

use std::sync::Arc;

use axum::http::HeaderMap;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use zkmcp_gate::{Caller, Failure};

use crate::wire::Response;

/// Requests on one connection, in each direction.
pub(super) const MAX_IN_FLIGHT: usize = 1000;

const MAX_BYTES_IN_FLIGHT: usize = 256 << 20;

/// What one agent's requests may take up until they are answered.
#[derive(Clone)]
pub(crate) struct Room(Arc<Semaphore>);

impl Default for Room {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(MAX_BYTES_IN_FLIGHT)))
    }
}

impl Room {
    pub(crate) fn take(&self, bytes: usize) -> Result<OwnedSemaphorePermit, Failure> {
        let taken = self
            .0
            .clone()
            .try_acquire_many_owned(u32::try_from(bytes).unwrap_or(u32::MAX));
        taken.map_err(|_| Failure::overloaded("bytes in flight"))
    }
}

/// A message for the client.
pub(crate) struct Outgoing {
    pub(crate) text: String,
    pub(crate) kind: OutgoingKind,
    /// Until this is dropped, a slow client slows its server down.
    _unread: Option<OwnedSemaphorePermit>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OutgoingKind {
    /// It is not the answer to a request.
    Interim,
    Result,
    Error {
        code: i64,
    },
}

impl Outgoing {
    pub(super) fn interim(text: String, unread: Option<OwnedSemaphorePermit>) -> Self {
        Self {
            text,
            kind: OutgoingKind::Interim,
            _unread: unread,
        }
    }

    pub(super) fn answer(
        id: &str,
        response: &Response,
        unread: Option<OwnedSemaphorePermit>,
    ) -> Self {
        let kind = match response.error_code() {
            Some(code) => OutgoingKind::Error { code },
            None => OutgoingKind::Result,
        };
        Self {
            text: response.write(id),
            kind,
            _unread: unread,
        }
    }
}

impl AsRef<[u8]> for Outgoing {
    fn as_ref(&self) -> &[u8] {
        self.text.as_bytes()
    }
}

pub(crate) type Outlet = mpsc::Sender<Outgoing>;

/// What the transport knows of a message.
pub(crate) struct Arrival {
    pub(crate) caller: Arc<Caller>,
    /// For its answer.
    pub(crate) outlet: Outlet,
    /// The outlet takes what comes before the answer, too.
    pub(crate) streams: bool,
    /// Those of a modern request over HTTP.
    pub(crate) headers: Option<HeaderMap>,
    /// Whether the token that it came with still holds, if it came with one.
    pub(crate) token_holds: Option<Box<dyn Fn() -> bool + Send + Sync>>,
}

impl Arrival {
    /// Such a request has no id but its own, and ends if its outlet closes.
    pub(super) fn is_stateless(&self) -> bool {
        self.headers.is_some()
    }
}
