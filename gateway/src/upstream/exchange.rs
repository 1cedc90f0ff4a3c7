//! One request on a link, in either direction, until it is answered.

use std::sync::Arc;

use tokio::sync::mpsc;
use tokio_util::sync::DropGuard;
use zkmcp_gate::{Failure, lock};

use super::{Event, Link, link::Delivery};
use crate::wire::{INVALID_REQUEST, Request, Response};

/// A request from the server.
pub(crate) struct ServerRequest {
    pub(crate) id: String,
    pub(crate) request: Request,
    pub(crate) link: Arc<Link>,
}

impl ServerRequest {
    pub(crate) fn answer(self, response: &Response) {
        self.link.tell_soon(response.write(&self.id));
    }

    pub(crate) fn refuse(self, why: &str) {
        self.refuse_as(INVALID_REQUEST, why);
    }

    pub(crate) fn refuse_as(self, code: i64, why: &str) {
        self.answer(&Response::error(code, &format!("zkMCP did not pass this on: {why}")));
    }
}

/// A request in flight. Dropping it before its answer cancels it.
pub struct Exchange {
    pub(super) link: Arc<Link>,
    pub(super) number: u64,
    pub(super) received: mpsc::UnboundedReceiver<Delivery>,
    /// What tells the server of that.
    pub(super) notice: Option<Request>,
    pub(super) stop: Option<DropGuard>,
}

impl Exchange {
    pub(crate) fn link(&self) -> &Link {
        &self.link
    }

    pub(crate) async fn next(&mut self) -> Delivery {
        let lost = || (Event::Answer(Err(Failure::unanswered(self.link.why_closed()))), None);
        self.received.recv().await.unwrap_or_else(lost)
    }

    /// For a request of our own, whose other events concern nobody.
    pub(crate) async fn answer(mut self) -> Result<Response, Failure> {
        loop {
            match self.next().await {
                (Event::Answer(answer), _) => return answer,
                delivery => _ = lock(&self.link.board).general.as_ref().map(|general| general.send(delivery)),
            }
        }
    }

    pub(crate) fn park(&self, parked: bool) {
        lock(&self.link.board).pending.entry(self.number).and_modify(|pending| pending.parked = parked);
    }

    /// If it is cancelled, the server is told in the client's own words.
    pub(crate) fn cancel_with(&mut self, notice: &Request) {
        self.notice.iter_mut().for_each(|ours| ours.clone_from(notice));
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        let mut board = lock(&self.link.board);
        let unanswered = board.pending.remove(&self.number).is_some();
        while let Ok(delivery) = self.received.try_recv() {
            if let (Event::Request(_), Some(general)) = (&delivery.0, &board.general) {
                _ = general.send(delivery);
            }
        }
        drop(board);
        if !unanswered {
            // The rest of the response is read, so that its connection can be used again.
            self.stop.take().map(DropGuard::disarm);
        } else if let Some(notice) = &self.notice {
            self.link.tell_soon(notice.with("requestId", &self.number.to_string()).write(None));
        }
    }
}
