//! Keeping a held call's caller waiting for a while, so that a quick yes needs no retry.
//!
//! A wait only watches the ledger, which is how it hears of an approval from any process. The call has left the
//! pipeline by then, and holds nothing there. When something changes it is decided afresh, like a retry.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use zkmcp_facts::Digest;
use zkmcp_ledger::{Ledger, QueueProgress};

use crate::{
    decision::Held,
    fleet::{Errand, GateLine},
    lock,
    refusal::blocking,
};

const LOOK_EVERY: Duration = Duration::from_millis(250);

/// In one process, of all agents.
const MAX_WAITS: u32 = 512;

/// Where a wait hears of an approval.
pub(crate) enum Watch {
    Ledger(Ledger),
    Gate(Arc<GateLine>),
}

/// The waits of one gate.
pub(crate) struct Waits {
    watch: Watch,
    most_for_an_agent: u32,
    by_agent: Mutex<HashMap<String, u32>>,
    /// Waits read one at a time, so at most one is ever in front of a call that is being decided.
    reading: tokio::sync::Mutex<()>,
    pub(crate) stopping: CancellationToken,
}

/// One caller's time to wait, through however many decisions. Dropping it ends it.
pub struct Wait<'a> {
    waits: &'a Waits,
    agent: String,
    until: Instant,
    /// The id that the call last waited under, and how many warrants it has been decided with.
    seen: Option<(Digest, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waited {
    /// Somebody has acted on the call, so it is worth deciding again.
    Answered,
    /// It stays in the queue, and its caller is told so.
    InVain,
}

impl Waits {
    pub(crate) fn new(watch: Watch, most_for_an_agent: u32) -> Self {
        Self {
            watch,
            most_for_an_agent,
            by_agent: Mutex::default(),
            reading: tokio::sync::Mutex::default(),
            stopping: CancellationToken::new(),
        }
    }

    /// `None` if too many wait already.
    pub(crate) fn begin(&self, agent: &str, length: Duration) -> Option<Wait<'_>> {
        let mut by_agent = lock(&self.by_agent);
        let own = by_agent.get(agent).copied().unwrap_or(0);
        if own >= self.most_for_an_agent || by_agent.values().sum::<u32>() >= MAX_WAITS {
            return None;
        }
        by_agent.insert(agent.into(), own + 1);
        Some(Wait {
            waits: self,
            agent: agent.into(),
            until: Instant::now() + length,
            seen: None,
        })
    }

    /// `None` while the ledger cannot be read.
    async fn progress(&self, id: Digest) -> Option<QueueProgress> {
        let _turn = self.reading.lock().await;
        match &self.watch {
            Watch::Ledger(ledger) => {
                let ledger = ledger.clone();
                blocking(move || Ok(ledger.progress(id)?)).await.ok()
            }
            Watch::Gate(line) => line.errand(Errand::Progress { approval: id }).await.ok(),
        }
    }
}

impl Wait<'_> {
    /// Returns when a person has acted on the call, the time is up, or the gate is stopping.
    pub async fn for_answer(&mut self, held: &Held) -> Waited {
        let waits = self.waits;
        let until = self.until;
        let watching = waits
            .stopping
            .run_until_cancelled(self.watch(held.approval));
        match tokio::time::timeout_at(until, watching).await {
            Ok(Some(())) => Waited::Answered,
            Ok(None) | Err(_) => Waited::InVain,
        }
    }

    /// A warrant may have come just after the decision read them. So any that this wait has not seen counts as new.
    async fn watch(&mut self, id: Digest) {
        let seen = match self.seen {
            Some((same, warrants)) if same == id => warrants,
            _ => 0,
        };
        loop {
            sleep(LOOK_EVERY).await;
            match self.waits.progress(id).await {
                Some(QueueProgress::Over) => return,
                Some(QueueProgress::Waiting { warrants }) if warrants != seen => {
                    self.seen = Some((id, warrants));
                    return;
                }
                Some(QueueProgress::Waiting { .. }) | None => {}
            }
        }
    }
}

impl Drop for Wait<'_> {
    fn drop(&mut self) {
        let mut by_agent = lock(&self.waits.by_agent);
        if let Some(own) = by_agent.remove(&self.agent).filter(|own| *own > 1) {
            by_agent.insert(std::mem::take(&mut self.agent), own - 1);
        }
    }
}
