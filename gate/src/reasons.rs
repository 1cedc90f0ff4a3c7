//! What a policy's owner has chosen to tell an agent, with `@reason`.

use std::fmt;

use zkmcp_facts::{
    Shown,
    causes::{MAX_REASON_CHARACTERS, MAX_REASONS},
};

/// A prover is not trusted, so there are only a few, and each is one short line that hides nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reasons(Vec<String>);

impl Reasons {
    pub(crate) fn new(texts: impl IntoIterator<Item = String>) -> Self {
        let mut kept = Vec::new();
        for text in texts {
            let shown = format!("{:.MAX_REASON_CHARACTERS$}", Shown(text.trim()));
            if kept.len() == MAX_REASONS {
                break;
            }
            if !shown.is_empty() && !kept.contains(&shown) {
                kept.push(shown);
            }
        }
        Self(kept)
    }

    pub fn texts(&self) -> &[String] {
        &self.0
    }
}

/// A sentence to follow another, or nothing.
impl fmt::Display for Reasons {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return Ok(());
        }
        write!(f, " The policy says: \"{}\".", self.0.join("\" and \""))
    }
}
