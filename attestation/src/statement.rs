//! The statement in plain Rust. `constraints.rs` says the same thing to a prover.

use std::fmt;

use ark_bn254::Fr;
use zkmcp_circuits::{Element, Rule};

use crate::goal::{Challenge, Goal, MAX_GOAL_INTERVALS, MAX_GOAL_TESTS};

/// The leaf, the part, the challenge, the goal's entries, and both bounds of each of its intervals.
pub const PUBLIC_INPUTS: usize = 3 + MAX_GOAL_TESTS + 2 * MAX_GOAL_INTERVALS;

/// What a verifier knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PublicInputs<'a> {
    pub leaf: Element,
    /// A verifier must see that the card has this part. No rule is of any other, so every leaf would pass.
    pub part: u32,
    pub challenge: Challenge,
    pub goal: &'a Goal,
}

impl PublicInputs<'_> {
    pub fn to_fields(&self) -> Vec<Fr> {
        let mut fields = vec![self.leaf.0, Fr::from(self.part), self.challenge.0];
        fields.extend(self.goal.entries(self.challenge));
        fields.extend(self.goal.bounds().as_flattened());
        fields
    }
}

/// What only the prover knows.
#[derive(Clone)]
pub struct Witness {
    pub rule: Rule,
    /// The part that the rule belongs to.
    pub part: u32,
    pub salt: Element,
}

impl fmt::Debug for Witness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Witness(..)")
    }
}

/// The first condition of the statement that fails.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unmet {
    #[error("the rule, its part and its salt do not hash to the leaf")]
    Leaf,
    #[error("no clause of the rule implies the goal")]
    Goal,
}

/// The rule opens the leaf, and either it is of another part or one of its clauses implies the goal.
pub fn holds(public: &PublicInputs, witness: &Witness) -> Result<(), Unmet> {
    if witness.rule.leaf(witness.part, witness.salt) != public.leaf {
        return Err(Unmet::Leaf);
    }
    if witness.part != public.part || public.goal.follows_from(&witness.rule) {
        Ok(())
    } else {
        Err(Unmet::Goal)
    }
}
