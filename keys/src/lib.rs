//! Groth16 keys for a [`Circuit`]: their set-up, their file, the files of snarkjs, and the manifest.
//!
//! This crate must not know about policies, cards or calls. It is internal to `zkmcp`: its
//! interface is not a public API.

mod circuit;
mod error;
pub mod export;
mod file;
pub mod manifest;
mod reduction;
mod setup;
mod trapdoor;
mod zkey;

pub use circuit::{Circuit, Shape};
pub use error::KeyError;
pub use file::{MAX_FILE_BYTES, decode, encode};
pub use reduction::SnarkjsReduction;
pub use setup::{
    Forgeable, ProvingKey, Stock, generate, generate_for, probe, prove, prove_assignment,
};
pub use trapdoor::Trapdoor;
pub use zkey::{Ceremony, MAX_ZKEY_BYTES, ZkeyContribution, import, zkey_is_for};
