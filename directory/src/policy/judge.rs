//! What strict mode would do with a call, worked out in the clear for the policy's owner.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use zkmcp_facts::{
    Call, Check, Condition, Context, Disk, DiskRefusal, Effects, Floor, Need, Normalizer, OnDisk,
    Opinion, Pool, Reading, Shown, Tally, Usage, Value,
};
use zkmcp_policy::{Cause, Policy, Rules};

use super::sources::Valid;
use crate::{
    error::OperatorError,
    words::{facts_in_words, tally_in_words},
};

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

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Judgement {
    pub verdict: ClearVerdict,
    pub reason: String,
    pub checks: Vec<CheckJudgement>,
    /// Its approvals, usage and taint.
    context: BTreeMap<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    approvals_needed: Option<u32>,
    /// Each way in which a held call could be approved.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ways: Vec<Tally>,
}

impl Judgement {
    pub fn without_facts(verdict: ClearVerdict, reason: impl ToString) -> Self {
        Self {
            verdict,
            reason: reason.to_string(),
            checks: Vec::new(),
            context: BTreeMap::new(),
            approvals_needed: None,
            ways: Vec::new(),
        }
    }
}

#[derive(Serialize)]
pub struct CheckJudgement {
    pub facts: BTreeMap<String, Value>,
    pub allowed: bool,
    pub reason: String,
    policies: Vec<Cause>,
    #[serde(skip)]
    is_folder: bool,
}

/// What the disk has to say.
#[derive(Clone, Copy)]
pub enum Paths<'a> {
    /// Resolve them now.
    Resolve(&'a Disk),
    /// The context has what they resolved to then. A call that the disk refused has nothing there,
    /// so for a refused call today's disk is asked whether it refuses.
    Recorded(Option<&'a Disk>),
}

pub struct Judge<'a> {
    pub normalizer: &'a Normalizer,
    pub policy: &'a Policy<'a>,
    pub floor: Option<&'a Floor>,
    /// They say which folders are allowed whole. A call whose checks are recorded needs none.
    pub rules: Option<&'a Rules>,
}

impl Judge<'_> {
    /// What the call adds to each of the normalizer's usages.
    pub fn adds(&self, call: &Call) -> Vec<(&Usage, i64)> {
        let reading = self.normalizer.read(call).ok().flatten();
        self.normalizer
            .usages()
            .iter()
            .map(|usage| {
                (
                    usage,
                    reading.as_ref().map_or(0, |reading| reading.adds(usage)),
                )
            })
            .collect()
    }

    /// The usage in the call's context, given what was `spent` before it.
    pub fn usage(
        &self,
        call: &Call,
        mut spent: impl FnMut(&Usage) -> Result<i64, OperatorError>,
    ) -> Result<BTreeMap<String, i64>, OperatorError> {
        self.adds(call)
            .into_iter()
            .map(|(usage, adds)| Ok((usage.name.clone(), spent(usage)?.saturating_add(adds))))
            .collect()
    }

    /// `pool` has those who could add their approval.
    pub fn judge(
        &self,
        call: &Call,
        mut context: Context,
        paths: Paths,
        pool: &Pool,
    ) -> Result<Judgement, OperatorError> {
        let refused =
            |verdict, reason: &dyn std::fmt::Display| Ok(Judgement::without_facts(verdict, reason));
        let reading = match self.normalizer.read(call) {
            Ok(Some(reading)) => reading,
            Ok(None) => {
                return refused(
                    ClearVerdict::Deny,
                    &format_args!(
                        "facts.toml does not declare `{:.200}` for `{}`",
                        Shown(&call.name),
                        Shown(&call.server)
                    ),
                );
            }
            Err(invalid) => return refused(ClearVerdict::Invalid, &invalid),
        };
        if let Paths::Resolve(disk) | Paths::Recorded(Some(disk)) = paths {
            match disk.resolve(&reading) {
                Ok(on_disk) if matches!(paths, Paths::Resolve(_)) => {
                    self.arrange(on_disk, &reading, &mut context, pool);
                }
                Ok(_) => {}
                Err(refusal @ DiskRefusal::Protected) => {
                    return refused(ClearVerdict::Deny, &refusal);
                }
                Err(refusal) => return refused(ClearVerdict::Invalid, &refusal),
            }
        }
        let judgement = self.weigh(&reading, &context)?;
        if judgement.verdict != ClearVerdict::Deny {
            return Ok(judgement);
        }
        let Some(Need { approvals, ways }) = self.need(&reading, &context, pool)? else {
            return Ok(judgement);
        };
        let mut reasons = Vec::new();
        for way in &ways {
            let approved = self.weigh(&reading, &context.with(way))?;
            reasons.push(format!(
                "with {} it is {}",
                tally_in_words(way),
                approved.reason
            ));
        }
        Ok(Judgement {
            verdict: ClearVerdict::Hold,
            reason: reasons.join("; or "),
            approvals_needed: Some(approvals),
            ways,
            ..judgement
        })
    }

    /// The approvals with which a denied call would be allowed.
    fn need(
        &self,
        reading: &Reading,
        context: &Context,
        pool: &Pool,
    ) -> Result<Option<Need>, OperatorError> {
        let groups = self.normalizer.approver_groups().iter();
        let minded: Vec<_> = groups
            .filter(|group| self.reads(&format!("approved_by.{group}")))
            .map(String::as_str)
            .collect();
        if minded.is_empty() && !self.reads("approvals") {
            return Ok(None);
        }
        let allows = |tally: &Tally| {
            let judgement = self.weigh(reading, &context.with(tally))?;
            Ok(judgement.verdict == ClearVerdict::Allow)
        };
        pool.minding(|group| minded.contains(&group))
            .need(&context.tally(), |tallies| {
                tallies.iter().map(allows).collect()
            })
    }

    /// Whether the policy or the floor compares this number with anything.
    pub(super) fn reads(&self, number: &str) -> bool {
        let rules = self.floor.into_iter().flat_map(|floor| &floor.0);
        let mut of_floor = rules.flat_map(|rule| rule.when.tests());
        self.policy.reads(number)
            || of_floor
                .any(|test| matches!(test, Condition::Between { name, .. } if name == number))
    }

    /// As a gate does it with a prover.
    fn arrange(&self, on_disk: OnDisk, reading: &Reading, context: &mut Context, pool: &Pool) {
        let allows = |check: &Check| self.rules.is_none_or(|rules| rules.allows(check));
        let mut opinion = Opinion {
            floor: self.floor,
            pool,
            allows: &mut |checks: &[Check]| checks.iter().map(allows).collect(),
        };
        on_disk.add_to(context, reading, &mut opinion);
    }

    /// Whether other facts and rules can judge a call by the effects that were recorded for it. A
    /// folder's check was arranged for the policy of its time, and does not name its paths.
    pub fn can_reuse_effects(&self, call: &Call, context: &Context) -> bool {
        let Ok(Some(reading)) = self.normalizer.read(call) else {
            return true;
        };
        let is_exact =
            |effects: &Effects| effects.judged.iter().all(|effect| effect.folder.is_none());
        !reading.action().has_effects()
            || context.effects.as_ref().is_some_and(is_exact)
                && reading.disagreement(context, self.floor).is_none()
    }

    fn weigh(&self, reading: &Reading, context: &Context) -> Result<Judgement, OperatorError> {
        let each_checks_facts = match reading.checks(context) {
            Ok(checks) => checks,
            Err(invalid) => return Ok(Judgement::without_facts(ClearVerdict::Invalid, invalid)),
        };
        let mut checks = Vec::new();
        for facts in each_checks_facts {
            let decision = self.policy.decide(&facts).map_err(OperatorError::wrong)?;
            let floor = self.floor.map_or(Ok(()), |floor| floor.check(&facts));
            let named: Vec<_> = decision.policies.iter().map(name).collect();
            let reason = match (&floor, decision.allowed) {
                (Err(why), _) => why.clone(),
                (_, true) => format!("permitted by {}", named.join(" and ")),
                _ if named.is_empty() => "no permit holds".into(),
                _ => format!("forbidden by {}", named.join(" and ")),
            };
            let reason = if facts.caseless {
                format!("{reason} when case is ignored")
            } else {
                reason
            };
            let allowed = decision.allowed && floor.is_ok();
            let reason = if facts.folder.is_some() && !allowed {
                format!("{reason} for some path that this folder could hold")
            } else {
                reason
            };
            checks.push(CheckJudgement {
                facts: facts.described(),
                is_folder: facts.folder.is_some(),
                allowed,
                reason,
                policies: decision.policies,
            });
        }
        // One path says more than the folder that it is in.
        let deciding = checks
            .iter()
            .filter(|check| !check.allowed)
            .min_by_key(|check| check.is_folder)
            .or(checks.first());
        let verdict = if deciding.is_some_and(|check| check.allowed) {
            ClearVerdict::Allow
        } else {
            ClearVerdict::Deny
        };
        let context = self.normalizer.standing(context);
        let standing = if context.is_empty() {
            String::new()
        } else {
            format!("; {}", facts_in_words(&context))
        };
        let reason = deciding.map(|check| {
            format!(
                "{}, on {}{standing}",
                check.reason,
                facts_in_words(&check.facts)
            )
        });
        Ok(Judgement {
            verdict,
            reason: reason.unwrap_or_default(),
            checks,
            context,
            approvals_needed: None,
            ways: Vec::new(),
        })
    }
}

fn name(cause: &Cause) -> String {
    match &cause.id {
        Some(id) => format!("\"{}\" (line {})", Shown(id), cause.line),
        None => format!("the policy at line {}", cause.line),
    }
}

impl<'a> From<&'a Valid<'a>> for Judge<'a> {
    fn from(valid: &'a Valid<'a>) -> Self {
        Self {
            normalizer: &valid.compiled.normalizer,
            policy: &valid.policy,
            floor: valid.floor.as_ref(),
            rules: Some(&valid.compiled.rules),
        }
    }
}
