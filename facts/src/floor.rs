//! The floor: a public policy that every call must pass, whatever the private one says.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{check::Facts, condition::Condition, shown::Shown};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Floor(pub Vec<FloorRule>);

/// What Cedar calls a policy's effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stance {
    Permit,
    Forbid,
}

/// It carries no title: a title could say one thing while the condition does another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FloorRule {
    pub effect: Stance,
    /// `SERVER/ID` for each action that it covers, or `None` for every action.
    pub actions: Option<Vec<String>>,
    pub when: Condition,
}

impl Floor {
    /// The rules for the action with this key.
    pub(crate) fn covering(&self, key: &String) -> impl Iterator<Item = &FloorRule> {
        self.0.iter().filter(|rule| {
            rule.actions
                .as_ref()
                .is_none_or(|actions| actions.contains(key))
        })
    }

    /// As in Cedar, some permit must hold and no forbid may. The error says why not.
    pub fn check(&self, facts: &Facts) -> Result<(), String> {
        let key = facts.action.key();
        let holding = |effect| {
            self.covering(&key)
                .find(|rule| rule.effect == effect && rule.when.holds(facts))
        };
        match (holding(Stance::Forbid), holding(Stance::Permit)) {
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
            Stance::Permit => write!(f, "leave {actions} to the private policy")?,
            Stance::Forbid => write!(f, "never allow {actions}")?,
        }
        if self.when.as_constant() == Some(true) {
            Ok(())
        } else {
            write!(f, " when {}", self.when)
        }
    }
}
