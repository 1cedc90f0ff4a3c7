//! The policy compiler: Cedar, to conditions, to rules, to a tree. It also drafts Cedar from recorded calls.
//!
//! For every policy that it takes and every check, some rule of each part holds exactly when Cedar
//! says Allow, except that a collision of fingerprints can deny. This crate must not know about
//! proofs or cards. It is internal to `zkmcp`: its interface is not a public API.

mod annotations;
mod breach;
mod claim;
mod committed;
mod compiler;
mod cover;
mod folders;
mod formula;
mod leaf;
mod learn;
mod lower;
mod oracle;
mod own_formulas;
mod parts;
mod planting;
mod policy;
mod problem;
mod reasoning;
mod reasons;
mod schema;
mod shorter_cuts;
mod source;
mod term;
#[cfg(test)]
mod tests;
mod tools;
mod translate;
mod vocabulary;

pub use breach::{Breach, Comparison, Implication};
pub use claim::{
    ClaimRules, RulesUnder,
    goals::{ClaimGoals, Goal, MAX_GOALS},
};
pub use committed::{Committed, Identities, OpenLeaf, Rules};
pub use compiler::Compiler;
pub use learn::{Draft, Fate, Learner, Scope};
pub use oracle::{Cause, CedarDecision, Numbered};
pub use planting::Filler;
pub use policy::{Compiled, Policy, Purpose};
pub use problem::Problem;
pub use reasons::Reasons;
pub use source::{MAX_SOURCE_BYTES, STACK_BYTES};
pub use zkmcp_facts::causes::Miss;
