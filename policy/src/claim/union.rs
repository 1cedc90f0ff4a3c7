//! All that any normalizer of a ledger declares. A claim is written in these names.

use std::collections::{BTreeMap, BTreeSet};

use zkmcp_facts::{Action, EffectKind, Normalizer, Usage};

use super::classes::Classes;
use crate::{schema::action_type, vocabulary::Vocabulary};

/// An action's type and id in Cedar, and its kind if it is an effect.
type Uid = (String, String, Option<EffectKind>);

fn uid(action: &Action) -> Uid {
    (action_type(action), action.id(), action.effect)
}

pub(super) struct Union<'a> {
    pub(super) normalizers: &'a [&'a Normalizer],
    /// Oldest first.
    variants: BTreeMap<Uid, Vec<&'a Action>>,
    /// Each has every fact and class that it has anywhere.
    actions: Vec<Action>,
    effect_actions: Vec<Action>,
    groups: Vec<String>,
    approver_groups: Vec<String>,
    has_time: bool,
    usages: Vec<Usage>,
    pub(super) classes: Classes<'a>,
}

impl<'a> Union<'a> {
    /// Where a name has had two types, it has that of the latest normalizer, which is the last.
    pub(super) fn new(normalizers: &'a [&'a Normalizer]) -> Self {
        let mut variants = BTreeMap::<_, Vec<_>>::new();
        let mut by_key = BTreeMap::new();
        let mut groups = BTreeSet::new();
        let mut approver_groups = BTreeSet::new();
        let mut usages = BTreeMap::new();
        for &normalizer in normalizers {
            for action in normalizer.all_actions() {
                variants.entry(uid(action)).or_default().push(action);
                by_key.insert(action.key(), action);
            }
            groups.extend(normalizer.groups());
            approver_groups.extend(normalizer.approver_groups());
            usages.extend(normalizer.usages().iter().map(|usage| (&usage.name, usage)));
        }
        let mut union = Self {
            normalizers,
            variants,
            actions: Vec::new(),
            effect_actions: Vec::new(),
            groups: groups.into_iter().cloned().collect(),
            approver_groups: approver_groups.into_iter().cloned().collect(),
            has_time: normalizers.iter().any(|each| each.has_time()),
            usages: usages.into_values().cloned().collect(),
            classes: Classes::new(normalizers, by_key.values().copied()),
        };
        (union.effect_actions, union.actions) = by_key
            .into_values()
            .map(|action| union.widened(action))
            .partition(|action| action.effect.is_some());
        union
    }

    pub(super) fn vocabulary(&self) -> Vocabulary<'_> {
        Vocabulary {
            actions: &self.actions,
            effect_actions: &self.effect_actions,
            groups: &self.groups,
            usages: &self.usages,
            approver_groups: &self.approver_groups,
            has_time: self.has_time,
        }
    }

    pub(super) fn variants(&self, action: &Action) -> &[&'a Action] {
        self.variants.get(&uid(action)).map_or(&[], Vec::as_slice)
    }

    /// The action with every fact and class that it has anywhere. A fact is optional only if it
    /// always is, so that a claim is valid whether or not it asks `has` first.
    pub(super) fn widened(&self, action: &Action) -> Action {
        let mut widened = action.clone();
        widened.facts.clear();
        let mut classes = BTreeSet::new();
        for variant in self.variants(action).iter().rev() {
            classes.extend(&variant.classes);
            for (name, fact) in &variant.facts {
                let takes_its_place = widened.facts.get(name).is_none_or(|later| {
                    later.cedar_type() == fact.cedar_type()
                        && later.is_optional()
                        && !fact.is_optional()
                });
                if takes_its_place {
                    widened.facts.insert(name.clone(), fact.clone());
                }
            }
        }
        widened.classes = classes.into_iter().cloned().collect();
        widened
    }

    /// The tools or prompts that other normalizers declare, and that this one leaves to `rest`.
    pub(super) fn left_to(&self, rest: &Action, normalizer: &Normalizer) -> Vec<&Action> {
        if rest.name != "*" {
            return Vec::new();
        }
        let is_left_to_it = |action: &&Action| {
            let taker = normalizer.action(&action.server, action.method, &action.name);
            action.key() != rest.key() && taker.is_some_and(|taker| taker.key() == rest.key())
        };
        self.actions.iter().filter(is_left_to_it).collect()
    }

    /// The action `*` that some other normalizer leaves this one to.
    pub(super) fn rest_that_took(&self, action: &Action) -> Option<&'a Action> {
        self.normalizers
            .iter()
            .filter_map(|each| each.action(&action.server, action.method, &action.name))
            .find(|taker| taker.key() != action.key())
    }

    /// The effects that some normalizer finds in calls of `tool`, and that `judged_as` does not look for.
    pub(super) fn unjudged_effects(&self, tool: &Action, judged_as: &Action) -> Vec<Action> {
        let mut unjudged = Vec::new();
        for kind in EffectKind::ALL {
            let mut variants = self.variants(tool).iter();
            if may_have(judged_as, kind) || !variants.any(|variant| may_have(variant, kind)) {
                continue;
            }
            let mut effects = self.effect_actions.iter();
            if let Some(effect) = effects.find(|effect| effect.effect == Some(kind)) {
                let mut effect = effect.clone();
                effect.server.clone_from(&tool.server);
                unjudged.push(effect);
            }
        }
        unjudged
    }
}

/// A command can do anything, and a `file:` URL is read.
pub(crate) fn may_have(tool: &Action, kind: EffectKind) -> bool {
    tool.usually_has(kind)
        || tool.usually_has(EffectKind::Run)
        || kind == EffectKind::Read && tool.usually_has(EffectKind::Fetch)
}
