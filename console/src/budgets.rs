//! Each usage against its limit. No file states a limit: it is a number that the policy compares with.

use std::collections::BTreeSet;

use zkmcp_directory::{OperatorError, config::Config};
use zkmcp_facts::{Condition, Floor, Normalizer, Usage};
use zkmcp_gate::{Clock, meter};
use zkmcp_ledger::Reader;

/// For each usage, the first so many by name.
const MOST_AGENTS: usize = 10_000;

pub(crate) struct Budget {
    pub(crate) usage: Usage,
    /// The fullest first.
    pub(crate) shares: Vec<Share>,
}

/// What one agent has spent, or all together.
pub(crate) struct Share {
    /// `None` if the budget is shared, or nobody has spent from it.
    pub(crate) agent: Option<String>,
    pub(crate) spent: i64,
    /// The next one that is not passed, or else the last.
    pub(crate) limit: Option<i64>,
}

impl Share {
    /// 1 at its limit, and 0 without one.
    pub(crate) fn fullness(&self) -> f64 {
        self.limit
            .map_or(0.0, |limit| self.spent as f64 / limit as f64)
    }
}

pub(crate) fn read(
    reader: &Reader,
    config: &Config,
    normalizer: &Normalizer,
    policies: &[&Floor],
) -> Result<Vec<Budget>, OperatorError> {
    let mut budgets = Vec::new();
    for usage in normalizer.usages() {
        let meter = |agent: &str| meter(normalizer, usage, agent, Clock::system().now());
        let share = |agent: Option<String>, spent| {
            let limits = limits(config, policies, usage, agent.as_deref());
            Share {
                agent,
                spent,
                limit: limits.range(spent..).next().or(limits.last()).copied(),
            }
        };
        let mut shares = Vec::new();
        if usage.per_agent {
            for agent in reader.spenders(&meter(""), MOST_AGENTS)? {
                let spent = reader.spent(&meter(&agent))?;
                shares.push(share(Some(agent), spent));
            }
        } else {
            shares.push(share(None, reader.spent(&meter(""))?));
        }
        if shares.is_empty() {
            shares.push(share(None, 0));
        }
        shares.sort_by(|a, b| {
            let by_fullness = b.fullness().total_cmp(&a.fullness());
            by_fullness.then(b.spent.cmp(&a.spent))
        });
        budgets.push(Budget {
            usage: usage.clone(),
            shares,
        });
    }
    Ok(budgets)
}

/// The amounts just past which a decision on this agent's calls may change.
fn limits(
    config: &Config,
    policies: &[&Floor],
    usage: &Usage,
    agent: Option<&str>,
) -> BTreeSet<i64> {
    let mut search = Search {
        name: format!("usage.{}", usage.name),
        agent,
        groups: agent.map(|agent| config.groups(agent)),
        limits: BTreeSet::new(),
    };
    for rule in policies.iter().flat_map(|policy| &policy.0) {
        search.visit(&rule.when);
    }
    search.limits
}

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
                name == "agent"
                    && self
                        .agent
                        .is_some_and(|agent| values.iter().all(|value| value != agent))
            }
            // An agent with no groups in the configuration may have some from its issuer.
            Condition::InGroup(group) => self
                .groups
                .as_ref()
                .is_some_and(|groups| !groups.is_empty() && !groups.contains(group)),
            _ => false,
        }
    }

    fn visit(&mut self, condition: &Condition) {
        match condition {
            Condition::All(parts) if parts.iter().any(|part| self.is_for_others(part)) => {}
            Condition::All(parts) | Condition::Any(parts) => {
                for part in parts {
                    self.visit(part);
                }
            }
            Condition::Not(inner) => self.visit(inner),
            Condition::Between {
                name, low, high, ..
            } if *name == self.name => {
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
