//! The patterns of Cedar's `like`.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{letters::fold, shown::Shown};

/// The literal pieces of a pattern, with a wildcard between each two.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Pattern(pub Vec<String>);

impl Pattern {
    /// The pattern for texts that have been [folded](fold).
    pub fn folded(&self) -> Self {
        Self(self.0.iter().map(|piece| fold(piece)).collect())
    }

    /// What stands before the first wildcard.
    pub(crate) fn start(&self) -> &str {
        self.0.first().map_or("", String::as_str)
    }

    /// What stands after the last wildcard.
    pub(crate) fn end(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    /// All but the wildcards.
    pub(crate) fn letters(&self) -> String {
        self.0.concat()
    }

    pub fn matches(&self, text: &str) -> bool {
        match self.0.as_slice() {
            [] => false,
            [only] => text == only,
            [first, middle @ .., last] => {
                let between = text
                    .strip_prefix(first.as_str())
                    .and_then(|rest| rest.strip_suffix(last.as_str()));
                middle
                    .iter()
                    .fold(between, |rest, piece| {
                        Some(rest?.split_once(piece.as_str())?.1)
                    })
                    .is_some()
            }
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let escaped = |piece: &String| {
            piece
                .replace('\\', "\\\\")
                .replace('*', "\\*")
                .replace('"', "\\\"")
        };
        write!(
            f,
            "\"{}\"",
            Shown(&self.0.iter().map(escaped).collect::<Vec<_>>().join("*"))
        )
    }
}
