//! One file of one client.

use std::path::{Path, PathBuf};

use serde_json::Value;
use zkmcp_directory::{
    At, Directory, OperatorError,
    entries::{ClientApp, Launch, MAX_CLIENT_FILE, digest},
    files::{self, Readers},
    layout,
};
use zkmcp_facts::Shown;

use crate::{
    document::{ClientDocument, Replacement},
    entry::{self, ClientEntry},
    frontend::Frontend,
    kind::ReadWords,
};

const MAX_ENTRIES: usize = 1000;

pub struct ClientFile {
    pub client: ClientApp,
    /// Where the client looks for it.
    pub(crate) place: PathBuf,
    /// Where it is, past any links.
    pub path: PathBuf,
    pub(crate) text: String,
    pub entries: Vec<ClientEntry>,
    pub(crate) read_words: ReadWords,
}

/// With its BOM, if it has one.
pub(crate) fn exact_text(path: &Path) -> Result<String, OperatorError> {
    String::from_utf8(files::read_bytes(path, MAX_CLIENT_FILE)?)
        .map_err(|_| "it is not UTF-8; save it as that")
        .at(path)
}

impl ClientFile {
    pub fn read(
        client: ClientApp,
        place: &Path,
        read_words: ReadWords,
    ) -> Result<Self, OperatorError> {
        Self::parse(client, place, exact_text(place)?, read_words)
    }

    pub(crate) fn parse(
        client: ClientApp,
        place: &Path,
        text: String,
        read_words: ReadWords,
    ) -> Result<Self, OperatorError> {
        let path = &place.canonicalize().at(place)?;
        let document = ClientDocument::parse(client.habits().syntax, text).at(path)?;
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
            text: document.text,
        })
    }

    /// The file that was named, or else each of the client's that exists.
    pub(crate) fn all(
        client: ClientApp,
        named: Option<&Path>,
        read_words: ReadWords,
    ) -> Result<Vec<Self>, OperatorError> {
        let places = match named {
            Some(file) => vec![file.to_owned()],
            None => client.places(),
        };
        let mut found: Vec<_> = places.iter().filter(|place| place.exists()).collect();
        found.dedup_by_key(|place| place.canonicalize().ok());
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
        found
            .iter()
            .map(|path| Self::read(client, path, read_words))
            .collect()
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
        let syntax = self.client.habits().syntax;
        let document = ClientDocument::parse(syntax, self.text.clone()).at(&self.path)?;
        document.with(replacements).at(&self.path)
    }

    pub(crate) fn show(&self, new: &str, frontend: &Frontend) {
        let Self { client, text, .. } = self;
        let path = self.path.display();
        if new != text {
            let diff = (frontend.diff)(text, new);
            frontend.say(format_args!("--- {path}\n+++ {path}\n{diff}\n"));
        } else if self.entries.is_empty() {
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
    pub(crate) fn replace(
        &self,
        new: &str,
        backup: &Path,
        frontend: &Frontend,
    ) -> Result<(), OperatorError> {
        if exact_text(&self.path)? != self.text {
            return Err("it changed in the meantime, and was left so; run this command again")
                .at(&self.path);
        }
        files::rewrite(&self.path, new.as_bytes())?;
        frontend.say(format_args!(
            "Wrote {}. What it held is in {}.",
            self.path.display(),
            backup.display()
        ));
        Ok(())
    }
}
