//! The disk, as it is now and as the command changes it while it runs.

use std::collections::{BTreeMap, BTreeSet};

use super::paths;
use crate::{Effect, Extent, Files, Kind, Place, pattern::NamePattern};

/// An opening holds each answer. Past these, the answer is that it is not known.
const MOST_KINDS: usize = 2000;
const MOST_GLOBS: usize = 100;
/// Of what one step uses with what another changes.
const MOST_COMPARISONS: usize = 2_000_000;

/// What one simple command does to the disk.
#[derive(Default)]
struct Step {
    /// The earliest time of its changes.
    changes_from: Option<usize>,
    /// The latest time at which it uses a path.
    uses_until: usize,
    written: Vec<String>,
    /// It may remove what is below the paths that it writes.
    empties: bool,
    /// It may make or remove files that it does not name.
    writes_unnamed: bool,
    /// The program, if it can make links or move folders.
    rearranger: Option<String>,
    /// The new names of files that it moves, any of which may be a link.
    moved_names: BTreeSet<String>,
    /// The paths that it uses.
    used: Vec<String>,
    /// The paths that it would use if they existed.
    absent: Vec<String>,
    /// Its effects on whole folders.
    walks: Vec<Effect>,
    globs: Vec<Glob>,
}

pub(super) struct Glob {
    /// Absolute.
    pub(super) pattern: String,
    /// Its matches are given without a folder before them.
    pub(super) gives_bare_names: bool,
}

/// Which step of the command is being read.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct StepId(usize);

pub(super) struct Disk<'a> {
    files: &'a dyn Files,
    kinds: BTreeMap<String, Option<Kind>>,
    globs: BTreeMap<String, Option<Vec<String>>>,
    steps: BTreeMap<StepId, Step>,
    pub(super) step: StepId,
    clock: usize,
    written: BTreeSet<String>,
    written_names: BTreeSet<String>,
    /// The folders that are written with all that is below them.
    emptied: BTreeSet<String>,
    outputs: BTreeSet<String>,
    has_unnamed_writes: bool,
    /// How many pipelines and background commands are around the step.
    pub(super) concurrency: usize,
}

impl<'a> Disk<'a> {
    pub(super) fn new(files: &'a dyn Files) -> Self {
        Self {
            files,
            kinds: BTreeMap::new(),
            globs: BTreeMap::new(),
            steps: BTreeMap::new(),
            step: StepId::default(),
            clock: 0,
            written: BTreeSet::new(),
            written_names: BTreeSet::new(),
            emptied: BTreeSet::new(),
            outputs: BTreeSet::new(),
            has_unnamed_writes: false,
            concurrency: 0,
        }
    }

    /// What the path is before the command runs.
    pub(super) fn kind(&mut self, path: &str) -> Option<Kind> {
        if self.kinds.len() < MOST_KINDS && !self.kinds.contains_key(path) {
            self.kinds.insert(path.into(), self.files.kind(path));
        }
        *self.kinds.get(path)?
    }

    /// What the path is when this step runs, if nothing can have changed that.
    pub(super) fn settled_kind(&mut self, path: &str) -> Option<Kind> {
        let may_change = self.has_unnamed_writes
            || self.concurrency > 0
            || paths::names(path).any(|name| self.written_names.contains(name));
        if may_change { None } else { self.kind(path) }
    }

    /// Whether `cd` is sure to work. Only one who may enter a folder can look at its `.`.
    pub(super) fn can_enter(&mut self, path: &str) -> bool {
        let has_only_outputs = self.written.len() == self.outputs.len();
        let inside = format!("{}/.", path.trim_end_matches('/'));
        has_only_outputs && self.settled_kind(&inside) == Some(Kind::Folder)
    }

    pub(super) fn was_written(&self, path: &str) -> bool {
        self.written.contains(path)
    }

    /// Whether the path has only been opened for output, which no folder can be.
    pub(super) fn is_new_file(&mut self, path: &str) -> bool {
        self.outputs.contains(path) && self.kind(path) == Some(Kind::Missing)
    }

    pub(super) fn note_output(&mut self, path: &str, was_written: bool) {
        if !was_written {
            self.outputs.insert(path.into());
        }
    }

    pub(super) fn may_have_removed(&self, path: &str) -> bool {
        let mut around = path;
        while !self.emptied.contains(around) && around != "/" {
            around = paths::parent(around);
        }
        self.emptied.contains(around) || self.written.contains(path)
    }

    pub(super) fn glob(&mut self, glob: Glob) -> Option<Vec<String>> {
        let pattern = glob.pattern.clone();
        self.using().globs.push(glob);
        if self.globs.len() < MOST_GLOBS && !self.globs.contains_key(&pattern) {
            self.globs
                .insert(pattern.clone(), self.files.glob(&pattern));
        }
        self.globs.get(&pattern)?.clone()
    }

    /// A step that comes after all so far.
    pub(super) fn next_step(&mut self) -> StepId {
        self.clock += 1;
        StepId(self.clock)
    }

    fn using(&mut self) -> &mut Step {
        self.clock += 1;
        let step = self.steps.entry(self.step).or_default();
        step.uses_until = self.clock;
        step
    }

    fn changing(&mut self) -> &mut Step {
        self.clock += 1;
        let step = self.steps.entry(self.step).or_default();
        step.changes_from.get_or_insert(self.clock);
        step
    }

    pub(super) fn note_use(&mut self, path: &str) {
        self.using().used.push(path.into());
    }

    /// A word names no file now. It would name one if an earlier step made a link on its way.
    pub(super) fn note_absence(&mut self, path: &str) {
        self.using().absent.push(path.into());
    }

    pub(super) fn note_walk(&mut self, effect: &Effect) {
        self.using().walks.push(effect.clone());
    }

    pub(super) fn note_write(&mut self, path: &str, extent: &Extent) {
        self.outputs.remove(path);
        match extent {
            Extent::Itself => {}
            Extent::Subtree(_) => {
                self.emptied.insert(path.into());
                self.has_unnamed_writes = true;
                self.changing().empties = true;
            }
            Extent::CopyOf { .. } => self.note_unnamed_writes(),
        }
        self.written.insert(path.into());
        self.written_names.insert(paths::last_name(path).into());
        self.changing().written.push(path.into());
    }

    pub(super) fn note_unnamed_writes(&mut self) {
        self.has_unnamed_writes = true;
        self.changing().writes_unnamed = true;
    }

    pub(super) fn note_rearranging(&mut self, program: &str) {
        self.note_unnamed_writes();
        self.changing().rearranger = Some(program.into());
    }

    pub(super) fn note_moved_file(&mut self, destination: &str) {
        let name = paths::last_name(destination).into();
        self.changing().moved_names.insert(name);
    }

    /// The steps since `first` run at once, so each may see what the others change.
    pub(super) fn overlap(&mut self, first: StepId) {
        for (_, step) in self.steps.range_mut(first..) {
            step.changes_from = step.changes_from.map(|_| first.0);
        }
    }

    /// The steps since `first` may run after anything that follows.
    pub(super) fn postpone(&mut self, first: StepId) {
        for (_, step) in self.steps.range_mut(first..) {
            step.uses_until = usize::MAX;
        }
    }

    /// The effects that come of one step's meeting what another has changed.
    pub(super) fn interference(&self) -> BTreeSet<Effect> {
        let mut effects = BTreeSet::new();
        let mut comparisons = 0;
        let all: Vec<_> = self.steps.iter().collect();
        let sensitive: Vec<_> = (self.steps.iter())
            .filter(|(_, step)| !step.globs.is_empty() || !step.walks.is_empty())
            .collect();
        for (changer_id, changer) in &self.steps {
            let Some(from) = changer.changes_from else {
                continue;
            };
            let users = if changer.moves() { &all } else { &sensitive };
            for (user_id, user) in users {
                comparisons += 1;
                let meets = *user_id != changer_id && from <= user.uses_until;
                if meets {
                    comparisons += user.cost_of_meeting(changer);
                }
                if comparisons > MOST_COMPARISONS {
                    effects.insert(Effect::unknown("it changes too many paths to follow"));
                    return effects;
                }
                if meets {
                    user.meet(changer, &mut effects);
                }
            }
        }
        effects
    }
}

impl Step {
    fn moves(&self) -> bool {
        self.rearranger.is_some() || !self.moved_names.is_empty()
    }

    fn cost_of_meeting(&self, earlier: &Self) -> usize {
        let patterns: usize = self.globs.iter().map(|glob| glob.pattern.len()).sum();
        let uses = if earlier.moves() {
            self.used.len() + self.absent.len()
        } else {
            0
        };
        uses + (patterns + 10 * self.walks.len()) * (earlier.written.len() + 1)
    }

    fn may_change_matches(&self, glob: &Glob) -> bool {
        let pattern = paths::without_parents(&glob.pattern);
        let patterns = paths::names(&pattern).map(NamePattern::new);
        let Some(patterns) = patterns.collect::<Option<Vec<_>>>() else {
            return true;
        };
        let plain_names = patterns
            .iter()
            .take_while(|it| it.plain().is_some())
            .count();
        let loses_names = paths::names(&glob.pattern).any(|name| name == "..");
        self.written.iter().any(|path| {
            let path = paths::without_parents(path);
            // A link may give a folder two paths, and a bare name may become an option.
            if glob.gives_bare_names || loses_names {
                let name = paths::last_name(&path);
                let mut patterns = paths::names(&glob.pattern).filter_map(NamePattern::new);
                if patterns.any(|it| it.plain().is_none() && it.matches(name)) {
                    return true;
                }
            }
            let depth = paths::names(&path).count();
            let reaches = depth <= patterns.len() && (self.empties || depth > plain_names);
            reaches
                && paths::names(&path)
                    .zip(&patterns)
                    .all(|(name, it)| it.matches(name))
        })
    }

    fn meet(&self, earlier: &Self, effects: &mut BTreeSet<Effect>) {
        if let Some(program) = &earlier.rearranger
            && !(self.used.is_empty() && self.absent.is_empty())
        {
            effects.insert(Effect::unknown(format!(
                "a path is used after {program}, which can make links or move folders"
            )));
        }
        if !earlier.moved_names.is_empty() {
            let paths = self.used.iter().chain(&self.absent);
            let mut names = paths.flat_map(|path| paths::names(path));
            let follows_links = self.walks.iter().any(follows_links);
            if follows_links || names.any(|name| earlier.moved_names.contains(name)) {
                effects.insert(Effect::unknown("a path is used after it is moved"));
            }
        }
        let is_stale = |glob: &Glob| earlier.writes_unnamed || earlier.may_change_matches(glob);
        if self.globs.iter().any(is_stale) {
            effects.insert(Effect::unknown(
                "a glob follows a command that may change its matches",
            ));
        }
        for walk in &self.walks {
            effects.extend(earlier.written.iter().filter_map(|path| reach(walk, path)));
        }
    }
}

fn follows_links(effect: &Effect) -> bool {
    matches!(
        effect,
        Effect::Read(Place { extent: Extent::Subtree(walk), .. })
        | Effect::Write(Place { extent: Extent::Subtree(walk), .. }) if walk.follows_links
    )
}

/// What an effect on a whole folder does to a path that an earlier step may have made in it.
fn reach(walk: &Effect, made: &str) -> Option<Effect> {
    let (Effect::Read(place) | Effect::Write(place)) = walk else {
        return None;
    };
    let walked = match &place.extent {
        Extent::CopyOf { source, .. } => source,
        _ => &place.path,
    };
    let walked = paths::without_parents(walked);
    let made = paths::without_parents(made);
    let reached = Place {
        path: paths::join(&place.path, paths::below(&walked, &made)?),
        extent: Extent::Itself,
    };
    Some(match walk {
        Effect::Read(_) => Effect::Read(reached),
        _ => Effect::Write(reached),
    })
}
