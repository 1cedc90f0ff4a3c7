//! What a command line does, as `bash` would run it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{Effect, Files, TooLarge};

/// What one program does with its words.
#[derive(Clone, Serialize, Deserialize)]
pub struct Program {}

/// The `[programs]` table of `facts.toml`. A row there comes before the built-in one.
pub type Programs = BTreeMap<String, Program>;

/// Where a command starts.
pub struct Shell<'a> {
    /// The absolute working directory, if it is known.
    pub directory: Option<&'a str>,
    /// What `~` is, if that is known.
    pub home: Option<&'a str>,
    pub programs: &'a Programs,
    pub files: &'a dyn Files,
}

impl Shell<'_> {
    pub fn read(&self, _command: &str) -> Result<BTreeSet<Effect>, TooLarge> {
        Ok([Effect::unknown("it does not parse")].into())
    }
}
