//! Claims over past calls.
//!
//! A claim is a Cedar policy that an auditor writes afterwards. The operator proves it for each check
//! of each allowed call, on the facts commitment in that call's receipt, and opens nothing.

pub(crate) mod changes;
pub(crate) mod check;
pub(crate) mod compiled;
pub(crate) mod findings;
pub(crate) mod format;
mod lines;
pub(crate) mod statement;
mod tally;
#[cfg(test)]
mod tests;
