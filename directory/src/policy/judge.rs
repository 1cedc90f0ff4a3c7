//! What strict mode would do with a call, worked out in the clear for the policy's owner.

use std::collections::BTreeMap;

use zkmcp_facts::{
    Call, Check, Condition, Context, Disk, DiskRefusal, Effects, Floor, Need, Normalizer, OnDisk,
    Opinion, Pool, Reading, Shown, Tally, Usage, causes::Miss,
};
use zkmcp_policy::{Cause, Policy, Rules};
use zkmcp_receipt::find_need;

pub use super::judgement::{CheckJudgement, ClearVerdict, Judgement};
use super::{
    deciding::{DecidingRule, Missed, hold_in_words, refusal_in_words},
    sources::Valid,
};
use crate::{error::OperatorError, words::tally_in_words};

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
        match judgement.verdict {
            ClearVerdict::Allow => return Ok(judgement.permitted()),
            ClearVerdict::Invalid => return Ok(judgement),
            ClearVerdict::Deny | ClearVerdict::Hold => {}
        }
        match self.need(&reading, &context, pool)? {
            Some(need) => Ok(self.held(judgement, &reading, &context, need)),
            None => {
                let approved = context.with(&pool.all_approving(&context.tally()));
                self.refused(judgement, &reading, &context, &approved)
            }
        }
    }

    /// Names what asks for each way of approving it.
    fn held(
        &self,
        judgement: Judgement,
        reading: &Reading,
        context: &Context,
        Need { approvals, ways }: Need,
    ) -> Judgement {
        let mut clauses = Vec::new();
        let mut rules = Vec::new();
        for way in &ways {
            let mut own = self.blame(Miss::Held, reading, context, &context.with(way));
            clauses.push(hold_in_words(&tally_in_words(way), &own));
            own.retain(|rule| !rules.contains(rule));
            rules.extend(own);
        }
        let check = judgement.deciding_check();
        Judgement {
            verdict: ClearVerdict::Hold,
            approvals_needed: Some(approvals),
            ways,
            rules,
            ..judgement.because(clauses.join("; or "), check)
        }
    }

    /// Names what no approval would mend. `approved` has all the approvals that the call could get.
    fn refused(
        &self,
        judgement: Judgement,
        reading: &Reading,
        context: &Context,
        approved: &Context,
    ) -> Result<Judgement, OperatorError> {
        let rules = self.blame(Miss::Refused, reading, context, approved);
        let Some(check) = rules.first().map(|rule| rule.check) else {
            let even_so = self.weigh(reading, approved)?;
            if even_so.verdict != ClearVerdict::Deny {
                return Ok(judgement);
            }
            let check = even_so.deciding_check();
            return Ok(judgement.because(even_so.summary, check));
        };
        let proviso = judgement.checks.get(check).map(|check| &*check.proviso);
        let summary = refusal_in_words(&rules) + proviso.unwrap_or_default();
        Ok(Judgement {
            rules,
            ..judgement.because(summary, check)
        })
    }

    fn blame(
        &self,
        miss: Miss,
        reading: &Reading,
        context: &Context,
        approved: &Context,
    ) -> Vec<DecidingRule> {
        let missed = Missed {
            miss,
            checks: &reading.checks(context).unwrap_or_default(),
            approved: &reading.checks(approved).unwrap_or_default(),
        };
        missed.rules(self.floor, self.policy)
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
            .cloned()
            .collect();
        if minded.is_empty() && !self.reads("approvals") {
            return Ok(None);
        }
        let allows = |tally: &Tally| {
            let judgement = self.weigh(reading, &context.with(tally))?;
            Ok(judgement.verdict == ClearVerdict::Allow)
        };
        let pool = pool.minding(|group| minded.iter().any(|name| name == group));
        find_need(&pool, &minded, &context.tally(), |tallies| {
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
            let allowed = decision.allowed && floor.is_ok();
            let mut proviso = String::new();
            if facts.caseless {
                proviso += " when case is ignored";
            }
            if facts.folder.is_some() && !allowed {
                proviso += " for some path that this folder could hold";
            }
            checks.push(CheckJudgement {
                facts: facts.described(),
                is_folder: facts.folder.is_some(),
                allowed,
                reason: reason + &proviso,
                policies: decision.policies,
                proviso,
            });
        }
        let verdict = if !checks.is_empty() && checks.iter().all(|check| check.allowed) {
            ClearVerdict::Allow
        } else {
            ClearVerdict::Deny
        };
        let judgement = Judgement {
            checks,
            context: self.normalizer.standing(context),
            ..Judgement::without_facts(verdict, "")
        };
        let check = judgement.deciding_check();
        let summary = judgement
            .checks
            .get(check)
            .map(|check| check.reason.clone());
        Ok(judgement.because(summary.unwrap_or_default(), check))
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
