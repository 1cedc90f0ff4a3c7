//! A condition on one check, with its names and values in the clear.
//!
//! It is what a Cedar policy says about one action. The floor is published in this form, and a
//! private policy goes on from it to rules.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{check::Facts, pattern::Pattern, shown::Shown, value::Value};

/// A test on an absent fact is false. Cedar's validator makes a `has` stand before any such test,
/// so its value never decides.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum Condition {
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Not(Box<Condition>),
    InGroup(String),
    Has(String),
    IsTrue(String),
    OneOf {
        name: String,
        values: Vec<String>,
    },
    Like {
        name: String,
        patterns: Vec<Pattern>,
    },
    /// Inclusive. The bounds of a decimal count ten-thousandths.
    Between {
        name: String,
        low: Bound,
        high: Bound,
        decimal: bool,
    },
}

/// A 64-bit integer, written as a string so that no JSON tool rounds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Bound(pub i64);

impl From<Bound> for String {
    fn from(bound: Bound) -> Self {
        bound.0.to_string()
    }
}

impl TryFrom<String> for Bound {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
            .ok()
            .filter(|value: &i64| value.to_string() == text)
            .map(Self)
            .ok_or("expected a plain 64-bit integer")
    }
}

impl Condition {
    pub fn constant(value: bool) -> Self {
        if value {
            Self::All(Vec::new())
        } else {
            Self::Any(Vec::new())
        }
    }

    pub fn as_constant(&self) -> Option<bool> {
        match self {
            Self::All(parts) if parts.is_empty() => Some(true),
            Self::Any(parts) if parts.is_empty() => Some(false),
            _ => None,
        }
    }

    /// The conjunction if `all`, and the disjunction if not; flat, and with constants folded.
    pub fn join(all: bool, conditions: impl IntoIterator<Item = Self>) -> Self {
        let mut parts = Vec::new();
        for condition in conditions {
            match (condition, all) {
                (Self::All(inner), true) | (Self::Any(inner), false) => parts.extend(inner),
                (decisive, _) if decisive.as_constant().is_some() => return decisive,
                (other, _) => parts.push(other),
            }
        }
        match <[Self; 1]>::try_from(parts) {
            Ok([only]) => only,
            Err(parts) if all => Self::All(parts),
            Err(parts) => Self::Any(parts),
        }
    }

    pub fn negated(self) -> Self {
        match (self.as_constant(), self) {
            (Some(value), _) => Self::constant(!value),
            (_, Self::Not(inner)) => *inner,
            (_, other) => Self::Not(Box::new(other)),
        }
    }

    /// The tests that it is made of.
    pub fn tests(&self) -> Vec<&Self> {
        let mut tests = Vec::new();
        let mut pending = vec![self];
        while let Some(condition) = pending.pop() {
            match condition {
                Self::All(parts) | Self::Any(parts) => pending.extend(parts),
                Self::Not(inner) => pending.push(inner),
                test => tests.push(test),
            }
        }
        tests
    }

    pub fn holds(&self, facts: &Facts) -> bool {
        match self {
            Self::All(parts) => parts.iter().all(|part| part.holds(facts)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(facts)),
            Self::Not(inner) => !inner.holds(facts),
            Self::InGroup(group) => facts.context.groups.contains(group),
            Self::Has(name) => facts.get(name).is_some(),
            Self::IsTrue(name) => facts.get(name) == Some(Value::Bool(true)),
            Self::OneOf { name, values } => facts.is_one_of(name, values),
            Self::Like { name, patterns } => facts.is_like(name, patterns),
            Self::Between {
                name, low, high, ..
            } => match facts.get(name) {
                Some(Value::Long(number) | Value::Decimal(number)) => {
                    (low.0..=high.0).contains(&number)
                }
                _ => false,
            },
        }
    }

    fn say(&self, holds: bool, nested: bool) -> String {
        let is = if holds { "is" } else { "is not" };
        let plain = |name: &str| Shown(name.strip_prefix("input.").unwrap_or(name)).to_string();
        match self {
            Self::All(parts) | Self::Any(parts) => {
                let all = matches!(self, Self::All(_)) == holds;
                let said: Vec<_> = parts.iter().map(|part| part.say(holds, true)).collect();
                match said.join(if all { " and " } else { " or " }) {
                    _ if parts.is_empty() => (if all { "always" } else { "never" }).into(),
                    text if nested => format!("({text})"),
                    text => text,
                }
            }
            Self::Not(inner) => inner.say(!holds, nested),
            Self::InGroup(group) => format!("the agent {is} in the group \"{}\"", Shown(group)),
            Self::Has(name) => format!("{} {is} given", plain(name)),
            Self::IsTrue(name) => format!("{} {is} true", plain(name)),
            Self::OneOf { name, values } => {
                let values: Vec<_> = values
                    .iter()
                    .map(|value| format!("\"{}\"", Shown(value)))
                    .collect();
                format!(
                    "{} {is} {}{}",
                    plain(name),
                    if values.len() == 1 { "" } else { "one of " },
                    values.join(", ")
                )
            }
            Self::Like { name, patterns } => {
                let patterns: Vec<_> = patterns.iter().map(Pattern::to_string).collect();
                format!(
                    "{} {is} like {}{}",
                    plain(name),
                    if patterns.len() == 1 { "" } else { "any of " },
                    patterns.join(", ")
                )
            }
            Self::Between {
                name,
                low,
                high,
                decimal,
            } => {
                let value = if *decimal {
                    Value::Decimal
                } else {
                    Value::Long
                };
                let range = match (low.0, high.0, holds) {
                    (i64::MIN, high, true) => format!("is at most {}", value(high)),
                    (i64::MIN, high, false) => format!("is above {}", value(high)),
                    (low, i64::MAX, true) => format!("is at least {}", value(low)),
                    (low, i64::MAX, false) => format!("is below {}", value(low)),
                    (low, high, _) if low == high => format!("{is} {}", value(low)),
                    (low, high, _) => format!("{is} from {} to {}", value(low), value(high)),
                };
                format!("{} {range}", plain(name))
            }
        }
    }
}

/// The condition in words.
impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.say(true, false))
    }
}
