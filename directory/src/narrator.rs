//! How work of several steps is followed, since this crate prints nothing.

use std::fmt;

/// It hears of each step at once, so that a person knows what was done even if a later step fails.
pub trait Narrator {
    /// A sentence about something that was found or written.
    fn say(&self, line: fmt::Arguments);

    /// The work has ended when the result is dropped.
    fn begin(&self, work: LongWork) -> Advance;
}

/// What takes seconds.
#[derive(Clone, Copy)]
pub enum LongWork {
    MakingKeys,
    BuildingTables,
}

/// Takes how much is done, and how much there is in all.
pub type Advance = Box<dyn Fn(u64, u64) + Sync>;
