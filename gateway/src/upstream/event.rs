//! What comes from a server, once it has been read and screened.

use std::sync::Arc;

use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::CancellationToken;
use zkmcp_gate::Failure;

use super::transport::Transport;
use crate::wire::{INVALID_REQUEST, Request, Response};

pub(crate) enum ServerEvent {
    Notification(Request),
    Request(ServerRequest),
    Answer(Result<Response, Failure>),
}

pub(crate) struct Delivery {
    pub(crate) event: ServerEvent,
    /// Its share of what may be unread.
    pub(crate) unread: Option<OwnedSemaphorePermit>,
}

/// A request from the server.
pub(crate) struct ServerRequest {
    pub(crate) id: String,
    pub(crate) request: Request,
    pub(super) transport: Arc<dyn Transport>,
    pub(super) closing: CancellationToken,
}

impl ServerRequest {
    /// Whether the link that it came on is still open.
    pub(crate) fn is_awaited(&self) -> bool {
        !self.closing.is_cancelled()
    }

    pub(crate) fn answer(self, response: &Response) {
        self.transport.tell_soon(response.write(&self.id));
    }

    pub(crate) fn refuse(self, why: &str) {
        self.refuse_as(INVALID_REQUEST, why);
    }

    pub(crate) fn refuse_as(self, code: i64, why: &str) {
        self.answer(&Response::error(
            code,
            &format!("zkMCP did not pass this on: {why}"),
        ));
    }
}
