//! The circuit of an attestation: a private rule implies a public goal.
//!
//! Read `statement.rs` first, which says that in plain Rust, and then `constraints.rs`, which says it
//! with `ark-r1cs-std`. Stock `ark-groth16` proves it.
//!
//! This crate knows rules, goals and proofs. It must not know what a claim, a policy or a card is.
//! It is internal to `zkmcp`: its interface is not a public API.

mod constraints;
mod error;
mod goal;
mod hints;
pub mod manifest;
mod matrices;
mod points;
mod poseidon;
mod prover;
mod statement;
mod variables;
mod verifier;

pub use error::AttestationError;
pub use goal::{Challenge, Goal, GoalTooLarge, MAX_GOAL_INTERVALS, MAX_GOAL_TESTS};
pub use matrices::{Matrices, SHAPE};
pub use points::{ProofBytes, VerifyingKey};
pub use prover::Prover;
pub use statement::{PUBLIC_INPUTS, PublicInputs, Unmet, Witness, holds};
pub use verifier::Verifier;

/// For the tests of this crate, which play a dishonest prover.
#[doc(hidden)]
pub mod internals {
    pub use crate::{hints::Hints, matrices::assign};
}

/// The hash of the matrices of each version of the circuit, oldest first. An attestation may name any of them.
pub const CIRCUITS: [&str; 1] =
    ["0xbc4b8926fb1f4bb887a8a2e5ee0b66a2939224225ca7bdf8f16749160af4152f"];

/// The one that this code builds and proves.
pub const CIRCUIT_ID: &str = {
    let [.., latest] = CIRCUITS;
    latest
};

/// The number of variables, with the constant and the public inputs.
pub const VARIABLES: usize = 6693;
