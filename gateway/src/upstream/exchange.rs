//! One request to a server, until it is answered.

use std::sync::Arc;

use tokio::sync::mpsc;
use tokio_util::sync::DropGuard;
use zkmcp_gate::Failure;

use super::{
    event::{Delivery, ServerEvent},
    inbound::Inbound,
    transport::Transport,
};
use crate::wire::{Era, Request, Response};

/// A request in flight. Dropping it before its answer cancels it.
pub struct Exchange {
    pub(super) inbound: Arc<Inbound>,
    pub(super) transport: Arc<dyn Transport>,
    pub(super) number: u64,
    pub(super) received: mpsc::UnboundedReceiver<Delivery>,
    /// What tells the server that it is cancelled, if anything does.
    pub(super) notice: Option<Request>,
    pub(super) stop: Option<DropGuard>,
}

impl Exchange {
    /// The server's.
    pub(crate) fn era(&self) -> Era {
        self.inbound.era()
    }

    pub(crate) async fn next(&mut self) -> Delivery {
        self.received.recv().await.unwrap_or_else(|| {
            let lost = Failure::unanswered(self.inbound.lifetime.why_closed());
            Delivery {
                event: ServerEvent::Answer(Err(lost)),
                unread: None,
            }
        })
    }

    /// For a request of our own, whose other events concern nobody.
    pub(crate) async fn answer(mut self) -> Result<Response, Failure> {
        loop {
            match self.next().await {
                Delivery {
                    event: ServerEvent::Answer(answer),
                    ..
                } => return answer,
                other => self.inbound.board().route_to_nobody(other),
            }
        }
    }

    pub(crate) fn park(&self, parked: bool) {
        self.inbound.board().park(self.number, parked);
    }

    /// If it is cancelled, the server is told in the client's own words. The method stays ours.
    pub(crate) fn cancel_with(&mut self, notice: &Request) {
        if let Some(ours) = &mut self.notice {
            ours.params.clone_from(&notice.params);
        }
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        let mut board = self.inbound.board();
        let is_unanswered = board.remove(self.number);
        while let Ok(delivery) = self.received.try_recv() {
            if matches!(delivery.event, ServerEvent::Request(_)) {
                board.route_to_nobody(delivery);
            }
        }
        drop(board);
        if is_unanswered {
            if let Some(notice) = &self.notice {
                let notice = notice.with("requestId", &self.number.to_string());
                self.transport.clone().tell_soon(notice.write(None));
            }
        } else if let Some(stop) = self.stop.take() {
            // The rest of the response is read, so that its connection can be used again.
            stop.disarm();
        }
    }
}
