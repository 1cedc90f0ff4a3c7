//! Whether a budget alone decides a condition, and at which limit.

use serde::Serialize;

use crate::{check::Facts, condition::Condition, value::Value};

/// A limit on a usage that a call goes past.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PassedLimit {
    pub usage: String,
    /// The most that would have done.
    pub limit: Value,
    /// With this call included.
    pub total: Value,
}

/// Whether a condition has the truth that is wanted of it.
enum Reach {
    Has,
    /// It would, if less had been spent.
    ButFor(PassedLimit),
    Never,
}

impl Condition {
    /// The limit that alone keeps it from having this truth, if one does.
    pub fn passed_limit(&self, truth: bool, facts: &Facts) -> Option<PassedLimit> {
        match self.reach(truth, facts) {
            Reach::ButFor(passed) => Some(passed),
            Reach::Has | Reach::Never => None,
        }
    }

    fn reach(&self, truth: bool, facts: &Facts) -> Reach {
        match self {
            Self::All(parts) | Self::Any(parts) => {
                let needs_all = matches!(self, Self::All(_)) == truth;
                let mut limits = Vec::new();
                for part in parts {
                    match part.reach(truth, facts) {
                        Reach::Never if needs_all => return Reach::Never,
                        Reach::Has if !needs_all => return Reach::Has,
                        Reach::ButFor(passed) => limits.push(passed),
                        Reach::Has | Reach::Never => {}
                    }
                }
                limits.sort_by(|a, b| a.limit.cmp(&b.limit));
                if needs_all {
                    limits.into_iter().next().map_or(Reach::Has, Reach::ButFor)
                } else {
                    limits.pop().map_or(Reach::Never, Reach::ButFor)
                }
            }
            Self::Not(inner) => inner.reach(!truth, facts),
            test if test.holds(facts) == truth => Reach::Has,
            Self::Between {
                name, low, high, ..
            } => {
                let limit = if truth {
                    high.0
                } else {
                    low.0.saturating_sub(1)
                };
                passed(name, limit, facts).map_or(Reach::Never, Reach::ButFor)
            }
            _ => Reach::Never,
        }
    }
}

/// `None` unless `name` means a usage that could be within `limit`, and is above it.
fn passed(name: &str, limit: i64, facts: &Facts) -> Option<PassedLimit> {
    let usage = name.strip_prefix("usage.")?;
    let total = facts.usage(usage)?;
    let could_be_within = limit >= 0;
    let limit = match total {
        Value::Decimal(_) => Value::Decimal(limit),
        _ => Value::Long(limit),
    };
    (could_be_within && limit < total).then(|| PassedLimit {
        usage: usage.into(),
        limit,
        total,
    })
}
