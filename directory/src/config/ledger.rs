//! The table `[ledger]`: where the ledger is.

use std::path::PathBuf;

use zeroize::Zeroizing;
use zkmcp_ledger::{Location, MarkFiles, PostgresServer, split_password};

use super::{file::Config, values::expand};
use crate::{
    error::OperatorError,
    files::{self, MAX_SMALL_FILE},
    layout,
};

/// It takes the place of `ledger.url`, so that a password need not be in a file.
pub const LEDGER_URL: &str = "ZKMCP_LEDGER_URL";

impl Config {
    pub fn ledger_file(&self) -> PathBuf {
        self.state_dir().join("ledger.sqlite")
    }

    pub fn ledger(&self) -> Result<Location, OperatorError> {
        if self.joined.is_some() {
            return Err(self.directory.only_at_the_gate());
        }
        Ok(Location {
            file: self.ledger_file(),
            server: self.ledger_server()?,
            marks: self.ledger_marks(),
        })
    }

    /// The mark in the directory outlives `state_dir`. A directory that is read-only has to do without it.
    fn ledger_marks(&self) -> MarkFiles {
        let mut files = vec![self.state_dir().join("mark")];
        let is_writable = self
            .directory
            .path()
            .metadata()
            .is_ok_and(|about| !about.permissions().readonly());
        if is_writable {
            files.push(self.directory.file(layout::LEDGER_MARK));
        }
        MarkFiles(files)
    }

    fn ledger_server(&self) -> Result<Option<PostgresServer>, OperatorError> {
        let authority = self.pem(self.ledger.ca_file.as_ref())?;
        let read = |name: &str| {
            files::read(&self.directory.file(name), MAX_SMALL_FILE)
                .map_err(|why| why.message().to_owned())
        };
        let wrong = |setting: &str, why: String| OperatorError::Wrong(format!("{setting}: {why}"));

        if let Some(url) = std::env::var_os(LEDGER_URL).filter(|url| !url.is_empty()) {
            let url = url
                .to_str()
                .ok_or_else(|| wrong(LEDGER_URL, "it is not UTF-8".into()))?;
            let server = PostgresServer::new(url, None, authority.as_deref(), read);
            return server.map(Some).map_err(|why| wrong(LEDGER_URL, why));
        }
        let Some(template) = &self.ledger.url else {
            return Ok(None);
        };
        let server = || {
            let (url, password) = split_password(template);
            let password = password.map(expand_password).transpose()?;
            PostgresServer::new(
                &expand(&url)?,
                password.as_deref().map(String::as_str),
                authority.as_deref(),
                read,
            )
        };
        server().map(Some).map_err(|why| wrong("ledger.url", why))
    }
}

/// A variable that is the whole password keeps the spaces at its ends.
fn expand_password(template: &str) -> Result<Zeroizing<String>, String> {
    let name = template
        .strip_prefix("${")
        .and_then(|rest| rest.strip_suffix('}'));
    let expanded = expand(template)?;
    Ok(name
        .and_then(|name| std::env::var(name).ok())
        .map_or(expanded, Zeroizing::new))
}
