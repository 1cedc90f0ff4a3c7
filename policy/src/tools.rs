//! A policy that names a tool which is judged by its effects alone, and so has no check of its own.

use cedar_policy_core::ast::{self, ExprKind, Literal};
use zkmcp_facts::{Action, Condition, Normalizer, TOOL};

use crate::{problem::Problem, schema::action_type};

/// Makes a forbid of such a tool hold for each effect of a call to it. `each` has its condition for every action.
pub(crate) fn forbid_their_effects(
    policy: &ast::Policy,
    normalizer: &Normalizer,
    each: &mut [Condition],
) {
    let named = named_entities(policy);
    let mut of_tools = Vec::new();
    for (tool, condition) in normalizer.actions().iter().zip(&*each) {
        if !tool.has_own_check() && is_mentioned(tool, &named) {
            let is_called = Condition::OneOf {
                name: TOOL.into(),
                values: vec![tool.key()],
            };
            of_tools.push((tool, Condition::join(true, [is_called, condition.clone()])));
        }
    }
    for (action, condition) in normalizer.all_actions().zip(each) {
        for (tool, of_tool) in &of_tools {
            if action.effect.is_some() && action.server == tool.server {
                *condition = Condition::join(false, [condition.clone(), of_tool.clone()]);
            }
        }
    }
}

/// A permit of such a tool allows nothing.
pub(crate) fn idle_permit(policy: &ast::Policy, normalizer: &Normalizer) -> Option<Problem> {
    let named = named_entities(policy);
    let mut tools = normalizer.actions().iter();
    let tool = tools.find(|tool| !tool.has_own_check() && is_named(tool, &named))?;
    let message = format!(
        "`{}` is judged by its effects alone, so to name it in a permit changes nothing",
        tool.key()
    );
    let help =
        "permit what it does, as in `action == Effect::Action::\"read\"`, or forbid the tool";
    Some(Problem::new(message, policy.loc()).help(help))
}

/// The type and the id of each.
pub(crate) type Entities = Vec<(String, String)>;

pub(crate) fn named_entities(policy: &ast::Policy) -> Entities {
    let condition = policy.condition();
    let entities = condition
        .subexpressions()
        .filter_map(|part| match part.expr_kind() {
            ExprKind::Lit(Literal::EntityUID(entity)) => Some(entity),
            _ => None,
        });
    entities
        .map(|entity| {
            let id: &str = entity.eid().as_ref();
            (entity.entity_type().to_string(), id.to_owned())
        })
        .collect()
}

fn is_named(tool: &Action, named: &Entities) -> bool {
    named.contains(&(action_type(tool), tool.id()))
}

/// By its name, or by one of its classes.
pub(crate) fn is_mentioned(tool: &Action, named: &Entities) -> bool {
    let is_a_named_class =
        |class: &String| named.contains(&("Class::Action".into(), class.clone()));
    is_named(tool, named) || tool.classes.iter().any(is_a_named_class)
}
