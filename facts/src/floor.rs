//! The floor: a public policy that every call must pass, whatever the private one says.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{
    causes::{Bearing, Weighed},
    check::Facts,
    condition::Condition,
    shown::Shown,
    stance::Stance,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Floor(pub Vec<FloorRule>);

/// It carries no title: a title could say one thing while the condition does another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FloorRule {
    pub effect: Stance,
    /// `SERVER/ID` for each action that it covers, or `None` for every action.
    pub actions: Option<Vec<String>>,
    pub when: Condition,
    /// Its `@reason`. That is for an agent, and no auditor is shown it as the rule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Floor {
    /// The rules for the action with this key.
    pub(crate) fn covering(&self, key: &String) -> impl Iterator<Item = &FloorRule> {
        self.0.iter().filter(|rule| rule.covers(key))
    }

    /// How each rule bears on a check, which is given as it is and as it would be if it were approved.
    pub fn weigh(&self, now: &Facts, approved: &Facts) -> Weighed {
        let key = now.action.key();
        let rules = self.0.iter().enumerate();
        let bearings = rules
            .filter(|(_, rule)| rule.covers(&key))
            .map(|(at, rule)| Bearing::of(at, rule.effect, &rule.when, now, approved));
        Weighed {
            is_folder: now.folder.is_some(),
            bearings: bearings.collect(),
        }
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

impl FloorRule {
    fn covers(&self, key: &String) -> bool {
        self.actions
            .as_ref()
            .is_none_or(|actions| actions.contains(key))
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
