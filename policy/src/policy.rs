//! A policy that the compiler takes, and the two things that it can become.

use std::collections::{BTreeMap, BTreeSet};

use cedar_policy_core::ast;
use zkmcp_facts::{Action, Condition, Disclosed, Effect, Floor, FloorRule, Normalizer, atoms};

use crate::{
    committed::{Identities, Rules},
    formula::Formula,
    lower::{folded, lower},
    parts,
    problem::Problem,
    schema,
    source::{self, Source, in_order},
    translate::{Doubts, Translator},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Private,
    /// The floor, where every pattern is public anyway.
    Floor,
}

/// Cedar that is valid for a `facts.toml`, and uses only what can be compiled.
///
/// Make, use and drop it on a thread with [`crate::STACK_BYTES`] of stack.
pub struct Policy<'a> {
    pub(crate) normalizer: &'a Normalizer,
    pub(crate) source: Source,
    /// For each policy, its effect and its condition for each of the normalizer's actions.
    pub(crate) conditions: Vec<(Effect, Vec<Condition>)>,
}

pub struct Compiled {
    pub rules: Rules,
    pub identities: Identities,
    /// The normalizer that it was given, with the patterns that it disclosed.
    pub normalizer: Normalizer,
}

impl<'a> Policy<'a> {
    pub fn parse(
        text: &str,
        normalizer: &'a Normalizer,
        purpose: Purpose,
    ) -> Result<Self, Vec<Problem>> {
        let schema = schema::schema(normalizer).map_err(|problem| vec![problem])?;
        let mut source = source::parse(text, normalizer, &schema)?;
        let mut conditions = Vec::new();
        let mut problems = Vec::new();
        for policy in &source.policies {
            let may_disclose = purpose == Purpose::Floor
                || policy
                    .annotations()
                    .any(|(key, _)| key.as_ref() == "disclose");
            let expr = policy.condition();
            let mut doubts = Doubts::new();
            let each = normalizer.actions().iter().map(|action| {
                Translator::new(normalizer, action, may_disclose, &mut doubts).condition(&expr)
            });
            match each.collect::<Result<Vec<_>, _>>() {
                Ok(each) if policy.effect() == ast::Effect::Permit => {
                    conditions.push((Effect::Permit, each))
                }
                Ok(each) => {
                    source.warnings.extend(escapes(policy, &each));
                    conditions.push((Effect::Forbid, each));
                }
                Err(problem) => problems.push(problem),
            }
            problems.extend(doubts.into_values().flatten());
        }
        if problems.is_empty() {
            Ok(Self {
                normalizer,
                source,
                conditions,
            })
        } else {
            Err(in_order(problems))
        }
    }

    pub fn warnings(&self) -> &[Problem] {
        &self.source.warnings
    }

    pub fn compile(&self) -> Result<Compiled, Problem> {
        let mut disclosed = Disclosed::new();
        let mut formulas = BTreeMap::<_, Vec<_>>::new();
        for (at, action) in self.normalizer.actions().iter().enumerate() {
            let own: Vec<_> = self
                .conditions
                .iter()
                .filter_map(|(effect, each)| Some((*effect, each.get(at)?.clone())))
                .collect();
            formulas
                .entry(allowed(&own, action, &mut disclosed))
                .or_default()
                .push(action.key());
            // A folded check names an action of its own, so these rules take no room in the others.
            if action.names_files() {
                let own: Vec<_> = own
                    .into_iter()
                    .map(|(effect, when)| (effect, folded(when, action)))
                    .collect();
                formulas
                    .entry(allowed(&own, action, &mut disclosed))
                    .or_default()
                    .push(action.caseless_key());
            }
        }
        let normalizer = self
            .normalizer
            .for_card(disclosed)
            .map_err(|error| Problem::new(format!("with its disclosed patterns, {error}"), None))?;
        Ok(Compiled {
            rules: parts::rules(&formulas)?,
            identities: self.identities(),
            normalizer,
        })
    }

    fn each_test(&self, mut visit: impl FnMut(&Condition)) {
        let mut left: Vec<_> = self.conditions.iter().flat_map(|(_, each)| each).collect();
        while let Some(condition) = left.pop() {
            match condition {
                Condition::All(parts) | Condition::Any(parts) => left.extend(parts),
                Condition::Not(inner) => left.push(inner),
                test => visit(test),
            }
        }
    }

    fn identities(&self) -> Identities {
        let mut keys = Vec::new();
        for action in self.normalizer.actions() {
            keys.push(action.key());
            if action.names_files() {
                keys.push(action.caseless_key());
            }
        }
        let actions = keys.iter().map(|key| atoms::action(key));
        let callers = actions
            .chain(
                self.normalizer
                    .groups()
                    .iter()
                    .map(|group| atoms::group(group)),
            )
            .collect();
        let mut identities = Identities {
            callers,
            names: BTreeSet::new(),
        };
        self.each_test(|test| {
            let Condition::OneOf { name, values } = test else {
                return;
            };
            let named = values.iter().map(|value| atoms::value(name, value));
            match name.as_str() {
                "agent" => identities.callers.extend(named),
                "input.name" => identities.names.extend(named),
                _ => {}
            }
        });
        identities
    }

    /// Whether some policy depends on `context.NAME`, which is a number or a Boolean.
    pub fn reads(&self, wanted: &str) -> bool {
        let mut reads = false;
        self.each_test(|test| {
            reads |=
                matches!(test, Condition::IsTrue(name) | Condition::Between { name, .. } if name == wanted)
        });
        reads
    }

    /// The policy in the clear. A rule for every action does not list them.
    pub fn to_floor(&self) -> Floor {
        let mut rules = Vec::new();
        for (effect, each) in &self.conditions {
            let mut by_condition = BTreeMap::<_, Vec<_>>::new();
            for (condition, action) in each
                .iter()
                .zip(self.normalizer.actions())
                .filter(|(condition, _)| condition.as_constant() != Some(false))
            {
                by_condition
                    .entry(condition)
                    .or_default()
                    .push(action.key());
            }
            rules.extend(by_condition.into_iter().map(|(when, keys)| FloorRule {
                effect: *effect,
                actions: Some(keys).filter(|keys| keys.len() < each.len()),
                when: when.clone(),
            }));
        }
        Floor(rules)
    }
}

/// Some permit holds, and no forbid does.
fn allowed(
    conditions: &[(Effect, Condition)],
    action: &Action,
    disclosed: &mut Disclosed,
) -> Formula {
    let mut side = |wanted| {
        let own = conditions.iter().filter(|(effect, _)| *effect == wanted);
        let lowered =
            own.map(|(_, condition)| lower(condition, wanted == Effect::Permit, action, disclosed));
        Formula::join_lists(wanted == Effect::Forbid, lowered.collect())
    };
    Formula::join(true, [side(Effect::Permit), side(Effect::Forbid)])
}

/// Warns of each optional fact whose absence makes a `forbid` false where it could have held.
fn escapes(policy: &ast::Policy, each: &[Condition]) -> Vec<Problem> {
    /// The facts that the condition asks for, and those whose absence it asks for.
    fn asked<'c>(condition: &'c Condition, holds: bool, names: &mut BTreeSet<(&'c str, bool)>) {
        match condition {
            Condition::All(parts) | Condition::Any(parts) => {
                parts.iter().for_each(|part| asked(part, holds, names))
            }
            Condition::Not(inner) => asked(inner, !holds, names),
            Condition::Has(name) => _ = names.insert((name, holds)),
            _ => {}
        }
    }
    let mut names = BTreeSet::new();
    // One that forbids a fact's very presence means to let its absence pass.
    let others = each
        .iter()
        .filter(|condition| !matches!(condition, Condition::Has(_)));
    for condition in others {
        asked(condition, true, &mut names);
    }
    let escaping = names
        .iter()
        .filter(|(name, present)| *present && !names.contains(&(*name, false)));
    let warning = |(name, _): &(&str, bool)| {
        Problem::new(
            format!("a call that leaves out context.{name} escapes this forbid"),
            policy.loc(),
        )
        .help("give the fact the server's own `default`, or forbid its absence too")
    };
    escaping.map(warning).collect()
}
