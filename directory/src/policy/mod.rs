//! The policy's sources, the cards that are made of them, and what they say of a call in the clear.

pub mod claims;
mod compile;
mod deciding;
mod disclose;
mod grounds;
mod issue;
pub mod judge;
mod judgement;
pub mod recorded;
mod shortfall;
pub mod sources;

pub use compile::{Compilation, NewCard, compile};
pub use deciding::DecidingRule;
pub use disclose::{archived_card, disclose};
pub use grounds::{Grounds, grounds, grounds_of, grounds_of_waiting, prospect};
pub use issue::reissue;
pub use recorded::in_the_clear;
pub use shortfall::PolicyAtIssue;
pub use sources::{on_large_stack, parse_facts};
pub use zkmcp_facts::{PassedLimit, causes::Role};
