//! The calls that only a person can judge.

use std::collections::BTreeMap;

use zkmcp_facts::{EffectKind, Facts, Shown, Value};

use super::{Fate, folders, sensitive};

/// Further ones are only counted.
const MOST_KEPT: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Doubt {
    Credential,
    Obeyed,
    Unknown,
    WideFolder,
    Forbidden,
    Budgeted,
    Tainted,
    Stopped,
}

impl Doubt {
    pub(super) fn heading(self) -> &'static str {
        match self {
            Self::Credential => "They reach what looks like a credential",
            Self::Obeyed => "They change a file that git, an editor or a client obeys",
            Self::Unknown => "What they do is unknown until they run",
            Self::WideFolder => "They reach all of a folder that is too wide to allow",
            Self::Forbidden => "The present policy or the floor forbids them",
            Self::Budgeted => "Their present permit has a budget, which a learned one would lift",
            Self::Tainted => "The agent had read untrusted content, which may have asked for them",
            Self::Stopped => "They were refused, or needed a person (--stopped learns from them)",
        }
    }

    /// The gravest doubt that a call's own checks raise, and the check that raises it.
    pub(super) fn among<'c, 'f>(checks: &'c [Facts<'f>]) -> Option<(Self, &'c Facts<'f>)> {
        let doubts = checks
            .iter()
            .filter_map(|facts| Some((Self::of(facts)?, facts)));
        doubts.min_by_key(|(doubt, _)| *doubt)
    }

    fn of(facts: &Facts) -> Option<Self> {
        let action = facts.action;
        if action.effect == Some(EffectKind::Unknown) {
            return Some(Self::Unknown);
        }
        for (name, value) in &facts.input {
            let is_path = action.facts.get(*name).is_some_and(sensitive::is_path);
            match value {
                Value::Text(path) if is_path && sensitive::is_credential(path) => {
                    return Some(Self::Credential);
                }
                Value::Text(path) if is_path && sensitive::is_obeyed(action, path) => {
                    return Some(Self::Obeyed);
                }
                _ => {}
            }
        }
        // A folded check has `$workspace`, which is no folder that we know.
        let folder = facts.folder.as_ref().filter(|_| !facts.caseless)?;
        (!folders::may_allow(&folder.prefix)).then_some(Self::WideFolder)
    }

    pub(super) fn of_circumstances<'c, 'f>(
        facts: &'c Facts<'f>,
        fate: Fate,
    ) -> Option<(Self, &'c Facts<'f>)> {
        if facts.context.tainted {
            return Some((Self::Tainted, facts));
        }
        (fate == Fate::Stopped).then_some((Self::Stopped, facts))
    }
}

/// The calls that raise one doubt.
#[derive(Default)]
pub(super) struct Doubted {
    pub(super) calls: u32,
    /// How many calls each description stands for. A description is one line of printable text.
    pub(super) described: BTreeMap<String, u32>,
}

#[derive(Default)]
pub(super) struct Doubts(pub(super) BTreeMap<Doubt, Doubted>);

impl Doubts {
    pub(super) fn add(&mut self, doubt: Doubt, facts: &Facts) {
        let doubted = self.0.entry(doubt).or_default();
        doubted.calls += 1;
        let description = describe(facts);
        if doubted.described.len() < MOST_KEPT || doubted.described.contains_key(&description) {
            *doubted.described.entry(description).or_default() += 1;
        }
    }

    pub(super) fn calls(&self) -> u32 {
        self.0.values().map(|doubted| doubted.calls).sum()
    }
}

fn describe(facts: &Facts) -> String {
    let mut words = vec![format!("{:.80}", Shown(&facts.called.key()))];
    for (name, value) in facts.described() {
        words.push(match value {
            Value::Text(text) => format!("{name} = \"{:.120}\"", Shown(&text)),
            other => format!("{name} = {other}"),
        });
    }
    words.join(", ")
}
