//! The directory on disk: its settings, keys, cards, vault and logins. It opens a gate.
//!
//! [`layout`] says where each file is, and [`setup`] goes from the files to a gateway. [`init`] makes a
//! directory, and [`policy`] compiles its sources to a card.
//!
//! This crate must not know the command line, and prints nothing: it returns data, logs through
//! `tracing`, or tells a [`Narrator`]. It is internal to `zkmcp`: its interface is not a public API.

pub mod approvers;
pub mod attestation_keys;
pub mod config;
pub mod delegations;
pub mod entries;
mod error;
pub mod files;
pub mod fleet;
pub mod held;
pub mod init;
mod joined;
pub mod keys;
pub mod layout;
pub mod ledger;
pub mod locked;
mod login;
pub mod login_flow;
mod narrator;
pub mod offer;
pub mod policy;
mod remark;
pub mod runtime;
pub mod schema;
pub mod setup;
pub mod upstream;
pub mod vault;
mod version;
pub mod witnesses;
pub mod words;

pub use error::{At, OperatorError};
pub use layout::Directory;
pub use narrator::{Advance, LongWork, Narrator};
pub use remark::{Gravity, Remark};
pub use version::FirstVersion;
