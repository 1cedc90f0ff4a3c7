//! What a person does to a ledger beside its gateways: approving and refusing calls, and ending taint.

use std::{collections::BTreeSet, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use zkmcp_facts::{Call, Context, Digest, Salt, Shown};
use zkmcp_ledger::{
    AgentCall, CommittedOpening, DecisionRecord, Disposition, Ledger, LedgerError, Location,
    Reader, Waiting,
};
use zkmcp_receipt::{Opening, SecretKey, Warrant, call_digest};

use super::sentence::sentence;
use crate::{
    cards::{Active, CardFiles, Cards},
    clock::Clock,
    setup_error::SetupError,
};

pub struct Desk {
    ledger: Ledger,
    location: Location,
    cards: Cards,
    clock: Clock,
}

/// A call in the queue, as the card in force sees it.
pub struct WaitingCall {
    pub id: Digest,
    pub agent: String,
    pub call: Call,
    pub since: Timestamp,
    pub sentence: String,
    pub needed: u32,
    /// Those whose warrants hold now.
    pub approved_by: BTreeSet<String>,
}

impl WaitingCall {
    fn new(active: &Active, waiting: Waiting, now: Timestamp) -> Self {
        let Waiting {
            id,
            agent,
            call,
            needed,
            since,
            warrants,
        } = waiting;
        let mut approved_by = BTreeSet::new();
        // A call may be large, so it is hashed only if there is a warrant to hold against it.
        if !warrants.is_empty()
            && let Ok(digest) = call_digest(&call)
        {
            for warrant in &warrants {
                if let Ok(name) = warrant.check(&active.card, &agent, digest, now.as_second()) {
                    approved_by.insert(name.to_owned());
                }
            }
        }
        let sentence = sentence(Some(&active.normalizer), &agent, &call);
        let since = Timestamp::from_second(since).unwrap_or_default();
        Self {
            id,
            agent,
            call,
            since,
            sentence,
            needed,
            approved_by,
        }
    }

    pub fn is_approved(&self) -> bool {
        self.approved_by.len() >= self.needed as usize
    }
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
            location,
            cards,
            clock,
        })
    }

    pub async fn active(&self) -> Result<Arc<Active>, LedgerError> {
        self.cards.current().await
    }

    /// Visits the calls in the queue, oldest first, for as long as `visit` says so.
    pub async fn requests(
        &self,
        prefix: Option<&str>,
        mut visit: impl FnMut(WaitingCall) -> bool,
    ) -> Result<(), LedgerError> {
        let active = self.active().await?;
        Reader::open(&self.location)?.waiting(prefix, self.clock.now(), |waiting| {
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

    /// Signs the call as it is in `request`, which is what the person has read.
    pub async fn approve(
        &self,
        request: &WaitingCall,
        approver: &SecretKey,
        lifetime: SignedDuration,
    ) -> Result<Timestamp, LedgerError> {
        let active = self.active().await?;
        let now = self.clock.now();
        let name = active
            .card
            .approver(&approver.public())
            .ok_or_else(|| refused("this key is not an approver's in the card in force"))?;
        if request.approved_by.contains(name) {
            return Err(refused(format!(
                "{name} has approved this call already; a second approval takes a second person"
            )));
        }
        let warrant = Warrant::sign(approver, &request.agent, &request.call, now + lifetime)
            .map_err(refused)?;
        self.record(
            &active,
            request,
            now,
            Disposition::Approved(request.id),
            vec![warrant.clone()],
        )
        .await?;
        Ok(warrant.expires())
    }

    /// The same call is then refused, and not queued, for that long.
    pub async fn deny(
        &self,
        request: &WaitingCall,
        length: SignedDuration,
    ) -> Result<(), LedgerError> {
        let subject = AgentCall::new(&request.agent, call_digest(&request.call).map_err(refused)?);
        let now = self.clock.now();
        let verdict = Disposition::Declined {
            subject,
            until: (now + length).as_second(),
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
    ) -> Result<(), LedgerError> {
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
                Err(refused("the card has just changed; try again"))
            }
            Err(error) => Err(error),
        }
    }

    /// False if the agent was not tainted.
    pub async fn reset(&self, agent: &str) -> Result<bool, LedgerError> {
        self.ledger
            .reset_taint(agent.into(), self.clock.now())
            .await
    }
}
