//! What carries messages to a server. Only this folder can name it, so nothing else can go round a link.

use std::sync::Arc;

use axum::http::HeaderMap;
use tokio_util::sync::CancellationToken;
use zkmcp_gate::Failure;

use crate::wire::Request;

/// A request with the id that its link has given it.
pub(super) struct Numbered {
    pub(super) number: u64,
    pub(super) request: Request,
    /// The headers that mirror it, if it is a modern one.
    pub(super) routing: Option<HeaderMap>,
    /// It is cancelled when nobody waits for the answer any more.
    pub(super) stop: CancellationToken,
}

#[tonic::async_trait]
pub(super) trait Transport: Send + Sync {
    fn is_http(&self) -> bool;

    /// Does now what would otherwise fail a call after it is spent.
    async fn prepare(&self) -> Result<(), Failure>;

    /// It does not wait. A failure that comes later ends the request on the board.
    fn ask(self: Arc<Self>, request: Numbered) -> Result<(), Failure>;

    /// Sends a notification, ahead of whatever is sent once this has returned.
    async fn tell(self: Arc<Self>, notification: &Request);

    /// Sends a message that has no answer, without waiting.
    fn tell_soon(self: Arc<Self>, message: String);
}
