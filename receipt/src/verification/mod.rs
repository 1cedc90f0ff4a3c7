//! Verifying all that an auditor was given: receipts or an exported ledger, and openings.
//!
//! What does not verify is a fault among the findings. An error is a file that cannot be read at all.

pub(crate) mod findings;
pub(crate) mod held;
pub(crate) mod ledger;
pub(crate) mod openings;
pub(crate) mod receipts;
