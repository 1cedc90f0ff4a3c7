//! What an audit learns of a ledger.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use zkmcp_circuits::Digest;

use crate::{
    capped::Capped,
    card::Card,
    checkpoint::Checkpoint,
    code::Code,
    entry::{DecisionEntry, Entry, Event, Notice, Outcome},
    sample::Drawn,
};

/// How much earlier than an entry before it an honest entry may be dated. A call is dated before it
/// is proved and recorded, and replicas' clocks differ.
pub const TIME_MARGIN: SignedDuration = SignedDuration::from_mins(5);

/// Of each kind of entry that an auditor is warned of, this many are listed.
const MOST_LISTED: usize = 1000;

/// A decision that was asked for, with the card that it was made under.
pub struct Found {
    pub decision: DecisionEntry,
    pub time: Timestamp,
    pub card: Arc<Card>,
}

/// Where an entry is, and its time.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Dated {
    pub entry: u64,
    pub time: Timestamp,
}

/// A call that was forwarded without a proof.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct UnenforcedCall {
    pub nullifier: Digest,
    pub time: Timestamp,
    /// What `strict` mode would have refused it with.
    pub code: Option<Code>,
}

/// What a valid export holds.
#[derive(Default)]
pub struct Summary {
    pub checkpoint: Option<Checkpoint>,
    pub cards: Vec<Arc<Card>>,
    /// When each card came into force, by its serial.
    pub card_times: BTreeMap<u64, Timestamp>,
    /// The earliest time of any entry, and the latest.
    pub period: Option<(Timestamp, Timestamp)>,
    pub outcomes: BTreeMap<Outcome, u64>,
    /// For each minute since 1970 that has decisions, how many of each of [`Outcome::ALL`].
    pub minutes: BTreeMap<i64, [u32; Outcome::ALL.len()]>,
    pub codes: BTreeMap<Outcome, BTreeMap<Code, u64>>,
    /// How many `upstream` entries there are.
    pub answers: u64,
    pub notices: BTreeMap<Notice, Capped<Dated, MOST_LISTED>>,
    pub unenforced: Capped<UnenforcedCall, MOST_LISTED>,
    /// Entries that are dated more than [`TIME_MARGIN`] before the entry that they follow.
    pub backdated: Capped<Dated, MOST_LISTED>,
    pub found: HashMap<Digest, Found>,
    pub sample: Option<Drawn>,
    previous_time: Option<Timestamp>,
}

impl Summary {
    pub fn has_card(&self, card: &Card) -> bool {
        self.cards
            .iter()
            .any(|used| used.commitment() == card.commitment())
    }

    /// `card` is the one in force.
    pub(super) fn include(&mut self, entry: &Entry, card: &Card) {
        let time = entry.time.0;
        let dated = Dated {
            entry: entry.index,
            time,
        };
        let (first, last) = self.period.unwrap_or((time, time));
        self.period = Some((first.min(time), last.max(time)));
        if let Some(previous) = self.previous_time.replace(time)
            && previous.duration_since(time) > TIME_MARGIN
        {
            self.backdated.push(dated);
        }
        match &entry.event {
            Event::Card(_) => _ = self.card_times.insert(card.serial(), time),
            Event::Decision(decision) => self.count(time, decision),
            Event::Upstream { .. } => self.answers += 1,
            Event::Notice(kind) => self.notices.entry(*kind).or_default().push(dated),
        }
    }

    fn count(&mut self, time: Timestamp, decision: &DecisionEntry) {
        *self.outcomes.entry(decision.outcome).or_default() += 1;
        let minute = self
            .minutes
            .entry(time.as_second().div_euclid(60))
            .or_default();
        for (count, outcome) in minute.iter_mut().zip(Outcome::ALL) {
            *count += u32::from(outcome == decision.outcome);
        }
        if let Some(code) = decision.code {
            let codes = self.codes.entry(decision.outcome).or_default();
            *codes.entry(code).or_default() += 1;
        }
        if decision.outcome == Outcome::Unenforced {
            self.unenforced.push(UnenforcedCall {
                nullifier: decision.nullifier,
                time,
                code: decision.code,
            });
        }
    }
}
