//! The way of a call through the gate. `Passage::decide` has all of it, from top to bottom.

use std::{sync::Arc, time::Instant};

use tokio::sync::MutexGuard;
use tokio_util::sync::CancellationToken;
use zkmcp_facts::{Action, Digest};
use zkmcp_ledger::Metered;
use zkmcp_receipt::{Code, Opening, Proved};

use crate::{
    approval::{Waits, need},
    attempt::{Attempt, Prompt, Terms},
    cards::{Active, Cards},
    context::ContextReader,
    decision::Decision,
    metrics::timed,
    mode::Ruling,
    normalize::{Normalized, Statement, normalize},
    opinion::{Adviser, Advisers},
    prover::{BatchVerifier, ProverLink},
    reasons::Reasons,
    record::{Case, Recorder, Recording},
    refusal::{Failure, Refusal, blocking},
    telling::Teller,
    turns::{Backlog, Meters, Proving, Queue, QueuePlace, Ticket, Turn, is_large},
};

/// How often one call is decided again. Each time, another call or a new card has got through.
const TRIES: usize = 1000;

pub(crate) struct Pipeline {
    pub(crate) cards: Cards,
    pub(crate) queue: Queue,
    pub(crate) backlog: Backlog,
    pub(crate) meters: Meters,
    pub(crate) context: Arc<ContextReader>,
    pub(crate) prover: Arc<ProverLink>,
    pub(crate) advisers: Advisers,
    pub(crate) verifier: BatchVerifier,
    pub(crate) recorder: Recorder,
    /// The held calls that have left the pipeline, and whose callers still wait.
    pub(crate) waits: Waits,
}

/// One call on its way.
struct Passage<'a> {
    pipeline: &'a Pipeline,
    attempt: Arc<Attempt>,
    terms: &'a Arc<Terms>,
    cancelled: &'a CancellationToken,
    /// Its decision's id, unless it is proved with a warrant, which gives it one.
    id: Digest,
    place: QueuePlace<'a>,
    began: Instant,
    /// Those of the usages that it adds to. This process's other calls on them wait here, and need no ticket.
    meters: Vec<MutexGuard<'a, ()>>,
    /// It has one once it has been overtaken, or from the start if it is large and adds to a usage.
    ticket: Option<Ticket>,
}

enum Outcome {
    Decided(Decision),
    /// The card, or something that the proof rests on, has changed. The call is decided again.
    Again,
}

impl Pipeline {
    pub(crate) async fn authorize(
        &self,
        attempt: Attempt,
        terms: &Arc<Terms>,
        cancelled: &CancellationToken,
    ) -> Decision {
        let id = Digest::random();
        let caller = attempt.caller.clone();
        let deciding = async {
            let mut passage = Passage {
                pipeline: self,
                attempt: Arc::new(attempt),
                terms,
                cancelled,
                id,
                place: self.queue.join(&caller.agent)?,
                began: Instant::now(),
                meters: Vec::new(),
                ticket: None,
            };
            for _ in 0..TRIES {
                if let Outcome::Decided(decision) = passage.decide().await? {
                    return Ok(decision);
                }
            }
            Err(Failure::overloaded("other calls overtaking it"))
        };
        deciding
            .await
            .unwrap_or_else(|failure| Decision::Refusal(Refusal::new(failure, id)))
    }
}

impl Passage<'_> {
    /// An error is a refusal that could not be recorded.
    async fn decide(&mut self) -> Result<Outcome, Failure> {
        let turn = timed("queue", self.line_up()).await?;
        let active = self.pipeline.cards.current().await?;

        if self
            .attempt
            .laptop
            .as_ref()
            .is_some_and(|laptop| laptop.card != active.card.commitment())
        {
            return Err(Failure::new(
                Code::InvalidPolicyState,
                "its laptop has read it under another card",
            ));
        }
        let normalized = timed("normalize", self.normalize(&active)).await?;
        let constraint = normalized.constraint(&self.attempt);

        // Any call that spends from the same budget first would spoil a slow proof. So a large call
        // takes a ticket, which holds the others back, and lines up again with that.
        let mode = self.terms.mode;
        if self.ticket.is_none()
            && mode.proves(&constraint)
            && normalized.is_slow_to_prove_on_a_usage()
        {
            self.take_ticket(&normalized.premises.meters);
            return Ok(Outcome::Again);
        }

        // Nothing is proved until the mode awaits it.
        let proving = self.prove_and_verify(&active, &normalized, turn);
        let ruling = match self
            .cancelled
            .run_until_cancelled(mode.apply(constraint, proving))
            .await
        {
            Some(ruling) => ruling,
            None => Ruling::Refuse(
                self.attempt
                    .barred
                    .clone()
                    .unwrap_or_else(Failure::cancelled),
            ),
        };
        if self.is_about_a_replaced_card(&ruling, &active).await {
            return Ok(Outcome::Again);
        }

        if let Some(prompt) = self.other_prompt(&ruling, &normalized) {
            Arc::make_mut(&mut self.attempt).prompt = prompt;
            return Ok(Outcome::Again);
        }

        timed("record", self.record(&active, normalized, ruling)).await
    }

    /// A call that is cancelled while it waits goes on only to be recorded.
    async fn line_up(&mut self) -> Result<Turn, Failure> {
        let cancelled = self.cancelled;
        let waiting = async {
            if let Some(ticket) = &self.ticket {
                // From now on it waits only for the provers, so the calls behind it cannot hold it up.
                ticket.is_called().await;
                return Ok(Turn::default());
            }
            self.meters.clear();
            let own_turn = self.place.own_turn().await;
            let active = self.pipeline.cards.current().await?;
            self.meters = self.pipeline.meters.lock(&active, &self.attempt).await;
            Ok(self.place.shared_turn(own_turn).await)
        };
        cancelled
            .run_until_cancelled(waiting)
            .await
            .unwrap_or_else(|| Ok(Turn::default()))
    }

    async fn normalize(&self, active: &Arc<Active>) -> Result<Normalized, Failure> {
        let context = self.pipeline.context.clone();
        let active = active.clone();
        let terms = self.terms.clone();
        let attempt = self.attempt.clone();
        let id = self.id;
        let call = &attempt.call;
        let action = active
            .normalizer
            .action(&call.server, call.method, &call.name);
        let mut adviser = Adviser::default();
        if action.is_some_and(Action::has_effects) && terms.mode.needs_the_policy() {
            adviser = self.pipeline.advisers.next().await;
        }
        blocking(move || normalize(&context, &active, &terms.disk, &adviser, &attempt, id)).await
    }

    fn take_ticket(&mut self, metered: &[Metered]) {
        if self.ticket.is_none() {
            let meters = metered
                .iter()
                .map(|metered| metered.meter.clone())
                .collect();
            self.ticket = Some(Ticket::take(
                &self.pipeline.recorder.ledger,
                self.id,
                meters,
            ));
        }
    }

    /// The ruling of strict mode.
    async fn prove_and_verify(
        &self,
        active: &Arc<Active>,
        normalized: &Normalized,
        turn: Turn,
    ) -> Ruling {
        let proved = match normalized.statement.clone() {
            Ok(statement) => self.proved(active, statement, turn).await,
            Err(failure) => Err(failure),
        };
        match proved {
            // A person's refusal stands, even if the call has since ceased to need them.
            Ok(proved) => match &normalized.declined {
                Some(declined) => Ruling::Refuse(Failure::declined(declined)),
                None => Ruling::Allow(proved),
            },
            Err(denial) if denial.code == Code::Denied => {
                let ruling = self.reconsider(active, normalized, denial).await;
                self.teller(active, normalized).tell(ruling).await
            }
            Err(failure) => Ruling::Refuse(failure),
        }
    }

    /// The prover is not trusted: its proofs are verified against our own card and commitments.
    async fn proved(
        &self,
        active: &Arc<Active>,
        statement: Statement,
        turn: Turn,
    ) -> Result<Proved, Failure> {
        let Pipeline {
            prover,
            backlog,
            verifier,
            queue,
            ..
        } = self.pipeline;
        // A large call waits in a line of its own, and makes room in this one.
        let turn = (!is_large(&statement.request)).then_some(turn);
        let agent = &self.attempt.caller.agent;
        let has_ticket = self.ticket.is_some();
        let proving = Proving {
            prover,
            backlog,
            place: &self.place,
            agent,
            has_ticket,
            card: &active.card,
        };
        let proofs = timed("prove", proving.proofs(statement.request)).await?;
        drop(turn);
        // Proofs wait to be verified in a batch, unless other calls wait for this one.
        let holds_others_up = !self.meters.is_empty() || has_ticket;
        let waiting_calls = if holds_others_up { 0 } else { queue.len() };
        timed(
            "verify",
            verifier.verify(active.clone(), statement.body, proofs, waiting_calls),
        )
        .await
    }

    fn teller<'t>(&'t self, active: &'t Arc<Active>, normalized: &'t Normalized) -> Teller<'t> {
        Teller {
            prover: &self.pipeline.prover,
            advisers: &self.pipeline.advisers,
            active,
            normalized,
            conceals: self.pipeline.recorder.approvals.conceal,
        }
    }

    /// Finds out whether approvals would change a denial.
    async fn reconsider(
        &self,
        active: &Arc<Active>,
        normalized: &Normalized,
        denial: Failure,
    ) -> Ruling {
        if !normalized.is_approvable {
            return Ruling::Refuse(denial);
        }
        let active = active.clone();
        let adviser = self.pipeline.advisers.next().await;
        let opening = Opening::clone(&normalized.opening);
        let pool = normalized.pool.clone();
        let needed = blocking(move || need(&active, &adviser, &opening, &pool)).await;
        match (needed, &normalized.declined) {
            (Err(failure), _) => Ruling::Refuse(failure),
            (Ok(None), _) => Ruling::Refuse(denial),
            (Ok(Some(_)), Some(declined)) => Ruling::Refuse(Failure::declined(declined)),
            (Ok(Some(need)), None) => Ruling::Ask(need, Reasons::default()),
        }
    }

    /// A client is told to ask only if that is what lets the call through. So a call that is not allowed
    /// is tried once as prompted, and if that does not help it is decided as it came.
    fn other_prompt(&self, ruling: &Ruling, normalized: &Normalized) -> Option<Prompt> {
        let is_denied = match ruling {
            Ruling::Ask(..) => true,
            Ruling::Refuse(failure) => {
                failure.code == Code::Denied && self.attempt.barred.is_none()
            }
            Ruling::Allow(_) | Ruling::Unenforced(_) => false,
        };
        match self.attempt.prompt {
            Prompt::ClientCanAsk if is_denied && normalized.declined.is_none() => {
                Some(Prompt::ClientWillAsk)
            }
            Prompt::ClientWillAsk if !matches!(ruling, Ruling::Allow(_)) => {
                Some(Prompt::Impossible)
            }
            _ => None,
        }
    }

    /// A prover that shares our directory refuses the old card as soon as a new one is written.
    async fn is_about_a_replaced_card(&self, ruling: &Ruling, active: &Active) -> bool {
        ruling
            .failure()
            .is_some_and(|failure| failure.code == Code::InvalidPolicyState)
            && self
                .pipeline
                .cards
                .current()
                .await
                .is_ok_and(|now| now.card.serial() != active.card.serial())
    }

    async fn record(
        &mut self,
        active: &Active,
        normalized: Normalized,
        ruling: Ruling,
    ) -> Result<Outcome, Failure> {
        let metered = normalized.premises.meters.clone();
        let case = Case {
            attempt: &self.attempt,
            terms: self.terms,
            active,
            id: self.id,
            took: self.began.elapsed(),
        };
        match self
            .pipeline
            .recorder
            .record(case, normalized, ruling)
            .await?
        {
            Recording::Done(decision) => return Ok(Outcome::Decided(decision)),
            Recording::StaleCard => self.pipeline.cards.catch_up().await?,
            Recording::Overtaken => self.take_ticket(&metered),
        }
        Ok(Outcome::Again)
    }
}
