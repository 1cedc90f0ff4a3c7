//! A claim: a policy that is written after the calls, and proved on the facts that they committed to.
//!
//! Its names are those of all the normalizers in a ledger, and it is compiled once for each. Where
//! they all declare the same, a plain check satisfies the rules exactly when Cedar allows it.
//! Elsewhere it satisfies them only if Cedar would allow it whatever the missing facts were.

mod classes;
mod demands;
pub(crate) mod goals;
mod lowering;
mod normal_form;
mod patterns;
mod union;
mod view;
mod widening;

use std::collections::{BTreeMap, BTreeSet};

use cedar_policy_core::ast;
use zkmcp_facts::{Action, Method, Normalizer, Shown, Stance};

pub(crate) use self::union::may_have;
use self::{
    demands::Statement,
    lowering::{Lowering, PatternUse, Unemitted},
    union::Union,
};
use crate::{
    committed::Rules,
    compiler::Compiler,
    policy::escapes,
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

impl ClaimRules {
    /// The normalizers are in the order of their cards. Call it on a thread with [`crate::STACK_BYTES`] of stack.
    pub fn compile(
        compiler: Compiler,
        text: &str,
        normalizers: &[&Normalizer],
    ) -> Result<Self, Vec<Problem>> {
        let finish = |lowering: Lowering| {
            let (rules, gaps) = lowering.rules()?;
            Ok(RulesUnder { rules, gaps })
        };
        let (each, warnings) = compile_each(compiler, text, normalizers, finish)?;
        Ok(Self { each, warnings })
    }
}

/// What `finish` makes of the claim under each normalizer, and the warnings.
fn compile_each<T>(
    compiler: Compiler,
    text: &str,
    normalizers: &[&Normalizer],
    finish: impl Fn(Lowering) -> Result<T, Problem>,
) -> Result<(Vec<T>, Vec<Problem>), Vec<Problem>> {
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
        each.push(finish(lowering).map_err(|problem| vec![problem])?);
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
    Ok((each, warnings))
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
        problems.extend(false_effect(policy, &statement, union));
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

/// Where no tool has effects, a server may be named `Effect`. Its tools would take the claim's rules
/// on effects, and leave every other tool free.
fn false_effect(policy: &ast::Policy, statement: &Statement, union: &Union) -> Option<Problem> {
    let of_effects = format!("{}::Action", schema::EFFECTS);
    let names_an_effect = statement.named.iter().any(|(kind, _)| *kind == of_effects);
    let is_taken = union.vocabulary().servers().contains(schema::EFFECTS);
    let message = "a card has a server named `Effect`, so this would mean its tool, and no effect";
    (names_an_effect && is_taken).then(|| Problem::new(message, policy.loc()))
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
