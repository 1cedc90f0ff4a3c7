//! What a command line does, as `bash` would run it.
//!
//! `syntax` makes a tree of the text. A `Reader` goes through it: `flow` follows each way,
//! `expansion` gives each command its words, and `builtins` or `programs` say what those do.

mod argument;
mod braces;
mod builtins;
mod command;
mod directories;
mod disk;
mod expansion;
mod flow;
mod limits;
mod paths;
mod programs;
mod reader;
mod state;
mod steps;
mod syntax;
mod table;
mod variables;

use std::collections::BTreeSet;

pub use paths::without_parents;
pub use table::{Program, Programs};

use crate::{Effect, Files, TooLarge};
use reader::Reader;
use state::{Directory, State};

/// Whether a row says what this program does with its words.
pub fn is_listed(programs: &Programs, program: &str) -> bool {
    table::row(programs, program.rsplit('/').next().unwrap_or(program)).is_some()
}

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
    /// The set is empty for a command that touches nothing, such as `cd src` or `true`.
    pub fn read(&self, command: &str) -> Result<BTreeSet<Effect>, TooLarge> {
        let mut state = State::default();
        state.home = self.home.map(Into::into);
        if let Some(directory) = self.directory {
            let path = paths::join("/", directory);
            state.location.current = match paths::without_parents(&path) == path {
                true => Directory::Logical(path.into()),
                false => Directory::Physical(path.into()),
            };
        }
        let mut reader = Reader::new(self.programs, self.files);
        reader.script(command, state)?;
        reader.finish()
    }
}
