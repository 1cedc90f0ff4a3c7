//! A claim: a policy that is written after the calls, and proved on the facts that they committed to.
//!
//! Its names are those of all the normalizers in a ledger, and it is compiled once for each. Where
//! they all declare the same, a plain check satisfies the rules exactly when Cedar allows it.
//! Elsewhere it satisfies them only if Cedar would allow it whatever the missing facts were.

mod classes;
mod demands;
mod patterns;
mod union;
mod view;

use std::collections::{BTreeMap, BTreeSet};

use cedar_policy_core::ast;
use zkmcp_facts::{Action, Condition, Disclosed, Form, Method, Normalizer, Pattern, Shown, Stance};

use self::{
    demands::{Identity, Statement},
    patterns::{Emitted, Emitter},
    union::Union,
    view::Gaps,
};
use crate::{
    committed::Rules,
    compiler::Compiler,
    folders::for_folder,
    lower::folded,
    parts::{self, Formulas},
    policy::{allowed, escapes},
    problem::Problem,
    schema,
    source::{self, in_order},
    tools,
    translate::{Disclosure, Translator},
};

/// A tool that a rule on effects cannot see is named in a warning, up to this many.
const MOST_NAMED: usize = 5;

pub struct ClaimRules {
    /// For each normalizer, in their order.
    pub each: Vec<RulesUnder>,
    pub warnings: Vec<Problem>,
}

/// A claim's rules for the checks of one normalizer.
pub struct RulesUnder {
    pub rules: Rules,
    /// What the normalizer cannot settle, in words. A call that depends on it fails the claim.
    pub gaps: BTreeSet<String>,
}

/// A pattern, the fact that it is held against, and the index of its policy.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct PatternUse {
    policy: usize,
    name: String,
    pattern: Pattern,
}

/// For each pattern that is used, an action whose checks do not tell whether it matches.
type Unemitted = BTreeMap<PatternUse, Option<String>>;

impl ClaimRules {
    /// The normalizers are in the order of their cards. Call it on a thread with [`crate::STACK_BYTES`] of stack.
    pub fn compile(
        compiler: Compiler,
        text: &str,
        normalizers: &[&Normalizer],
    ) -> Result<Self, Vec<Problem>> {
        match compiler {
            Compiler::First => {
                let why = "version 1 of the compiler knows no claims";
                return Err(vec![Problem::new(why, None)]);
            }
            Compiler::Second => {}
        }
        let union = Union::new(normalizers);
        let vocabulary = union.vocabulary();
        let schema = schema::schema(&vocabulary).map_err(|problem| vec![problem])?;
        let source = source::parse(text, &vocabulary, &schema)?;
        let mut warnings = source.warnings;
        let mut statements = statements(&source.policies, &union, &mut warnings)?;

        let mut each = Vec::new();
        let mut unemitted = Unemitted::new();
        for normalizer in normalizers {
            let mut lowering = Lowering::new(normalizer);
            lowering.add_actions(&union, &mut statements);
            for (used, lacking) in std::mem::take(&mut lowering.unemitted) {
                // One normalizer that emits it is enough to make the claim worth proving.
                if lacking.is_none() || !unemitted.contains_key(&used) {
                    unemitted.insert(used, lacking);
                }
            }
            each.push(lowering.rules().map_err(|problem| vec![problem])?);
        }
        warnings.extend(blind_spot(&statements, &union));

        let doubts = statements.into_iter().map(|statement| statement.doubts);
        let mut problems: Vec<_> = doubts.flat_map(BTreeMap::into_values).flatten().collect();
        for (used, lacking) in unemitted {
            let policy = source.policies.get(used.policy);
            problems.extend(lacking.map(|action| never_emitted(&used, &action, policy)));
        }
        if !problems.is_empty() {
            return Err(in_order(problems));
        }
        Ok(Self { each, warnings })
    }
}

/// Refuses what the compiler does not take, as it would in a policy.
fn statements(
    policies: &[ast::Policy],
    union: &Union,
    warnings: &mut Vec<Problem>,
) -> Result<Vec<Statement>, Vec<Problem>> {
    let vocabulary = union.vocabulary();
    let mut statements = Vec::new();
    let mut problems = Vec::new();
    for policy in policies {
        let mut statement = Statement::new(policy);
        let translate = |action| {
            let doubts = &mut statement.doubts;
            Translator::new(vocabulary, action, Disclosure::Anyone, doubts)
                .condition(&statement.expr)
        };
        let each: Result<Vec<_>, _> = vocabulary.all_actions().map(translate).collect();
        match (each, statement.stance) {
            (Err(problem), _) => problems.push(problem),
            (Ok(each), Stance::Forbid) => warnings.extend(escapes(policy, &each)),
            (Ok(_), Stance::Permit) => {
                let mut normalizers = union.normalizers.iter();
                warnings.extend(normalizers.find_map(|each| tools::idle_permit(policy, each)));
            }
        }
        statements.push(statement);
    }
    if !problems.is_empty() {
        return Err(in_order(problems));
    }
    if statements.iter().all(|each| each.stance == Stance::Forbid) {
        let help = "a claim is a whole policy: add `permit (principal, action, resource);` beside its forbids";
        let message = "the claim permits nothing, so every call fails it";
        warnings.push(Problem::new(message, None).help(help));
    }
    Ok(statements)
}

/// A forbid of an effect says nothing about a tool for which no effects were ever declared.
fn blind_spot(statements: &[Statement], union: &Union) -> Option<Problem> {
    let vocabulary = union.vocabulary();
    let forbids_an_effect = |statement: &Statement| {
        let mut effects = vocabulary.effect_actions.iter();
        statement.stance == Stance::Forbid
            && effects.any(|effect| tools::is_mentioned(effect, &statement.named))
    };
    let is_unseen = |action: &&Action| {
        let mut variants = union.variants(action).iter();
        action.method == Method::CallTool && !variants.any(|each| each.has_effects())
    };
    let unseen: Vec<_> = vocabulary.actions.iter().filter(is_unseen).collect();
    if unseen.is_empty() || !statements.iter().any(forbids_an_effect) {
        return None;
    }
    let mut named: Vec<_> = unseen
        .iter()
        .take(MOST_NAMED)
        .map(|tool| tool.key())
        .collect();
    if unseen.len() > MOST_NAMED {
        named.push(format!("{} more", unseen.len() - MOST_NAMED));
    }
    let message = format!(
        "the claim's rules on effects do not reach the tools that declare none: {:.400}",
        Shown(&named.join(", "))
    );
    Some(Problem::new(message, None))
}

fn never_emitted(used: &PatternUse, action: &str, policy: Option<&ast::Policy>) -> Problem {
    let message = format!(
        "calls of {:.200} do not record whether context.{} is like {:.200}, since no policy \
         disclosed that pattern",
        Shown(action),
        used.name,
        used.pattern.to_string(),
    );
    Problem::new(message, policy.and_then(ast::Policy::loc)).help(
        "a claim can test a whole value, a prefix or a suffix that is cut at one of the fact's \
         separators, and a pattern that the policy of the time marked @disclose",
    )
}

/// The claim on its way to the rules for one normalizer.
struct Lowering<'a> {
    normalizer: &'a Normalizer,
    exact: Formulas,
    of_folders: Formulas,
    /// The sets of patterns whose atoms the formulas test.
    tested: Disclosed,
    unemitted: Unemitted,
    gaps: Gaps,
}

impl<'a> Lowering<'a> {
    fn new(normalizer: &'a Normalizer) -> Self {
        Self {
            normalizer,
            exact: Formulas::new(),
            of_folders: Formulas::new(),
            tested: Disclosed::new(),
            unemitted: Unemitted::new(),
            gaps: Gaps::new(),
        }
    }

    fn add_actions(&mut self, union: &'a Union<'a>, statements: &mut [Statement]) {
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
    fn add_form(&mut self, action: &Action, form: Form, demands: &[(Stance, Condition)]) {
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
        let formulas = if form.folder {
            &mut self.of_folders
        } else {
            &mut self.exact
        };
        formulas
            .entry(allowed(&conditions, action, &mut self.tested))
            .or_default()
            .push(action.key_in(form));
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

    fn rules(mut self) -> Result<RulesUnder, Problem> {
        self.check_atoms_are_emitted()?;
        // A past call cannot be split into other checks, so here the rules for folders are worth a part.
        let mut all = self.exact.clone();
        for (formula, keys) in &self.of_folders {
            all.entry(formula.clone())
                .or_default()
                .extend_from_slice(keys);
        }
        let rules = match parts::rules(&all) {
            Ok(rules) => rules,
            Err(too_large) if self.of_folders.is_empty() => return Err(too_large),
            Err(_) => {
                let mut rules = parts::rules(&self.exact)?;
                parts::add_if_they_fit(&mut rules, &self.of_folders);
                let gap = "the claim is too large to be proved for every check of a whole folder";
                self.gaps.insert(gap.into());
                rules
            }
        };
        Ok(RulesUnder {
            rules,
            gaps: self.gaps,
        })
    }

    /// A second lock, since a test of an atom that is never emitted would let any call pass a forbid.
    fn check_atoms_are_emitted(&self) -> Result<(), Problem> {
        for (key, facts) in &self.tested {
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
