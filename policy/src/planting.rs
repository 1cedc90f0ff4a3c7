//! How rules become a tree, in a way that lets each of its leaves be accounted for.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use zkmcp_circuits::{Digest, Element, MAX_LEAVES, Rule, Salt, TooLarge, Tree};

use crate::problem::Problem;

/// A tree with fewer rules is padded to this many leaves.
const FEWEST_LEAVES: usize = 16;

/// What stands in the leaves that hold no rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Filler {
    /// Older cards have a SHA-256 digest of the seed. Until the seed is shown, it could be the leaf
    /// of a rule that allows everything.
    Seeded,
    /// Nobody knows a rule whose leaf is 0. The rules are padded and shuffled, so that the leaves
    /// could be published without telling how many there are, or which belongs to which part.
    Zero,
}

pub(crate) struct Planted {
    pub(crate) tree: Tree,
    /// For each leaf, in the order of the rules, where it is in the tree.
    pub(crate) places: Vec<usize>,
}

pub(crate) fn rule_salt(seed: &Salt, index: usize) -> Element {
    seed.derive("rule-salt", index)
}

/// What the padding's leaves hold: a rule of part 1 that never does.
pub(crate) fn padding() -> Result<Rule, Problem> {
    Rule::try_from(vec![Vec::new()]).map_err(too_large)
}

fn too_large(error: TooLarge) -> Problem {
    Problem::new(error.to_string(), None)
}

impl Filler {
    /// The leaves of the rules of each part, in their order, and then those of the padding.
    pub(crate) fn leaves(self, parts: &[Vec<Rule>], seed: &Salt) -> Result<Vec<Element>, Problem> {
        let never = padding()?;
        let mut placed: Vec<_> = (1..)
            .zip(parts)
            .flat_map(|(part, rules)| rules.iter().map(move |rule| (part, rule)))
            .collect();
        if placed.len() > MAX_LEAVES {
            return Err(too_large(TooLarge::Tree(placed.len())));
        }
        if self == Self::Zero {
            let padded = placed.len().next_power_of_two().max(FEWEST_LEAVES);
            placed.resize(padded, (1, &never));
        }
        Ok(placed
            .par_iter()
            .enumerate()
            .map(|(index, (part, rule))| rule.leaf(*part, rule_salt(seed, index)))
            .collect())
    }

    pub(crate) fn plant(self, leaves: &[Element], seed: &Salt) -> Result<Planted, Problem> {
        match self {
            Self::Seeded => Ok(Planted {
                tree: Tree::new(leaves, seed.derive("unused-leaf", 0)).map_err(too_large)?,
                places: (0..leaves.len()).collect(),
            }),
            Self::Zero => {
                // Each leaf is a salted hash, so to sort them is to shuffle them.
                let mut sorted = leaves.to_vec();
                sorted.sort_unstable();
                let place = |leaf| sorted.partition_point(|other| other < leaf);
                Ok(Planted {
                    tree: Tree::new(&sorted, Digest([0; 32]).cut()).map_err(too_large)?,
                    places: leaves.iter().map(place).collect(),
                })
            }
        }
    }
}
