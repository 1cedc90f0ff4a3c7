//! From a call to its facts and atoms: `facts.toml`, strict and canonical JSON, and the
//! normalizer of each type.
//!
//! This crate holds no decision, and must not know Cedar or any private rule. It is internal to
//! `zkmcp`: its interface is not a public API.

mod action;
mod arguments;
pub mod atoms;
mod call;
mod case;
mod check;
mod condition;
mod disk;
mod email;
mod fact;
mod floor;
mod json;
mod keys;
mod normalizer;
mod number;
mod packed;
mod path;
mod pattern;
mod repository;
mod shown;
mod spec;
#[cfg(test)]
mod tests;
mod usage;
mod values;
mod version;
mod web;

pub use action::Action;
pub use arguments::Reading;
pub use call::{Call, Context, Invalid, Method, Resolved, Time};
pub use check::Facts;
pub use condition::{Bound, Condition};
pub use disk::{Disk, DiskRefusal, OnDisk};
pub use fact::{Cuts, Fact, Value, pointer};
pub use floor::{Effect, Floor, FloorRule};
pub use json::{Json, JsonError, MAX_DEPTH};
pub use normalizer::{Disclosed, Normalizer};
pub use number::{format_decimal, parse_decimal};
pub use path::fold;
pub use pattern::Pattern;
pub use shown::{Shown, suggestion};
pub use spec::{SpecError, Type, check_server_name};
pub use usage::{LONGEST_WINDOW, Usage};
pub use zkmcp_circuits::{Atom, Check, Digest, Element, MAX_CHECKS, Salt};
