//! The laptop's end: a call goes to the team's gate, and its answer is believed only as far as it verifies.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;
use zkmcp_facts::{Digest, DiskRefusal, LaptopMark, OnDisk};
use zkmcp_ledger::WhichCall;
use zkmcp_receipt::{Answer, Code};

use super::{
    enrolled::Enrolled,
    line::GateLine,
    protocol::{Application, Ask, Errand, Tidings, Tightening, Told, Welcome},
    reports::Reports,
    store::LaptopStore,
    verdict::Verdict,
    verification::{Asked, verify},
};
use crate::{
    approval::{Wait, Waits, Watch},
    attempt::{Attempt, Terms},
    cards::Active,
    decision::{Decision, Dialog, Held, Question, WhyHeld},
    delegation::DelegationToken,
    lock,
    reasons::Reasons,
    refusal::{Failure, Refusal, blocking},
    report::report,
};

/// How often one call is sent again because the gate has a newer card.
const RENEWALS: usize = 4;
const MAX_WAITS: u32 = 32;
const LONGEST_WAIT: Duration = Duration::from_secs(600);

pub struct TeamGate {
    line: Arc<GateLine>,
    store: Arc<dyn LaptopStore>,
    owner: Digest,
    enrolled: Mutex<Arc<Enrolled>>,
    reports: Reports,
    waits: Waits,
}

/// The gate's answer to one call. Only [`Self::verify`] makes a decision of it.
pub struct Unverified {
    active: Arc<Active>,
    asked: Asked,
    verdict: Verdict,
}

fn stored(why: impl ToString) -> Failure {
    let told = "this laptop cannot read or store the team's card; `zkmcp join` writes it anew";
    Failure::new(Code::InvalidPolicyState, told).logging(why)
}

impl TeamGate {
    /// With the card that is stored, so it needs no network.
    pub fn open(
        line: GateLine,
        store: Arc<dyn LaptopStore>,
        owner: Digest,
    ) -> Result<Self, Failure> {
        let welcome = store
            .changed()
            .map_err(stored)?
            .ok_or_else(|| stored("there is no card"))?;
        let line = Arc::new(line);
        Ok(Self {
            enrolled: Mutex::new(Arc::new(Enrolled::of(&welcome, owner).map_err(stored)?)),
            reports: Reports::new(line.clone(), store.clone()),
            waits: Waits::new(Watch::Gate(line.clone()), MAX_WAITS),
            line,
            store,
            owner,
        })
    }

    /// The latest card that any process of this laptop has taken. A bad or older file changes nothing.
    pub fn enrolled(&self) -> Arc<Enrolled> {
        let mut known = lock(&self.enrolled);
        if let Ok(Some(welcome)) = self.store.changed()
            && let Ok(enrolled) = Enrolled::of(&welcome, self.owner)
            && enrolled.follows(&known.active.card).is_ok()
        {
            *known = Arc::new(enrolled);
        }
        known.clone()
    }

    /// Asks the gate for its card, and takes it.
    pub async fn refresh(&self) -> Result<Arc<Enrolled>, Failure> {
        let known = self.enrolled();
        let welcome = self
            .line
            .hello(self.owner, known.active.card.serial())
            .await?;
        self.take_up(&welcome, &known)?;
        Ok(self.enrolled())
    }

    /// `known` is what the gate was told that we have. A later card that has come since is no fault of its answer.
    fn take_up(&self, welcome: &Welcome, known: &Enrolled) -> Result<(), Failure> {
        let offered = Enrolled::of(welcome, self.owner)?;
        offered.follows(&known.active.card)?;
        if offered.active.card.serial() == known.active.card.serial()
            && offered.membership == known.membership
        {
            return Ok(());
        }
        self.store.keep(welcome, &offered).map_err(stored)?;
        let mut current = lock(&self.enrolled);
        if offered.follows(&current.active.card).is_ok() {
            *current = Arc::new(offered);
        }
        Ok(())
    }

    /// As [`Gate::authorize`](crate::Gate::authorize). A call that is `cancelled` on the way is still decided.
    pub async fn authorize(
        &self,
        attempt: Attempt,
        terms: &Arc<Terms>,
        cancelled: &CancellationToken,
    ) -> Decision {
        let log = report(&attempt, Some(&attempt.caller.agent));
        let deciding = async {
            let answer = self.apply(attempt, terms).await?;
            blocking(move || Ok(answer.verify())).await
        };
        let decision = match deciding.await {
            Ok(Decision::Permit(permit)) if cancelled.is_cancelled() => {
                self.settle(WhichCall::Decision(permit.decision()), Answer::Cancelled);
                Decision::Refusal(Refusal::new(Failure::cancelled(), permit.decision()))
            }
            Ok(decision) => decision,
            Err(failure) => Decision::Refusal(Refusal::new(failure, Digest::random())),
        };
        log(&decision);
        decision
    }

    /// Sends the call, under the gate's card if that is newer than ours.
    pub async fn apply(&self, attempt: Attempt, terms: &Arc<Terms>) -> Result<Unverified, Failure> {
        let applying = async {
            for _ in 0..=RENEWALS {
                let enrolled = self.enrolled();
                let answer = self.apply_under(&enrolled, attempt.clone(), terms).await?;
                match &answer.verdict {
                    Verdict::Renew(welcome) => self.take_up(welcome, &enrolled)?,
                    Verdict::Refusal { failure, .. } if failure.code == Code::Cancelled => {
                        return Err(self.line.too_slow());
                    }
                    _ => {
                        self.reports.resend();
                        return Ok(answer);
                    }
                }
            }
            Err(keeps_changing())
        };
        let outcome = tokio::time::timeout(self.line.timeout(), applying).await;
        outcome.unwrap_or_else(|_| Err(self.line.too_slow()))
    }

    async fn apply_under(
        &self,
        enrolled: &Enrolled,
        mut attempt: Attempt,
        terms: &Arc<Terms>,
    ) -> Result<Unverified, Failure> {
        let began = tokio::time::Instant::now();
        let active = enrolled.active.clone();
        let server = &attempt.call.server;
        let mode = terms.mode.max(active.fleet_mode(server));
        attempt.barred = active.bar_on_laptops(server).or(attempt.barred);
        let disk = look_at_disk(&active, terms, &attempt).await?;
        // A tenth is kept for the answer's way back.
        let patience = (self.line.timeout() * 9 / 10).saturating_sub(began.elapsed());
        let application = application(enrolled, &attempt, terms, disk.clone(), patience);
        let sealed = self.line.seal(Ask::Authorize(Box::new(application)))?;
        Ok(Unverified {
            verdict: self.line.send(&sealed.bytes).await?,
            active,
            asked: Asked {
                attempt,
                mark: LaptopMark {
                    id: self.line.laptop(),
                    nonce: sealed.nonce,
                },
                disk,
                mode,
                untrusted: terms.untrusted,
            },
        })
    }

    pub(crate) fn wait(&self, agent: &str, at_most: Duration) -> Option<Wait<'_>> {
        let length = Duration::from_millis(self.enrolled().membership.wait_ms?);
        self.waits
            .begin(agent, length.min(at_most).min(LONGEST_WAIT))
    }

    pub(crate) fn stop_waiting(&self) {
        self.waits.stopping.cancel();
    }

    /// [`Self::flush`] waits until the gate has it, or it is kept for later.
    pub fn settle(&self, call: WhichCall, answer: Answer) {
        drop(self.report(Tidings::Outcome { call, answer }));
    }

    pub async fn flush(&self) {
        self.reports.flush().await;
    }

    pub(crate) fn report(
        &self,
        tidings: Tidings,
    ) -> impl Future<Output = Result<(), Failure>> + use<> {
        self.reports.send(tidings)
    }

    pub(crate) async fn errand<T: DeserializeOwned>(&self, errand: Errand) -> Result<T, Failure> {
        self.line.errand(errand).await
    }
}

fn keeps_changing() -> Failure {
    Failure::new(
        Code::GateUnavailable,
        "the team's gate keeps changing its card or its settings",
    )
}

/// What is wrong with a call that cannot be read is for the gate to say.
async fn look_at_disk(
    active: &Arc<Active>,
    terms: &Arc<Terms>,
    attempt: &Attempt,
) -> Result<Result<OnDisk, DiskRefusal>, Failure> {
    let active = active.clone();
    let terms = terms.clone();
    let call = attempt.call.clone();
    blocking(move || {
        Ok(match active.normalizer.read(&call) {
            Ok(Some(reading)) => terms.disk.resolve(&reading),
            Ok(None) | Err(_) => Ok(OnDisk::default()),
        })
    })
    .await
}

fn application(
    enrolled: &Enrolled,
    attempt: &Attempt,
    terms: &Terms,
    disk: Result<OnDisk, DiskRefusal>,
    patience: Duration,
) -> Application {
    let Attempt {
        caller,
        credentials,
        ..
    } = attempt;
    // If the file cannot be read, the gate refuses the call for having no token.
    let in_file = || DelegationToken::read(caller.token_file.as_ref()?).ok();
    let delegation = credentials.delegation.clone().or_else(in_file);
    Application {
        card: enrolled.active.card.commitment(),
        serial: enrolled.active.card.serial(),
        membership: enrolled.membership.clone(),
        patience_ms: patience.as_millis() as u64,
        call: attempt.call.clone(),
        disk,
        client: attempt.client.clone(),
        holder: caller.holder.0.clone(),
        origin: attempt.origin.clone(),
        prompt: attempt.prompt,
        warrants: credentials.warrants.clone(),
        delegation: delegation.map(|token| token.expose().into()),
        trace_id: attempt.trace_id.clone(),
        tightening: Tightening {
            mode: terms.mode,
            barred: attempt.barred.as_ref().map(Told::from),
            secret_arguments: attempt.secret_arguments.clone(),
            has_roots: attempt.has_roots,
            needs_delegation: caller.needs_delegation || caller.token_file.is_some(),
        },
    }
}

impl Unverified {
    /// The id of its decision, if the gate says that it lets the call through.
    pub fn permitted_as(&self) -> Option<Digest> {
        match &self.verdict {
            Verdict::Permit(leave) => Some(leave.decision),
            _ => None,
        }
    }

    /// This verifies proofs, so it does not run on the async runtime. It waits for rayon's threads, so it must
    /// not run on one of them either.
    pub fn verify(self) -> Decision {
        let Self {
            active,
            asked,
            verdict,
        } = self;
        let refuse = |failure, decision| Decision::Refusal(Refusal::new(failure, decision));
        match verdict {
            Verdict::Permit(leave) => {
                let decision = leave.decision;
                verify(&active, asked, *leave)
                    .map_or_else(|failure| refuse(failure, decision), Decision::Permit)
            }
            Verdict::Dialog { decision } => match Dialog::about(&asked.attempt, decision) {
                Some(dialog) => Decision::Question(Question::Dialog(dialog)),
                None => refuse(Failure::needs_approval(), decision),
            },
            Verdict::Held {
                decision,
                approval,
                unknown,
                reasons,
            } => Decision::Question(Question::Held(Held {
                decision,
                approval,
                attempt: Arc::new(asked.attempt),
                why: WhyHeld {
                    unknown,
                    reasons: Reasons::new(reasons),
                },
            })),
            Verdict::Refusal { decision, failure } => refuse(failure.into(), decision),
            Verdict::Renew(_) => refuse(keeps_changing(), Digest::random()),
        }
    }
}
