//! The statement in plain Rust. `constraints.rs` says the same thing to a prover.

use std::fmt;

use ark_bn254::Fr;

use crate::{check::Check, digest::Element, rule::Rule, size::ARITY, tree};

/// The names of the public inputs, in their order.
pub const PUBLIC_INPUTS: [&str; 4] = ["root", "factsCommitment", "binding", "part"];

/// What a verifier knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PublicInputs {
    pub root: Element,
    pub facts_commitment: Element,
    /// Ties the proof to one place in one receipt. The statement says nothing about it.
    pub binding: Element,
    pub part: u32,
}

impl PublicInputs {
    pub fn to_fields(&self) -> [Fr; PUBLIC_INPUTS.len()] {
        [
            self.root.0,
            self.facts_commitment.0,
            self.binding.0,
            Fr::from(self.part),
        ]
    }
}

/// What only the prover knows.
#[derive(Clone)]
pub struct Witness {
    pub check: Check,
    pub facts_salt: Element,
    pub rule: Rule,
    pub rule_salt: Element,
    pub path: tree::Path,
}

impl fmt::Debug for Witness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Witness(..)")
    }
}

/// The first condition of the statement that fails.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unmet {
    #[error("the atoms do not open the facts commitment")]
    Commitment,
    #[error("the rule is not in the tree for this part")]
    Membership,
    #[error("the rule does not hold on the atoms")]
    Rule,
}

/// The atoms open the commitment, the rule is under the root for this part, and it holds on them.
pub fn holds(public: &PublicInputs, witness: &Witness) -> Result<(), Unmet> {
    if witness.check.commitment(witness.facts_salt) != public.facts_commitment {
        return Err(Unmet::Commitment);
    }
    let leaf = witness.rule.leaf(public.part, witness.rule_salt).0;
    let climb =
        |node, children: &[Fr; ARITY]| children.contains(&node).then(|| tree::node(children));
    if witness.path.iter().try_fold(leaf, climb) != Some(public.root.0) {
        return Err(Unmet::Membership);
    }
    if witness.rule.holds(&witness.check) {
        Ok(())
    } else {
        Err(Unmet::Rule)
    }
}
