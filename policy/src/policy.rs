//! A policy that the compiler takes, and the two things that it can become.

use std::collections::{BTreeMap, BTreeSet};

use cedar_policy_core::ast;
use zkmcp_facts::{
    Action, Condition, Disclosed, Floor, FloorRule, Form, Normalizer, Stance, TOOL, atoms,
};

use crate::{
    annotations,
    committed::{Identities, Rules},
    compiler::Compiler,
    folders::for_folder,
    formula::Formula,
    lower::{folded, lower},
    parts::{self, Formulas},
    problem::Problem,
    schema,
    shorter_cuts::ShorterCuts,
    source::{self, Source, in_order},
    tools,
    translate::{Disclosure, Doubts, Translator},
    vocabulary::Vocabulary,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Private,
    /// A private policy that is on a card already. A constant that no fact can have is only a warning,
    /// since the zkMCP that made the card may not have known that.
    Review,
    /// The floor, where every pattern is public anyway.
    Floor,
}

/// Cedar that is valid for a `facts.toml`, and uses only what can be compiled.
///
/// Make, use and drop it on a thread with [`crate::STACK_BYTES`] of stack.
pub struct Policy<'a> {
    compiler: Compiler,
    pub(crate) normalizer: &'a Normalizer,
    pub(crate) source: Source,
    /// For each policy, its effect and its condition for each of the normalizer's actions.
    pub(crate) conditions: Vec<(Stance, Vec<Condition>)>,
    /// Some forbid names a tool that is judged by its effects alone.
    pub(crate) forbids_tools: bool,
}

pub struct Compiled {
    pub rules: Rules,
    pub identities: Identities,
    /// The normalizer that it was given, with the patterns that it disclosed.
    pub normalizer: Normalizer,
    pub warnings: Vec<Problem>,
}

impl<'a> Policy<'a> {
    pub fn parse(
        text: &str,
        normalizer: &'a Normalizer,
        purpose: Purpose,
    ) -> Result<Self, Vec<Problem>> {
        Self::parse_by(Compiler::LATEST, text, normalizer, purpose)
    }

    /// For [`Self::compile`] to give the rules that this version of the compiler gave.
    pub fn parse_by(
        compiler: Compiler,
        text: &str,
        normalizer: &'a Normalizer,
        purpose: Purpose,
    ) -> Result<Self, Vec<Problem>> {
        compiler
            .check_knows(normalizer)
            .map_err(|problem| vec![problem])?;
        let vocabulary = Vocabulary::of(normalizer);
        let schema = schema::schema(&vocabulary).map_err(|problem| vec![problem])?;
        let mut source = source::parse(text, &vocabulary, &schema)?;
        let mut conditions = Vec::new();
        let mut problems = Vec::new();
        for policy in &source.policies {
            let mut own = policy.annotations();
            let disclosure = match purpose {
                Purpose::Floor => Disclosure::Anyone,
                _ if own.any(|(key, _)| key.as_ref() == "disclose") => Disclosure::Gateway,
                _ => Disclosure::Nobody,
            };
            let expr = policy.condition();
            let mut doubts = Doubts::new();
            let each = normalizer.all_actions().map(|action| {
                Translator::new(vocabulary, action, disclosure, &mut doubts).condition(&expr)
            });
            let each = each.collect::<Result<Vec<_>, _>>();
            if let Ok(each) = &each {
                source.warnings.extend(annotations::warnings(policy, each));
            }
            match each {
                Ok(each) if policy.effect() == ast::Effect::Permit => {
                    source
                        .warnings
                        .extend(tools::idle_permit(policy, normalizer));
                    conditions.push((Stance::Permit, each))
                }
                Ok(mut each) => {
                    tools::forbid_their_effects(policy, normalizer, &mut each);
                    source.warnings.extend(escapes(policy, &each));
                    conditions.push((Stance::Forbid, each));
                }
                Err(problem) => problems.push(problem),
            }
            let doubts = doubts.into_values().flatten();
            if purpose == Purpose::Review {
                source.warnings.extend(doubts);
            } else {
                problems.extend(doubts);
            }
        }
        if problems.is_empty() {
            let mut tests = conditions
                .iter()
                .flat_map(|(_, each)| each)
                .flat_map(Condition::tests);
            let forbids_tools =
                tests.any(|test| matches!(test, Condition::OneOf { name, .. } if name == TOOL));
            Ok(Self {
                compiler,
                forbids_tools,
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

    /// How many of its policies are permits, or forbids.
    pub fn count(&self, wanted: Stance) -> usize {
        let stances = self.conditions.iter().map(|(stance, _)| *stance);
        stances.filter(|stance| *stance == wanted).count()
    }

    pub fn compile(&self) -> Result<Compiled, Problem> {
        let mut disclosed = Disclosed::new();
        let mut exact = Formulas::new();
        let mut of_folders = Formulas::new();
        let mut shorter_cuts = ShorterCuts::default();
        for action in self.normalizer.all_actions() {
            if !action.has_own_check() {
                continue;
            }
            // Each form names an action of its own, so its rules take no room in the others.
            for form in self.compiler.forms(action) {
                let formulas = if form.folder {
                    &mut of_folders
                } else {
                    &mut exact
                };
                let conditions = self.conditions_for(action, form);
                shorter_cuts.note(action, form, &conditions);
                formulas
                    .entry(allowed(&conditions, action, &mut disclosed))
                    .or_default()
                    .push(action.key_in(form));
            }
        }
        let normalizer = self
            .normalizer
            .for_card(disclosed)
            .map_err(|error| Problem::new(format!("with its disclosed patterns, {error}"), None))?;
        let mut rules = parts::rules(&exact)?;
        let warnings = parts::add_if_they_fit(&mut rules, &of_folders);
        if self.compiler != Compiler::First {
            shorter_cuts.add_to(&mut rules);
        }
        Ok(Compiled {
            rules,
            identities: self.identities(),
            normalizer,
            warnings,
        })
    }

    /// Each policy's condition on a check of this action and form, in the order of the source.
    pub(crate) fn conditions_for(&self, action: &Action, form: Form) -> Vec<(Stance, Condition)> {
        let key = action.key();
        let mut actions = self.normalizer.all_actions();
        let at = actions.position(|known| known.key() == key);
        let in_form = |(stance, each): &(Stance, Vec<Condition>)| {
            let own = at.and_then(|at| each.get(at));
            let mut condition = own.cloned().unwrap_or(Condition::constant(false));
            if form.caseless {
                condition = folded(condition, action);
            }
            if form.folder {
                condition = for_folder(&condition, *stance, action);
            }
            (*stance, condition)
        };
        self.conditions.iter().map(in_form).collect()
    }

    fn each_test(&self, visit: impl FnMut(&Condition)) {
        let conditions = self.conditions.iter().flat_map(|(_, each)| each);
        conditions.flat_map(Condition::tests).for_each(visit);
    }

    fn identities(&self) -> Identities {
        let mut keys = Vec::new();
        for action in self.normalizer.all_actions() {
            keys.extend(action.forms().into_iter().map(|form| action.key_in(form)));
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
        for (policy, (effect, each)) in self.source.policies.iter().zip(&self.conditions) {
            let mut by_condition = BTreeMap::<_, Vec<_>>::new();
            for (condition, action) in each
                .iter()
                .zip(self.normalizer.all_actions())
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
                reason: annotations::reason(policy),
            }));
        }
        Floor(rules)
    }
}

/// Some permit holds, and no forbid does.
pub(crate) fn allowed(
    conditions: &[(Stance, Condition)],
    action: &Action,
    disclosed: &mut Disclosed,
) -> Formula {
    let mut side = |wanted| {
        let own = conditions.iter().filter(|(effect, _)| *effect == wanted);
        let lowered =
            own.map(|(_, condition)| lower(condition, wanted == Stance::Permit, action, disclosed));
        Formula::join_lists(wanted == Stance::Forbid, lowered.collect())
    };
    Formula::join(true, [side(Stance::Permit), side(Stance::Forbid)])
}

/// Warns of each optional fact whose absence makes a `forbid` false where it could have held.
pub(crate) fn escapes(policy: &ast::Policy, each: &[Condition]) -> Vec<Problem> {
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
