//! A call's ticket in the ledger, which keeps other processes' calls from spoiling its proofs.

use std::time::Duration;

use tokio::{sync::watch, task::AbortHandle};
use zkmcp_facts::Digest;
use zkmcp_ledger::{Ledger, Meter, Position};

const WHILE_BEHIND: Duration = Duration::from_millis(20);
const WHILE_FIRST: Duration = Duration::from_secs(1);

/// It is renewed until it is dropped.
pub(crate) struct Ticket {
    ledger: Ledger,
    holder: Digest,
    position: watch::Receiver<Position>,
    renewing: AbortHandle,
}

impl Ticket {
    pub(crate) fn take(ledger: &Ledger, holder: Digest, meters: Vec<Meter>) -> Self {
        let (sender, position) = watch::channel(Position::Behind);
        let renewing = tokio::spawn(renew(ledger.clone(), holder, meters, sender)).abort_handle();
        Self { ledger: ledger.clone(), holder, position, renewing }
    }

    pub(crate) async fn is_called(&self) {
        _ = self.position.clone().wait_for(|position| *position == Position::First).await;
    }
}

async fn renew(ledger: Ledger, holder: Digest, meters: Vec<Meter>, sender: watch::Sender<Position>) {
    loop {
        // If the ledger fails, the call goes on to be refused for that.
        let position = ledger.hold_ticket(holder, meters.clone()).await.unwrap_or(Position::First);
        sender.send_replace(position);
        tokio::time::sleep(if position == Position::First { WHILE_FIRST } else { WHILE_BEHIND }).await;
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.renewing.abort();
        self.ledger.return_ticket(self.holder);
    }
}
