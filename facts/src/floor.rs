//! The floor: a public policy that every call must pass, whatever the private one says.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{check::Facts, condition::Condition, shown::Shown};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Floor(pub Vec<FloorRule>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Permit,
    Forbid,
}

/// It carries no title: a title could say one thing while the condition does another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FloorRule {
    pub effect: Effect,
    /// `SERVER/ID` for each action that it covers, or `None` for every action.
    pub actions: Option<Vec<String>>,
    pub when: Condition,
}

impl Floor {
    /// As in Cedar, some permit must hold and no forbid may. The error says why not.
    pub fn check(&self, facts: &Facts) -> Result<(), String> {
        let key = facts.action.key();
        let holding = |effect| {
            let covers = |rule: &&FloorRule| {
                rule.actions
                    .as_ref()
                    .is_none_or(|actions| actions.contains(&key))
            };
            self.0
                .iter()
                .filter(covers)
                .find(|rule| rule.effect == effect && rule.when.holds(facts))
        };
        match (holding(Effect::Forbid), holding(Effect::Permit)) {
            (Some(rule), _) => Err(format!("the floor says: {rule}")),
            (None, None) => Err("no rule of the floor permits it".into()),
            (None, Some(_)) => Ok(()),
        }
    }
}

/// The rule in words.
impl fmt::Display for FloorRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let actions = self.actions.as_ref().map_or("any call".into(), |actions| {
            Shown(&actions.join(", ")).to_string()
        });
        match self.effect {
            Effect::Permit => write!(f, "leave {actions} to the private policy")?,
            Effect::Forbid => write!(f, "never allow {actions}")?,
        }
        if self.when.as_constant() == Some(true) {
            Ok(())
        } else {
            write!(f, " when {}", self.when)
        }
    }
}
