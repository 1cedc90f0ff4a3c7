//! What this crate needs from the program that has the flags and the terminal.

use std::fmt::Display;

use zkmcp_directory::{Directory, Narrator, OperatorError, init::ReadyMade};

use crate::{kind::ReadWords, request::Consent};

pub struct Frontend<'a> {
    pub narrator: &'a dyn Narrator,
    /// Tells of something that went wrong, and does not stop the work.
    pub warn: fn(&str),
    /// Fails unless a person answers this question with yes.
    pub ask: fn(&str) -> Result<(), OperatorError>,
    /// The lines that differ between an old text and a new one.
    pub diff: fn(&str, &str) -> String,
    /// Compiles the policy, and reports on it.
    pub compile: fn(&Directory) -> Result<(), OperatorError>,
    pub read_words: ReadWords,
    pub ready_made: &'a [ReadyMade<'a>],
    /// `[host]`, and the policy that a directory gets with it.
    pub starter: &'a ReadyMade<'a>,
}

impl Frontend<'_> {
    pub(crate) fn say(&self, line: impl Display) {
        self.narrator.say(format_args!("{line}"));
    }

    pub(crate) fn confirm(&self, consent: Consent, question: &str) -> Result<(), OperatorError> {
        if consent == Consent::Given {
            Ok(())
        } else {
            (self.ask)(question)
        }
    }
}
