//! All that a reader may ask of a disk. An opening records the answers, so that a command can be
//! read again on another machine. So the same command must always ask the same questions.

use std::fs;

use serde::{Deserialize, Serialize};

use crate::pattern::NamePattern;

/// How many entries of folders one glob may look at.
const MOST_ENTRIES: usize = 200_000;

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

    /// The absolute paths that match an absolute pattern, in order. The rules are those of
    /// `bash`, and a backslash makes the next character plain.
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

    fn glob(&self, pattern: &str) -> Option<Vec<String>> {
        let mut paths = vec![String::new()];
        let mut entries_left = MOST_ENTRIES;
        for name in pattern.strip_prefix('/')?.split('/') {
            let name = NamePattern::new(name)?;
            let plain = name.plain();
            let mut longer = Vec::new();
            for path in &paths {
                if let Some(plain) = &plain {
                    entries_left = entries_left.checked_sub(1)?;
                    let path = format!("{path}/{plain}");
                    if fs::symlink_metadata(&path).is_ok() {
                        longer.push(path);
                    }
                    continue;
                }
                // The shell, too, passes over a folder that it cannot list.
                for entry in fs::read_dir(format!("{path}/")).into_iter().flatten() {
                    entries_left = entries_left.checked_sub(1)?;
                    let entry = entry.ok()?.file_name();
                    if name.matches(&entry.to_string_lossy()) {
                        longer.push(format!("{path}/{}", entry.to_str()?));
                    }
                }
            }
            paths = longer;
        }
        paths.sort();
        Some(paths)
    }
}
