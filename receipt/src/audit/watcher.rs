//! Further checks that follow the one pass over an export.

use std::sync::Arc;

use jiff::Timestamp;
use zkmcp_circuits::Digest;

use crate::{
    card::Card,
    checkpoint::{Checkpoint, UnverifiedCheckpoint},
    entry::{DecisionEntry, Event},
    receipt::Receipt,
};

/// What it has seen counts only if the whole export then verifies. It keeps its own faults.
pub trait Watcher {
    /// Each entry in order, once its signature and its proofs have been verified.
    fn entry(&mut self, _entry: &Logged<'_>) {}

    /// Each checkpoint that the log was found to extend, after the entry that it ends with.
    fn checkpoint(&mut self, _note: &UnverifiedCheckpoint) {}
}

/// A verified entry.
pub struct Logged<'a> {
    pub index: u64,
    /// Where it starts in the export.
    pub line: usize,
    pub time: Timestamp,
    pub event: &'a Event,
    /// The card in force. For a card's own entry it is that card.
    pub card: &'a Arc<Card>,
    /// The log's name.
    pub origin: &'a str,
    /// Of the log up to and with this entry.
    pub root: Digest,
}

impl<'a> Logged<'a> {
    pub fn decision(&self) -> Option<&'a DecisionEntry> {
        match self.event {
            Event::Decision(decision) => Some(decision),
            _ => None,
        }
    }

    /// An allowed decision has one, and nothing else does.
    pub fn receipt(&self) -> Option<&'a Receipt> {
        self.decision()?.receipt.as_ref()
    }

    /// The checkpoint that ends with this entry.
    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            origin: self.origin.to_owned(),
            size: self.index + 1,
            root: self.root,
        }
    }
}
