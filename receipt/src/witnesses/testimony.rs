//! What the witnesses that an auditor trusts say of an export.
//!
//! A witness cosigns only what extends all that it cosigned before. So its cosignature of a
//! checkpoint of this log stands for every entry up to there, and different witnesses may have
//! cosigned different checkpoints.

use std::collections::VecDeque;

use jiff::{SignedDuration, Timestamp};
use zkmcp_facts::Shown;

use crate::{
    audit::watcher::{Logged, Watcher},
    capped::Faults,
    checkpoint::UnverifiedCheckpoint,
    cosignature::WitnessKey,
    entry::Event,
};

/// How far a decision's date may be from what a witness's time allows. A decision is dated before it
/// is proved, and clocks differ.
pub const WITNESS_MARGIN: SignedDuration = SignedDuration::from_mins(15);

/// One key, and what it has cosigned.
pub struct Witness {
    /// The names under which it was given.
    keys: Vec<WitnessKey>,
    pub checkpoints: u64,
    pub latest: Option<Seen>,
}

impl Witness {
    pub fn name(&self) -> &str {
        self.keys.first().map_or("", WitnessKey::name)
    }
}

/// At `time`, the log had `size` entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seen {
    pub size: u64,
    pub time: Timestamp,
}

/// A decision's place in the log, and the time that the gateway gave it.
#[derive(Clone, Copy)]
struct Dated {
    index: u64,
    time: Timestamp,
}

#[derive(Default)]
pub struct Testimony {
    pub witnesses: Vec<Witness>,
    pub quorum: usize,
    /// The most entries that a quorum has cosigned, and by when it had.
    pub witnessed: Option<Seen>,
    /// The decisions among those.
    pub decisions: u64,
    /// Those that no quorum saw within [`WITNESS_MARGIN`] of their date, and the longest such wait.
    pub late: u64,
    pub longest_wait: SignedDuration,
    pub faults: Faults,
    unwitnessed: VecDeque<Dated>,
    /// The decision with the latest date so far.
    newest: Option<Dated>,
    /// The latest time at which some witness saw a shorter log than has been read, and its name.
    shorter: Option<(Seen, String)>,
}

impl Testimony {
    /// Without a `quorum`, every distinct key is needed.
    pub fn new(keys: &[WitnessKey], quorum: Option<usize>) -> Self {
        let mut witnesses = Vec::<Witness>::new();
        for key in keys {
            let is_the_same = |known: &WitnessKey| known.public() == key.public();
            match witnesses
                .iter_mut()
                .find(|witness| witness.keys.iter().any(is_the_same))
            {
                Some(witness) => witness.keys.push(key.clone()),
                None => witnesses.push(Witness {
                    keys: vec![key.clone()],
                    checkpoints: 0,
                    latest: None,
                }),
            }
        }
        Self {
            quorum: quorum.unwrap_or(witnesses.len()),
            witnesses,
            ..Self::default()
        }
    }

    /// How many decisions stand after all that a quorum has cosigned.
    pub fn unwitnessed_decisions(&self) -> u64 {
        self.unwitnessed.len() as u64
    }

    fn take_decision(&mut self, decision: Dated) {
        if let Some((seen, name)) = &self.shorter
            && seen.time.duration_since(decision.time) > WITNESS_MARGIN
        {
            self.faults.push(format!(
                "entry {} is dated {}, but at {} the ledger that {} saw ended before it: \
                 it was backdated, or a clock is wrong",
                decision.index,
                decision.time,
                seen.time,
                Shown(name)
            ));
        }
        if self.newest.is_none_or(|newest| newest.time < decision.time) {
            self.newest = Some(decision);
        }
        self.unwitnessed.push_back(decision);
    }

    fn take_seen(&mut self, seen: Seen, name: String) {
        if let Some(newest) = self.newest
            && newest.time.duration_since(seen.time) > WITNESS_MARGIN
        {
            self.faults.push(format!(
                "entry {} is dated {}, but {} saw it as early as {}: \
                 it was dated ahead, or a clock is wrong",
                newest.index,
                newest.time,
                Shown(&name),
                seen.time
            ));
        }
        let known = self.shorter.as_ref();
        if known.is_none_or(|(known, _)| known.time < seen.time) {
            self.shorter = Some((seen, name));
        }
    }

    fn reached_by_a_quorum(&self) -> Option<Seen> {
        let last = self.quorum.checked_sub(1)?;
        let mut latest: Vec<_> = self.witnesses.iter().flat_map(|one| one.latest).collect();
        latest.sort_by_key(|seen| std::cmp::Reverse(seen.size));
        let size = latest.get(last)?.size;
        latest.retain(|seen| seen.size >= size);
        latest.sort_by_key(|seen| seen.time);
        let time = latest.get(last)?.time;
        Some(Seen { size, time })
    }

    fn advance(&mut self, reached: Seen) {
        while let Some(decision) = self
            .unwitnessed
            .pop_front_if(|decision| decision.index < reached.size)
        {
            let wait = reached.time.duration_since(decision.time);
            self.decisions += 1;
            self.late += u64::from(wait > WITNESS_MARGIN);
            self.longest_wait = self.longest_wait.max(wait);
        }
        self.witnessed = Some(reached);
    }
}

impl Watcher for Testimony {
    fn entry(&mut self, entry: &Logged<'_>) {
        match entry.event {
            Event::Decision(_) => self.take_decision(Dated {
                index: entry.index,
                time: entry.time,
            }),
            Event::Card(_) => {
                let card = entry.card;
                let mut keys = self.witnesses.iter().flat_map(|witness| &witness.keys);
                if let Some(own) = keys.find(|key| {
                    key.public() == card.gateway_key() || key.public().fingerprint() == card.owner()
                }) {
                    self.faults.push(format!(
                        "{} is no witness: its key is the operator's own, on card {}",
                        Shown(own.name()),
                        card.serial()
                    ));
                }
            }
            _ => {}
        }
    }

    fn checkpoint(&mut self, note: &UnverifiedCheckpoint) {
        let size = note.claimed().size;
        let mut cosigned = Vec::new();
        let mut forged = Vec::new();
        for witness in &mut self.witnesses {
            let found = witness.keys.iter().map(|key| note.cosignature(key));
            let Ok(found) = found.collect::<Result<Vec<_>, _>>() else {
                forged.push(witness.name().to_owned());
                continue;
            };
            let Some(time) = found.iter().flatten().map(|found| found.time).min() else {
                continue;
            };
            let seen = Seen { size, time };
            if witness.latest.is_none_or(|latest| latest.size < size) {
                witness.checkpoints += 1;
                witness.latest = Some(seen);
            }
            cosigned.push((seen, witness.name().to_owned()));
        }
        for name in forged {
            self.faults.push(format!(
                "the checkpoint of {size} entries has a cosignature that {} did not make",
                Shown(&name)
            ));
        }
        for (seen, name) in cosigned {
            self.take_seen(seen, name);
        }
        if let Some(reached) = self.reached_by_a_quorum()
            && self.witnessed.is_none_or(|known| known.size < reached.size)
        {
            self.advance(reached);
        }
    }
}
