//! From the sources to the next card.

use zkmcp_facts::Normalizer;
use zkmcp_policy::Cause;
use zkmcp_receipt::{Card, Team};

use super::{
    claims::{kept_claims, weigh_kept},
    issue::issue,
    judge::Judge,
    sources::{SourceFile, Sources, Valid, on_large_stack},
};
use crate::{
    approvers,
    config::Config,
    error::OperatorError,
    held, layout,
    remark::{Gravity, Remark},
    vault::{self, VaultStore},
};

pub enum Compilation {
    InForce(Box<NewCard>),
    /// The sources have these errors or break a kept claim, and nothing was written.
    Rejected(Vec<Remark>),
}

pub struct NewCard {
    pub card: Card,
    /// How many the policy was compiled to.
    pub rules: usize,
    pub normalizer: Normalizer,
    /// The private policies whose `@reason` an agent may be told.
    pub giving_reasons: Vec<Cause>,
    pub warnings: Vec<Remark>,
}

/// It takes the directory's lock.
pub fn compile(config: &Config) -> Result<Compilation, OperatorError> {
    config.directory.existing(layout::OWNER_KEY)?;
    // The sources are read under the lock, so that the highest serial has the latest of them.
    let _lock = config.directory.lock()?;
    let sources = Sources::read(&config.directory)?;
    let claims = kept_claims(&config.directory)?;
    on_large_stack(|| {
        let next = |valid: Valid| unless_it_breaks(&claims, config, &sources, valid);
        let compiled = sources.compile(config, next);
        compiled.unwrap_or_else(|remarks| Ok(Compilation::Rejected(remarks)))
    })
}

fn unless_it_breaks(
    claims: &[SourceFile],
    config: &Config,
    sources: &Sources,
    mut valid: Valid,
) -> Result<Compilation, OperatorError> {
    let mut remarks = Vec::new();
    for claim in claims {
        remarks.extend(weigh_kept(claim, &sources.policy, &valid).remarks);
    }
    if remarks.iter().any(|remark| remark.error) {
        return Ok(Compilation::Rejected(remarks));
    }
    valid.warnings.extend(remarks);
    let new = put_in_force(config, sources, valid)?;
    Ok(Compilation::InForce(Box::new(new)))
}

fn put_in_force(
    config: &Config,
    sources: &Sources,
    mut valid: Valid,
) -> Result<NewCard, OperatorError> {
    for (name, binding) in VaultStore(config.directory.clone()).bindings()? {
        if let Some(why) = vault::conflict(config, &valid.compiled.normalizer, &name, &binding) {
            return Err(OperatorError::No(why));
        }
    }
    let card = issue(&config.directory, sources, &valid)?;
    held::prepare(config, &card);
    for why in unsupplied(config, &card, &valid) {
        valid
            .warnings
            .push(Remark::new(Gravity::Warning, &sources.policy.path, why));
    }
    Ok(NewCard {
        card,
        rules: valid.compiled.rules.count(),
        normalizer: valid.compiled.normalizer,
        giving_reasons: valid.policy.giving_reasons(),
        warnings: valid.warnings,
    })
}

/// Context that the policy reads, and that nothing here can give.
fn unsupplied(config: &Config, card: &Card, valid: &Valid) -> Vec<String> {
    let taints = valid.compiled.normalizer.marks_untrusted()
        || config.servers.values().any(|server| server.untrusted);
    let mut gaps = Vec::new();
    if valid.policy.reads("tainted") && !taints {
        gaps.push("it reads context.tainted, and no tool or server has `untrusted = true`".into());
    }
    if valid.policy.reads("approvals") && card.approvers().is_empty() {
        gaps.push("it reads context.approvals, and there is no approver; `zkmcp approver add NAME` adds one".into());
    }
    gaps.extend(gaps_in_groups(card.team(), &Judge::from(valid)));
    gaps
}

fn gaps_in_groups(team: &Team, judge: &Judge) -> Vec<String> {
    let declared = judge.normalizer.approver_groups();
    let mut gaps = Vec::new();
    for group in declared {
        let mut people = team.people.values();
        let has_anyone = people.any(|person| person.can_sign() && person.groups.contains(group));
        if !has_anyone && judge.reads(&format!("approved_by.{group}")) {
            gaps.push(format!(
                "it reads context.approved_by.{group}, and no approver is in that group; \
                 `zkmcp approver add NAME --group {group}` adds one"
            ));
        }
    }
    for (name, person) in &team.people {
        gaps.extend(approvers::undeclared_groups(name, person, declared));
    }
    gaps
}
