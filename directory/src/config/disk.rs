//! A server's disk, as the settings describe it.

use std::path::{Path, PathBuf};

use zkmcp_facts::{Disk, HOST, Workspace};

use super::file::Config;
use crate::error::{At, OperatorError};

impl Config {
    /// Its workspace is fixed now.
    pub fn disk(&self, server: &str) -> Result<Disk, OperatorError> {
        let shared = self
            .servers
            .get(server)
            .is_none_or(|server| server.resolve_links.unwrap_or(server.url.is_none()));
        // A laptop's own settings cannot keep its links and folders from the team's policy.
        let is_remote = server != HOST
            && self
                .servers
                .get(server)
                .is_some_and(|own| own.url.is_some());
        let shared = shared || self.joined.is_some() && !is_remote;
        let protected = [self.directory.path(), &self.state_dir()];
        let disk = Disk::new(shared, &protected).at(self.directory.path())?;
        Ok(disk.in_workspace(self.workspace_of(server, shared)?))
    }

    fn workspace_of(&self, server: &str, shared: bool) -> Result<Workspace, OperatorError> {
        let home = dirs::home_dir();
        let home = home.as_deref();
        let named = self.workspace.clone();
        match named.or_else(|| self.configured_workspace(server, home)) {
            Some(root) if shared => Workspace::given(&root, home).at(&root),
            Some(root) => Workspace::elsewhere(&root, home).at(&root),
            // A process whose folder is gone has no workspace, and its relative paths are unknown.
            None if shared => Ok(Workspace::around(Path::new("."), home).unwrap_or_default()),
            None => Ok(Workspace::default()),
        }
    }

    fn configured_workspace(&self, server: &str, home: Option<&Path>) -> Option<PathBuf> {
        let written = self.servers.get(server)?.workspace.as_deref()?;
        Some(match (written.strip_prefix("~"), home) {
            (Ok(below), Some(home)) => home.join(below),
            _ => self.directory.file(written),
        })
    }
}
