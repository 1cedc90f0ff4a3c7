//! Telling a client that was not shown some tools when a person has accepted them.

use std::sync::Arc;

use tokio::sync::broadcast::error::RecvError;

use super::{Connection, Outgoing, Outlet};
use crate::{
    Pinning,
    wire::{Request, Response, revision::SUBSCRIPTION_KEY},
};

const LIST_CHANGED: &str = "notifications/tools/list_changed";

impl Connection {
    /// A client listens for changes only if the handshake says that there may be some. With pins there may be.
    pub(super) fn promising_list_changes(&self, welcome: Response) -> Response {
        if self.screen.as_ref().is_none_or(|screen| screen.defences().pins == Pinning::Off) {
            return welcome;
        }
        welcome.map_result(|welcome| {
            let capabilities = welcome.object("capabilities");
            capabilities.given("tools")?;
            let tools = capabilities.object("tools").with("listChanged", "true");
            Some(welcome.with("capabilities", &capabilities.with("tools", &tools)))
        })
    }

    pub(super) async fn await_acceptance(self: &Arc<Self>) {
        let Some((gateway, settings)) = self.route.gate.gateway() else { return };
        if std::mem::replace(&mut self.state().awaits_acceptance, true) {
            return;
        }
        let mut accepted = gateway.acceptances.subscribe().await;
        let server = settings.server.clone();
        let this = self.clone();
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(async move {
            loop {
                match accepted.recv().await {
                    Ok(other) if other != server => {}
                    Ok(_) | Err(RecvError::Lagged(_)) => this.announce_new_tools().await,
                    Err(RecvError::Closed) => return,
                }
            }
        }));
    }

    async fn announce_new_tools(&self) {
        let notification = Request { method: LIST_CHANGED, params: None };
        _ = self.changes.send(Arc::new(notification.clone()));
        let is_legacy_client = self.state().hello.is_some();
        if is_legacy_client {
            _ = self.general.send(Outgoing::interim(notification.write(None), None)).await;
        }
    }

    /// Adds our own changes to a modern client's subscription to a modern server. It never ends.
    pub(super) async fn add_own_changes<T>(&self, listen: Request, id: String, outlet: Outlet) -> T {
        let mut changes = self.changes.subscribe();
        let is_wanted = listen.params().object("notifications").get("toolsListChanged") == Some("true");
        while is_wanted && let Ok(change) = changes.recv().await {
            let text = change.with_meta(SUBSCRIPTION_KEY, &id).write(None);
            _ = outlet.send(Outgoing::interim(text, None)).await;
        }
        std::future::pending().await
    }
}
