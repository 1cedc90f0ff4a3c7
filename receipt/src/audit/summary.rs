//! What an audit learns of a ledger.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use jiff::Timestamp;
use zkmcp_circuits::Digest;

use crate::{
    card::Card,
    checkpoint::Checkpoint,
    code::Code,
    entry::{DecisionEntry, Outcome},
};

/// A decision that was asked for, with the card that it was made under.
pub struct Found {
    pub decision: DecisionEntry,
    pub card: Arc<Card>,
}

/// What a valid export holds.
#[derive(Default)]
pub struct Summary {
    pub checkpoint: Option<Checkpoint>,
    pub cards: Vec<Arc<Card>>,
    pub period: Option<(Timestamp, Timestamp)>,
    pub outcomes: BTreeMap<Outcome, u64>,
    /// For each minute since 1970 that has decisions, how many of each of [`Outcome::ALL`].
    pub minutes: BTreeMap<i64, [u32; Outcome::ALL.len()]>,
    pub codes: BTreeMap<Code, u64>,
    pub found: HashMap<Digest, Found>,
    pub sample: Option<Vec<Digest>>,
}

impl Summary {
    pub(super) fn include(&mut self, time: Timestamp) {
        let (first, last) = self.period.unwrap_or((time, time));
        self.period = Some((first.min(time), last.max(time)));
    }

    pub(super) fn count(&mut self, time: Timestamp, decision: &DecisionEntry) {
        *self.outcomes.entry(decision.outcome).or_default() += 1;
        let minute = self
            .minutes
            .entry(time.as_second().div_euclid(60))
            .or_default();
        for (count, outcome) in minute.iter_mut().zip(Outcome::ALL) {
            *count += u32::from(outcome == decision.outcome);
        }
        if let Some(code) = decision.code {
            *self.codes.entry(code).or_default() += 1;
        }
    }
}
