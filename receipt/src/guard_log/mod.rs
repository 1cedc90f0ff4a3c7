//! The log that a guard keeps of the calls that it ran, and holding it against a ledger.

pub(crate) mod audit;
pub(crate) mod event;
pub(crate) mod findings;
pub(crate) mod reading;
mod recorded;
