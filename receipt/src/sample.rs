//! A sample of decisions that an auditor's seed picks, so that the operator cannot.

use std::collections::{BTreeMap, BinaryHeap};

use zkmcp_circuits::Digest;

use crate::{checkpoint::Checkpoint, entry::Outcome};

/// The decisions before a checkpoint with the lowest hashes of the seed, its root and their index.
pub struct Sample {
    count: usize,
    seed: String,
    checkpoint: Checkpoint,
    /// Only decisions with this outcome are drawn, so that cheap denials cannot crowd them out.
    of: Option<Outcome>,
    population: u64,
    lowest: BinaryHeap<Ranked>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Ranked {
    rank: Digest,
    index: u64,
    nullifier: Digest,
    outcome: Outcome,
}

/// What a sample picked.
pub struct Drawn {
    /// In the order of the ledger.
    pub nullifiers: Vec<Digest>,
    pub outcomes: BTreeMap<Outcome, u64>,
    /// How many decisions it was drawn from.
    pub population: u64,
    pub of: Option<Outcome>,
}

impl Sample {
    pub fn new(count: usize, seed: &str, checkpoint: &Checkpoint, of: Option<Outcome>) -> Self {
        Self {
            count,
            seed: seed.into(),
            checkpoint: checkpoint.clone(),
            of,
            population: 0,
            lowest: BinaryHeap::new(),
        }
    }

    pub fn checkpoint(&self) -> &Checkpoint {
        &self.checkpoint
    }

    pub fn offer(&mut self, index: u64, nullifier: Digest, outcome: Outcome) {
        if index >= self.checkpoint.size || self.of.is_some_and(|wanted| wanted != outcome) {
            return;
        }
        self.population += 1;
        let rank = Digest::labelled(
            "sample",
            &[
                self.seed.as_bytes(),
                &self.checkpoint.root.0,
                &index.to_be_bytes(),
            ],
        );
        self.lowest.push(Ranked {
            rank,
            index,
            nullifier,
            outcome,
        });
        if self.lowest.len() > self.count {
            self.lowest.pop();
        }
    }

    pub fn drawn(self) -> Drawn {
        let mut chosen = self.lowest.into_vec();
        chosen.sort_by_key(|ranked| ranked.index);
        let mut outcomes = BTreeMap::new();
        for ranked in &chosen {
            *outcomes.entry(ranked.outcome).or_default() += 1;
        }
        Drawn {
            nullifiers: chosen.iter().map(|ranked| ranked.nullifier).collect(),
            outcomes,
            population: self.population,
            of: self.of,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One decision in a hundred is allowed.
    fn draw(count: usize, of: Option<Outcome>) -> Drawn {
        let checkpoint = Checkpoint {
            origin: String::new(),
            size: 2000,
            root: Digest([7; 32]),
        };
        let mut sample = Sample::new(count, "dice", &checkpoint, of);
        for index in 0..3000u64 {
            let outcome = match index % 100 {
                0 => Outcome::Allowed,
                _ => Outcome::Denied,
            };
            let id = Digest::labelled("id", &[&index.to_be_bytes()]);
            sample.offer(index, id, outcome);
        }
        sample.drawn()
    }

    #[test]
    fn denials_crowd_allowed_calls_out_of_a_sample_unless_it_is_of_those_alone() {
        assert_eq!(draw(5, None).outcomes, [(Outcome::Denied, 5)].into());
        let allowed = draw(5, Some(Outcome::Allowed));
        assert_eq!(allowed.outcomes, [(Outcome::Allowed, 5)].into());
        assert_eq!(allowed.population, 20);
    }

    #[test]
    fn a_sample_of_one_outcome_ranks_its_decisions_as_a_sample_of_all_does() {
        let all = draw(700, None);
        let count = all.outcomes[&Outcome::Allowed] as usize;
        let allowed = draw(count, Some(Outcome::Allowed)).nullifiers;
        assert!(allowed.iter().all(|id| all.nullifiers.contains(id)));
    }
}
