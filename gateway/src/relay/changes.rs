//! Changes to a server's lists: those that a legacy server announces, and those that a person makes by accepting tools.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use tokio::sync::broadcast::{self, error::RecvError};

use super::{
    client::Client,
    outlet::{Outgoing, Outlet},
};
use crate::{
    decider::Decider,
    settings::Pinning,
    wire::{Request, Response, revision::SUBSCRIPTION_KEY},
};

pub(super) const TOOLS_CHANGED: &str = "notifications/tools/list_changed";

pub(super) struct Changes {
    decider: Decider,
    client: Arc<Client>,
    /// For a modern client's subscriptions.
    subscribers: broadcast::Sender<Arc<Request>>,
    awaits_acceptance: AtomicBool,
}

impl Changes {
    pub(super) fn new(decider: Decider, client: Arc<Client>) -> Self {
        Self {
            decider,
            client,
            subscribers: broadcast::Sender::new(64),
            awaits_acceptance: AtomicBool::new(false),
        }
    }

    pub(super) fn subscribe(&self) -> broadcast::Receiver<Arc<Request>> {
        self.subscribers.subscribe()
    }

    pub(super) fn publish(&self, notification: Request) {
        _ = self.subscribers.send(Arc::new(notification));
    }

    /// A client listens for changes only if the handshake says that there may be some. With pins there may be.
    pub(super) fn promise_in(&self, welcome: Response) -> Response {
        if self
            .decider
            .settings()
            .is_none_or(|settings| settings.defences.pins == Pinning::Off)
        {
            return welcome;
        }
        welcome.map_result(|welcome| {
            welcome.find(&["capabilities", "tools"])?;
            welcome
                .with_at(&["capabilities", "tools", "listChanged"], "true")
                .ok()
        })
    }

    /// From now on the client is told whenever a person accepts tools of this server.
    pub(super) async fn await_acceptance(self: &Arc<Self>) {
        let Some(services) = self.decider.services() else {
            return;
        };
        if !self.awaits_acceptance.swap(true, Relaxed) {
            let announcing = self
                .clone()
                .announce(services.acceptances.subscribe().await);
            tokio::spawn(
                self.client
                    .closed
                    .clone()
                    .run_until_cancelled_owned(announcing),
            );
        }
    }

    async fn announce(self: Arc<Self>, mut accepted: broadcast::Receiver<String>) {
        loop {
            match accepted.recv().await {
                Ok(server) if server != self.decider.server() => continue,
                Ok(_) | Err(RecvError::Lagged(_)) => {}
                Err(RecvError::Closed) => return,
            }
            let notification = Request::bare(TOOLS_CHANGED);
            let is_legacy_client = self.client.profile().hello.is_some();
            if is_legacy_client {
                self.client.tell(notification.write(None), None).await;
            }
            self.publish(notification);
        }
    }

    /// Adds our own changes to a modern client's subscription to a modern server. It never ends.
    pub(super) async fn add_to_subscription<T>(
        &self,
        listen: &Request,
        id: String,
        outlet: Outlet,
    ) -> T {
        let mut changes = self.subscribe();
        let is_wanted =
            listen.params().find(&["notifications", "toolsListChanged"]) == Some("true");
        while is_wanted && let Ok(change) = changes.recv().await {
            let text = change.with_meta(SUBSCRIPTION_KEY, &id).write(None);
            _ = outlet.send(Outgoing::interim(text, None)).await;
        }
        std::future::pending().await
    }
}
