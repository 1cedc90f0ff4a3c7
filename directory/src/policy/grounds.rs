//! Why a recorded or waiting call came out as it did, under the card of its time.

use std::collections::BTreeMap;

use zkmcp_facts::{Context, Digest, HOST, Shown, Tally};
use zkmcp_gate::{Active, Clock, WaitingCall, meter};
use zkmcp_ledger::{Denial, Listed, Reader};
use zkmcp_receipt::{Card, Code, Opening, Outcome};

use super::{
    deciding::DecidingRule,
    judge::{CheckJudgement, ClearVerdict, Judgement, Paths},
    recorded,
    sources::on_large_stack,
};
use crate::{config::Config, error::OperatorError};

/// About how many bytes of arguments are in memory at once.
const BYTES_AT_ONCE: usize = 32 << 20;

#[derive(Clone)]
pub struct Grounds {
    /// One clause, which names the deciding rules or whatever else decided.
    pub summary: String,
    /// There are none if no permit holds, or if it was not the policy that decided.
    pub rules: Vec<DecidingRule>,
    pub checks: Vec<CheckJudgement>,
    /// What the policy says of the call, whatever decided it. `None` if the call is pruned, or the policy is not
    /// on this machine.
    pub judgement: Option<Judgement>,
}

impl Grounds {
    fn only(summary: impl Into<String>) -> Self {
        Self {
            summary: summary.into(),
            rules: Vec::new(),
            checks: Vec::new(),
            judgement: None,
        }
    }

    fn judged(judgement: Judgement) -> Self {
        Self {
            summary: judgement.summary.clone(),
            rules: judgement.rules.clone(),
            checks: judgement.checks.clone(),
            judgement: Some(judgement),
        }
    }

    fn overruled(self, summary: String) -> Self {
        Self {
            summary,
            rules: Vec::new(),
            ..self
        }
    }
}

/// Those of each decision, in their order. A policy is parsed once for each run of decisions under one card.
pub fn grounds(
    config: &Config,
    reader: &Reader,
    rows: &[&Listed],
) -> Result<Vec<Grounds>, OperatorError> {
    let mut all = Vec::new();
    for run in rows.chunk_by(|a, b| a.card_serial == b.card_serial) {
        let Some(first) = run.first() else { continue };
        let card = reader.card(first.nullifier)?;
        let mut opened = Vec::new();
        let mut bytes = 0;
        for row in run {
            let opening = reader.opening(row.nullifier)?;
            if let Some(Opening { call, .. }) = &opening {
                bytes += call.arguments.get().len();
            }
            opened.push((*row, opening));
            if bytes >= BYTES_AT_ONCE {
                all.extend(under(config, reader, &card, &std::mem::take(&mut opened))?);
                bytes = 0;
            }
        }
        all.extend(under(config, reader, &card, &opened)?);
    }
    Ok(all)
}

/// Those of one decision. A waiting call's id is that of the decision that first held it.
pub fn grounds_of(config: &Config, reader: &Reader, id: Digest) -> Result<Grounds, OperatorError> {
    let unknown = || OperatorError::Wrong(format!("the ledger has no decision {id}"));
    let row = reader.listed(id)?.ok_or_else(unknown)?;
    grounds(config, reader, &[&row])?.pop().ok_or_else(unknown)
}

/// Those of the calls in the queue, by their ids. With a prefix, only of those whose id has it.
pub fn grounds_of_waiting(
    config: &Config,
    prefix: Option<&str>,
) -> Result<BTreeMap<Digest, Grounds>, OperatorError> {
    let reader = Reader::open(&config.ledger()?)?;
    let mut ids = Vec::new();
    reader.waiting(prefix, Clock::system().now(), |waiting| {
        ids.push(waiting.id);
        true
    })?;
    let mut rows = Vec::new();
    for id in ids {
        rows.extend(reader.listed(id)?);
    }
    let found = grounds(config, &reader, &Vec::from_iter(&rows))?;
    Ok(rows.iter().map(|row| row.nullifier).zip(found).collect())
}

/// Why no approval would let a waiting call run now, under the card in force and with what has been spent since.
/// `None` if one would, or if that cannot be told here.
pub fn prospect(
    config: &Config,
    reader: &Reader,
    active: &Active,
    waiting: &WaitingCall,
) -> Result<Option<Grounds>, OperatorError> {
    let Some(held) = reader.opening(waiting.id)? else {
        return Ok(None);
    };
    let normalizer = &active.normalizer;
    let now = Clock::system().now();
    let mut spent = BTreeMap::new();
    for usage in normalizer.usages() {
        let total = reader.spent(&meter(normalizer, usage, &waiting.agent, now))?;
        spent.insert(&usage.name, total);
    }
    let call = &waiting.call;
    let panel = active
        .card
        .team()
        .panel(&waiting.agent, normalizer.approver_groups());
    let pool = panel.pool(&Default::default());
    let judging = || {
        recorded::with_judge(config, &active.card, normalizer, |judge| {
            let context = Context {
                usage: judge.usage(call, |usage| Ok(spent.get(&usage.name).map_or(0, |n| *n)))?,
                time: normalizer.time(now),
                ..held.context.with(&Tally::default())
            };
            judge.judge(call, context, Paths::Recorded(None), &pool)
        })
    };
    let judgement = on_large_stack(judging).ok();
    Ok(judgement
        .filter(|judgement| judgement.verdict == ClearVerdict::Deny)
        .map(Grounds::judged))
}

fn under(
    config: &Config,
    reader: &Reader,
    card: &Card,
    decisions: &[(&Listed, Option<Opening>)],
) -> Result<Vec<Grounds>, OperatorError> {
    let kept: Vec<_> = decisions
        .iter()
        .filter_map(|(row, opening)| Some((*row, opening.as_ref()?)))
        .filter(|(row, opening)| !is_a_persons(row, opening))
        .collect();
    let mut judged = on_large_stack(|| recorded::judge(config, card, &kept)).map(Vec::into_iter);
    let mut all = Vec::new();
    for (row, opening) in decisions {
        let by_policy = match (opening, &mut judged) {
            (None, _) => Grounds::only("its opening has been pruned"),
            (Some(opening), _) if is_a_persons(row, opening) => Grounds::only(""),
            (Some(opening), Err(failure)) => Grounds {
                checks: unjudged(card, row, opening),
                ..Grounds::only(format!(
                    "the policy cannot be read here: {}",
                    failure.message()
                ))
            },
            (Some(_), Ok(judged)) => judged.next().map_or(Grounds::only(""), Grounds::judged),
        };
        all.push(
            match other_cause(reader, card, row, opening.as_ref(), &by_policy)? {
                Some(cause) => by_policy.overruled(cause),
                None => by_policy,
            },
        );
    }
    Ok(all)
}

/// What a person approves or denies is recorded without its usage, so no policy can judge it.
fn is_a_persons(row: &Listed, opening: &Opening) -> bool {
    row.outcome == Outcome::Approved
        || row.code == Some(Code::Declined) && opening.context.usage.is_empty()
}

/// A call's facts need no policy.
fn unjudged(card: &Card, row: &Listed, opening: &Opening) -> Vec<CheckJudgement> {
    let Ok(normalizer) = opening.normalizer.open(card) else {
        return Vec::new();
    };
    let checks = recorded::facts(&normalizer, opening).into_iter();
    checks
        .map(|facts| CheckJudgement::unjudged(facts, row.outcome == Outcome::Allowed))
        .collect()
}

/// What decided, where that was not the policy.
fn other_cause(
    reader: &Reader,
    card: &Card,
    row: &Listed,
    opening: Option<&Opening>,
    by_policy: &Grounds,
) -> Result<Option<String>, OperatorError> {
    if let (Outcome::Approved, Some(opening)) = (row.outcome, opening) {
        return Ok(Some(match opening.approvers(card) {
            Ok(signers) => format!("signed by {}", Vec::from_iter(signers).join(" and ")),
            Err(fault) => format!("its warrant does not verify: {fault}"),
        }));
    }
    if row.code == Some(Code::Declined)
        && let Some(Denial { by, reason }) = reader.denial(row.nullifier)?
    {
        let by = Shown(by.as_deref().unwrap_or("a person"));
        let reason = reason.map(|reason| format!(": \"{}\"", Shown(&reason)));
        return Ok(Some(format!(
            "refused by {by}{}",
            reason.unwrap_or_default()
        )));
    }
    let verdict = by_policy.judgement.as_ref().map(|judged| judged.verdict);
    let is_hooked = opening.is_some_and(|opening| opening.call.server == HOST);
    let is_overruled = match verdict {
        Some(ClearVerdict::Allow) => true,
        Some(ClearVerdict::Hold) => is_hooked,
        _ => false,
    };
    if row.code == Some(Code::Denied) && is_overruled {
        let cause =
            "it could have reached zkMCP's own files or settings, which no policy can allow";
        return Ok(Some(cause.into()));
    }
    Ok(row.code.and_then(code_in_words).map(str::to_owned))
}

/// `None` for a code that the policy or the facts are behind.
fn code_in_words(code: Code) -> Option<&'static str> {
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
        Code::UpstreamFailed
        | Code::LedgerUnavailable
        | Code::Overloaded
        | Code::GateUnavailable
        | Code::TokenRefused => "the gateway could not carry it",
    })
}
