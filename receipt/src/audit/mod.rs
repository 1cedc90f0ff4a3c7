//! Verifying an exported ledger.

mod batch;
pub(crate) mod chain;
mod cosigned;
pub(crate) mod export;
mod ids;
pub(crate) mod stream;
pub(crate) mod summary;
pub(crate) mod watcher;
