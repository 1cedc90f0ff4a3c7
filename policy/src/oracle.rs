//! Cedar's own answer for a check. It explains decisions, and the compiler is tested against it.

use std::{collections::HashSet, error::Error};

use cedar_policy::{
    Authorizer, Context, Entities, Entity, EntityId, EntityUid, Request,
    RestrictedExpression as Expression,
};
use cedar_policy_core::ast;
use serde::Serialize;
use zkmcp_facts::{
    Condition, Facts, Stance, Value, WORKSPACE,
    causes::{Bearing, Weighed},
    format_decimal,
};

use crate::{annotations, policy::Policy, problem::Problem, schema::action_type};

#[derive(Debug, Serialize)]
pub struct CedarDecision {
    pub allowed: bool,
    /// The permits that allowed it, or the forbids that denied it. None if nothing permits it.
    pub policies: Vec<Cause>,
}

#[derive(Clone, Debug, Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cause {
    pub line: usize,
    /// Its `@id`.
    pub id: Option<String>,
    /// Its `@reason`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// One policy, as it bears on one check.
pub struct Numbered {
    pub cause: Cause,
    pub stance: Stance,
    pub condition: Condition,
}

impl Policy<'_> {
    pub fn decide(&self, facts: &Facts) -> Result<CedarDecision, Problem> {
        if self.is_beyond_cedar(facts) {
            return Ok(self.decide_by_conditions(facts));
        }
        self.ask_cedar(facts)
            .map_err(|error| Problem::new(format!("Cedar could not decide: {error}"), None))
    }

    /// How each policy bears on a check, which is given as it is and as it would be if it were approved.
    /// A policy's number is its place in the source.
    pub fn weigh(&self, now: &Facts, approved: &Facts) -> Weighed {
        let conditions = self.conditions_for(now.action, now.form());
        let bearings = conditions
            .iter()
            .enumerate()
            .map(|(at, (stance, condition))| Bearing::of(at, *stance, condition, now, approved));
        Weighed {
            is_folder: now.folder.is_some(),
            bearings: bearings.collect(),
        }
    }

    /// The policy with this number, and its condition on a check.
    pub fn numbered(&self, number: usize, facts: &Facts) -> Option<Numbered> {
        let policy = self.source.policies.get(number)?;
        let conditions = self.conditions_for(facts.action, facts.form());
        let (stance, condition) = conditions.into_iter().nth(number)?;
        Some(Numbered {
            cause: cause(policy),
            stance,
            condition,
        })
    }

    /// The policies that have a `@reason`, in the order of the source.
    pub fn giving_reasons(&self) -> Vec<Cause> {
        let policies = self.source.policies.iter();
        policies
            .filter(|policy| annotations::reason(policy).is_some())
            .map(cause)
            .collect()
    }

    /// Cedar cannot ignore case or take many paths at once. Nor does it know that `$WORKSPACE/*`
    /// lets the workspace be listed, or that a forbid of a tool holds for its effects.
    fn is_beyond_cedar(&self, facts: &Facts) -> bool {
        if facts.action.effect.is_none() {
            return facts.caseless;
        }
        let is_the_workspace = facts.input.get("path") == Some(&Value::Text(WORKSPACE.into()));
        facts.caseless || facts.folder.is_some() || is_the_workspace || self.forbids_tools
    }

    fn decide_by_conditions(&self, facts: &Facts) -> CedarDecision {
        let conditions = self.conditions_for(facts.action, facts.form());
        let mut permits = Vec::new();
        let mut forbids = Vec::new();
        for (policy, (stance, condition)) in self.source.policies.iter().zip(conditions) {
            if condition.holds(facts) {
                match stance {
                    Stance::Permit => permits.push(cause(policy)),
                    Stance::Forbid => forbids.push(cause(policy)),
                }
            }
        }
        let allowed = forbids.is_empty() && !permits.is_empty();
        let mut policies = if allowed { permits } else { forbids };
        policies.sort();
        CedarDecision { allowed, policies }
    }

    fn ask_cedar(&self, facts: &Facts) -> Result<CedarDecision, Box<dyn Error>> {
        let uid = |kind: &str, id: &str| {
            Ok::<_, Box<dyn Error>>(EntityUid::from_type_name_and_id(
                kind.parse()?,
                EntityId::new(id),
            ))
        };
        let agent = uid("Agent", &facts.context.agent)?;
        let action = uid(&action_type(facts.action), &facts.action.id())?;
        let groups = facts
            .context
            .groups
            .iter()
            .map(|group| uid("Group", group))
            .collect::<Result<HashSet<_>, _>>()?;
        let classes = facts
            .action
            .classes
            .iter()
            .map(|class| uid("Class::Action", class))
            .collect::<Result<HashSet<_>, _>>()?;
        let entities = Entities::from_entities(
            [
                Entity::new_no_attrs(agent.clone(), groups),
                Entity::new_no_attrs(action.clone(), classes),
            ],
            None,
        )?;
        let request = Request::new(
            agent,
            action,
            uid("Server", &facts.action.server)?,
            context(facts)?,
            None,
        )?;

        let response = Authorizer::new().is_authorized(&request, &self.source.set, &entities);
        if let Some(error) = response.diagnostics().errors().next() {
            return Err(error.to_string().into());
        }
        let mut policies: Vec<_> = response
            .diagnostics()
            .reason()
            .filter_map(|id| self.source.set.policy(id))
            .map(|policy| cause(policy.as_ref()))
            .collect();
        policies.sort();
        Ok(CedarDecision {
            allowed: response.decision() == cedar_policy::Decision::Allow,
            policies,
        })
    }
}

fn cause(policy: &ast::Policy) -> Cause {
    let before = policy
        .loc()
        .and_then(|at| at.src.get(..at.start()))
        .unwrap_or_default();
    let id = policy.annotations().find(|(key, _)| key.as_ref() == "id");
    Cause {
        line: 1 + before.matches('\n').count(),
        id: id.map(|(_, annotation)| annotation.val.to_string()),
        reason: annotations::reason(policy),
    }
}

fn context(facts: &Facts) -> Result<Context, Box<dyn Error>> {
    let expression = |value: &Value| match value {
        Value::Text(text) => Expression::new_string(text.clone()),
        Value::Long(number) => Expression::new_long(*number),
        Value::Decimal(number) => Expression::new_decimal(format_decimal(*number)),
        Value::Bool(value) => Expression::new_bool(*value),
    };
    let trusted = facts.context;
    let time = [
        ("unix", trusted.time.unix),
        ("hour", trusted.time.hour.into()),
        ("weekday", trusted.time.weekday.into()),
    ];
    let fields = [
        (
            "input",
            Expression::new_record(
                facts
                    .input
                    .iter()
                    .map(|(name, value)| ((*name).to_owned(), expression(value))),
            )?,
        ),
        ("approvals", Expression::new_long(trusted.approvals.into())),
        (
            "approved_by",
            Expression::new_record(
                facts
                    .approved_by()
                    .map(|(group, count)| (group.clone(), Expression::new_long(count.into()))),
            )?,
        ),
        (
            "usage",
            Expression::new_record(
                trusted
                    .usage
                    .keys()
                    .filter_map(|name| Some((name.clone(), expression(&facts.usage(name)?)))),
            )?,
        ),
        ("prompted", Expression::new_bool(trusted.prompted)),
        ("tainted", Expression::new_bool(trusted.tainted)),
        (
            "time",
            Expression::new_record(
                time.map(|(name, value)| (name.to_owned(), Expression::new_long(value))),
            )?,
        ),
    ];
    Ok(Context::from_pairs(
        fields.map(|(name, value)| (name.to_owned(), value)),
    )?)
}
