//! The guard: at the server, with no policy and no prover, it permits only calls that come with a fresh, unused
//! receipt for exactly that call, and logs each.

mod answers;
mod usages;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock},
};

use answers::Answers;
use jiff::SignedDuration;
use serde_json::value::{RawValue, to_raw_value};
use usages::stated_usages;
use zkmcp_facts::{Call, Digest, Normalizer};
use zkmcp_ledger::{GuardAnswer, GuardState, GuardTerms, Honoured, LedgerError, Run};
use zkmcp_receipt::{Answer, Card, Code, Fault, Metering, Opening, Pins, Receipt, Warrant};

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
    pub server: String,
    pub card: PathBuf,
    /// Where it keeps its key, its log, and the receipts that have been used.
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
    state: Arc<Mutex<GuardState>>,
    answers: Answers,
}

struct Kept {
    file: Watched,
    newest: Arc<GuardsCard>,
}

/// A guard is given no normalizer. It takes its card's from the first opening.
struct GuardsCard {
    card: Card,
    normalizer: OnceLock<Normalizer>,
}

impl Guard {
    pub fn open(parts: GuardParts) -> Result<Self, SetupError> {
        let mut file = Watched::new(parts.card.clone());
        file.changed();
        // No state is made, and no start is logged, for a card that is not there or not the one.
        read_pinned(file.path(), &parts.pins)?;
        let terms = GuardTerms {
            server: &parts.server,
            pins: &parts.pins,
            max_age: parts.max_age,
            allows_elicited: parts.allows_elicited,
        };
        let state =
            GuardState::start(&parts.state, &terms, parts.clock.now()).map_err(|error| {
                SetupError::at(&parts.state, format!("{error}; --state names another file"))
            })?;
        let state = Arc::new(Mutex::new(state));
        let newest = take_up(&parts, &state)?;
        Ok(Self {
            parts,
            kept: Mutex::new(Kept { file, newest }),
            answers: Answers::start(state.clone()).map_err(LedgerError::from)?,
            state,
        })
    }

    /// That of the key which signs its log.
    pub fn fingerprint(&self) -> Digest {
        lock(&self.state).fingerprint()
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

    /// Logs what came of a permitted call, with the salted hash of its result if it had one. This does not wait.
    pub fn settle(&self, decision: Digest, answer: Answer, result: Option<Digest>) {
        self.answers.note(GuardAnswer {
            time: self.parts.clock.now(),
            nullifier: decision,
            answer,
            result,
        });
    }

    /// Returns once each call that was settled has its answer in the log.
    pub async fn flush(&self) {
        self.answers.flush().await;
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
        let newest = self.current_card();
        let body = receipt.body();
        receipt.verify(&newest.card).map_err(refuse)?;
        opening.open_to_run(&newest.card, &body).map_err(refuse)?;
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
        let honoured = self.spend(&newest, &receipt, &opening)?;
        if honoured.metering() == Metering::Understated {
            tracing::warn!(
                "with decision {}, the calls that this guard ran add up to more than the usage that the gateway \
                 stated; the call runs, and the guard's log says so",
                body.nullifier
            );
        }
        Ok(Permit::honoured(honoured, opening, receipt))
    }

    fn spend(
        &self,
        newest: &GuardsCard,
        receipt: &Receipt,
        opening: &Opening,
    ) -> Result<Honoured, Failure> {
        let normalizer = newest.normalizer(opening).map_err(refuse)?;
        let warrants: Vec<_> = opening.warrants.iter().map(Warrant::nullifier).collect();
        let run = Run {
            card: &newest.card,
            receipt,
            warrants: &warrants,
            usages: &stated_usages(normalizer, opening).map_err(refuse)?,
            max_age: self.parts.max_age,
            now: self.parts.clock.now(),
        };
        lock(&self.state).spend(&run).map_err(|error| match error {
            LedgerError::Replay => Failure::new(
                Code::Replay,
                "its receipt has been used, or a warrant in it",
            ),
            LedgerError::StaleCard => Failure::new(
                Code::InvalidPolicyState,
                "another guard of this server has a newer card",
            ),
            error => error.into(),
        })
    }

    fn current_card(&self) -> Arc<GuardsCard> {
        let mut kept = lock(&self.kept);
        if kept.file.changed() {
            match take_up(&self.parts, &self.state) {
                Ok(newest) => kept.newest = newest,
                Err(error) => {
                    kept.file.forget();
                    let serial = kept.newest.card.serial();
                    tracing::warn!("{error}; card {serial} stays in force");
                }
            }
        }
        kept.newest.clone()
    }
}

impl GuardsCard {
    fn normalizer(&self, opening: &Opening) -> Result<&Normalizer, Fault> {
        if let Some(known) = self.normalizer.get() {
            return Ok(known);
        }
        let opened = opening.normalizer.open(&self.card)?;
        Ok(self.normalizer.get_or_init(|| opened))
    }
}

fn read_pinned(path: &Path, pins: &Pins) -> Result<Card, SetupError> {
    let card = read_card(path)?;
    card.check_pins(pins)
        .map_err(|fault| SetupError::at(path, fault))?;
    Ok(card)
}

/// The newer of the card in its file and the one that the guard has kept.
fn take_up(parts: &GuardParts, state: &Mutex<GuardState>) -> Result<Arc<GuardsCard>, SetupError> {
    let path = &parts.card;
    let offered = read_pinned(path, &parts.pins)?;
    let card = lock(state)
        .offer_card(offered, parts.clock.now())
        .map_err(|error| SetupError::at(path, error))?;
    card.check_pins(&parts.pins)
        .map_err(|fault| SetupError::at(path, fault))?;
    Ok(Arc::new(GuardsCard {
        card,
        normalizer: OnceLock::new(),
    }))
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
