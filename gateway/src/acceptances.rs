//! Noticing that a person, in another process, has accepted a server's tools.

use std::time::Duration;

use tokio::sync::{OnceCell, broadcast};
use zkmcp_gate::AnyGate;
use zkmcp_ledger::Accepted;

const INTERVAL: Duration = Duration::from_millis(500);
/// A whole fleet may be waiting for the same tool.
const INTERVAL_ON_LAPTOP: Duration = Duration::from_secs(10);

/// One look at the ledger serves every connection, and there is none until some tool has been hidden.
pub(crate) struct Acceptances {
    gate: AnyGate,
    servers: OnceCell<broadcast::Sender<String>>,
}

impl Acceptances {
    pub(crate) fn new(gate: AnyGate) -> Self {
        Self {
            gate,
            servers: OnceCell::new(),
        }
    }

    /// The name of each server whose tools are accepted from now on.
    pub(crate) async fn subscribe(&self) -> broadcast::Receiver<String> {
        let start = async || {
            let sender = broadcast::Sender::new(16);
            let first = self.gate.accepted(None).await.ok();
            tokio::spawn(watch(
                self.gate.clone(),
                first.map(|first| first.until),
                sender.downgrade(),
            ));
            sender
        };
        self.servers.get_or_init(start).await.subscribe()
    }
}

async fn watch(gate: AnyGate, mut after: Option<i64>, sender: broadcast::WeakSender<String>) {
    let interval = match gate {
        AnyGate::Own(_) => INTERVAL,
        AnyGate::Team(_) => INTERVAL_ON_LAPTOP,
    };
    loop {
        tokio::time::sleep(interval).await;
        let Some(sender) = sender.upgrade() else {
            return;
        };
        // A ledger that cannot be read now is reported by the calls that need it.
        let Ok(Accepted { servers, until }) = gate.accepted(after).await else {
            continue;
        };
        after = Some(until);
        for server in servers {
            _ = sender.send(server);
        }
    }
}
