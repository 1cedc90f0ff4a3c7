//! Delegation tokens, which are Biscuits. Every block holds only checks, on these facts of ours:
//! `time`, `caller`, `server`, and `covered_by` for each scope that covers the call.

mod check;
mod file;
mod scope;
mod token;

pub(crate) use check::Delegator;
pub use file::{Delegations, Grant, Issued};
pub use scope::{check_scope, names_effects};
pub use token::{DelegationToken, Narrowing};
