//! How large the circuit is, and what fits in it.

/// The most atoms in a check. With the salt they fill three Poseidon blocks.
pub const MAX_ATOMS: usize = 47;

/// The slots of a rule. A presence test takes one, and so does a clause that has none.
pub const MAX_SLOTS: usize = 30;

/// The most distinct intervals in a rule.
pub const MAX_INTERVALS: usize = 4;

pub(crate) const ARITY: usize = 8;

pub(crate) const DEPTH: usize = 5;

/// The most rules in a policy, over all of its parts.
pub const MAX_LEAVES: usize = ARITY.pow(DEPTH as u32);

/// The size of the evaluation domain. The constraints and one row for each input fit in it.
pub const DOMAIN: usize = 8192;

/// The number of variables, with the constant and the public inputs.
pub const VARIABLES: usize = 8217;

/// The variables of the rule, its hash and its path, which no check changes.
pub const RULE_VARIABLES: std::ops::Range<usize> = 1890..5863;

/// The most checks that one call may have.
pub const MAX_CHECKS: usize = 256;

/// The most parts that a policy may have.
pub const MAX_PARTS: u32 = 16;

/// Something does not fit the circuit.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TooLarge {
    #[error("a check has {0} atoms, and the circuit holds {MAX_ATOMS}")]
    Check(usize),
    #[error("a rule has more than {MAX_SLOTS} tests or {MAX_INTERVALS} intervals")]
    Rule,
    #[error("the policy has {0} rules, and the tree holds {MAX_LEAVES}")]
    Tree(usize),
}
