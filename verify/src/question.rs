//! A question that is put before the ledger is read, follows that one pass, and is answered after it.

use std::sync::Arc;

use zkmcp_receipt::{Card, Findings, Pins, Watcher};

use super::answer::Answer;
use crate::error::VerifyError;

/// What the auditor gave for every question.
pub(super) struct Given<'a> {
    pub(super) card: &'a Arc<Card>,
    pub(super) pins: &'a Pins,
    pub(super) has_ledger: bool,
}

pub(super) trait Question: Watcher {
    /// An error is a file that cannot be read at all.
    fn answer(self: Box<Self>, findings: &Findings) -> Result<Vec<Answer>, VerifyError>;
}

/// A question whose flags were not given, so that its answers are known already.
pub(super) fn unasked(answers: Vec<Answer>) -> Box<dyn Question> {
    Box::new(Unasked(answers))
}

struct Unasked(Vec<Answer>);

impl Watcher for Unasked {}

impl Question for Unasked {
    fn answer(self: Box<Self>, _: &Findings) -> Result<Vec<Answer>, VerifyError> {
        Ok(self.0)
    }
}
