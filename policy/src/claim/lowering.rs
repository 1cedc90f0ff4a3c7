//! A claim under one normalizer: what it demands of each action, and the rules for that.

use std::collections::BTreeMap;

use zkmcp_facts::{Action, Condition, Disclosed, Form, Normalizer, Pattern, Shown, Stance};

use super::{
    demands::{Identity, Statement},
    patterns::{Emitted, Emitter},
    union::Union,
    view::Gaps,
};
use crate::{
    committed::Rules,
    folders::for_folder,
    lower::folded,
    parts::{self, Formulas},
    policy::allowed,
    problem::Problem,
};

/// A pattern, the fact that it is held against, and the index of its policy.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PatternUse {
    pub(super) policy: usize,
    pub(super) name: String,
    pub(super) pattern: Pattern,
}

/// For each pattern that is used, an action whose checks do not tell whether it matches.
pub(super) type Unemitted = BTreeMap<PatternUse, Option<String>>;

/// What a claim demands of the checks of one action, in one form. Both lists have each of its policies.
pub(super) struct Demands<'a> {
    pub(super) action: &'a Action,
    pub(super) form: Form,
    /// That a permit holds, or that a forbid does not, of a plain check.
    pub(super) exact: Vec<(Stance, Condition)>,
    /// The policy's condition, in terms of the atoms that a check of this form has.
    pub(super) in_form: Vec<(Stance, Condition)>,
}

/// The claim on its way to the rules or the goals for one normalizer.
pub(super) struct Lowering<'a> {
    pub(super) normalizer: &'a Normalizer,
    /// For every action and form that a check can have.
    pub(super) demands: Vec<Demands<'a>>,
    pub(super) unemitted: Unemitted,
    pub(super) gaps: Gaps,
}

impl<'a> Lowering<'a> {
    pub(super) fn new(normalizer: &'a Normalizer) -> Self {
        Self {
            normalizer,
            demands: Vec::new(),
            unemitted: Unemitted::new(),
            gaps: Gaps::new(),
        }
    }

    pub(super) fn add_actions(&mut self, union: &'a Union<'a>, statements: &mut [Statement]) {
        let (checked, unchecked): (Vec<_>, Vec<_>) = self
            .normalizer
            .all_actions()
            .map(|action| Identity::new(union, self.normalizer, action, statements))
            .partition(|identity| identity.action.has_own_check());
        for identity in checked {
            let action = identity.action;
            let mut demands = Vec::new();
            for statement in statements.iter_mut() {
                let mut needed = vec![identity.demand(statement, &mut self.gaps)];
                if statement.stance == Stance::Forbid && action.effect.is_some() {
                    let tools = unchecked.iter();
                    for tool in tools.filter(|tool| tool.action.server == action.server) {
                        needed.push(tool.demand_of_effects(statement, &mut self.gaps));
                    }
                }
                demands.push((statement.stance, Condition::join(true, needed)));
            }
            for form in action.forms() {
                self.add_form(action, form, &demands);
            }
        }
    }

    /// Each demand is that a permit holds, or that a forbid does not.
    fn add_form(&mut self, action: &'a Action, form: Form, demands: &[(Stance, Condition)]) {
        let emitter = Emitter {
            normalizer: self.normalizer,
            action,
            form,
        };
        let mut conditions = Vec::new();
        for (policy, (stance, demand)) in demands.iter().enumerate() {
            if !form.caseless && !form.folder {
                self.note_patterns(&emitter, policy, demand);
            }
            let mut condition = emitter.surely(demand);
            if *stance == Stance::Forbid {
                condition = condition.negated();
            }
            if form.caseless {
                condition = folded(condition, action);
            }
            if form.folder {
                condition = for_folder(&condition, *stance, action);
            }
            conditions.push((*stance, condition));
        }
        self.demands.push(Demands {
            action,
            form,
            exact: demands.to_vec(),
            in_form: conditions,
        });
    }

    fn note_patterns(&mut self, emitter: &Emitter, policy: usize, demand: &Condition) {
        let mut by_fact = BTreeMap::<_, Vec<_>>::new();
        for test in demand.tests() {
            if let Condition::Like { name, patterns } = test {
                by_fact.entry(name).or_default().extend(patterns);
            }
        }
        let key = emitter.action.key();
        for (name, all) in by_fact {
            for &pattern in &all {
                let used = PatternUse {
                    policy,
                    name: name.clone(),
                    pattern: pattern.clone(),
                };
                let lacking = self.unemitted.entry(used).or_default();
                let gap = match emitter.emits(name, pattern, &all) {
                    Emitted::Exactly => continue,
                    Emitted::AmongOthers => "record only together with other patterns",
                    Emitted::Never => {
                        lacking.get_or_insert_with(|| key.clone());
                        "do not record"
                    }
                };
                self.gaps.insert(format!(
                    "calls of {:.200} {gap} whether `context.{name}` is like `{:.200}`",
                    Shown(&key),
                    pattern.to_string()
                ));
            }
        }
    }

    pub(super) fn rules(mut self) -> Result<(Rules, Gaps), Problem> {
        let mut tested = Disclosed::new();
        let mut exact = Formulas::new();
        let mut of_folders = Formulas::new();
        for demands in &self.demands {
            let formulas = if demands.form.folder {
                &mut of_folders
            } else {
                &mut exact
            };
            formulas
                .entry(allowed(&demands.in_form, demands.action, &mut tested))
                .or_default()
                .push(demands.action.key_in(demands.form));
        }
        self.check_atoms_are_emitted(&tested)?;
        // A past call cannot be split into other checks, so here the rules for folders are worth a part.
        let mut all = exact.clone();
        for (formula, keys) in &of_folders {
            all.entry(formula.clone())
                .or_default()
                .extend_from_slice(keys);
        }
        let rules = match parts::rules(&all) {
            Ok(rules) => rules,
            Err(too_large) if of_folders.is_empty() => return Err(too_large),
            Err(_) => {
                let mut rules = parts::rules(&exact)?;
                parts::add_if_they_fit(&mut rules, &of_folders);
                let gap = "the claim is too large to be proved for every check of a whole folder";
                self.gaps.insert(gap.into());
                rules
            }
        };
        Ok((rules, self.gaps))
    }

    /// A second lock, since a test of an atom that is never emitted would let any call pass a forbid.
    pub(super) fn check_atoms_are_emitted(&self, tested: &Disclosed) -> Result<(), Problem> {
        for (key, facts) in tested {
            for (name, sets) in facts {
                let of_action = self.normalizer.disclosed().get(key);
                let emitted = of_action.and_then(|facts| facts.get(name));
                if !emitted.is_some_and(|emitted| sets.is_subset(emitted)) {
                    let why = format!("a pattern on `{name}` of {} was not disclosed", Shown(key));
                    return Err(Problem::new(why, None));
                }
            }
        }
        Ok(())
    }
}
