//! The prover: a gRPC service that evaluates a private policy, and a Groth16 prover made for one
//! circuit and one key.
//!
//! This crate sees atoms, and must not know calls, cards or receipts. It is internal to `zkmcp`:
//! its interface is not a public API.

mod engine;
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
pub use listener::{Listener, Tls};
pub use service::{Policies, Service};
pub use stock::{StockProver, StockVerifier};
pub use tables::Progress;

#[derive(Debug, thiserror::Error)]
pub enum ProverError {
    #[error("the tables cannot be written or read: {0}")]
    Tables(#[from] std::io::Error),
    #[error("{0}")]
    Key(String),
    #[error("the proof could not be made")]
    Proof,
    #[error("{0}")]
    Listen(String),
}
