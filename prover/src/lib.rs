//! The prover: a gRPC service that evaluates a private policy, and a Groth16 prover made for one
//! circuit and one key. `docs/prover.md` describes its design.
//!
//! This crate sees atoms, and must not know calls, cards or receipts. It is internal to `zkmcp`:
//! its interface is not a public API.

mod arithmetic;
mod caches;
mod engine;
mod error;
mod kernel;
mod lanes;
mod listener;
mod msm;
mod pace;
mod points;
mod proof;
mod quotient;
mod service;
mod slopes;
mod stock;
mod sums;
mod tables;
#[cfg(test)]
mod tests;

pub use engine::Engine;
pub use error::ProverError;
pub use kernel::Kernel;
pub use listener::{ProverListener, ProverTls};
pub use proof::ProofBytes;
pub use service::{Policies, Service};
pub use stock::{StockProver, StockVerifier};
pub use tables::Progress;
