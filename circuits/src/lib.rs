//! The statement that every zkMCP proof makes, as constraints and as plain Rust.
//!
//! This crate knows atoms, rules and the tree. It must not know what a call, a policy or a
//! receipt is. It is internal to `zkmcp`: its interface is not a public API.

mod assignment;
mod atom;
mod builder;
mod check;
mod constraints;
mod digest;
mod hashes;
mod matrices;
mod poseidon;
mod rule;
mod size;
mod statement;
mod tree;

pub use ark_bn254::Fr;
pub use assignment::Assignment;
pub use atom::{Atom, Tag, fingerprint};
pub use check::Check;
pub use digest::{Digest, Element, Salt};
pub use hashes::Hashes;
pub use matrices::Matrices;
pub use rule::{Layout, Rule, Slot, Test};
pub use size::{
    DOMAIN, MAX_ATOMS, MAX_CHECKS, MAX_INTERVALS, MAX_LEAVES, MAX_PARTS, MAX_SLOTS, RULE_VARIABLES,
    TooLarge, VARIABLES,
};
pub use statement::{PUBLIC_INPUTS, PublicInputs, Unmet, Witness, holds};
pub use tree::Tree;

/// For the tests of this crate, which play a dishonest prover, and for the attestation's circuit, which shares the hash.
#[doc(hidden)]
pub mod internals {
    pub use crate::{
        builder::{Builder, Plain, Wire},
        constraints::build,
        poseidon::hash,
    };
}

/// The hash of the matrices of each version of the circuit, oldest first. A card may name any of them.
pub const CIRCUITS: [&str; 1] =
    ["0x1498b7ff356fd7022b6c8ffea20d27b723e85947e403a84b1a3cdcfd65a95050"];

/// The one that this code builds and proves.
pub const CIRCUIT_ID: &str = {
    let [.., latest] = CIRCUITS;
    latest
};
