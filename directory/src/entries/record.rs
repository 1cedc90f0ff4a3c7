//! `clients.json`: what we have wrapped, so that it can be undone, and missed when it is gone.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use zkmcp_facts::Digest;

use super::{
    known::{ClientApp, KeyPath},
    launch::Launch,
};
use crate::{
    error::{At, OperatorError},
    files::{self, Readers},
    layout::{self, Directory},
    version::{FirstVersion, parse_json},
};

/// Claude Code keeps much besides servers in its file.
pub const MAX_CLIENT_FILE: u64 = 64 << 20;

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrapRecord {
    version: FirstVersion,
    pub files: Vec<Touched>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Touched {
    pub client: ClientApp,
    pub path: PathBuf,
    /// Where the client looks for the file, if a link leads from there to `path`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<PathBuf>,
    /// Of the file as we left it.
    pub digest: Digest,
    /// The backup that differs from that by our changes alone, if one does.
    pub pristine: Option<PathBuf>,
    pub entries: Vec<Made>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hook: Option<MadeHook>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MadeHook {
    /// What a person agreed to, for each event.
    pub events: BTreeMap<String, Value>,
    /// The keys that the file did not have. They go with the hook, unless others have come to use them.
    pub added: Vec<KeyPath>,
    /// The file, or the topmost folder above it, if that was made for the hook.
    pub created: Option<PathBuf>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Made {
    pub at: KeyPath,
    pub server: String,
    pub original: Value,
    pub wrapped: Value,
}

pub fn digest(text: &str) -> Digest {
    Digest::labelled("client file", &[text.as_bytes()])
}

impl Touched {
    /// Where the client looks for the file.
    pub fn place(&self) -> &Path {
        self.link.as_deref().unwrap_or(&self.path)
    }
}

impl Made {
    /// The server's own words, which follow ours. A remote server has none.
    pub fn command(&self) -> Vec<String> {
        let words = self
            .wrapped
            .get("args")
            .and_then(Value::as_array)
            .into_iter()
            .flatten();
        words
            .filter_map(Value::as_str)
            .skip_while(|word| *word != "--")
            .skip(1)
            .map(String::from)
            .collect()
    }
}

impl WrapRecord {
    pub fn read(directory: &Directory) -> Result<Self, OperatorError> {
        let path = directory.file(layout::CLIENTS);
        match files::read_optional(&path, MAX_CLIENT_FILE)? {
            Some(text) => parse_json(&text).at(&path),
            None => Ok(Self::default()),
        }
    }

    pub fn save(&self, directory: &Directory) -> Result<(), OperatorError> {
        files::write_json(&directory.file(layout::CLIENTS), self, Readers::Owner)
    }

    pub fn file(&self, path: &Path) -> Option<&Touched> {
        self.files.iter().find(|file| file.path == path)
    }

    pub fn made(&self, path: &Path, at: &[String]) -> Option<&Made> {
        self.file(path)?.entries.iter().find(|made| made.at == at)
    }

    /// An entry of this server, as a person agreed to it. Of several, it is one with this `command`, and
    /// then that of the project that we are in.
    pub fn entry_of(&self, server: &str, command: &[String]) -> Option<(&Made, Launch<'_>)> {
        let here = std::env::current_dir().unwrap_or_default();
        let mut entries = Vec::new();
        for file in &self.files {
            for made in file.entries.iter().filter(|made| made.server == server) {
                entries.push((
                    made,
                    Launch::new(file.client, file.place(), &made.at, &made.wrapped),
                ));
            }
        }
        entries.into_iter().min_by_key(|(made, launch)| {
            let is_here = launch
                .project
                .as_ref()
                .is_some_and(|project| here.starts_with(project));
            (made.command() != command, !is_here)
        })
    }

    pub fn take(&mut self, path: &Path) -> Option<Touched> {
        self.files.extract_if(.., |file| file.path == path).next()
    }
}
