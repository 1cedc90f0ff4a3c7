//! Each usage against its limit. No file states a limit: it is a number that the policy compares with.

use std::collections::BTreeSet;

use zkmcp_directory::{OperatorError, config::Config};
use zkmcp_facts::{Condition, Floor, Normalizer, Usage};
use zkmcp_gate::{Clock, meter};
use zkmcp_ledger::Reader;

/// For each usage.
const MOST_AGENTS: usize = 24;

pub(super) struct Budget {
    pub(super) usage: Usage,
    /// `None` if it is shared, or nobody has spent from it.
    pub(super) agent: Option<String>,
    pub(super) spent: i64,
    /// The next one that is not passed, or else the last.
    pub(super) limit: Option<i64>,
}

pub(super) fn read(
    reader: &Reader,
    config: &Config,
    normalizer: &Normalizer,
    policies: &[&Floor],
) -> Result<Vec<Budget>, OperatorError> {
    let mut budgets = Vec::new();
    for usage in normalizer.usages() {
        let meter =
            |agent: Option<&str>| meter(normalizer, usage, agent.unwrap_or_default(), Clock::system().now());
        let agents = if usage.per_agent { reader.spenders(&meter(None), MOST_AGENTS)? } else { Vec::new() };
        for agent in agents.iter().map(|agent| Some(agent.as_str())).chain(agents.is_empty().then_some(None))
        {
            let spent = if usage.per_agent && agent.is_none() { 0 } else { reader.spent(&meter(agent))? };
            let mut search = Search {
                name: format!("usage.{}", usage.name),
                agent,
                groups: agent.map(|agent| config.groups(agent)),
                limits: BTreeSet::new(),
            };
            policies.iter().flat_map(|policy| &policy.0).for_each(|rule| search.visit(&rule.when));
            let limit = search.limits.range(spent..).next().or(search.limits.last()).copied();
            budgets.push(Budget { usage: usage.clone(), agent: agent.map(Into::into), spent, limit });
        }
    }
    Ok(budgets)
}

/// For the amounts just past which a decision on this agent's calls may change.
struct Search<'a> {
    name: String,
    agent: Option<&'a str>,
    groups: Option<BTreeSet<String>>,
    limits: BTreeSet<i64>,
}

impl Search<'_> {
    fn is_for_others(&self, condition: &Condition) -> bool {
        match condition {
            Condition::OneOf { name, values } => {
                name == "agent" && self.agent.is_some_and(|agent| values.iter().all(|value| value != agent))
            }
            // An agent with no groups in the configuration may have some from its issuer.
            Condition::InGroup(group) => {
                self.groups.as_ref().is_some_and(|groups| !groups.is_empty() && !groups.contains(group))
            }
            _ => false,
        }
    }

    fn visit(&mut self, condition: &Condition) {
        match condition {
            Condition::All(parts) if parts.iter().any(|part| self.is_for_others(part)) => {}
            Condition::All(parts) | Condition::Any(parts) => parts.iter().for_each(|part| self.visit(part)),
            Condition::Not(inner) => self.visit(inner),
            Condition::Between { name, low, high, .. } if *name == self.name => {
                self.limits.extend(
                    [low.0.saturating_sub(1), high.0]
                        .into_iter()
                        .filter(|limit| (1..i64::MAX).contains(limit)),
                );
            }
            _ => {}
        }
    }
}
