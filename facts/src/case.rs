//! Telling whether a disk ignores case, without writing to it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::letters::fold;

/// How many of a folder's entries are looked at for one with a letter in its name.
const ENTRIES_TRIED: usize = 64;

/// Whether some folder on the way to `path` takes its names in any case. It is a matter of each
/// folder, since a path can cross disks, and Linux can fold case in one folder and not in the next.
pub(crate) fn is_ignored(path: &Path) -> bool {
    let mut existing = path
        .ancestors()
        .skip_while(|ancestor| ancestor.symlink_metadata().is_err())
        .peekable();
    // A name that does not exist yet tells nothing, so its neighbours are asked.
    if let Some(nearest) = existing.peek()
        && *nearest != path
        && entries(nearest)
            .take(ENTRIES_TRIED)
            .find(|entry| swapped(entry).is_some())
            .is_some_and(|entry| has_twin(&entry))
    {
        return true;
    }
    existing.any(has_twin)
}

/// `path` with the names that exist as the disk spells them, and the rest in lower case.
pub(crate) fn likeliest_spelling(path: &Path) -> PathBuf {
    let mut spelt = PathBuf::from("/");
    for name in path.iter().skip(1) {
        let folded = fold(&name.to_string_lossy());
        let is_it = |entry: &PathBuf| {
            entry
                .file_name()
                .is_some_and(|other| fold(&other.to_string_lossy()) == folded)
        };
        spelt = match entries(&spelt).find(is_it) {
            Some(entry) => entry,
            // It is in a folder that cannot be listed.
            None if spelt.join(name).exists() => spelt.join(name),
            None => spelt.join(&folded),
        };
    }
    spelt
}

/// Whether the entry is also there with the case of its letters swapped.
fn has_twin(entry: &Path) -> bool {
    let Some(twin) = swapped(entry) else {
        return false;
    };
    let Ok(theirs) = twin.symlink_metadata() else {
        return false;
    };
    if entry
        .symlink_metadata()
        .is_ok_and(|ours| is_same_file(&ours, &theirs))
    {
        return true;
    }
    // Some network and FUSE disks number each spelling afresh. They still list the file only once.
    let folder = entry.parent().unwrap_or(entry);
    entries(folder)
        .filter(|listed| listed == entry || *listed == twin)
        .count()
        < 2
}

fn swapped(entry: &Path) -> Option<PathBuf> {
    let name = entry.file_name()?.to_str()?;
    let swap = |c: char| {
        if c.is_ascii_lowercase() {
            c.to_ascii_uppercase()
        } else {
            c.to_ascii_lowercase()
        }
    };
    let other: String = name.chars().map(swap).collect();
    (other != name).then(|| entry.with_file_name(other))
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

#[cfg(unix)]
fn is_same_file(a: &fs::Metadata, b: &fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    a.dev() == b.dev() && a.ino() == b.ino()
}

#[cfg(not(unix))]
fn is_same_file(_: &fs::Metadata, _: &fs::Metadata) -> bool {
    false
}
