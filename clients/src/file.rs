//! One file of one client.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use serde_json::Value;
use zkmcp_directory::{
    At, Directory, OperatorError,
    entries::{ClientApp, Launch, MAX_CLIENT_FILE, Syntax, Touched, digest},
    files::{self, Readers},
    layout,
};
use zkmcp_facts::Shown;

use crate::{
    document::{ClientDocument, Replacement},
    entry::{self, ClientEntry},
    frontend::Frontend,
    kind::ReadWords,
    undo::remove_made,
};

const MAX_ENTRIES: usize = 1000;

pub struct ClientFile {
    pub client: ClientApp,
    /// Where the client looks for it.
    pub(crate) place: PathBuf,
    /// Where it is, past any links.
    pub path: PathBuf,
    syntax: Syntax,
    /// Empty for a file that is yet to be made.
    pub(crate) text: String,
    pub(crate) value: Value,
    pub entries: Vec<ClientEntry>,
    pub(crate) read_words: ReadWords,
}

/// With its BOM, if it has one.
pub(crate) fn exact_text(path: &Path) -> Result<String, OperatorError> {
    String::from_utf8(files::read_bytes(path, MAX_CLIENT_FILE)?)
        .map_err(|_| "it is not UTF-8; save it as that")
        .at(path)
}

/// The same, but empty if there is no such file.
pub(crate) fn text_if_any(path: &Path) -> Result<String, OperatorError> {
    if path.exists() || path.is_symlink() {
        exact_text(path)
    } else {
        Ok(String::new())
    }
}

/// Where a file is, or would be, past any links.
fn resolved(place: &Path) -> Result<PathBuf, OperatorError> {
    let place = std::path::absolute(place).at(place)?;
    let existing = place.ancestors().find(|path| path.exists());
    let existing = existing.unwrap_or(&place);
    let mut path = existing.canonicalize().at(&place)?;
    path.extend(place.strip_prefix(existing).at(&place)?);
    Ok(path)
}

impl ClientFile {
    pub fn read(
        client: ClientApp,
        place: &Path,
        read_words: ReadWords,
    ) -> Result<Self, OperatorError> {
        Self::parse(client, place, exact_text(place)?, read_words)
    }

    /// The file that was wrapped, even if a link has come to lead elsewhere.
    pub(crate) fn recorded(
        touched: &Touched,
        read_words: ReadWords,
    ) -> Result<Self, OperatorError> {
        let Touched { client, path, .. } = touched;
        let syntax = client.syntax(touched.place());
        Self::parse_as(syntax, *client, path, exact_text(path)?, read_words)
    }

    /// The same file, as it was or would be with another text.
    pub(crate) fn holding(&self, text: String) -> Result<Self, OperatorError> {
        Self::parse_as(self.syntax, self.client, &self.place, text, self.read_words)
    }

    pub(crate) fn parse(
        client: ClientApp,
        place: &Path,
        text: String,
        read_words: ReadWords,
    ) -> Result<Self, OperatorError> {
        Self::parse_as(client.syntax(place), client, place, text, read_words)
    }

    fn parse_as(
        syntax: Syntax,
        client: ClientApp,
        place: &Path,
        text: String,
        read_words: ReadWords,
    ) -> Result<Self, OperatorError> {
        let path = &resolved(place)?;
        let document = ClientDocument::parse(syntax, text).at(path)?;
        let groups = client.groups(&document.value);
        let tables = groups.iter().filter_map(|at| document.get(at)?.as_object());
        if tables.map(|table| table.len()).sum::<usize>() > MAX_ENTRIES {
            return Err(format!("it has more than {MAX_ENTRIES} servers")).at(path);
        }
        Ok(Self {
            client,
            place: std::path::absolute(place).at(place)?,
            path: path.into(),
            entries: entry::entries(client, &document, read_words),
            read_words,
            syntax,
            text: document.text,
            value: document.value,
        })
    }

    /// Each of these that exists, once.
    pub(crate) fn existing(
        client: ClientApp,
        places: &[PathBuf],
        read_words: ReadWords,
    ) -> Result<Vec<Self>, OperatorError> {
        let mut seen = BTreeSet::new();
        places
            .iter()
            .filter(|place| place.exists() && seen.insert(place.canonicalize().ok()))
            .map(|place| Self::read(client, place, read_words))
            .collect()
    }

    /// The same, and it is an error if there is none.
    pub(crate) fn some(
        client: ClientApp,
        places: &[PathBuf],
        read_words: ReadWords,
    ) -> Result<Vec<Self>, OperatorError> {
        let found = Self::existing(client, places, read_words)?;
        if found.is_empty() {
            let places: Vec<_> = places
                .iter()
                .map(|path| path.display().to_string())
                .collect();
            return Err(OperatorError::Wrong(format!(
                "there is no {}; --file names the client's file",
                places.join(" and no ")
            )));
        }
        Ok(found)
    }

    /// How the client would start `entry`, if it stood at `at` in this file.
    pub fn launch<'a>(&self, at: &[String], entry: &'a Value) -> Launch<'a> {
        Launch::new(self.client, &self.place, at, entry)
    }

    /// How a notice in the ledger names it.
    pub(crate) fn title(&self) -> String {
        format!("{}: {}", self.client, self.path.display())
    }

    /// The command, with the flags that name this file.
    pub fn command(&self, command: &str) -> String {
        format!(
            "zkmcp {command} --client {} --file \"{}\"",
            self.client,
            self.place.display()
        )
    }

    /// Its text with these values in place.
    pub(crate) fn with(&self, replacements: &[Replacement]) -> Result<String, OperatorError> {
        self.document()?.with(replacements).at(&self.path)
    }

    fn document(&self) -> Result<ClientDocument, OperatorError> {
        ClientDocument::parse(self.syntax, self.text.clone()).at(&self.path)
    }

    /// A key that is written twice, on the way to a value or inside it.
    pub(crate) fn repeated_key(&self, at: &[String]) -> Option<String> {
        self.document().ok()?.repeated_key(at)
    }

    /// Whether the client reads hooks from a file of this name.
    pub(crate) fn is_for_hooks(&self) -> bool {
        let habits = self.client.hook_habits();
        habits.is_some_and(|habits| habits.can_hold_hook(&self.place))
    }

    pub(crate) fn show(&self, new: &str, frontend: &Frontend) {
        let Self { client, text, .. } = self;
        let path = self.path.display();
        if new != text {
            let diff = (frontend.diff)(text, new);
            frontend.say(format_args!("--- {path}\n+++ {path}\n{diff}\n"));
        } else if self.entries.is_empty() && !self.is_for_hooks() {
            frontend.say(format_args!(
                "{path}: it has no servers where {client} looks for them."
            ));
        } else {
            frontend.say(format_args!("{path}: nothing to change."));
        }
    }

    pub(crate) fn leaves(&self, entry: &ClientEntry, why: &str, frontend: &Frontend) {
        frontend.say(format_args!(
            "{}: left `{:.200}` as it is: {:.500}.",
            self.path.display(),
            Shown(entry.name()),
            Shown(why)
        ));
    }

    /// Keeps a copy of the file as it was read, and returns its name in the directory.
    pub(crate) fn back_up(&self, directory: &Directory) -> Result<PathBuf, OperatorError> {
        let now = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ");
        let digest = digest(&self.text).to_string();
        let name = Path::new(layout::BACKUPS).join(format!("{}-{now}-{digest:.10}", self.client));
        files::write(&directory.file(&name), &self.text, Readers::Owner)?;
        Ok(name)
    }

    /// A client may write its file at any time, and what it wrote must not be lost.
    fn check_unchanged(&self) -> Result<(), OperatorError> {
        if text_if_any(&self.path)? != self.text {
            return Err("it changed in the meantime, and was left so; run this command again")
                .at(&self.path);
        }
        Ok(())
    }

    pub(crate) fn create(&self, text: &str, frontend: &Frontend) -> Result<(), OperatorError> {
        self.check_unchanged()?;
        files::write(&self.path, text, Readers::Owner)?;
        frontend.say(format_args!("Wrote {}.", self.path.display()));
        Ok(())
    }

    /// Removes a file that we made. `topmost` is itself, or the topmost folder that we made for it.
    pub(crate) fn remove(&self, topmost: &Path, frontend: &Frontend) -> Result<(), OperatorError> {
        self.check_unchanged()?;
        remove_made(&self.path, topmost)?;
        frontend.say(format_args!("Removed {}.", self.path.display()));
        Ok(())
    }

    pub(crate) fn replace(
        &self,
        new: &str,
        backup: &Path,
        frontend: &Frontend,
    ) -> Result<(), OperatorError> {
        self.check_unchanged()?;
        files::rewrite(&self.path, new.as_bytes())?;
        frontend.say(format_args!(
            "Wrote {}. What it held is in {}.",
            self.path.display(),
            backup.display()
        ));
        Ok(())
    }
}
