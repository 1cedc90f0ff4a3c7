//! The prover: a gRPC service that evaluates a private policy, and a Groth16 prover made for one
//! circuit and one key.
//!
//! This crate sees atoms, and must not know calls, cards or receipts. It is internal to `zkmcp`:
//! its interface is not a public API.

mod engine;
mod error;
mod lanes;
mod listener;
mod msm;
mod quotient;
mod service;
mod stock;
mod sums;
mod tables;
#[cfg(test)]
mod tests;
mod turn;

pub use engine::{Engine, Kernel, ProofBytes};
pub use error::ProverError;
pub use listener::{ProverListener, ProverTls};
pub use service::{Policies, Service};
pub use stock::{StockProver, StockVerifier};
pub use tables::Progress;
