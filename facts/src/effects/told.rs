//! A survey that crosses the network: what a gate adds to a laptop's, and what the laptop asks of the result.

use std::collections::BTreeSet;

use super::{
    answers::Notebook,
    folder::Folder,
    judged::{Effects, Judged},
    kind::EffectKind,
    likeness::Likeness,
    named,
    survey::{MAX_PATHS, Reached, Survey},
};
use crate::{arguments::Reading, call::Invalid, floor::Floor};

/// A walk gives two spellings for each step.
const MAX_SPELLINGS: usize = 2 * MAX_PATHS;
/// Twice what a system takes, since a link's target is added to a folder's path.
const MAX_PATH_BYTES: usize = 8 << 10;

impl Reached {
    fn all(&self) -> impl Iterator<Item = &String> {
        self.named.iter().chain(&self.below)
    }
}

impl Survey {
    /// Reads the call again, so that a laptop can add to its effects and cannot leave out one that it names.
    pub(crate) fn complete(&mut self, reading: &Reading, caseless: bool) -> Result<(), Invalid> {
        let paths = || self.paths.values().flat_map(Reached::all);
        if paths().count() > MAX_SPELLINGS || paths().any(|path| path.len() > MAX_PATH_BYTES) {
            return Err(Invalid(format!(
                "the call reaches more than {MAX_PATHS} paths, or one of over {MAX_PATH_BYTES} bytes"
            )));
        }
        let disk = Notebook::of(self.answers.clone());
        let named = named::read(reading, &self.workspace, &disk)?;
        self.others.extend(named.others);
        for (kind, place) in named.places {
            let path = self.workspace.spell(&place.path, caseless);
            self.paths.entry(kind).or_default().named.insert(path);
        }
        Ok(())
    }

    pub(crate) fn is_in(
        &self,
        effects: &Effects,
        reading: &Reading,
        floor: Option<&Floor>,
        caseless: bool,
    ) -> bool {
        let judged = BTreeSet::from_iter(&effects.judged);
        let is_covered = |(&kind, reached): (&EffectKind, &Reached)| {
            reading.effect_action(kind).is_some_and(|action| {
                covers(
                    &judged,
                    kind,
                    &Likeness::new(action, floor, caseless),
                    reached,
                )
            })
        };
        effects.workspace == self.workspace
            && self.others.iter().all(|effect| judged.contains(effect))
            && self.paths.iter().all(is_covered)
    }
}

/// A check of a folder, and what the public tests say of the paths that it stands for.
struct Cover<'a> {
    folder: &'a Folder,
    outcomes: Vec<bool>,
}

/// Whether each path has a check of its own, or lies in a folder that has one.
fn covers(
    judged: &BTreeSet<&Judged>,
    kind: EffectKind,
    likeness: &Likeness,
    reached: &Reached,
) -> bool {
    let mut folders = Vec::new();
    for effect in judged.iter().filter(|effect| effect.kind == kind) {
        if let Some(folder) = &effect.folder {
            let outcomes = likeness.of(effect.field("path"));
            folders.push(Cover { folder, outcomes });
        }
    }
    reached.all().all(|path| {
        let outcomes = likeness.of(path);
        let holds_it = |cover: &Cover| cover.outcomes == outcomes && cover.folder.holds(path);
        folders.iter().any(holds_it) || judged.contains(&Judged::of_path(kind, path))
    })
}
