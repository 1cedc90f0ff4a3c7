//! Putting the many paths of a folder in a few checks.
//!
//! The policy is asked which folders it allows whole. Its answers only choose the checks. Each is
//! then proved like any other, so a wrong answer can cost a denial and never lets a call through.

use std::collections::{BTreeMap, BTreeSet};

use zkmcp_circuits::{Check, MAX_ATOMS, MAX_CHECKS};
use zkmcp_effects::READER_VERSION;

use super::{
    folder::{Folder, ending, parent},
    judged::{Effects, Judged},
    kind::EffectKind,
    likeness::Likeness,
    survey::Survey,
};
use crate::{
    approvals::{Pool, Tally},
    arguments::Reading,
    call::Context,
    floor::Floor,
};

/// Up to this many paths of one kind have a check each.
const SMALL: usize = 8;

/// With more endings than this in a folder, none is tried.
const MAX_ENDINGS: usize = 2000;

/// How many tallies of approvals a call is arranged for, before it is given up.
const MAX_ARRANGEMENTS: usize = 32;

/// What the floor and the private policy would say, with no proof.
pub struct Opinion<'a> {
    pub floor: Option<&'a Floor>,
    /// Who could still approve the call.
    pub pool: &'a Pool,
    /// Whether the private policy allows each of these.
    pub allows: &'a mut dyn FnMut(&[Check]) -> Vec<bool>,
}

impl Opinion<'_> {
    /// Of each effect. On a disk that ignores case, both of its checks must pass.
    pub(super) fn on(
        &mut self,
        reading: &Reading,
        context: &Context,
        effects: &[Judged],
    ) -> Vec<bool> {
        let cases = effects.iter().map(|effect| (context, effect));
        self.on_each(reading, cases.collect())
    }

    fn on_each(&mut self, reading: &Reading, cases: Vec<(&Context, &Judged)>) -> Vec<bool> {
        let mut allowed = vec![true; cases.len()];
        let mut owners = Vec::new();
        let mut checks = Vec::new();
        for (owner, ((context, effect), allowed)) in cases.into_iter().zip(&mut allowed).enumerate()
        {
            for facts in reading.checks_of(effect, context) {
                *allowed &= self.floor.is_none_or(|floor| floor.check(&facts).is_ok());
                match facts.atoms() {
                    Ok(check) => {
                        owners.push(owner);
                        checks.push(check);
                    }
                    Err(_) => *allowed = false,
                }
            }
        }
        for (owner, answer) in owners.into_iter().zip((self.allows)(&checks)) {
            if let Some(allowed) = allowed.get_mut(owner) {
                *allowed &= answer;
            }
        }
        allowed
    }

    pub(super) fn passes(&mut self, reading: &Reading, context: &Context, effect: &Judged) -> bool {
        self.on(reading, context, std::slice::from_ref(effect)) == [true]
    }
}

/// Paths of one kind that no public test tells apart.
struct Alike<'s> {
    kind: EffectKind,
    paths: Vec<&'s str>,
}

/// Why some paths have no checks that the policy allows.
enum Stuck {
    /// This one path is refused.
    At(Judged),
    /// They would need more checks than a call may have.
    TooMany,
}

impl Survey {
    /// If no choice of checks would be allowed, the result has one that shows why.
    pub(crate) fn arrange(
        self,
        reading: &Reading,
        context: &Context,
        opinion: &mut Opinion,
    ) -> Effects {
        let mut judged = self.others.clone();
        let sets = self.sort(reading, context, opinion.floor, &mut judged);
        if !sets.is_empty() {
            let checks_each = if context.caseless { 2 } else { 1 };
            let mut arranger = Arranger {
                reading,
                context: context.clone(),
                opinion,
                room: (MAX_CHECKS / checks_each).saturating_sub(judged.len()),
                judged: Vec::new(),
                first_refused: None,
            };
            judged.extend(arranger.cover_all(&sets));
        }
        Effects {
            reader: READER_VERSION,
            workspace: self.workspace,
            disk: self.answers,
            judged: judged.into_iter().collect(),
        }
    }

    /// Adds the paths that stay exact to `judged`, and gives the others in sets.
    fn sort(
        &self,
        reading: &Reading,
        context: &Context,
        floor: Option<&Floor>,
        judged: &mut BTreeSet<Judged>,
    ) -> Vec<Alike<'_>> {
        let mut sets = Vec::new();
        for (&kind, reached) in &self.paths {
            let mut exact = Vec::new();
            let mut many: Vec<_> = reached.below.difference(&reached.named).collect();
            if reached.named.len() <= SMALL {
                exact.extend(&reached.named);
            } else {
                many.extend(&reached.named);
            }
            if many.len() <= SMALL {
                exact.append(&mut many);
            }
            let mut by_likeness = BTreeMap::<_, Vec<_>>::new();
            let Some(action) = reading.effect_action(kind) else {
                continue;
            };
            let likeness = Likeness::new(action, floor, context.caseless);
            for path in many {
                // `$WORKSPACE`, `$HOME` and `/` are in no folder, and no folder is in two of them.
                match path.split_once('/') {
                    Some((root, rest)) if !rest.is_empty() => {
                        let alike = by_likeness.entry((root, likeness.of(path)));
                        alike.or_default().push(path.as_str());
                    }
                    _ => exact.push(path),
                }
            }
            judged.extend(exact.into_iter().map(|path| Judged::of_path(kind, path)));
            sets.extend(by_likeness.into_values().map(|paths| Alike { kind, paths }));
        }
        sets
    }
}

impl Alike<'_> {
    /// One of the paths, always the same.
    fn sample(&self) -> Judged {
        Judged::of_path(self.kind, self.paths.iter().min().unwrap_or(&""))
    }

    fn in_one_check(&self, endings: Option<BTreeSet<String>>) -> Judged {
        if self.paths.len() == 1 {
            return self.sample();
        }
        self.as_folder(endings)
    }

    fn as_folder(&self, endings: Option<BTreeSet<String>>) -> Judged {
        Judged {
            folder: Some(Folder {
                endings,
                ..Folder::around(&self.paths)
            }),
            ..self.sample()
        }
    }
}

struct Arranger<'a, 'o> {
    reading: &'a Reading<'a>,
    context: Context,
    opinion: &'a mut Opinion<'o>,
    /// The most checks that it may choose.
    room: usize,
    judged: Vec<Judged>,
    first_refused: Option<Judged>,
}

impl Arranger<'_, '_> {
    /// A call that needs approval is arranged as it will be with that, so that it is held and not denied.
    fn cover_all(&mut self, sets: &[Alike]) -> Vec<Judged> {
        let mut refused_path = None;
        let now = self.context.tally();
        let mut prospects = None;
        for _ in 0..MAX_ARRANGEMENTS {
            self.judged.clear();
            self.first_refused = None;
            refused_path = match sets.iter().try_for_each(|alike| self.cover(alike)) {
                Ok(()) => return std::mem::take(&mut self.judged),
                Err(Stuck::At(path)) => Some(path),
                Err(Stuck::TooMany) => None,
            };
            let Some(obstacle) = refused_path.clone().or(self.first_refused.take()) else {
                break;
            };
            let untried = prospects.get_or_insert_with(|| self.opinion.pool.prospects(&now));
            if !self.approve_past(&obstacle, untried) {
                break;
            }
        }
        let whole = sets.iter().map(|alike| alike.in_one_check(None));
        whole.chain(refused_path).collect()
    }

    /// Takes on the first of the tallies that allows this effect, and says whether there was one.
    fn approve_past(&mut self, obstacle: &Judged, untried: &mut Vec<Tally>) -> bool {
        let bare = Context {
            effects: None,
            ..self.context.clone()
        };
        let contexts: Vec<_> = untried.iter().map(|tally| bare.with(tally)).collect();
        let cases = contexts.iter().map(|context| (context, obstacle));
        let answers = self.opinion.on_each(self.reading, cases.collect());
        let first = answers.iter().position(|allowed| *allowed);
        let Some(tally) = first.and_then(|at| untried.drain(..=at).next_back()) else {
            return false;
        };
        self.context = self.context.with(&tally);
        true
    }

    fn cover(&mut self, alike: &Alike) -> Result<(), Stuck> {
        let whole = alike.in_one_check(None);
        if self.allows(&whole) {
            return self.add(whole);
        }
        self.first_refused.get_or_insert(whole);
        let sample = alike.sample();
        if !self.allows(&sample) {
            return Err(Stuck::At(sample));
        }
        let folder = Folder::around(&alike.paths);
        let mut parts = BTreeMap::<&str, Vec<&str>>::new();
        for path in self.cover_by_endings(alike)? {
            parts.entry(part_of(&folder, path)).or_default().push(path);
        }
        let kind = alike.kind;
        parts
            .into_values()
            .try_for_each(|paths| self.cover(&Alike { kind, paths }))
    }

    /// Covers the paths whose endings show that they are no name that a rule forbids, and gives the rest.
    fn cover_by_endings<'s>(&mut self, alike: &Alike<'s>) -> Result<Vec<&'s str>, Stuck> {
        let mut by_ending = BTreeMap::<String, Vec<&str>>::new();
        for path in &alike.paths {
            by_ending.entry(ending(path)).or_default().push(path);
        }
        let nameless = alike.as_folder(Some(BTreeSet::new()));
        if by_ending.len() > MAX_ENDINGS || !self.allows(&nameless) {
            return Ok(alike.paths.clone());
        }
        let with_only = |ending: &String| {
            let mut effect = nameless.clone();
            if let Some(folder) = &mut effect.folder {
                folder.endings = Some([ending.clone()].into());
            }
            effect
        };
        let each: Vec<_> = by_ending.keys().map(with_only).collect();
        let allowed = self.opinion.on(self.reading, &self.context, &each);

        let mut harmless = Vec::new();
        let mut rest = Vec::new();
        for ((ending, paths), is_allowed) in by_ending.into_iter().zip(allowed) {
            if is_allowed {
                harmless.push((ending, paths));
            } else {
                rest.extend(paths);
            }
        }
        for chunk in harmless.chunks(self.room_for_endings(&nameless)) {
            let together = Alike {
                kind: alike.kind,
                paths: chunk.iter().flat_map(|(_, paths)| paths).copied().collect(),
            };
            let endings = chunk.iter().map(|(ending, _)| ending.clone()).collect();
            let effect = together.in_one_check(Some(endings));
            if self.allows(&effect) {
                self.add(effect)?;
            } else {
                rest.extend(together.paths);
            }
        }
        Ok(rest)
    }

    fn room_for_endings(&self, nameless: &Judged) -> usize {
        /// A narrower folder has more prefixes.
        const SPARE: usize = 4;
        let checks = self.reading.checks_of(nameless, &self.context);
        let atoms = checks.iter().filter_map(|facts| facts.atoms().ok());
        let taken = atoms.map(|check| check.atoms().len()).max();
        MAX_ATOMS
            .saturating_sub(taken.unwrap_or(MAX_ATOMS) + SPARE)
            .max(1)
    }

    fn allows(&mut self, effect: &Judged) -> bool {
        self.opinion.passes(self.reading, &self.context, effect)
    }

    fn add(&mut self, effect: Judged) -> Result<(), Stuck> {
        self.judged.push(effect);
        if self.judged.len() > self.room {
            return Err(Stuck::TooMany);
        }
        Ok(())
    }
}

/// A deep folder falls into what lies directly in it and each folder below, and a shallow one into its paths.
fn part_of<'p>(folder: &Folder, path: &'p str) -> &'p str {
    if !folder.deep {
        return path;
    }
    let below = path.get(folder.prefix.len()..).unwrap_or_default();
    match below.find('/') {
        Some(slash) => path.get(..=folder.prefix.len() + slash).unwrap_or(path),
        None => parent(path),
    }
}
