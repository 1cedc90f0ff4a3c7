//! Putting files back as they were, when a change to several cannot be finished.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use zkmcp_directory::{At, OperatorError, entries::MAX_CLIENT_FILE, files};

#[derive(Default)]
pub(crate) struct Undo(Vec<Kept>);

struct Kept {
    path: PathBuf,
    before: Before,
}

enum Before {
    Absent,
    /// So were the folders above it, up to this one.
    AbsentFrom(PathBuf),
    /// The time matters too: it tells whether a source is newer than the card.
    Held {
        bytes: Vec<u8>,
        modified: SystemTime,
    },
}

impl Undo {
    /// Notes how a file is, before it is changed.
    pub(crate) fn keep(&mut self, path: PathBuf) -> Result<(), OperatorError> {
        let before = match path.metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => {
                Before::Absent
            }
            about => Before::Held {
                modified: about.and_then(|about| about.modified()).at(&path)?,
                bytes: files::read_bytes(&path, MAX_CLIENT_FILE)?,
            },
        };
        self.0.push(Kept { path, before });
        Ok(())
    }

    /// Notes a file that has just been made.
    pub(crate) fn made(&mut self, path: PathBuf) {
        self.0.push(Kept {
            path,
            before: Before::Absent,
        });
    }

    /// Notes a file that has just been made, and the folders above it up to `topmost`.
    pub(crate) fn made_from(&mut self, path: PathBuf, topmost: PathBuf) {
        self.0.push(Kept {
            path,
            before: Before::AbsentFrom(topmost),
        });
    }

    /// Notes a file that has just been replaced.
    pub(crate) fn replaced(&mut self, path: PathBuf, text: &str) {
        let before = Before::Held {
            bytes: text.into(),
            modified: SystemTime::now(),
        };
        self.0.push(Kept { path, before });
    }

    /// Last first. It stops at a failure, so a client's file that stays wrapped keeps all that it needs.
    pub(crate) fn restore(self) -> Result<(), OperatorError> {
        self.0
            .iter()
            .rev()
            .try_for_each(|kept| kept.before.restore(&kept.path))
    }
}

/// Removes a file, and the folders above it up to `topmost`.
pub(crate) fn remove_made(path: &Path, topmost: &Path) -> Result<(), OperatorError> {
    fs::remove_file(path).at(path)?;
    let folders = path.ancestors().skip(1);
    for folder in folders.take_while(|folder| folder.starts_with(topmost)) {
        // One in which the client has put something since is the client's.
        _ = fs::remove_dir(folder);
    }
    Ok(())
}

impl Before {
    fn restore(&self, path: &Path) -> Result<(), OperatorError> {
        match self {
            Self::Absent if path.exists() => fs::remove_file(path).at(path),
            Self::AbsentFrom(topmost) => remove_made(path, topmost),
            Self::Held { bytes, modified } if fs::read(path).at(path)? != *bytes => {
                files::rewrite(path, bytes)?;
                fs::File::open(path)
                    .and_then(|file| file.set_modified(*modified))
                    .at(path)
            }
            _ => Ok(()),
        }
    }
}
