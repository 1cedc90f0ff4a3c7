//! Recorded decisions, judged again by the policy, the normalizer and the floor of their card.

use zkmcp_facts::{Floor, Normalizer, Shown};
use zkmcp_ledger::{Listed, Reader};
use zkmcp_policy::{MAX_SOURCE_BYTES, Policy, Purpose};
use zkmcp_receipt::{Card, Code, Opening, Outcome};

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
        .parse(normalizer, Purpose::Private)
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

/// The decisions are all of one card.
pub fn judge(
    directory: &Directory,
    config: &Config,
    card: &Card,
    decisions: &[(&Listed, Opening)],
) -> Result<Vec<Judgement>, OperatorError> {
    let Some((_, first)) = decisions.first() else {
        return Ok(Vec::new());
    };
    let normalizer = first.normalizer.open(card).map_err(OperatorError::wrong)?;
    let judge = Judge {
        normalizer: &normalizer,
        policy: &policy_of(directory, card, &normalizer)?,
        floor: card.floor(),
        rules: None,
    };
    let judge_one = |(listed, opening): &(&Listed, Opening)| {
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
    decisions.iter().map(judge_one).collect()
}

/// What decided, where that was not the policy.
fn other_cause(code: Code) -> Option<&'static str> {
    Some(match code {
        Code::Denied | Code::ApprovalRequired | Code::InvalidRequest => return None,
        Code::Declined => "a person refused it, or did not answer",
        Code::QueueFull => "it needs approval, and too many of this agent's calls were waiting",
        Code::Replay => "its warrant had been used",
        Code::ForgedWarrant => "its warrant was not signed by an approver",
        Code::ExpiredWarrant => "its warrant had expired",
        Code::OtherCall => "its warrant was for another call",
        Code::OtherAgent => "its warrant was for another agent",
        Code::NoDelegation => "it came without a delegation token",
        Code::InvalidDelegation => "its delegation token was not valid",
        Code::ExpiredDelegation => "its delegation token had expired",
        Code::RevokedDelegation => "its delegation token had been revoked",
        Code::OutOfScope => "its delegation token did not cover it",
        Code::NotListed => "the server does not list that tool",
        Code::ToolHidden => "the tool was new, changed or suspect",
        Code::Withheld => "its result was withheld",
        Code::ReferenceRefused => "it named a secret that is not bound to that argument",
        Code::ValueUnreadable => "the vault could not give the secret that it named",
        Code::Cancelled => "it was cancelled before it was sent",
        Code::InvalidPolicyState => "the prover had another policy than the card's",
        Code::ProverUnavailable | Code::GenerationFailed => "the prover gave no proof",
        Code::VerificationFailed => "its proof did not verify",
        Code::UpstreamFailed | Code::LedgerUnavailable | Code::Overloaded => {
            "the gateway could not carry it"
        }
    })
}

/// Why each of these came out as it did, in their order.
pub fn reasons(
    directory: &Directory,
    config: &Config,
    reader: &Reader,
    rows: &[&Listed],
) -> Result<Vec<String>, OperatorError> {
    let mut reasons = Vec::new();
    for run in rows.chunk_by(|a, b| a.card_serial == b.card_serial) {
        let Some(card) = run
            .first()
            .map(|row| reader.card(row.nullifier))
            .transpose()?
        else {
            continue;
        };
        let mut known = Vec::new();
        let mut by_policy = Vec::new();
        for row in run {
            known.push(
                match (
                    row.code.and_then(other_cause),
                    reader.opening(row.nullifier)?,
                ) {
                    (Some(cause), _) => Some(cause.into()),
                    (_, None) => Some("its opening has been pruned".into()),
                    (_, Some(opening)) if row.outcome == Outcome::Approved => {
                        let signers = opening.approvers(&card).map_err(OperatorError::wrong)?;
                        Some(format!(
                            "signed by {}",
                            Vec::from_iter(signers).join(" and ")
                        ))
                    }
                    (_, Some(opening)) => {
                        by_policy.push((*row, opening));
                        None
                    }
                },
            );
        }
        let judged = judge(directory, config, &card, &by_policy);
        let unknown = judged
            .as_ref()
            .err()
            .map(|failure| format!("the policy cannot be read here: {}", failure.message()));
        let mut judged = judged
            .into_iter()
            .flatten()
            .map(|judgement| judgement.reason);
        reasons.extend(known.into_iter().map(|known| {
            known
                .or_else(|| judged.next())
                .or_else(|| unknown.clone())
                .unwrap_or_default()
        }));
    }
    Ok(reasons)
}
