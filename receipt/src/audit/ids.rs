//! The decisions' ids: none is spent twice, and a server answers only a call that was let through.

use std::collections::HashSet;

use zkmcp_circuits::Digest;

use crate::{
    entry::{DecisionEntry, Outcome},
    fault::{Fault, Located},
};

/// Half of a nullifier's hash. The gateway chooses nullifiers, so half of one itself would not do.
type ShortId = [u8; 16];

/// A nullifier that an entry spent.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SpentAt {
    id: ShortId,
    entry: u64,
    line: usize,
}

#[derive(Default)]
pub(super) struct Ids {
    /// Sorted at the end, this takes less memory than a set.
    spent: Vec<SpentAt>,
    forwarded: HashSet<ShortId>,
}

impl Ids {
    pub(super) fn spend(&mut self, decision: &DecisionEntry, entry: u64, line: usize) {
        for nullifier in decision.also_spent.iter().chain([&decision.nullifier]) {
            let id = short(nullifier);
            self.spent.push(SpentAt { id, entry, line });
        }
        if matches!(decision.outcome, Outcome::Allowed | Outcome::Unenforced) {
            self.forwarded.insert(short(&decision.nullifier));
        }
    }

    pub(super) fn was_forwarded(&self, nullifier: &Digest) -> bool {
        self.forwarded.contains(&short(nullifier))
    }

    pub(super) fn check_none_repeats(mut self) -> Result<(), Located> {
        self.spent.sort_unstable();
        let repeats = self
            .spent
            .array_windows()
            .filter(|[first, second]| first.id == second.id);
        match repeats.min_by_key(|[_, second]| second.entry) {
            Some([first, again]) => Err(Located {
                line: again.line,
                entry: again.entry,
                fault: Fault::Ledger(format!(
                    "it repeats the id (nullifier) of entry {}",
                    first.entry
                )),
            }),
            None => Ok(()),
        }
    }
}

fn short(nullifier: &Digest) -> ShortId {
    let hashed = Digest::labelled("seen", &[&nullifier.0]).0;
    hashed.first_chunk().copied().unwrap_or_default()
}
