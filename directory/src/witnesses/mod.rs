//! Having the witnesses of `zkmcp.toml` cosign the ledger. No call waits for any of it.

mod background;
mod submitter;

pub use background::Witnessing;
pub use submitter::Submitter;
