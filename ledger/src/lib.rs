//! Durable state: the log of decisions, its nullifiers, and what is private beside it: openings,
//! usage, taint, the queue of approvals, pins and the quarantine.
//!
//! This crate must not know how a decision is made. It is internal to `zkmcp`: its interface is
//! not a public API.

mod allowance;
mod error;
mod history;
mod listing;
mod location;
mod mark;
mod notices;
mod pins;
mod prune;
mod quarantine;
mod queue;
mod reader;
mod record;
mod recovery;
mod schema;
mod spent;
mod sql;
mod standing;
mod taint;
mod tasks;
#[cfg(test)]
mod tests;
mod tickets;
mod transaction;
mod usage;
mod writer;

pub use error::LedgerError;
pub use history::{Accepted, History};
pub use listing::{Filter, Listed, Minute};
pub use location::Location;
pub use mark::Marks;
pub use notices::Note;
pub use pins::{Audience, Change, Definition, ServerPins, Sighting, Status};
pub use prune::Pruned;
pub use quarantine::Withheld;
pub use queue::{Hold, Queued, Subject, Waiting};
pub use reader::Reader;
pub use record::{Cleared, CommittedOpening, Record, Recorded, Verdict};
pub use recovery::BegunAgain;
pub use spent::{Honoured, Spent};
pub use sql::{
    Server, split_password,
    sqlite::{Rewrite, Space},
};
pub use standing::{Inquiry, Metered, Premises, Standing};
pub use taint::Taint;
pub use tasks::Task;
pub use tickets::Position;
pub use transaction::InForce;
pub use usage::Meter;
pub use writer::Ledger;
