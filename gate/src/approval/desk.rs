//! What a person does to a ledger beside its gateways: approving and refusing calls, and ending taint.

use std::{collections::BTreeSet, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use zkmcp_facts::{Context, Digest, Salt, Shown};
use zkmcp_ledger::{
    AgentCall, CommittedOpening, DecisionRecord, Denial, Disposition, Ledger, LedgerError,
    Location, Settled,
};
use zkmcp_receipt::{Opening, SecretKey, Warrant, call_digest};

use super::{desk_error::DeskError, waiting_call::WaitingCall};
use crate::{
    cards::{Active, CardFiles, Cards},
    clock::Clock,
    setup_error::SetupError,
};

pub struct Desk {
    pub(super) ledger: Ledger,
    cards: Cards,
    pub(super) clock: Clock,
}

fn refused(why: impl ToString) -> LedgerError {
    LedgerError::Refused(why.to_string())
}

impl Desk {
    pub async fn open(
        location: Location,
        files: CardFiles,
        key: SecretKey,
        clock: Clock,
    ) -> Result<Self, SetupError> {
        let public = key.public();
        let ledger = Ledger::open(&location, key)?;
        let cards = Cards::open(files, public, ledger.clone()).await?;
        Ok(Self {
            ledger,
            cards,
            clock,
        })
    }

    /// The card in force, also if another replica put it there and the file here is older.
    pub async fn active(&self) -> Result<Arc<Active>, LedgerError> {
        let active = self.cards.current().await?;
        if self.ledger.highest_serial()? == active.card.serial() {
            return Ok(active);
        }
        self.cards.catch_up().await?;
        self.cards.current().await
    }

    /// Visits the calls in the queue, oldest first, for as long as `visit` says so.
    pub async fn requests(
        &self,
        prefix: Option<&str>,
        mut visit: impl FnMut(WaitingCall) -> bool,
    ) -> Result<(), LedgerError> {
        let active = self.active().await?;
        self.ledger.waiting(prefix, self.clock.now(), |waiting| {
            visit(WaitingCall::new(&active, waiting, self.clock.now()))
        })
    }

    pub async fn find(&self, prefix: &str) -> Result<WaitingCall, LedgerError> {
        let mut found = Vec::new();
        self.requests(Some(prefix), |request| {
            found.push(request);
            found.len() < 2
        })
        .await?;
        if found.len() > 1 {
            return Err(refused(
                "several waiting calls have an id that starts so; give more digits",
            ));
        }
        let none = || {
            refused(format!(
                "no call with the id {:.80} is waiting",
                Shown(prefix)
            ))
        };
        found.pop().ok_or_else(none)
    }

    /// What became of the call that waited under this id. `None` if it still waits, has lapsed, or is pruned.
    pub async fn settled(&self, id: Digest) -> Result<Option<Settled>, LedgerError> {
        self.ledger.settled(id)
    }

    /// Signs the call as it is in `request`, which is what the person has read.
    pub async fn approve(
        &self,
        request: &WaitingCall,
        approver: &SecretKey,
        lifetime: SignedDuration,
    ) -> Result<Timestamp, DeskError> {
        let active = self.active().await?;
        if active.card.team().holder_of(&approver.public()).is_none() {
            return Err(DeskError::NotAnApprover);
        }
        let expires = self.clock.now() + lifetime;
        let warrant =
            Warrant::sign(approver, &request.agent, &request.call, expires).map_err(refused)?;
        let expires = warrant.expires();
        self.give(request, warrant).await?;
        Ok(expires)
    }

    /// Adds a warrant that was signed elsewhere to a waiting call.
    pub async fn give(&self, request: &WaitingCall, warrant: Warrant) -> Result<(), DeskError> {
        let active = self.active().await?;
        let now = self.clock.now();
        let call = call_digest(&request.call).map_err(refused)?;
        let name = warrant
            .check(&active.card, &request.agent, call, now.as_second())
            .map_err(DeskError::Unfit)?;
        if request.approved_by.contains(name) {
            return Err(DeskError::AlreadyApproved(name.into()));
        }
        let verdict = Disposition::Approved(request.id);
        self.record(&active, request, now, verdict, vec![warrant])
            .await
    }

    /// The waiting call that a warrant is for, and the name of its approver.
    pub async fn find_for(&self, warrant: &Warrant) -> Result<(WaitingCall, String), DeskError> {
        let active = self.active().await?;
        let now = self.clock.now().as_second();
        let name = warrant
            .check(&active.card, warrant.agent(), warrant.call(), now)
            .map_err(DeskError::Unfit)?;
        if self.ledger.is_spent(warrant)? {
            return Err(DeskError::Used);
        }
        let subject = AgentCall::new(warrant.agent(), warrant.call());
        let id = self.ledger.approval_id(subject)?;
        let id = id.ok_or(DeskError::NoSuchCall)?;
        match self.find(&id.to_string()).await {
            Ok(request) => Ok((request, name.into())),
            Err(LedgerError::Refused(_)) => Err(DeskError::NotWaiting(self.ledger.settled(id)?)),
            Err(error) => Err(error.into()),
        }
    }

    /// The same call is then refused, and not queued, for that long.
    pub async fn deny(
        &self,
        request: &WaitingCall,
        length: SignedDuration,
        denial: Denial,
    ) -> Result<(), DeskError> {
        let now = self.clock.now();
        let verdict = Disposition::Declined {
            id: request.id,
            until: (now + length).as_second(),
            denial,
        };
        let active = self.active().await?;
        self.record(&active, request, now, verdict, Vec::new())
            .await
    }

    async fn record(
        &self,
        active: &Active,
        request: &WaitingCall,
        now: Timestamp,
        verdict: Disposition,
        warrants: Vec<Warrant>,
    ) -> Result<(), DeskError> {
        let context = Context::new(&request.agent, BTreeSet::new(), active.normalizer.time(now));
        let mut opening = Opening::new(
            Digest::random(),
            request.call.clone(),
            context,
            Salt::random(),
            active.salted.clone(),
        );
        opening.warrants = warrants;
        let record = DecisionRecord {
            verdict,
            policy_commitment: active.card.commitment(),
            opening: CommittedOpening::new(opening).map_err(refused)?,
            premises: None,
            took: None,
        };
        match self.ledger.record(record).await {
            Ok(_) => Ok(()),
            Err(LedgerError::StaleCard) => {
                self.cards.catch_up().await?;
                Err(DeskError::NewCard)
            }
            Err(LedgerError::Overtaken) => {
                Err(DeskError::NotWaiting(self.ledger.settled(request.id)?))
            }
            Err(LedgerError::Replay) => Err(DeskError::Used),
            Err(error) => Err(error.into()),
        }
    }

    /// False if the agent was not tainted.
    pub async fn reset(&self, agent: &str) -> Result<bool, LedgerError> {
        self.ledger
            .reset_taint(agent.into(), self.clock.now())
            .await
    }
}
