//! The words, the folder and the variables that a client starts an entry with.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::{env_file, known::ClientApp};
use crate::error::OperatorError;

pub struct Launch<'a> {
    client: ClientApp,
    /// An entry in the user's own file has none, and starts in whichever is open.
    pub project: Option<PathBuf>,
    pub entry: &'a Value,
}

impl<'a> Launch<'a> {
    /// `place` is where the client looks for the file, though a link may lead on from there.
    pub fn new(client: ClientApp, place: &Path, at: &[String], entry: &'a Value) -> Self {
        Self {
            client,
            project: client.project(place, at),
            entry,
        }
    }

    fn workspace(&self) -> PathBuf {
        self.project
            .clone()
            .or_else(|| std::env::current_dir().ok())
            .unwrap_or_default()
    }

    pub fn expand(&self, text: &str) -> Result<String, OperatorError> {
        self.client
            .expand(text, &self.workspace())
            .map_err(OperatorError::Wrong)
    }

    fn path(&self, key: &str) -> Result<Option<PathBuf>, OperatorError> {
        match self.entry.get(key).and_then(Value::as_str) {
            None | Some("") => Ok(None),
            Some(text) => Ok(Some(self.workspace().join(self.expand(text)?))),
        }
    }

    pub fn folder(&self) -> Result<PathBuf, OperatorError> {
        let stated = if self.client.habits().takes_cwd {
            self.path("cwd")?
        } else {
            None
        };
        Ok(stated.unwrap_or_else(|| self.workspace()))
    }

    /// Those of its `envFile`.
    pub fn file_variables(&self) -> Result<BTreeMap<String, String>, OperatorError> {
        let named = if self.client.habits().takes_env_file {
            self.path("envFile")?
        } else {
            None
        };
        match named {
            None => Ok(BTreeMap::new()),
            Some(path) => env_file::read(&path).map_err(|failure| {
                OperatorError::Wrong(format!("its `envFile`, {}", failure.message()))
            }),
        }
    }

    /// Those of its `envFile`, and over them those of its `env`.
    pub fn variables(&self) -> Result<BTreeMap<String, String>, OperatorError> {
        let mut all = self.file_variables()?;
        for (name, value) in self
            .entry
            .get("env")
            .and_then(Value::as_object)
            .into_iter()
            .flatten()
        {
            let mut text = match value {
                Value::Null => {
                    all.remove(name);
                    continue;
                }
                Value::String(text) => self.expand(text)?,
                other => other.to_string(),
            };
            if name == "PATH"
                && self.client.habits().appends_to_path
                && let Some(first) = all.remove(name).or_else(|| std::env::var(name).ok())
            {
                text = [first, text].join(if cfg!(windows) { ";" } else { ":" });
            }
            all.insert(name.clone(), text);
        }
        Ok(all)
    }

    /// Fails if the entry has a variable whose value only its client knows.
    pub fn check_variables(&self) -> Result<(), OperatorError> {
        let words = self
            .entry
            .get("args")
            .and_then(Value::as_array)
            .into_iter()
            .flatten();
        let env = self
            .entry
            .get("env")
            .and_then(Value::as_object)
            .into_iter()
            .flat_map(|env| env.values());
        let paths = ["cwd", "envFile"]
            .into_iter()
            .filter_map(|key| self.entry.get(key));
        for text in words.chain(env).chain(paths).filter_map(Value::as_str) {
            self.expand(text)?;
        }
        Ok(())
    }
}
