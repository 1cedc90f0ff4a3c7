//! Recorded decisions, judged again by the policy, the normalizer and the floor of their card.

use std::collections::BTreeMap;

use zkmcp_facts::{Facts, Floor, Normalizer, Shown, Value};
use zkmcp_ledger::Listed;
use zkmcp_policy::{MAX_SOURCE_BYTES, Policy, Purpose};
use zkmcp_receipt::{Card, Code, Opening};

use super::{
    judge::{ClearVerdict, Judge, Judgement, Paths},
    sources::SourceFile,
};
use crate::{
    config::Config,
    error::{At, OperatorError},
    layout::Directory,
};

fn policy_of<'a>(
    directory: &Directory,
    card: &Card,
    normalizer: &'a Normalizer,
) -> Result<Policy<'a>, OperatorError> {
    let source = SourceFile::read(directory.source(card.commitment()), MAX_SOURCE_BYTES)?;
    source
        .parse(normalizer, Purpose::Review)
        .map_err(|_| "it is not the policy of its card")
        .at(&source.path)
}

/// A card's private policy, as conditions.
pub fn in_the_clear(
    directory: &Directory,
    card: &Card,
    normalizer: &Normalizer,
) -> Result<Floor, OperatorError> {
    Ok(policy_of(directory, card, normalizer)?.to_floor())
}

pub(super) fn with_judge<T>(
    config: &Config,
    card: &Card,
    normalizer: &Normalizer,
    then: impl FnOnce(&Judge) -> Result<T, OperatorError>,
) -> Result<T, OperatorError> {
    then(&Judge {
        normalizer,
        policy: &policy_of(&config.directory, card, normalizer)?,
        floor: card.floor(),
        rules: None,
    })
}

/// The facts of each of a recorded call's checks. It has none if it could not be normalized.
pub fn facts(normalizer: &Normalizer, opening: &Opening) -> Vec<BTreeMap<String, Value>> {
    let Ok(Some(reading)) = normalizer.read(&opening.call) else {
        return Vec::new();
    };
    let checks = reading.checks(&opening.context).unwrap_or_default();
    checks.iter().map(Facts::described).collect()
}

/// The decisions are all of one card.
pub(super) fn judge(
    config: &Config,
    card: &Card,
    decisions: &[(&Listed, &Opening)],
) -> Result<Vec<Judgement>, OperatorError> {
    let Some((_, first)) = decisions.first() else {
        return Ok(Vec::new());
    };
    let normalizer = first.normalizer.open(card).map_err(OperatorError::wrong)?;
    let judge_one = |judge: &Judge, (listed, opening): &(&Listed, &Opening)| {
        let Opening { call, context, .. } = opening;
        if call.is_quoted() {
            return Ok(Judgement::without_facts(
                ClearVerdict::Invalid,
                format!(
                    "only this is kept of it, since it was malformed or too large: {}",
                    Shown(call.arguments.get())
                ),
            ));
        }
        if listed.code == Some(Code::InvalidRequest)
            && let Err(invalid) = normalizer.read_to_run(call)
        {
            return Ok(Judgement::without_facts(ClearVerdict::Invalid, invalid));
        }
        let disk = match listed.code {
            Some(_) if context.effects.is_none() => Some(config.disk(&call.server)?),
            _ => None,
        };
        let panel = card
            .team()
            .panel(&context.agent, normalizer.approver_groups());
        let pool = panel.pool(&opening.approvers(card).unwrap_or_default());
        judge.judge(call, context.clone(), Paths::Recorded(disk.as_ref()), &pool)
    };
    with_judge(config, card, &normalizer, |judge| {
        let each = decisions.iter();
        each.map(|decision| judge_one(judge, decision)).collect()
    })
}
