//! The rules that decide a call, for the policy's owner.

use std::fmt;

use serde::Serialize;
use zkmcp_facts::{
    Condition, Facts, Floor, PassedLimit, Shown, Stance,
    causes::{Blamed, Miss, Role, Weighed, blame},
};
use zkmcp_policy::{Cause, Policy};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DecidingRule {
    pub role: Role,
    pub effect: Stance,
    /// Its `@id`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// In `policy.cedar`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// A rule of the floor has neither, and is given in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub floor: Option<String>,
    /// Its `@reason`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<PassedLimit>,
    /// The place of the first check that it decides.
    #[serde(skip)]
    pub(super) check: usize,
}

impl DecidingRule {
    pub(super) fn private(role: Role, effect: Stance, cause: Cause, check: usize) -> Self {
        Self {
            role,
            effect,
            id: cause.id,
            line: Some(cause.line),
            floor: None,
            reason: cause.reason,
            limit: None,
            check,
        }
    }
}

/// Its name.
impl fmt::Display for DecidingRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.unwrap_or_default();
        match (&self.floor, &self.id) {
            (Some(words), _) => write!(f, "the floor ({words})"),
            (_, Some(id)) => write!(f, "\"{}\" (line {line})", Shown(id)),
            (_, None) => write!(f, "the policy at line {line}"),
        }
    }
}

/// A call that is not allowed: its checks, and the same as they would be with approvals.
pub(super) struct Missed<'a> {
    pub(super) miss: Miss,
    pub(super) checks: &'a [Facts<'a>],
    pub(super) approved: &'a [Facts<'a>],
}

impl Missed<'_> {
    /// As a gate has it, what the floor refuses is refused without a look at the private policy.
    pub(super) fn rules(&self, floor: Option<&Floor>, policy: &Policy) -> Vec<DecidingRule> {
        let mut rules = Vec::new();
        if let Some(floor) = floor {
            let weighed = self.weigh(|now, approved| floor.weigh(now, approved));
            let blamed = blame(self.miss, &weighed).into_iter();
            rules.extend(blamed.filter_map(|blamed| self.of_floor(floor, blamed)));
            if weighed.iter().any(Weighed::is_hopeless) {
                return rules;
            }
        }
        let weighed = self.weigh(|now, approved| policy.weigh(now, approved));
        let blamed = blame(self.miss, &weighed).into_iter();
        rules.extend(blamed.filter_map(|blamed| self.of_policy(policy, blamed)));
        rules
    }

    fn weigh(&self, weigh: impl Fn(&Facts, &Facts) -> Weighed) -> Vec<Weighed> {
        let pairs = self.checks.iter().zip(self.approved);
        pairs.map(|(now, approved)| weigh(now, approved)).collect()
    }

    fn of_floor(&self, floor: &Floor, blamed: Blamed) -> Option<DecidingRule> {
        let rule = floor.0.get(blamed.rule)?;
        Some(DecidingRule {
            role: blamed.role,
            effect: rule.effect,
            id: None,
            line: None,
            floor: Some(rule.to_string()),
            reason: rule.reason.clone(),
            limit: self.limit(rule.effect, &rule.when, blamed),
            check: blamed.check,
        })
    }

    fn of_policy(&self, policy: &Policy, blamed: Blamed) -> Option<DecidingRule> {
        let own = policy.numbered(blamed.rule, self.checks.get(blamed.check)?)?;
        Some(DecidingRule {
            limit: self.limit(own.stance, &own.condition, blamed),
            ..DecidingRule::private(blamed.role, own.stance, own.cause, blamed.check)
        })
    }

    /// A limit that holds even with approvals says more than one that they would lift.
    fn limit(&self, stance: Stance, condition: &Condition, blamed: Blamed) -> Option<PassedLimit> {
        let lets_it_pass = stance == Stance::Permit;
        [self.approved, self.checks]
            .into_iter()
            .find_map(|checks| condition.passed_limit(lets_it_pass, checks.get(blamed.check)?))
    }
}

/// Why a call is refused. There is at least one rule.
pub(super) fn refusal_in_words(rules: &[DecidingRule]) -> String {
    if let Some(words) = rules.first().and_then(|rule| rule.floor.as_ref()) {
        return format!("the floor says: {words}{}", limits_in_words(rules));
    }
    let lead = if rules.iter().any(|rule| rule.role == Role::Forbids) {
        "forbidden by"
    } else {
        "over the budget of"
    };
    format!("{lead} {}{}", named(rules), limits_in_words(rules))
}

/// Why a call waits for `approvals`, which are given in words.
pub(super) fn hold_in_words(approvals: &str, rules: &[DecidingRule]) -> String {
    let those = |role, effect| {
        let rules = rules.iter();
        named(rules.filter(|rule| rule.role == role && rule.effect == effect))
    };
    let clauses = [
        (" by ", those(Role::Holds, Stance::Permit)),
        (
            ", and until then it is forbidden by ",
            those(Role::Holds, Stance::Forbid),
        ),
        (
            ", and it is over the budget of ",
            those(Role::OverBudget, Stance::Permit),
        ),
    ];
    let mut words = format!("with {approvals} it is permitted");
    for (lead, names) in clauses.iter().filter(|(_, names)| !names.is_empty()) {
        words.extend([*lead, names]);
    }
    words + &limits_in_words(rules)
}

pub(super) fn named<'r>(rules: impl IntoIterator<Item = &'r DecidingRule>) -> String {
    let names: Vec<_> = rules.into_iter().map(ToString::to_string).collect();
    names.join(" and ")
}

fn limits_in_words(rules: &[DecidingRule]) -> String {
    let mut limits: Vec<_> = rules.iter().flat_map(|rule| &rule.limit).collect();
    limits.dedup();
    let in_words = |passed: &PassedLimit| {
        format!(
            ": {} would be {}, and its limit is {}",
            Shown(&passed.usage),
            passed.total,
            passed.limit
        )
    };
    limits.into_iter().map(in_words).collect()
}
