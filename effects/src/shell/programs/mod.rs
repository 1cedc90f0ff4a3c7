//! Starting a program, and what its row says that it does.

mod addresses;
mod awk;
mod copies;
mod find;
mod invocation;
mod options;
mod roles;
mod sed;
mod wrappers;

use super::{
    argument::{Argument, Origin},
    limits::{Limited, WORD_COST},
    paths,
    reader::Reader,
    state::State,
    table::{self, Program, Role, Syntax, Trait},
};
use crate::{Effect, Extent, Kind};
use invocation::Invocation;
use options::MOST_LETTERS;

/// A program in one of these is the one that the table describes.
const SYSTEM_FOLDERS: [&str; 6] = [
    "/bin",
    "/sbin",
    "/usr/bin",
    "/usr/sbin",
    "/usr/local/bin",
    "/opt/homebrew/bin",
];
const MOST_NAME_BYTES: usize = 255;

/// Where a program's standard input comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Input {
    Pipe,
    Other,
}

/// A file that a script of `sed` or `awk` names.
enum Named {
    Read(String),
    Written(String),
}

impl Reader<'_> {
    pub(super) fn program(&mut self, words: &[Argument], state: &State, input: Input) -> Limited {
        let Some((first, rest)) = words.split_first() else {
            return Ok(());
        };
        let Some(written) = self.text(first, "the program") else {
            self.read_named(rest, state);
            return Ok(());
        };
        if written.is_empty() || written.starts_with(['-', '+']) {
            self.unknown("an option stands where a program should");
        }
        let program = match written.contains('/') {
            true => self.path(first, state),
            false => Some(written.to_owned()),
        };
        let name = paths::last_name(written);
        let row = table::row(self.programs, name);
        let mut is_described = row.is_some();
        // `python3.12` is a `python`, but `id3` is no `id`. So both readings are given.
        let unversioned = name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
        let row = row.or_else(|| table::row(self.programs, unversioned));
        if let Some(path) = program.as_deref().filter(|it| it.starts_with('/')) {
            self.disk.note_use(path);
            self.check_unwritten(path);
            // It may be a script. A program elsewhere on the machine is judged as a run alone.
            if state
                .directory()
                .is_some_and(|it| it != "/" && paths::below(it, path).is_some())
            {
                self.read(path.into(), Extent::Itself, state);
            }
            is_described &= SYSTEM_FOLDERS.contains(&paths::parent(path));
        }
        if !is_described {
            self.unlisted(rest, state);
        }
        let shown = match row {
            Some(row) => self.nested(|reader| reader.listed(name, row, rest, state, input))?,
            None => rest,
        };
        let arguments: Vec<String> = shown.iter().map(|word| word.text.clone()).collect();
        for argument in &arguments {
            self.work.add(argument.len())?;
        }
        if let Some(program) = program {
            self.add(Effect::Run { program, arguments });
        }
        Ok(())
    }

    /// Gives the words without the program's global options.
    fn listed<'w>(
        &mut self,
        name: &str,
        row: &Program,
        words: &'w [Argument],
        state: &State,
        input: Input,
    ) -> Limited<&'w [Argument]> {
        if matches!(words, [only] if matches!(only.known(), Some("--version" | "--help"))) {
            return Ok(words);
        }
        if row.syntax == Syntax::Find {
            self.find(name, row, words, state)?;
            return Ok(words);
        }
        // Each letter of `-la` is looked up.
        for option in words.iter().filter(|word| word.text.starts_with('-')) {
            self.work
                .add(option.text.len().min(MOST_LETTERS) * WORD_COST)?;
        }
        let (mut invocation, shown) = Invocation::new(name, row, words, input);
        if invocation.has(Trait::ComparesFolders) && self.names_two_folders(&invocation, state) {
            invocation.traits.insert(Trait::Recursive);
        }
        self.invoke(&invocation, state.clone())?;
        Ok(shown)
    }

    fn names_two_folders(&mut self, invocation: &Invocation, state: &State) -> bool {
        let mut state = state.clone();
        for word in invocation.in_role(Role::Directory) {
            state.location.current = self.entered(word, &state);
        }
        let mut operands = invocation.in_role(Role::Revision);
        operands.len() == 2
            && operands.all(|word| {
                let path = self.path(word, &state);
                path.is_some_and(|path| self.disk.kind(&path) == Some(Kind::Folder))
            })
    }

    fn unlisted(&mut self, words: &[Argument], state: &State) {
        self.read_named(words, state);
        self.disk.note_unnamed_writes();
    }

    /// To write a script and then run it is to give code to an interpreter.
    fn check_unwritten(&mut self, path: &str) {
        if self.disk.was_output(path) {
            self.unknown("it runs a file that it has just written");
        }
    }

    /// Reads each word that names a file, as it stands, after a `=` or `@`, or after `-f`.
    pub(super) fn read_named<'w>(
        &mut self,
        words: impl IntoIterator<Item = &'w Argument>,
        state: &State,
    ) {
        for word in words {
            self.read_existing(word, Extent::Itself, state);
            let mut starts: Vec<usize> = ['=', '@']
                .iter()
                .filter_map(|it| word.text.find(*it))
                .collect();
            if word.text.starts_with('-') && !word.text.starts_with("--") {
                starts.push(1);
            }
            for start in starts {
                self.read_existing(&word.after(start + 1), Extent::Itself, state);
            }
        }
    }

    fn read_existing(&mut self, word: &Argument, extent: Extent, state: &State) {
        if let Origin::Found(found) = &word.origin {
            return self.read_found(found, &extent, state);
        }
        let is_too_long = |text: &str| paths::names(text).any(|name| name.len() > MOST_NAME_BYTES);
        if word.known().is_some_and(is_too_long) {
            return;
        }
        let Some(path) = self.path(word, state) else {
            return;
        };
        if !matches!(word.origin, Origin::Matched) && !self.disk.was_written(&path) {
            match self.disk.kind(&path) {
                Some(Kind::Missing) if word.text.starts_with('-') => return,
                Some(Kind::Missing) => return self.disk.note_absence(&path),
                Some(Kind::File | Kind::Folder) => {}
                None => return self.unknown("whether a word names a file is not known"),
            }
        }
        self.read(path, extent, state);
    }
}
