//! The table `[ledger]`: where the ledger is.

use std::path::PathBuf;

use serde::Deserialize;
use zkmcp_ledger::{Location, Server};

use super::{Config, expand};
use crate::failure::Failure;

/// It takes the place of `ledger.url`, so that a password need not be in a file.
pub(crate) const LEDGER_URL: &str = "ZKMCP_LEDGER_URL";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct LedgerConfig {
    url: Option<String>,
    ca_file: Option<PathBuf>,
}

impl Config {
    pub(crate) fn ledger_file(&self) -> PathBuf {
        self.state_dir().join("ledger.sqlite")
    }

    pub(crate) fn ledger(&self) -> Result<Location, Failure> {
        let (setting, url) = match std::env::var_os(LEDGER_URL).filter(|url| !url.is_empty()) {
            Some(url) => (LEDGER_URL, Some(url.into_string().map_err(|_| "it is not UTF-8".to_owned()))),
            None => ("ledger.url", self.ledger.url.as_deref().map(|url| Ok(expand(url)?.to_string()))),
        };
        let authority = self.pem(self.ledger.ca_file.as_ref())?;
        let server = url.map(|url| Server::new(&url?, authority.as_deref())).transpose();
        Ok(Location {
            file: self.ledger_file(),
            server: server.map_err(|why| Failure::Wrong(format!("{setting}: {why}")))?,
        })
    }
}
