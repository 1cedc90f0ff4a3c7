//! The policy's sources, the cards that are made of them, and what they say of a call in the clear.

mod compile;
mod issue;
pub mod judge;
pub mod recorded;
pub mod sources;

pub use compile::{Compilation, NewCard, compile};
pub use issue::reissue;
pub use recorded::{in_the_clear, reasons};
pub use sources::{on_large_stack, parse_facts};
