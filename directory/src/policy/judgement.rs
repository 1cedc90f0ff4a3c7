//! What a policy says of a call, and why, as its owner reads it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use zkmcp_facts::{Stance, Tally, Value, causes::Role};
use zkmcp_policy::Cause;

use super::deciding::{DecidingRule, named};
use crate::words::facts_in_words;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ClearVerdict {
    Allow,
    Deny,
    /// It would be allowed with more approvals.
    Hold,
    /// It cannot be normalized.
    Invalid,
}

impl ClearVerdict {
    pub fn past(self) -> &'static str {
        match self {
            Self::Allow => "allowed",
            Self::Deny => "denied",
            Self::Hold => "held for approval",
            Self::Invalid => "refused as invalid",
        }
    }
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Judgement {
    pub verdict: ClearVerdict,
    /// The summary, and the facts on which that is so.
    pub reason: String,
    /// One clause, which names the deciding rules.
    #[serde(skip)]
    pub summary: String,
    pub rules: Vec<DecidingRule>,
    pub checks: Vec<CheckJudgement>,
    /// Its approvals, usage and taint.
    pub(super) context: BTreeMap<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) approvals_needed: Option<u32>,
    /// Each way in which a held call could be approved.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) ways: Vec<Tally>,
}

impl Judgement {
    pub fn without_facts(verdict: ClearVerdict, reason: impl ToString) -> Self {
        Self {
            verdict,
            reason: reason.to_string(),
            summary: reason.to_string(),
            rules: Vec::new(),
            checks: Vec::new(),
            context: BTreeMap::new(),
            approvals_needed: None,
            ways: Vec::new(),
        }
    }

    /// With this for its summary, which is so on the check at that place.
    pub(super) fn because(self, summary: String, check: usize) -> Self {
        let facts = self.checks.get(check).map(|check| &check.facts);
        let mut reason = format!(
            "{summary}, on {}",
            facts.map(facts_in_words).unwrap_or_default()
        );
        if !self.context.is_empty() {
            reason = format!("{reason}; {}", facts_in_words(&self.context));
        }
        Self {
            reason,
            summary,
            ..self
        }
    }

    /// The place of the check that says most of why. One path says more than the folder that it is in.
    pub(super) fn deciding_check(&self) -> usize {
        let checks = self.checks.iter().enumerate();
        let refused = checks.filter(|(_, check)| !check.allowed);
        let first = refused.min_by_key(|(_, check)| check.is_folder);
        first.map_or(0, |(at, _)| at)
    }

    /// With the permits of all its checks.
    pub(super) fn permitted(mut self) -> Self {
        for (at, check) in self.checks.iter().enumerate() {
            for cause in &check.policies {
                let is_it =
                    |rule: &DecidingRule| rule.line == Some(cause.line) && rule.id == cause.id;
                if !self.rules.iter().any(is_it) {
                    let rule =
                        DecidingRule::private(Role::Allows, Stance::Permit, cause.clone(), at);
                    self.rules.push(rule);
                }
            }
        }
        self.summary = format!("permitted by {}", named(&self.rules));
        self
    }
}

#[derive(Clone, Serialize)]
pub struct CheckJudgement {
    pub facts: BTreeMap<String, Value>,
    pub allowed: bool,
    pub reason: String,
    pub(super) policies: Vec<Cause>,
    #[serde(skip)]
    pub(super) is_folder: bool,
    /// What follows the names of the rules in its reason.
    #[serde(skip)]
    pub(super) proviso: String,
}

impl CheckJudgement {
    pub(super) fn unjudged(facts: BTreeMap<String, Value>, allowed: bool) -> Self {
        Self {
            is_folder: facts.contains_key("folder"),
            facts,
            allowed,
            reason: String::new(),
            policies: Vec::new(),
            proviso: String::new(),
        }
    }
}
