//! Attestations: that no call could ever be allowed under a card against a claim.
//!
//! Both sides lower the claim to goals. The owner publishes the tree's leaves, names a part for each
//! goal, and proves of each leaf that it is of another part or implies the goal.

pub(crate) mod attesting;
pub(crate) mod check;
pub(crate) mod claim;
pub(crate) mod fault;
pub(crate) mod format;
mod plan;
#[cfg(test)]
mod tests;
