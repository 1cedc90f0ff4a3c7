//! What one simple command does to the disk, and what comes of its meeting another's changes.

use std::collections::BTreeSet;

use super::paths;
use crate::{Effect, Extent, Place, pattern::NamePattern};

#[derive(Default)]
pub(super) struct Step {
    /// The earliest time of its changes.
    pub(super) changes_from: Option<usize>,
    /// The latest time at which it uses a path.
    pub(super) uses_until: usize,
    pub(super) written: Vec<Written>,
    /// The files that the shell makes for it before it starts.
    pub(super) redirected: Vec<Written>,
    /// It may remove what is below the paths that it writes.
    pub(super) empties: bool,
    /// From when it may make or remove files that it does not name.
    pub(super) writes_unnamed_from: Option<usize>,
    /// The program, if it can make links or move folders.
    pub(super) rearranger: Option<String>,
    /// The new names of files that it moves, any of which may be a link.
    pub(super) moved_names: BTreeSet<String>,
    /// The paths that it uses, or would use if they existed.
    pub(super) used: Vec<String>,
    /// The paths that it reads if they exist, and that do not exist now.
    pub(super) absent: Vec<String>,
    pub(super) walks: Vec<Walked>,
    pub(super) globs: Vec<Glob>,
}

pub(super) struct Written {
    /// With each `..` undone.
    path: String,
    went_up: bool,
}

impl Written {
    pub(super) fn new(path: &str) -> Self {
        Self {
            path: paths::without_parents(path),
            went_up: paths::goes_up(path),
        }
    }
}

/// An effect on a whole folder.
pub(super) struct Walked {
    effect: fn(Place) -> Effect,
    place: Place,
    /// The folder whose entries decide the paths, with each `..` undone.
    folder: String,
}

impl Walked {
    pub(super) fn new(effect: fn(Place) -> Effect, place: Place) -> Self {
        let folder = paths::without_parents(match &place.extent {
            Extent::CopyOf { source, .. } => source,
            _ => &place.path,
        });
        Self {
            effect,
            place,
            folder,
        }
    }

    /// What it does to a path that is not on the disk now, but may be by then.
    pub(super) fn reach(&self, made: &Written) -> Option<Effect> {
        let way = paths::below(&self.folder, &made.path)?;
        Some((self.effect)(Place {
            path: paths::join(&self.place.path, way),
            extent: Extent::Itself,
        }))
    }

    fn follows_links(&self) -> bool {
        matches!(&self.place.extent, Extent::Subtree(walk) if walk.follows_links)
    }
}

pub(super) struct Glob {
    /// Absolute.
    pub(super) pattern: String,
    /// A pattern for each name, with each `..` undone. `None` if one of them is not understood.
    names: Option<Vec<NamePattern>>,
    /// A write may change it even in what seems to be another folder, since a link can give a
    /// folder two paths. That matters most for a bare name, which may become an option.
    is_compared_by_name: bool,
}

impl Glob {
    /// `start` is the pattern of the folder from which `written` is matched.
    pub(super) fn new(start: &str, written: &str) -> Self {
        let pattern = format!("{start}{written}");
        Self {
            names: paths::names(&paths::without_parents(&pattern))
                .map(NamePattern::new)
                .collect(),
            is_compared_by_name: !written.contains('/') || paths::goes_up(&pattern),
            pattern,
        }
    }

    fn may_be_changed_by(&self, step: &Step) -> bool {
        let Some(names) = &self.names else {
            return true;
        };
        let plain_names = names.iter().take_while(|it| it.is_plain()).count();
        step.written.iter().any(|written| {
            let last_name = paths::last_name(&written.path);
            let mut wildcards = names.iter().skip(plain_names).filter(|it| !it.is_plain());
            // In `*/../a`, no wildcard is left to compare.
            let has_lost_wildcard = plain_names == names.len();
            if (self.is_compared_by_name || written.went_up)
                && (has_lost_wildcard || wildcards.any(|it| it.matches(last_name)))
            {
                return true;
            }
            let depth = paths::names(&written.path).count();
            let reaches = depth <= names.len() && (step.empties || depth > plain_names);
            reaches
                && paths::names(&written.path)
                    .zip(names)
                    .all(|(name, it)| it.matches(name))
        })
    }
}

impl Step {
    pub(super) fn moves(&self) -> bool {
        self.rearranger.is_some() || !self.moved_names.is_empty()
    }

    pub(super) fn cost_of_meeting(&self, earlier: &Self) -> usize {
        let patterns: usize = self.globs.iter().map(|glob| glob.pattern.len()).sum();
        let uses = if earlier.moves() { self.used.len() } else { 0 };
        uses + (patterns / 4 + self.walks.len() + self.absent.len()) * (earlier.written.len() + 1)
    }

    pub(super) fn meet(&self, earlier: &Self, effects: &mut BTreeSet<Effect>) {
        if let Some(program) = &earlier.rearranger
            && !self.used.is_empty()
        {
            effects.insert(Effect::unknown(format!(
                "a path is used after {program}, which can make links or move folders"
            )));
        }
        if !earlier.moved_names.is_empty() {
            let mut names = self.used.iter().flat_map(|path| paths::names(path));
            let follows_links = self.walks.iter().any(Walked::follows_links);
            if follows_links || names.any(|name| earlier.moved_names.contains(name)) {
                effects.insert(Effect::unknown("a path is used after it is moved"));
            }
        }
        // A program further down a pipe is trusted not to race with the glob that feeds it.
        let has_run = earlier.rearranger.is_some()
            || earlier
                .writes_unnamed_from
                .is_some_and(|from| from < self.uses_until);
        if self
            .globs
            .iter()
            .any(|glob| has_run || glob.may_be_changed_by(earlier))
        {
            effects.insert(Effect::unknown(
                "a glob follows a command that may change its matches",
            ));
        }
        for path in &self.absent {
            let has_name = |made: &Written| paths::last_name(&made.path) == paths::last_name(path);
            if earlier.written.iter().any(has_name) {
                effects.insert(Effect::Read(Place {
                    path: path.clone(),
                    extent: Extent::Itself,
                }));
            }
        }
        for walk in &self.walks {
            effects.extend(earlier.written.iter().filter_map(|made| walk.reach(made)));
        }
    }
}
