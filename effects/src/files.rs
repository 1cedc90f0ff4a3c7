//! All that a reader may ask of a disk. An opening records the answers, so that a command can be
//! read again on another machine. So the same command must always ask the same questions.

use std::fs;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Missing,
    /// Anything that is not a folder, a dangling link too.
    File,
    Folder,
}

/// Each answer is `None` if it cannot be known, as on a disk that is not ours.
pub trait Files {
    /// What an absolute path leads to, through its links.
    fn kind(&self, path: &str) -> Option<Kind>;

    /// The absolute paths that match an absolute pattern, in order.
    fn glob(&self, pattern: &str) -> Option<Vec<String>>;
}

/// The disk of this machine.
pub struct LocalFiles;

impl Files for LocalFiles {
    fn kind(&self, path: &str) -> Option<Kind> {
        Some(match fs::metadata(path) {
            Ok(entry) if entry.is_dir() => Kind::Folder,
            _ if fs::symlink_metadata(path).is_ok() => Kind::File,
            _ => Kind::Missing,
        })
    }

    fn glob(&self, _pattern: &str) -> Option<Vec<String>> {
        None
    }
}

/// The disk of a server on another machine.
pub struct NoFiles;

impl Files for NoFiles {
    fn kind(&self, _: &str) -> Option<Kind> {
        None
    }

    fn glob(&self, _: &str) -> Option<Vec<String>> {
        None
    }
}
