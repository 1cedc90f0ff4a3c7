//! What the page shows, as it is now.

use std::collections::{BTreeMap, HashMap};

use zkmcp_directory::{Directory, OperatorError, config::Config, locked::Locked, policy};
use zkmcp_facts::{Digest, Floor};
use zkmcp_gate::{Active, Clock, Desk, WaitingCall};
use zkmcp_ledger::{Filter, Listed, Minute, Reader};

use super::budgets::{self, Budget};

pub(super) const MOST_WAITING: usize = 50;
const MOST_DECISIONS: u32 = 40;
pub(super) const MINUTES: i64 = 30;
/// Of the latest calls, for the charts.
const MOST_CHARTED: u32 = 300_000;

/// What takes a parse of the policy, and so is kept from one look to the next.
#[derive(Default)]
pub(super) struct Memory {
    reasons: HashMap<Digest, String>,
    /// A card's commitment, and its policy if that is on this machine.
    policy: Option<(Digest, Option<Floor>)>,
}

pub(super) struct View {
    pub(super) serial: u64,
    /// Those whose keys are on this machine.
    pub(super) approvers: Vec<String>,
    pub(super) waiting: Vec<WaitingCall>,
    /// With their reasons, latest first.
    pub(super) decisions: Vec<(Listed, String)>,
    pub(super) budgets: Vec<Budget>,
    pub(super) first_minute: i64,
    pub(super) minutes: BTreeMap<i64, Minute>,
}

/// One more than is shown, if there are more.
pub(super) async fn waiting(desk: &Desk) -> Result<Vec<WaitingCall>, OperatorError> {
    let mut waiting = Vec::new();
    let keep = |request: WaitingCall| {
        waiting.extend(Some(request).filter(|request| !request.is_approved()));
        waiting.len() <= MOST_WAITING
    };
    desk.requests(None, keep).await?;
    Ok(waiting)
}

impl View {
    pub(super) fn read(
        directory: &Directory,
        config: &Config,
        active: &Active,
        waiting: Vec<WaitingCall>,
        memory: &mut Memory,
    ) -> Result<Self, OperatorError> {
        let reader = Reader::open(&config.ledger()?)?;
        let mut rows = Vec::new();
        let card = &active.card;
        reader.list(&Filter { last: Some(MOST_DECISIONS), ..Filter::default() }, |row| {
            rows.insert(0, row);
            Ok::<_, OperatorError>(())
        })?;
        memory.reasons.retain(|id, _| rows.iter().any(|row| row.nullifier == *id && row.agent.is_some()));
        let new: Vec<_> = rows.iter().filter(|row| !memory.reasons.contains_key(&row.nullifier)).collect();
        memory.reasons.extend(
            new.iter().map(|row| row.nullifier).zip(policy::reasons(directory, config, &reader, &new)?),
        );
        let with_reason = |row: Listed| {
            let reason = memory.reasons.get(&row.nullifier).cloned().unwrap_or_default();
            (row, reason)
        };
        let decisions = rows.into_iter().map(with_reason).collect();

        memory.policy.take_if(|(commitment, _)| *commitment != card.commitment());
        let (_, policy) = memory.policy.get_or_insert_with(|| {
            (card.commitment(), policy::in_the_clear(directory, card, &active.normalizer).ok())
        });
        let policies: Vec<_> = policy.iter().chain(card.floor()).collect();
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
