//! The disk, as it is now and as the command changes it while it runs.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    paths,
    steps::{Glob, Step, Walked, Written},
};
use crate::{Effect, Extent, Files, Kind};

/// An opening holds each answer. Past these, the answer is that it is not known.
const MOST_KINDS: usize = 2000;
const MOST_GLOBS: usize = 100;
/// Of what one step uses with what another changes.
const MOST_COMPARISONS: usize = 2_000_000;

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
    /// The paths that are written in another way than as output.
    changed: BTreeSet<String>,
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
            changed: BTreeSet::new(),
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
        let inside = format!("{}/.", path.trim_end_matches('/'));
        self.changed.is_empty() && self.settled_kind(&inside) == Some(Kind::Folder)
    }

    pub(super) fn was_written(&self, path: &str) -> bool {
        self.changed.contains(path) || self.was_output(path)
    }

    pub(super) fn was_output(&self, path: &str) -> bool {
        self.outputs.contains(path)
    }

    /// Whether the path has only been opened for output, which no folder can be.
    pub(super) fn is_new_file(&mut self, path: &str) -> bool {
        self.was_output(path)
            && !self.changed.contains(path)
            && self.kind(path) == Some(Kind::Missing)
    }

    pub(super) fn may_have_removed(&self, path: &str) -> bool {
        let mut around = path;
        while !self.emptied.contains(around) && around != "/" {
            around = paths::parent(around);
        }
        self.emptied.contains(around) || self.changed.contains(path)
    }

    pub(super) fn glob(&mut self, glob: Glob) -> Option<Vec<String>> {
        let pattern = glob.pattern.clone();
        self.using().globs.push(glob);
        // A glob without an answer may have taken long, and the command is unknown already.
        let may_ask = self.globs.len() < MOST_GLOBS && self.globs.values().all(Option::is_some);
        if may_ask && !self.globs.contains_key(&pattern) {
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

    /// A word names no file now. It will if another step makes one there, or a link on the way.
    pub(super) fn note_absence(&mut self, path: &str) {
        self.note_use(path);
        self.using().absent.push(path.into());
    }

    pub(super) fn note_walk(&mut self, walked: Walked) {
        self.using().walks.push(walked);
    }

    pub(super) fn note_write(&mut self, path: &str, extent: &Extent) {
        match extent {
            Extent::Itself => {}
            Extent::Subtree(_) => {
                self.emptied.insert(path.into());
                self.has_unnamed_writes = true;
                self.changing().empties = true;
            }
            Extent::CopyOf { .. } => self.note_unnamed_writes(),
        }
        self.changed.insert(path.into());
        self.note_written(path);
    }

    pub(super) fn note_output(&mut self, path: &str) {
        self.outputs.insert(path.into());
        self.note_written(path);
    }

    fn note_written(&mut self, path: &str) {
        self.written_names.insert(paths::last_name(path).into());
        self.changing().written.push(Written::new(path));
    }

    pub(super) fn note_redirection(&mut self, path: &str) {
        self.changing().redirected.push(Written::new(path));
    }

    pub(super) fn note_unnamed_writes(&mut self) {
        self.has_unnamed_writes = true;
        let now = self.clock;
        self.changing().writes_unnamed_from.get_or_insert(now);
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
            .filter(|(_, step)| step.globs.len() + step.walks.len() + step.absent.len() > 0)
            .collect();
        let mut globbing = sensitive.clone();
        globbing.retain(|(_, step)| !step.globs.is_empty());
        for (changer_id, changer) in &self.steps {
            let Some(from) = changer.changes_from else {
                continue;
            };
            let users = match changer.moves() {
                true => &all,
                false if changer.written.is_empty() => &globbing,
                false => &sensitive,
            };
            for (user_id, user) in users {
                comparisons += 1;
                let meets = *user_id != changer_id && from <= user.uses_until;
                let own_files = if *user_id == changer_id {
                    &*user.redirected
                } else {
                    &[]
                };
                comparisons += own_files.len() * user.walks.len();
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
                for path in own_files {
                    effects.extend(user.walks.iter().filter_map(|walk| walk.reach(path)));
                }
            }
        }
        effects
    }
}
