//! Taking turns: among agents at the provers, and among calls that move the same usage.

mod backlog;
mod meters;
mod proving;
mod queue;
mod ticket;

pub(crate) use backlog::Backlog;
pub(crate) use meters::Meters;
pub(crate) use proving::{Proving, is_large};
pub(crate) use queue::{Queue, QueuePlace, Turn};
pub(crate) use ticket::Ticket;
