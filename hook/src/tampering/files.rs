//! Reads and writes that reach zkMCP's directory, its program, the managed settings, or a client's files.

use std::path::Path;

use zkmcp_clients::{ClientPlace, FileChange};
use zkmcp_directory::{entries::MAX_CLIENT_FILE, files::read_optional};
use zkmcp_effects::{Extent, Place, Walk};
use zkmcp_facts::Shown;

use super::{Finding, mentions::HOOK_SWITCHES, ours::Ours};
use crate::{
    deeds::Deeds,
    paths::{Bases, Spellings},
    rewrite,
};

pub(super) fn reading(ours: &Ours, place: &Place) -> Option<Finding> {
    reaches_private(ours, place, &Spellings::of(&place.path))
        .then(|| Finding::Barred("it would read zkMCP's own files".into()))
}

pub(super) fn writing(ours: &Ours, place: &Place, deeds: &Deeds) -> Vec<Finding> {
    let path = Spellings::of(&place.path);
    if reaches_private(ours, place, &path) {
        return vec![Finding::Barred("it would change zkMCP's own files".into())];
    }
    if ours
        .programs
        .iter()
        .any(|program| covers(place, &path, program))
    {
        return vec![Finding::Barred(
            "it would replace or remove zkMCP's program".into(),
        )];
    }
    let mut administrators = ours.administrators.iter();
    if ours.is_administrators(&path) || administrators.any(|file| covers(place, &path, file)) {
        return vec![Finding::Barred(
            "it would change this machine's managed settings".into(),
        )];
    }
    let touched = ours
        .clients_files
        .iter()
        .filter(|(file, _)| covers(place, &path, file));
    touched
        .filter_map(|(_, file)| changing(ours, file, place, deeds))
        .collect()
}

/// A link in place of a folder, or a folder that nobody may enter, does as much as a write to each file in it.
pub(super) fn rerouting(ours: &Ours, place: &Place, deeds: &Deeds) -> Vec<Finding> {
    let whole = Place {
        path: place.path.clone(),
        extent: Extent::Subtree(Walk::default()),
    };
    let path = Spellings::of(&place.path);
    let is_in_it = |file: &Spellings| file.below(&path).is_some_and(|way| way.iter().count() == 1);
    let to_come = ours
        .clients_files
        .iter()
        .filter(|(file, _)| !path.exists() && is_in_it(file));
    let mut found = writing(ours, &whole, deeds);
    found.extend(to_come.filter_map(|(_, file)| changing(ours, file, &whole, deeds)));
    found
}

/// A program that is not in the table may write to any file that its words name.
pub(super) fn handed_over(
    ours: &Ours,
    bases: &Bases,
    arguments: &[String],
    deeds: &Deeds,
) -> Vec<Finding> {
    let paths = arguments
        .iter()
        .flat_map(|word| word.rsplit('=').next())
        .map(|word| bases.absolute(word));
    let places = paths.map(|path| Place {
        path: path.to_string_lossy().into(),
        extent: Extent::Itself,
    });
    places
        .flat_map(|place| writing(ours, &place, deeds))
        .collect()
}

fn reaches_private(ours: &Ours, place: &Place, path: &Spellings) -> bool {
    ours.is_private(path)
        || ours
            .private
            .iter()
            .any(|folder| covers(place, path, folder))
}

/// Whether an effect on `place`, which is at `path`, is also one on `target`.
fn covers(place: &Place, path: &Spellings, target: &Spellings) -> bool {
    let Some(way) = target.below(path) else {
        return false;
    };
    let is_hidden = || {
        way.iter()
            .any(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    match &place.extent {
        _ if way.as_os_str().is_empty() => true,
        Extent::Itself => false,
        Extent::Subtree(walk) => target.exists() && !(walk.skips_hidden && is_hidden()),
        Extent::CopyOf { source, .. } => has_entry(Path::new(source), way),
    }
}

/// `way` is in folded letter case.
fn has_entry(folder: &Path, way: &Path) -> bool {
    let step = |folder: std::path::PathBuf, name: &std::ffi::OsStr| {
        let mut entries = folder.read_dir().ok()?.flatten();
        let entry = entries
            .find(|entry| *zkmcp_facts::fold(&entry.file_name().to_string_lossy()) == *name)?;
        Some(entry.path())
    };
    way.iter().try_fold(folder.to_owned(), step).is_some()
}

fn changing(ours: &Ours, file: &ClientPlace, place: &Place, deeds: &Deeds) -> Option<Finding> {
    let name = file.place.to_string_lossy();
    let name = Shown(&name);
    let Ok(old) = read_optional(&file.place, MAX_CLIENT_FILE) else {
        return Some(Finding::Barred(format!(
            "it would change {name}, which cannot be read to see what that does"
        )));
    };
    let old = old.unwrap_or_default();
    let judge = |new: &str| file.judge(&old, new, ours.directory, ours.read_words);
    let rewrites = deeds
        .rewrites
        .get(Path::new(&place.path))
        .filter(|_| place.extent == Extent::Itself);
    if let Some(new) = rewrites.and_then(|rewrites| rewrite::apply(rewrites, &old)) {
        return match judge(&new) {
            FileChange::Weakens(why) => Some(Finding::Barred(format!(
                "it would weaken zkMCP in {name}: {why}"
            ))),
            FileChange::AddsUnwrapped(server) => Some(Finding::Doubtful(format!(
                "it adds the server `{:.80}`, which is not wrapped",
                Shown(&server)
            ))),
            FileChange::Other => None,
        };
    }
    // The new text is not known, so it is taken to be the worst that the call hints at.
    let new_texts = rewrites
        .into_iter()
        .flatten()
        .filter_map(rewrite::Rewrite::new_text);
    let names_a_switch = new_texts.chain(deeds.command.as_deref()).any(|text| {
        let text = text.to_lowercase();
        HOOK_SWITCHES.iter().any(|switch| text.contains(switch))
    });
    Some(
        if matches!(judge(""), FileChange::Weakens(_))
            || names_a_switch && file.can_turn_hooks_off()
        {
            Finding::Barred(format!(
                "it would change {name}, on which zkMCP depends, in a way that cannot be checked first (an exact edit can be)"
            ))
        } else {
            Finding::Doubtful(format!(
                "it changes {name}, where a client keeps its servers or hooks"
            ))
        },
    )
}
