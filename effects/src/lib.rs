//! Reads a shell command or a SQL statement, and says what it would do. When in doubt, the effect
//! is [`Effect::Unknown`], and never nothing.
//!
//! This crate must not know a policy, an atom, or how a path is spelt for a policy. It is internal
//! to `zkmcp`: its interface is not a public API.

mod effect;
mod files;
mod pattern;
pub mod shell;
pub mod sql;

pub use effect::{Effect, Extent, Place, TooLarge, Walk};
pub use files::{Files, Kind, LocalFiles};

/// Openings record this. It goes up whenever a released reader would read some text differently.
pub const READER_VERSION: u32 = 1;
