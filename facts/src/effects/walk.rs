//! Going through a folder as a program would.

use std::path::{Path, PathBuf};

use ignore::{DirEntry, Error, WalkBuilder};
use zkmcp_effects::Walk;

use crate::pattern::Pattern;

pub(super) enum Entry {
    File(PathBuf),
    Folder(PathBuf),
    /// It is followed only by a walk that follows links.
    Link(PathBuf),
    /// A folder that we may not list.
    Closed,
}

/// What is below `top`.
pub(super) fn entries(top: &Path, walk: &Walk) -> impl Iterator<Item = Entry> + use<> {
    let mut builder = WalkBuilder::new(top);
    builder
        .standard_filters(walk.honours_ignore_files)
        .hidden(walk.skips_hidden)
        .follow_links(walk.follows_links);
    if walk.honours_ignore_files {
        builder.add_custom_ignore_filename(".rgignore");
    }
    let names = Names::new(walk);
    builder.filter_entry(move |entry| names.admit(entry));
    builder.build().filter_map(|found| match found {
        Ok(entry) if entry.depth() == 0 => None,
        Ok(entry) if entry.path_is_symlink() => Some(Entry::Link(entry.into_path())),
        Ok(entry) if is_folder(&entry) => Some(Entry::Folder(entry.into_path())),
        Ok(entry) => Some(Entry::File(entry.into_path())),
        Err(error) => obstacle(error),
    })
}

/// `None` for what stops no search, such as a bad line in an ignore file.
fn obstacle(error: Error) -> Option<Entry> {
    match error {
        Error::WithDepth { err, .. } => obstacle(*err),
        Error::Loop { child, .. } => Some(Entry::Link(child)),
        Error::WithPath { path, .. } if path.is_symlink() && !path.is_dir() => {
            Some(Entry::Link(path))
        }
        other => other
            .io_error()
            .filter(|error| error.kind() != std::io::ErrorKind::NotFound)
            .map(|_| Entry::Closed),
    }
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

/// Programs differ on all of a glob but `*`, so a glob that has more leaves nothing out.
struct Names {
    only_files: Vec<Pattern>,
    skipped_files: Vec<Pattern>,
    skipped_folders: Vec<Pattern>,
}

impl Names {
    fn new(walk: &Walk) -> Self {
        let parse = |glob: &String| {
            let is_plain = !glob.contains(['?', '[', '{', '\\', '/']);
            is_plain.then(|| Pattern(glob.split('*').map(str::to_owned).collect()))
        };
        let only_files: Option<_> = walk.only_files.iter().map(parse).collect();
        Self {
            only_files: only_files.unwrap_or_default(),
            skipped_files: walk.skipped_files.iter().filter_map(parse).collect(),
            skipped_folders: walk.skipped_folders.iter().filter_map(parse).collect(),
        }
    }

    fn admit(&self, entry: &DirEntry) -> bool {
        let name = entry.file_name().to_string_lossy();
        let matches = |pattern: &Pattern| pattern.matches(&name);
        if is_folder(entry) {
            !self.skipped_folders.iter().any(matches)
        } else {
            let is_taken = self.only_files.is_empty() || self.only_files.iter().any(matches);
            is_taken && !self.skipped_files.iter().any(matches)
        }
    }
}
