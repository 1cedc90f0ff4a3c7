//! A call's ticket in the ledger, which keeps other processes' calls from spoiling its proofs.

use std::time::Duration;

use tokio::{sync::watch, task::AbortHandle};
use zkmcp_facts::Digest;
use zkmcp_ledger::{Ledger, Meter, Position};

const WHILE_BEHIND: Duration = Duration::from_millis(20);
const WHILE_FIRST: Duration = Duration::from_secs(1);

/// It is renewed until it is dropped.
pub(crate) struct Ticket {
    position: watch::Receiver<Position>,
    renewing: AbortHandle,
}

/// The ticket's rows. The task that renews them owns this, so no renewal can come after their return.
struct Rows {
    ledger: Ledger,
    holder: Digest,
    meters: Vec<Meter>,
}

impl Ticket {
    pub(crate) fn take(ledger: &Ledger, holder: Digest, meters: Vec<Meter>) -> Self {
        let (sender, position) = watch::channel(Position::Behind);
        let rows = Rows {
            ledger: ledger.clone(),
            holder,
            meters,
        };
        Self {
            position,
            renewing: tokio::spawn(rows.renew(sender)).abort_handle(),
        }
    }

    pub(crate) async fn is_called(&self) {
        _ = self
            .position
            .clone()
            .wait_for(|position| *position == Position::First)
            .await;
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.renewing.abort();
    }
}

impl Rows {
    async fn renew(self, sender: watch::Sender<Position>) {
        loop {
            // If the ledger fails, the call goes on to be refused for that.
            let held = self
                .ledger
                .hold_ticket(self.holder, self.meters.clone())
                .await;
            let position = held.unwrap_or(Position::First);
            sender.send_replace(position);
            tokio::time::sleep(if position == Position::First {
                WHILE_FIRST
            } else {
                WHILE_BEHIND
            })
            .await;
        }
    }
}

impl Drop for Rows {
    fn drop(&mut self) {
        self.ledger.return_ticket(self.holder);
    }
}
