//! What strict mode would do with a call, worked out in the clear for the policy's owner.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use zkmcp_facts::{
    Call, Check, Context, Disk, DiskRefusal, Effects, Floor, Normalizer, OnDisk, Opinion, Reading,
    Shown, Usage, Value,
};
use zkmcp_policy::{Cause, Policy, Rules};
use zkmcp_receipt::MAX_APPROVALS;

use super::sources::Valid;
use crate::{
    error::OperatorError,
    words::{counted, facts_in_words},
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
}

impl Judgement {
    pub fn without_facts(verdict: ClearVerdict, reason: impl ToString) -> Self {
        Self {
            verdict,
            reason: reason.to_string(),
            checks: Vec::new(),
            context: BTreeMap::new(),
            approvals_needed: None,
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

    pub fn judge(
        &self,
        call: &Call,
        mut context: Context,
        paths: Paths,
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
                    self.arrange(on_disk, &reading, &mut context);
                }
                Ok(_) => {}
                Err(refusal @ DiskRefusal::Protected) => {
                    return refused(ClearVerdict::Deny, &refusal);
                }
                Err(refusal) => return refused(ClearVerdict::Invalid, &refusal),
            }
        }
        let judgement = self.weigh(&reading, &context)?;
        if judgement.verdict == ClearVerdict::Deny
            && (self.floor.is_some() || self.policy.reads("approvals"))
        {
            for approvals in context.approvals.saturating_add(1)..=MAX_APPROVALS {
                let approved = self.weigh(
                    &reading,
                    &Context {
                        approvals,
                        ..context.clone()
                    },
                )?;
                if approved.verdict == ClearVerdict::Allow {
                    let reason = format!(
                        "with {} it is {}",
                        counted(approvals, "approval"),
                        approved.reason
                    );
                    return Ok(Judgement {
                        verdict: ClearVerdict::Hold,
                        reason,
                        approvals_needed: Some(approvals),
                        ..judgement
                    });
                }
            }
        }
        Ok(judgement)
    }

    /// As a gate does it with a prover.
    fn arrange(&self, on_disk: OnDisk, reading: &Reading, context: &mut Context) {
        let allows = |check: &Check| self.rules.is_none_or(|rules| rules.allows(check));
        let mut opinion = Opinion {
            floor: self.floor,
            max_approvals: MAX_APPROVALS,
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
