//! What the page shows, as it is now.

use std::collections::{BTreeMap, HashMap};

use zkmcp_directory::{OperatorError, config::Config, locked::Locked, policy};
use zkmcp_facts::{Digest, Floor};
use zkmcp_gate::{Active, Clock, Desk, WaitingCall};
use zkmcp_ledger::{Filter, Listed, Minute, Reader};

use crate::budgets::{self, Budget};

pub(crate) const MOST_WAITING: usize = 50;
const MOST_DECISIONS: u32 = 40;
pub(crate) const MINUTES: i64 = 30;
/// Of the latest calls, for the charts.
const MOST_CHARTED: u32 = 300_000;

/// What takes a parse of the policy, and so is kept from one look to the next.
#[derive(Default)]
pub(crate) struct Memory {
    reasons: HashMap<Digest, String>,
    /// The commitment of the card that `policy` is of.
    card: Option<Digest>,
    /// `None` if it is not on this machine.
    policy: Option<Floor>,
}

pub(crate) struct Explained {
    pub(crate) decision: Listed,
    pub(crate) reason: String,
}

pub(crate) struct PageView {
    pub(crate) serial: u64,
    /// Those whose keys are on this machine.
    pub(crate) approvers: Vec<String>,
    pub(crate) waiting: Vec<WaitingCall>,
    /// Latest first.
    pub(crate) decisions: Vec<Explained>,
    pub(crate) budgets: Vec<Budget>,
    pub(crate) first_minute: i64,
    pub(crate) minutes: BTreeMap<i64, Minute>,
}

/// One more than is shown, if there are more.
pub(crate) async fn waiting(desk: &Desk) -> Result<Vec<WaitingCall>, OperatorError> {
    let mut waiting = Vec::new();
    let keep = |request: WaitingCall| {
        if !request.is_approved() {
            waiting.push(request);
        }
        waiting.len() <= MOST_WAITING
    };
    desk.requests(None, keep).await?;
    Ok(waiting)
}

impl PageView {
    pub(crate) fn read(
        config: &Config,
        active: &Active,
        waiting: Vec<WaitingCall>,
        memory: &mut Memory,
    ) -> Result<Self, OperatorError> {
        let reader = Reader::open(&config.ledger()?)?;
        let directory = &config.directory;
        let card = &active.card;
        let decisions = latest_decisions(config, &reader, &mut memory.reasons)?;
        if memory.card != Some(card.commitment()) {
            memory.policy = policy::in_the_clear(directory, card, &active.normalizer).ok();
            memory.card = Some(card.commitment());
        }
        let policies: Vec<_> = memory.policy.iter().chain(card.floor()).collect();
        let first_minute = Clock::system().now().as_second().div_euclid(60) + 1 - MINUTES;
        Ok(Self {
            serial: card.serial(),
            approvers: card
                .approvers()
                .keys()
                .filter(|name| Locked::path(directory, name).exists())
                .cloned()
                .collect(),
            waiting,
            decisions,
            budgets: budgets::read(&reader, config, &active.normalizer, &policies)?,
            first_minute,
            minutes: reader.minutes(first_minute, MOST_CHARTED)?,
        })
    }
}

fn latest_decisions(
    config: &Config,
    reader: &Reader,
    reasons: &mut HashMap<Digest, String>,
) -> Result<Vec<Explained>, OperatorError> {
    let mut rows = Vec::new();
    reader.list(
        &Filter {
            last: Some(MOST_DECISIONS),
            ..Filter::default()
        },
        |row| {
            rows.insert(0, row);
            Ok::<_, OperatorError>(())
        },
    )?;
    // A reason quotes the call, so it is forgotten once that is pruned.
    reasons.retain(|id, _| {
        rows.iter()
            .any(|row| row.nullifier == *id && row.agent.is_some())
    });
    let new: Vec<_> = rows
        .iter()
        .filter(|row| !reasons.contains_key(&row.nullifier))
        .collect();
    let found = policy::reasons(&config.directory, config, reader, &new)?;
    reasons.extend(new.iter().map(|row| row.nullifier).zip(found));
    let explain = |decision: Listed| {
        let reason = reasons
            .get(&decision.nullifier)
            .cloned()
            .unwrap_or_default();
        Explained { decision, reason }
    };
    Ok(rows.into_iter().map(explain).collect())
}
