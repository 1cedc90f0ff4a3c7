//! A sample of decisions that an auditor's seed picks, so that the operator cannot.

use std::collections::BinaryHeap;

use zkmcp_circuits::Digest;

use crate::checkpoint::Checkpoint;

/// The decisions before a checkpoint with the lowest hashes of the seed, its root and their index.
pub struct Sample {
    count: usize,
    seed: String,
    checkpoint: Checkpoint,
    lowest: BinaryHeap<(Digest, u64, Digest)>,
}

impl Sample {
    pub fn new(count: usize, seed: &str, checkpoint: &Checkpoint) -> Self {
        Self {
            count,
            seed: seed.into(),
            checkpoint: checkpoint.clone(),
            lowest: BinaryHeap::new(),
        }
    }

    pub fn offer(&mut self, index: u64, nullifier: Digest) {
        if index < self.checkpoint.size {
            let rank = Digest::labelled(
                "sample",
                &[
                    self.seed.as_bytes(),
                    &self.checkpoint.root.0,
                    &index.to_be_bytes(),
                ],
            );
            self.lowest.push((rank, index, nullifier));
        }
        if self.lowest.len() > self.count {
            self.lowest.pop();
        }
    }

    /// The chosen decisions' nullifiers, in the order of the ledger.
    pub fn chosen(self) -> Vec<Digest> {
        let mut chosen = self.lowest.into_vec();
        chosen.sort_by_key(|(_, index, _)| *index);
        chosen
            .into_iter()
            .map(|(.., nullifier)| nullifier)
            .collect()
    }
}
