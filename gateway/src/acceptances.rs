//! Noticing that a person, in another process, has accepted a server's tools.

use std::{sync::Arc, time::Duration};

use tokio::sync::{OnceCell, broadcast};
use zkmcp_ledger::{Accepted, History};

const INTERVAL: Duration = Duration::from_millis(500);

/// One look at the ledger serves every connection, and there is none until some tool has been hidden.
pub(crate) struct Acceptances {
    history: Arc<History>,
    servers: OnceCell<broadcast::Sender<String>>,
}

impl Acceptances {
    pub(crate) fn new(history: Arc<History>) -> Self {
        Self {
            history,
            servers: OnceCell::new(),
        }
    }

    /// The name of each server whose tools are accepted from now on.
    pub(crate) async fn subscribe(&self) -> broadcast::Receiver<String> {
        let start = async || {
            let sender = broadcast::Sender::new(16);
            let first = look(&self.history, None).await;
            tokio::spawn(watch(
                self.history.clone(),
                first.map(|first| first.until),
                sender.downgrade(),
            ));
            sender
        };
        self.servers.get_or_init(start).await.subscribe()
    }
}

async fn watch(
    history: Arc<History>,
    mut after: Option<i64>,
    sender: broadcast::WeakSender<String>,
) {
    loop {
        tokio::time::sleep(INTERVAL).await;
        let Some(sender) = sender.upgrade() else {
            return;
        };
        let Some(Accepted { servers, until }) = look(&history, after).await else {
            continue;
        };
        after = Some(until);
        for server in servers {
            _ = sender.send(server);
        }
    }
}

/// A ledger that cannot be read now is reported by the calls that need it.
async fn look(history: &Arc<History>, after: Option<i64>) -> Option<Accepted> {
    let history = history.clone();
    tokio::task::spawn_blocking(move || history.accepted(after))
        .await
        .ok()?
        .ok()
}
