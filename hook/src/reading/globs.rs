//! How far the patterns of a listing or a search reach.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use ignore::{WalkBuilder, overrides::OverrideBuilder};

const MAGIC: [char; 6] = ['*', '?', '[', '{', '(', '\\'];

/// Past either of these, a search is taken to open every file below its folder.
const MAX_WALKED: usize = 200_000;
const MAX_BROUGHT_IN: usize = 32;

/// What a pattern can match.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Reach<'a> {
    Exactly(&'a str),
    Below(&'a str),
    Anywhere,
}

pub(super) fn reach(pattern: &str) -> Reach<'_> {
    let Some(first_magic) = pattern.find(MAGIC) else {
        return Reach::Exactly(pattern);
    };
    let (plain, _) = pattern.split_at(first_magic);
    let (folder, rest) = pattern.split_at(plain.rfind('/').map_or(0, |slash| slash + 1));
    let may_start_again = folder.is_empty() && ["{/", ",/"].iter().any(|root| rest.contains(root));
    if rest.contains("..") || may_start_again {
        Reach::Anywhere
    } else {
        Reach::Below(folder)
    }
}

/// A `--glob` outranks ripgrep's ignore files, so `--glob .env` opens a file that a plain search
/// leaves out. These are such files. `None` if there are too many to name, or they cannot be told.
pub(super) fn brought_in(folder: &Path, directory: &Path, glob: &str) -> Option<BTreeSet<PathBuf>> {
    // Claude Code takes spaces and commas to separate patterns, and the other clients do not.
    let words = glob.split_whitespace();
    let pieces = words
        .clone()
        .filter(|word| !word.contains('{'))
        .flat_map(|word| word.split(','));
    let mut overrides = OverrideBuilder::new(directory);
    for pattern in [glob].into_iter().chain(words).chain(pieces) {
        if !pattern.is_empty() && !pattern.starts_with('!') {
            overrides.add(pattern).ok()?;
        }
    }
    let mut walk = WalkBuilder::new(folder);
    walk.hidden(false)
        .filter_entry(|entry| entry.file_name() != ".git");
    let plain = files(&walk)?;
    let matched = files(walk.overrides(overrides.build().ok()?))?;
    let further: BTreeSet<_> = matched.difference(&plain).cloned().collect();
    (further.len() <= MAX_BROUGHT_IN).then_some(further)
}

fn files(walk: &WalkBuilder) -> Option<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    for (count, entry) in walk.build().flatten().enumerate() {
        if count == MAX_WALKED {
            return None;
        }
        if entry.file_type().is_some_and(|kind| kind.is_file()) {
            files.insert(entry.into_path());
        }
    }
    Some(files)
}
