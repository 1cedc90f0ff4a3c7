//! The path by which clients run us. It must outlive a package runner's cache, and an upgrade.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;
use zkmcp_directory::{
    At, Directory, Narrator, OperatorError,
    files::{self, MAX_SMALL_FILE, Readers},
};

const NAME: &str = "zkmcp";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// In the directory, since the hook keeps an agent out of there.
const COPY: &str = "bin/zkmcp";
const COPYS_VERSION: &str = "bin/version";
const LOCK: &str = "bin/.lock";

/// Package managers empty these, or lay them out anew. npx, pnpm, Yarn and Bun all use the first.
const CACHES: [&str; 3] = ["node_modules", ".cache", "Caches"];

/// The kind of place that a program is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    /// An upgrade puts the new program at the same path.
    Lasting,
    /// An upgrade puts it in another folder, as Homebrew, Nix and mise do.
    Versioned,
    /// It may go at any time.
    Cache,
}

impl Place {
    fn of(program: &Path) -> Self {
        let mut folders = program.ancestors().skip(1);
        // Cargo marks its folder as a cache, but whoever runs a build of their own means the next one too.
        if program.with_file_name(".cargo-lock").exists() {
            Self::Lasting
        } else if folders.clone().any(is_cache) {
            Self::Cache
        } else if folders.any(names_a_version) {
            Self::Versioned
        } else {
            Self::Lasting
        }
    }
}

/// uv and pipx tag their caches, wherever those are. uv also tags each environment, even one that stays.
fn is_cache(folder: &Path) -> bool {
    CACHES.iter().any(|name| folder.ends_with(name))
        || folder.join("CACHEDIR.TAG").exists() && !folder.join("pyvenv.cfg").exists()
}

fn names_a_version(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().as_encoded_bytes();
    name.windows(3)
        .any(|part| matches!(part, [b'0'..=b'9', b'.', b'0'..=b'9']))
}

/// Whether an entry that names this program will go on working.
pub(crate) fn lasts(program: &Path) -> bool {
    Place::of(program) == Place::Lasting
}

/// This program, under the path that an entry is to name.
pub struct Program {
    pub path: PathBuf,
    /// Nothing need be at `path` until [`Program::put_in_place`] has run.
    is_copy: bool,
}

impl Program {
    pub fn find(directory: &Directory) -> Result<Self, OperatorError> {
        let lasting = Self::lasting_path()?;
        Ok(Self {
            is_copy: lasting.is_none(),
            path: lasting.unwrap_or_else(|| directory.file(COPY)),
        })
    }

    /// One that needs no copy, if there is any.
    pub fn lasting_path() -> io::Result<Option<PathBuf>> {
        let search_path = env::var_os("PATH").unwrap_or_default();
        Ok(lasting_path(&this_file()?, env::split_paths(&search_path)))
    }

    pub fn put_in_place(
        &self,
        directory: &Directory,
        narrator: &dyn Narrator,
    ) -> Result<(), OperatorError> {
        if self.is_copy && copy(directory, &this_file()?, VERSION)? {
            narrator.say(format_args!(
                "Clients run a copy of this program, {}, since its own folder may not outlast an upgrade.",
                self.path.display()
            ));
        }
        Ok(())
    }
}

/// Replaces the directory's copy if it is of an earlier version, which might not read what this one
/// stores. It gives the copy's path if it did.
pub fn upgrade_copy(directory: &Directory) -> Result<Option<PathBuf>, OperatorError> {
    let is_earlier = copys_version(directory)?.is_some_and(|theirs| theirs < numbers(VERSION));
    let is_replaced = is_earlier && copy(directory, &this_file()?, VERSION)?;
    Ok(is_replaced.then(|| directory.file(COPY)))
}

fn this_file() -> io::Result<PathBuf> {
    env::current_exe()?.canonicalize()
}

/// For a versioned folder, that is the link on the `PATH` which its package manager keeps up to date.
fn lasting_path(file: &Path, search_path: impl Iterator<Item = PathBuf>) -> Option<PathBuf> {
    match Place::of(file) {
        Place::Lasting => Some(file.into()),
        Place::Versioned => search_path
            .map(|folder| folder.join(NAME))
            .filter(|link| link.is_absolute() && lasts(link))
            .find(|link| link.canonicalize().is_ok_and(|target| target == file)),
        Place::Cache => None,
    }
}

/// `0.10.2` as numbers, which compare as versions do.
fn numbers(version: &str) -> Vec<u64> {
    let parts = version.trim().split(['.', '-']);
    parts.map_while(|part| part.parse().ok()).collect()
}

fn copys_version(directory: &Directory) -> Result<Option<Vec<u64>>, OperatorError> {
    let text = files::read_optional(&directory.file(COPYS_VERSION), MAX_SMALL_FILE)?;
    Ok(text.as_deref().map(numbers))
}

/// Makes `file` the copy, unless that is the same or of a later version. It says whether it did.
fn copy(directory: &Directory, file: &Path, version: &str) -> Result<bool, OperatorError> {
    let _turn = files::lock(&directory.file(LOCK))?;
    let path = directory.file(COPY);
    let theirs = copys_version(directory)?.filter(|_| path.exists());
    let can_stay = match theirs {
        Some(theirs) if theirs == numbers(version) => {
            fs::read(&path).at(&path)? == fs::read(file).at(file)?
        }
        Some(theirs) => theirs > numbers(version),
        None => false,
    };
    if can_stay {
        return Ok(false);
    }
    replace(&path, file).at(&path)?;
    let line = format!("{version}\n");
    files::write(&directory.file(COPYS_VERSION), line, Readers::Anyone)?;
    Ok(true)
}

/// In one step, so that a client never starts half a program, and one that is running goes on.
fn replace(path: &Path, file: &Path) -> io::Result<()> {
    let new = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    fs::copy(file, new.path())?;
    new.as_file().sync_all()?;
    Ok(new.into_temp_path().persist(path)?)
}

#[cfg(test)]
mod tests;
