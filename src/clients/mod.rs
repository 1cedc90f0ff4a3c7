//! MCP clients' own files: reading them, and changing them with a person's consent.

mod document;
mod edits;
mod entry;
mod likeness;
mod plan;
mod servers;
mod undo;
mod unwrap;
mod wrap;

use std::{
    io::{self, IsTerminal},
    path::{Path, PathBuf},
};

use document::{Document, Syntax};
use entry::Ourselves;
use zkmcp_directory::{
    At, Directory, OperatorError,
    entries::{ClientApp, KeyPath, Launch, MAX_CLIENT_FILE, digest},
    files::{self, Readers},
    layout,
};
use zkmcp_facts::Shown;

use crate::{
    cli::ClientFiles,
    terminal::output::{diff, note, say},
};

pub(crate) use edits::weakenings;
pub(crate) use entry::{Entry, Kind, Wrapped};
pub(crate) use servers::Way;
pub(crate) use unwrap::unwrap;
pub(crate) use wrap::wrap;

const MAX_ENTRIES: usize = 1000;

pub(crate) struct File {
    pub(crate) client: ClientApp,
    /// Where the client looks for it.
    place: PathBuf,
    /// Where it is, past any links.
    pub(crate) path: PathBuf,
    text: String,
    pub(crate) entries: Vec<Entry>,
}

/// With its BOM, if it has one.
fn exact_text(path: &Path) -> Result<String, OperatorError> {
    String::from_utf8(files::read_bytes(path, MAX_CLIENT_FILE)?)
        .map_err(|_| "it is not UTF-8; save it as that")
        .at(path)
}

impl File {
    pub(crate) fn read(client: ClientApp, place: &Path) -> Result<Self, OperatorError> {
        Self::parse(client, place, exact_text(place)?)
    }

    fn parse(client: ClientApp, place: &Path, text: String) -> Result<Self, OperatorError> {
        let path = &place.canonicalize().at(place)?;
        let document = Document::parse(Syntax::of(client), text).at(path)?;
        let groups = client.groups(&document.value);
        if groups.iter().filter_map(|at| document.get(at)?.as_object()).map(|all| all.len()).sum::<usize>()
            > MAX_ENTRIES
        {
            return Err(format!("it has more than {MAX_ENTRIES} servers")).at(path);
        }
        Ok(Self {
            client,
            place: std::path::absolute(place).at(place)?,
            path: path.into(),
            entries: entry::entries(client, &document),
            text: document.text,
        })
    }

    /// The file that was named, or else each of the client's that exists.
    fn all(client: ClientApp, arguments: &ClientFiles) -> Result<Vec<Self>, OperatorError> {
        let places = arguments.file.clone().map_or_else(|| client.places(), |file| vec![file]);
        let mut found: Vec<_> = places.iter().filter(|place| place.exists()).collect();
        found.dedup_by_key(|place| place.canonicalize().ok());
        if found.is_empty() {
            let places: Vec<_> = places.iter().map(|path| path.display().to_string()).collect();
            return Err(OperatorError::Wrong(format!(
                "there is no {}; --file names the client's file",
                places.join(" and no ")
            )));
        }
        found.iter().map(|path| Self::read(client, path)).collect()
    }

    /// How the client would start `entry`, if it stood at `at` in this file.
    pub(crate) fn launch<'a>(&self, at: &[String], entry: &'a serde_json::Value) -> Launch<'a> {
        Launch::new(self.client, &self.place, at, entry)
    }

    /// The command, with the flags that name this file.
    pub(crate) fn command(&self, command: &str) -> String {
        format!("zkmcp {command} --client {} --file \"{}\"", self.client, self.place.display())
    }

    fn with<'a>(
        &self,
        changes: impl Iterator<Item = (&'a KeyPath, &'a serde_json::Value)>,
    ) -> Result<String, OperatorError> {
        Document::parse(Syntax::of(self.client), self.text.clone())
            .and_then(|document| document.with(changes))
            .at(&self.path)
    }

    fn show(&self, new: &str) {
        let path = self.path.display();
        match self.entries.len() {
            _ if new != self.text => say(format_args!("--- {path}\n+++ {path}\n{}\n", diff(&self.text, new))),
            0 => say(format_args!("{path}: it has no servers where {} looks for them.", self.client)),
            _ => say(format_args!("{path}: nothing to change.")),
        }
    }

    fn leaves(&self, entry: &Entry, why: &str) {
        say(format_args!(
            "{}: left `{:.200}` as it is: {:.500}.",
            self.path.display(),
            Shown(entry.name()),
            Shown(why)
        ));
    }

    /// Keeps a copy of the file as it was read, and returns its name in the directory.
    fn back_up(&self, directory: &Directory) -> Result<PathBuf, OperatorError> {
        let now = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ");
        let digest = digest(&self.text).to_string();
        let name = Path::new(layout::BACKUPS).join(format!("{}-{now}-{digest:.10}", self.client));
        files::write(&directory.file(&name), &self.text, Readers::Owner).map(|()| name)
    }

    /// A client may write its file at any time, and what it wrote must not be lost.
    fn replace(&self, new: &str, backup: &Path) -> Result<(), OperatorError> {
        if exact_text(&self.path)? != self.text {
            return Err("it changed in the meantime, and was left so; run this command again").at(&self.path);
        }
        files::rewrite(&self.path, new.as_bytes())?;
        say(format_args!("Wrote {}. What it held is in {}.", self.path.display(), backup.display()));
        Ok(())
    }
}

impl Ourselves {
    fn new(directory: &Directory) -> Result<Self, OperatorError> {
        let text = |path: &Path| {
            path.to_str()
                .map(String::from)
                .ok_or("a client's file cannot name a path that is not UTF-8")
                .at(path)
        };
        Ok(Self { program: text(&std::env::current_exe()?)?, dir: text(directory.path())? })
    }
}

/// Whether to go on and write.
fn is_agreed(arguments: &ClientFiles, question: &str) -> Result<bool, OperatorError> {
    if arguments.dry_run || arguments.yes {
        return Ok(!arguments.dry_run);
    }
    if !io::stdin().is_terminal() {
        return Err(OperatorError::wrong(
            "nothing was written: there is no terminal to ask at, so give --yes",
        ));
    }
    note(format_args!("{question} [y/N]"));
    let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
    let yes = ["y", "yes"].contains(&answer.trim().to_lowercase().as_str());
    yes.then_some(true).ok_or_else(|| OperatorError::No("nothing was written".into()))
}
