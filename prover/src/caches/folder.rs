//! The folder in which processes share the caches of one policy's rules.
//!
//! Its files are as secret as the rules. Any of them may be removed at any moment.

use std::{
    fs::{self, DirBuilder, DirEntry, File, TryLockError},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use zeroize::Zeroizing;
use zkmcp_circuits::{Digest, Element};

/// In the folder of the tables. It has one folder for each policy and key.
const PARENT: &str = "rules";

/// Past this, the oldest makes room.
pub(crate) const MAX_BASELINES: usize = 1024;

/// Past this no more are made, or rules in turn would push out each other's for ever.
pub(crate) const MAX_QUOTIENTS: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Baseline,
    Quotient,
}

impl Kind {
    fn extension(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Quotient => "quotient",
        }
    }
}

/// Why a cached quotient cannot be written now.
pub(super) enum NoTurn {
    /// Another process is making one, or there are enough.
    NotNeeded,
    Unwritable,
}

/// While this is held, no other process makes a cached quotient for the policy.
pub(super) struct Turn {
    folder: Folder,
    _lock: File,
}

#[derive(Clone)]
pub(super) struct Folder(PathBuf);

pub(crate) fn remove_all(tables_folder: &Path) {
    _ = fs::remove_dir_all(tables_folder.join(PARENT));
}

fn name(id: Digest) -> String {
    id.to_string().chars().skip("0x".len()).take(32).collect()
}

fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    folder.read_dir().into_iter().flatten().flatten()
}

fn create_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(true).open(path)
}

impl Folder {
    /// Makes it if it can, and removes those of other policies and keys. Nothing else makes a folder, so
    /// a process that is late to hear of a new policy does not bring back the old one's.
    pub(super) fn claim(tables_folder: &Path, key_id: Digest, root: Element) -> Self {
        let parent = tables_folder.join(PARENT);
        let path = parent.join(name(Digest::labelled(
            "caches",
            &[&key_id.0, &root.to_bytes()],
        )));
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        _ = builder.recursive(true).create(&path);
        for other in entries(&parent).filter(|entry| entry.path() != path) {
            _ = fs::remove_dir_all(other.path());
        }
        Self(path)
    }

    pub(super) fn path(&self, kind: Kind, id: Digest) -> PathBuf {
        self.0.join(name(id)).with_extension(kind.extension())
    }

    pub(super) fn read_baseline(&self, id: Digest, limit: usize) -> io::Result<Zeroizing<Vec<u8>>> {
        let mut bytes = Zeroizing::new(Vec::with_capacity(limit));
        let file = File::open(self.path(Kind::Baseline, id))?;
        file.take(limit as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// It is written in place. A reader that meets half of it finds the seal wrong.
    pub(super) fn write_baseline(&self, id: Digest, bytes: &[u8]) -> io::Result<()> {
        let mut baselines = self.list(Kind::Baseline);
        if baselines.len() >= MAX_BASELINES {
            baselines
                .sort_by_cached_key(|entry| entry.metadata().and_then(|file| file.modified()).ok());
            for oldest in baselines.iter().rev().skip(MAX_BASELINES - 1) {
                _ = fs::remove_file(oldest.path());
            }
        }
        create_private(&self.path(Kind::Baseline, id))?.write_all(bytes)
    }

    pub(super) fn turn_to_build(&self) -> Result<Turn, NoTurn> {
        let lock = create_private(&self.0.join("lock")).map_err(|_| NoTurn::Unwritable)?;
        lock.try_lock().map_err(|refusal| match refusal {
            TryLockError::WouldBlock => NoTurn::NotNeeded,
            TryLockError::Error(_) => NoTurn::Unwritable,
        })?;
        if self.list(Kind::Quotient).len() >= MAX_QUOTIENTS {
            return Err(NoTurn::NotNeeded);
        }
        Ok(Turn {
            folder: self.clone(),
            _lock: lock,
        })
    }

    fn list(&self, kind: Kind) -> Vec<DirEntry> {
        let is_of_kind = |entry: &DirEntry| {
            Path::new(&entry.file_name()).extension() == Some(kind.extension().as_ref())
        };
        entries(&self.0).filter(is_of_kind).collect()
    }
}

impl Turn {
    /// Others map the file, so it gets its name only once it is whole.
    pub(super) fn write_quotient(
        &self,
        id: Digest,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<PathBuf> {
        let partial = self.folder.0.join("partial");
        let path = self.folder.path(Kind::Quotient, id);
        _ = fs::remove_file(&partial);
        create_private(&partial)
            .and_then(|mut file| write(&mut file))
            .and_then(|()| fs::rename(&partial, &path))
            .inspect_err(|_| _ = fs::remove_file(&partial))?;
        Ok(path)
    }
}
