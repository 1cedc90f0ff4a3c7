//! The guard: at the server, with no policy and no prover, it permits only calls that come with a fresh, unused
//! receipt for exactly that call.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use jiff::SignedDuration;
use serde_json::value::{RawValue, to_raw_value};
use zkmcp_facts::{Call, Digest};
use zkmcp_ledger::{LedgerError, Spent};
use zkmcp_receipt::{Card, Code, Fault, Opening, Pins, Receipt};

use crate::{
    attempt::Attempt,
    cards::read_card,
    clock::Clock,
    decision::Decision,
    lock,
    permit::Permit,
    refusal::{Failure, Refusal, blocking},
    report::report,
    setup_error::SetupError,
    watch::Watched,
};

/// What a guard is made of.
pub struct GuardParts {
    pub card: PathBuf,
    /// Where it keeps the receipts that have been used.
    pub state: PathBuf,
    pub pins: Pins,
    /// How far a receipt's time may be from the clock.
    pub max_age: SignedDuration,
    /// It takes the gateway's word for an approval that was given in a client's dialog.
    pub allows_elicited: bool,
    pub clock: Clock,
}

pub struct Guard {
    parts: GuardParts,
    kept: Mutex<Kept>,
}

struct Kept {
    file: Watched,
    card: Arc<Card>,
    spent: Spent,
}

impl Guard {
    pub fn open(parts: GuardParts) -> Result<Self, SetupError> {
        let mut file = Watched::new(parts.card.clone());
        file.changed();
        // No state is made beside a card that is not there.
        read_card(file.path())?;
        let mut spent = Spent::open(&parts.state).map_err(|error| {
            SetupError::at(&parts.state, format!("{error}; --state names another file"))
        })?;
        let card = Arc::new(take_up(file.path(), &mut spent, &parts.pins)?);
        Ok(Self {
            parts,
            kept: Mutex::new(Kept { file, card, spent }),
        })
    }

    /// It never asks a question.
    pub async fn authorize(self: Arc<Self>, attempt: Attempt) -> Decision {
        let log = report(&attempt, None);
        let receipt = attempt.credentials.receipt.as_deref().map(Receipt::parse);
        let id = match &receipt {
            Some(Ok(receipt)) => receipt.body().nullifier,
            _ => Digest::random(),
        };
        let honouring = blocking(move || match (attempt.barred.clone(), receipt) {
            (Some(failure), _) => Err(failure),
            (None, Some(receipt)) => self.honour(&attempt, receipt.map_err(refuse)?),
            (None, None) => Err(unverified(
                "this server runs only calls that come through its zkMCP gateway, and this one has no receipt",
            )),
        });
        let decision = match honouring.await {
            Ok(permit) => Decision::Permit(permit),
            Err(failure) => Decision::Refusal(Refusal::new(failure, id)),
        };
        log(&decision);
        decision
    }

    fn honour(&self, attempt: &Attempt, receipt: Receipt) -> Result<Permit, Failure> {
        let Some(sent) = &attempt.credentials.opening else {
            return Err(unverified(
                "it has no opening; the gateway needs `guarded = true` for this server",
            ));
        };
        let whole = with_call(sent, &attempt.call)
            .map_err(|_| unverified("its opening is not an object"))?;
        let opening = Opening::parse(&whole).map_err(refuse)?;
        let card = self.current_card();
        let body = receipt.body();
        receipt.verify(&card).map_err(refuse)?;
        opening.open_to_run(&card, &body).map_err(refuse)?;
        if (opening.context.elicited || opening.context.prompted) && !self.parts.allows_elicited {
            return Err(unverified(
                "its approval is only the gateway's word, and this guard wants a signature",
            ));
        }
        if self.parts.clock.now().duration_since(body.issued_at).abs() > self.parts.max_age {
            return Err(unverified(format!(
                "its receipt is not fresh: it was issued at {}",
                body.issued_at
            )));
        }
        match lock(&self.kept)
            .spent
            .spend(&card, &body, &opening.also_spent())
        {
            Ok(honoured) => Ok(Permit::honoured(honoured, opening, receipt)),
            Err(LedgerError::Replay) => Err(Failure::new(
                Code::Replay,
                "its receipt has been used, or a warrant in it",
            )),
            Err(LedgerError::StaleCard) => Err(Failure::new(
                Code::InvalidPolicyState,
                "another guard of this server has a newer card",
            )),
            Err(error) => Err(error.into()),
        }
    }

    fn current_card(&self) -> Arc<Card> {
        let mut kept = lock(&self.kept);
        let Kept { file, card, spent } = &mut *kept;
        if file.changed() {
            match take_up(file.path(), spent, &self.parts.pins) {
                Ok(newest) => *card = Arc::new(newest),
                Err(error) => {
                    file.forget();
                    tracing::warn!("{error}; card {} stays in force", card.serial());
                }
            }
        }
        card.clone()
    }
}

/// The newer of the card at `path` and the one that the guard has kept.
fn take_up(path: &Path, spent: &mut Spent, pins: &Pins) -> Result<Card, SetupError> {
    let offered = read_card(path)?;
    offered
        .check_pins(pins)
        .map_err(|fault| SetupError::at(path, fault))?;
    let newest = spent
        .offer_card(offered)
        .map_err(|error| SetupError::at(path, error))?;
    newest
        .check_pins(pins)
        .map_err(|fault| SetupError::at(path, fault))?;
    Ok(newest)
}

/// The opening that was sent, about the call that the guard is asked to run.
fn with_call(opening: &str, call: &Call) -> Result<String, serde_json::Error> {
    let call = to_raw_value(call)?;
    let mut members: BTreeMap<String, &RawValue> = serde_json::from_str(opening)?;
    members.insert("call".into(), &call);
    serde_json::to_string(&members)
}

fn unverified(why: impl Into<String>) -> Failure {
    Failure::new(Code::VerificationFailed, why)
}

fn refuse(fault: Fault) -> Failure {
    match fault {
        Fault::Floor(why) => Failure::new(Code::Denied, why),
        fault => unverified(format!(
            "its receipt does not verify for this call: {fault}"
        )),
    }
}
