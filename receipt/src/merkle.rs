//! The Merkle tree hash of RFC 9162, section 2.1.1, for a log that only grows.

use std::ops::Range;

use sha2::{Digest as _, Sha256};
use zkmcp_circuits::Digest;

pub fn leaf_hash(entry: &[u8]) -> Digest {
    Digest(
        Sha256::new()
            .chain_update([0])
            .chain_update(entry)
            .finalize()
            .into(),
    )
}

pub fn node_hash(left: Digest, right: Digest) -> Digest {
    Digest(
        Sha256::new()
            .chain_update([1])
            .chain_update(left.0)
            .chain_update(right.0)
            .finalize()
            .into(),
    )
}

/// The roots of the perfect subtrees that make up a log, largest first: all that an append needs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frontier {
    size: u64,
    subtrees: Vec<Digest>,
}

impl Frontier {
    pub fn from_bytes(size: u64, bytes: &[u8]) -> Option<Self> {
        let subtrees = bytes.as_chunks().0.iter().copied().map(Digest).collect();
        (bytes.len() == 32 * size.count_ones() as usize).then_some(Self { size, subtrees })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.subtrees.iter().flat_map(|subtree| subtree.0).collect()
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn push(&mut self, leaf: Digest) {
        let kept = self.subtrees.len() - self.size.trailing_ones() as usize;
        let merged = self
            .subtrees
            .drain(kept..)
            .rfold(leaf, |right, left| node_hash(left, right));
        self.subtrees.push(merged);
        self.size += 1;
    }

    pub fn root(&self) -> Digest {
        let root = self
            .subtrees
            .iter()
            .copied()
            .rev()
            .reduce(|right, left| node_hash(left, right));
        root.unwrap_or_else(|| Digest(Sha256::digest([]).into()))
    }
}

/// The stretches of entries whose roots, in this order, prove that a log of `size` entries extends
/// its first `old` (RFC 9162, section 2.1.4.1).
pub fn consistency_path(old: u64, size: u64) -> Vec<Range<u64>> {
    let mut path = Vec::new();
    if old == 0 || old > size {
        return path;
    }
    let mut within = 0..size;
    while within.end != old {
        let middle = within.start + (1 << (within.end - within.start - 1).ilog2());
        if old <= middle {
            path.push(middle..within.end);
            within.end = middle;
        } else {
            path.push(within.start..middle);
            within.start = middle;
        }
    }
    // If that is all of the old log, the verifier has its root already.
    if within.start > 0 {
        path.push(within);
    }
    path.reverse();
    path
}

#[cfg(test)]
mod tests {
    use tlog_tiles::{Hash, HashReader, prove_tree, stored_hashes, tree_hash};

    use super::*;

    struct Stored(Vec<Hash>);

    impl HashReader for Stored {
        fn read_hashes(&self, indexes: &[u64]) -> Result<Vec<Hash>, tlog_tiles::Error> {
            Ok(indexes
                .iter()
                .map(|index| self.0[*index as usize])
                .collect())
        }
    }

    #[test]
    fn roots_agree_with_tlog_tiles_at_every_size() {
        let mut frontier = Frontier::default();
        let mut stored = Stored(Vec::new());
        for size in 0..1100 {
            assert_eq!(
                frontier.root().0,
                tree_hash(size, &stored).unwrap().0,
                "size {size}"
            );
            let entry = format!("entry {size}");
            frontier.push(leaf_hash(entry.as_bytes()));
            frontier = Frontier::from_bytes(frontier.size(), &frontier.to_bytes()).unwrap();
            let hashes = stored_hashes(size, entry.as_bytes(), &stored).unwrap();
            stored.0.extend(hashes);
        }
    }

    #[test]
    fn consistency_proofs_agree_with_tlog_tiles_between_all_sizes() {
        let root_of = |entries: Range<u64>| {
            let mut frontier = Frontier::default();
            entries.for_each(|index| frontier.push(leaf_hash(&index.to_be_bytes())));
            Hash(frontier.root().0)
        };
        let mut stored = Stored(Vec::new());
        for last in 0..70u64 {
            let hashes = stored_hashes(last, &last.to_be_bytes(), &stored).unwrap();
            stored.0.extend(hashes);
            let size = last + 1;
            assert_eq!(consistency_path(0, size), []);
            for old in 1..=size {
                let ours = Vec::from_iter(consistency_path(old, size).into_iter().map(root_of));
                assert_eq!(
                    ours,
                    prove_tree(size, old, &stored).unwrap(),
                    "{old} {size}"
                );
            }
        }
    }
}
