//! Durable state: the log of decisions, its nullifiers, and what is private beside it: openings,
//! usage, taint, the queue of approvals, pins and the quarantine.
//!
//! This crate must not know how a decision is made. It is internal to `zkmcp`: its interface is
//! not a public API.
//!
//! [`Ledger`] has all that a gateway asks, and [`Reader`] all that a command reads. Each hands on to
//! the module of a table. Those write through a `Transaction`, and speak the SQL of `sql/`.

mod allowance;
mod cards;
mod decisions;
mod error;
mod feed;
mod filter;
mod forwarded;
mod guard;
mod head;
mod history;
mod ids;
mod invitations;
mod laptops;
mod ledger;
mod listing;
mod location;
mod log;
mod mark;
mod moving;
mod nodes;
mod notices;
mod openings;
mod pins;
mod postings;
mod private_file;
mod progress;
mod prune;
mod quarantine;
mod queue;
mod reader;
mod record;
mod recovery;
mod requests;
mod schema;
mod settled;
mod sign_ins;
mod sql;
mod standing;
mod taint;
mod tasks;
#[cfg(test)]
mod tests;
mod tickets;
mod transaction;
mod unsettled;
mod usage;
mod witnesses;
mod writer;

pub use cards::InForce;
pub use error::LedgerError;
pub use feed::{Batch, Cursor, Feed};
pub use filter::Filter;
pub use forwarded::AllowedCall;
pub use guard::{GuardAnswer, GuardState, GuardTerms, Honoured, Run, StatedUsage};
pub use history::{Accepted, History};
pub use invitations::{Invited, PendingPasskey};
pub use laptops::{Laptop, LaptopVisit};
pub use ledger::Ledger;

pub use listing::{Listed, Minute, Page, WholeDecision};
pub use location::Location;
pub use mark::MarkFiles;
pub use notices::Note;
pub use pins::{Audience, Change, Definition, ServerPins, Sighted, Sighting, Status};
pub use progress::QueueProgress;
pub use prune::Pruned;
pub use quarantine::{KeptMessage, Release, Withheld};
pub use queue::{AgentCall, Hold, Queued, Waiting};
pub use reader::Reader;
pub use record::{Cleared, CommittedOpening, DecisionRecord, Disposition, Recorded};
pub use recovery::BegunAgain;
pub use requests::{Earlier, EarlierDecision, Report, Request, WhichCall};
pub use settled::{Denial, Fate, MAX_REASON, Settled};
pub use sign_ins::SignIn;
pub use sql::{
    PostgresServer, split_password,
    sqlite::{Rewrite, Space},
};
pub use standing::{Inquiry, Metered, Premises, Standing};
pub use taint::Taint;
pub use tasks::{Task, TaskOrigin};
pub use tickets::Position;
pub use usage::Meter;
pub use witnesses::{Setback, Submission, WitnessState};
