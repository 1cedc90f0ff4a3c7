//! The folders that no call may reach, and what else the disk can have against a call.

use std::{
    io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{call::Invalid, letters, links::resolve};

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "lowercase")]
pub enum DiskRefusal {
    #[error(transparent)]
    Invalid(Invalid),
    #[error("a path reaches zkMCP's own directory")]
    Protected,
}

pub(crate) struct Protected(Vec<PathBuf>);

impl Protected {
    pub(crate) fn new(folders: &[&Path]) -> io::Result<Self> {
        let mut spellings = Vec::new();
        for folder in folders {
            let absolute = std::path::absolute(folder)?;
            spellings.extend([folded(&resolve(&absolute)?), folded(&absolute)]);
        }
        Ok(Self(spellings))
    }

    /// Fails if the path is in one of them, or, with `subtree`, if one of them is in the path.
    pub(crate) fn keep_out(&self, path: &Path, subtree: bool) -> Result<(), DiskRefusal> {
        let path = folded(path);
        let is_reached =
            |folder: &PathBuf| path.starts_with(folder) || (subtree && folder.starts_with(&path));
        if self.0.iter().any(is_reached) {
            return Err(DiskRefusal::Protected);
        }
        Ok(())
    }
}

/// A disk may ignore case, so the protected folders are compared in any case.
fn folded(path: &Path) -> PathBuf {
    letters::spelling(&path.to_string_lossy(), true).into()
}
