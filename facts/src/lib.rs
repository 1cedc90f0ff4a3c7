//! From a call to its facts and atoms: `facts.toml`, strict and canonical JSON, and the
//! normalizer of each type.
//!
//! This crate holds no decision, and must not know Cedar or any private rule. It is internal to
//! `zkmcp`: its interface is not a public API.

mod action;
mod approvals;
mod arguments;
pub mod atoms;
mod budget;
mod call;
mod case;
pub mod causes;
mod check;
mod condition;
mod cuts;
mod declared;
mod disk;
mod effects;
mod fact;
mod fleet;
mod floor;
mod host;
mod json;
mod keys;
mod letters;
mod links;
mod normalizer;
mod number;
mod packed;
mod pattern;
mod protected;
mod shown;
mod spec;
mod stance;
#[cfg(test)]
mod tests;
mod types;
mod usage;
mod value;
mod values;
mod version;

pub use action::{Action, Form};
pub use approvals::{MAX_APPROVER_GROUPS, Need, Pool, Tally};
pub use arguments::Reading;
pub use budget::PassedLimit;
pub use call::{Call, Context, Invalid, LaptopMark, Method, Origin, Resolved, Time};
pub use check::{Facts, TOOL};
pub use condition::{Bound, Condition};
pub use cuts::Cuts;
pub use disk::{Disk, OnDisk};
pub use effects::actions::RESERVED_SERVERS;
pub use effects::{EffectKind, Effects, Judged, Opinion, WORKSPACE, Workspace, folder};
pub use fact::{Fact, pointer};
pub use fleet::{SignedMode, SignedServer};
pub use floor::{Floor, FloorRule};
pub use json::{Json, JsonError, MAX_DEPTH};
pub use letters::fold;
pub use links::resolve as resolve_links;
pub use normalizer::{Disclosed, Normalizer};
pub use number::{format_decimal, parse_decimal};
pub use pattern::Pattern;
pub use protected::DiskRefusal;
pub use shown::{Shown, suggestion};
pub use spec::{HOST, Host, SpecError, check_approver_group, check_server_name};
pub use stance::Stance;
pub use types::definition::CedarType;
pub use usage::{LONGEST_WINDOW, Usage};
pub use value::Value;
pub use version::format_version;
pub use zkmcp_circuits::{Atom, Check, Digest, Element, MAX_CHECKS, Salt};
