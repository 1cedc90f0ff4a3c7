//! Verifying an exported ledger.

mod batch;
pub(crate) mod export;
pub(crate) mod stream;
pub(crate) mod summary;
