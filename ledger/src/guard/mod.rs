//! What a guard keeps across restarts, in a SQLite file that its processes share: its key, its log, the newest card
//! that it has seen, the receipts that it has honoured, and its own count of each usage.

mod meter;
mod schema;
mod spent;
mod state;
#[cfg(test)]
mod tests;

pub use meter::StatedUsage;
pub use state::{GuardAnswer, GuardState, GuardTerms, Honoured, Run};
