//! One conversation with a server, and the only way to send it a request.

use std::{sync::Arc, time::Duration};

use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use zkmcp_gate::Failure;

use super::{
    exchange::Exchange,
    inbound::Inbound,
    lifetime::Ending,
    transport::{Numbered, Transport},
};
use crate::{
    activity::Activity,
    wire::{
        Era, OwnedObject, Permitted, Request, Unguarded,
        headers::{self, Binding},
        revision::Greeting,
    },
};

pub struct Link {
    transport: Arc<dyn Transport>,
    inbound: Arc<Inbound>,
    pub(crate) activity: Activity,
}

impl Link {
    pub(super) fn new(
        transport: Arc<dyn Transport>,
        inbound: Arc<Inbound>,
        activity: Activity,
    ) -> Self {
        Self {
            transport,
            inbound,
            activity,
        }
    }

    pub(crate) fn greeting(&self) -> Option<Arc<Greeting>> {
        self.inbound.greeting()
    }

    pub(crate) fn set_greeting(&self, era: Era, result: OwnedObject) {
        self.inbound.set_greeting(Greeting { era, result });
    }

    pub(crate) fn era(&self) -> Era {
        self.inbound.era()
    }

    /// Whether a call's arguments may have to go into headers too.
    pub(crate) fn mirrors_arguments(&self) -> bool {
        self.transport.is_http() && self.era() == Era::Modern
    }

    /// Does now what would otherwise fail a call after it is spent.
    pub(crate) async fn prepare(&self) -> Result<(), Failure> {
        self.transport.prepare().await
    }

    /// Sends a request that needs no permit.
    pub fn ask(&self, request: Unguarded) -> Exchange {
        self.send(request.into_request(), &[])
    }

    /// Sends a call, once. The `bindings` are its tool's.
    pub(crate) fn call(&self, request: Permitted, bindings: &[Binding]) -> Exchange {
        self.send(request.into_request(), bindings)
    }

    fn send(&self, mut request: Request, bindings: &[Binding]) -> Exchange {
        let is_modern = self.era() == Era::Modern || request.method() == "server/discover";
        let routing = is_modern.then(|| headers::routing(&request, bindings));
        let is_handshake = matches!(request.method(), "initialize" | "server/discover");
        let cancels_by_closing = is_modern && self.transport.is_http();
        let is_cancelled_silently = is_handshake || cancels_by_closing;

        let (events, received) = mpsc::unbounded_channel();
        let number = self.inbound.board().enter(&mut request, events);
        let stop = CancellationToken::new();
        let sent = if self.closing().is_cancelled() {
            Err(Failure::unreachable(self.why_closed()))
        } else {
            self.transport.clone().ask(Numbered {
                number,
                request,
                routing,
                stop: stop.clone(),
            })
        };
        if let Err(failure) = sent {
            self.inbound.board().settle(number, Err(failure), None);
        }
        Exchange {
            inbound: self.inbound.clone(),
            transport: self.transport.clone(),
            number,
            received,
            notice: (!is_cancelled_silently).then(|| Request::bare("notifications/cancelled")),
            stop: Some(stop.drop_guard()),
        }
    }

    /// Sends a notification, ahead of whatever is sent once this has returned.
    pub(crate) async fn tell(&self, notification: Unguarded) {
        self.transport.clone().tell(&notification).await;
    }

    /// Hangs up. The server has `patience` to finish what it was sent.
    pub(crate) fn close(&self, patience: Duration) {
        self.inbound.lifetime.close(patience);
    }

    /// Once it is cancelled, the link takes no request.
    pub(crate) fn closing(&self) -> &CancellationToken {
        &self.inbound.lifetime.closing
    }

    pub(super) fn has_ended(&self) -> bool {
        self.inbound.lifetime.ended.is_cancelled()
    }

    pub(crate) async fn ended(&self) -> Ending {
        let lifetime = &self.inbound.lifetime;
        lifetime.ended.cancelled().await;
        lifetime.ending.get().cloned().unwrap_or(Ending {
            why: self.why_closed(),
            exit_code: None,
        })
    }

    pub(crate) fn why_closed(&self) -> String {
        self.inbound.lifetime.why_closed()
    }
}
