//! The way of a guarded call: normalize, prove, verify, record.

use std::{sync::Arc, time::Instant};

use tokio_util::sync::CancellationToken;
use zkmcp_facts::Digest;
use zkmcp_ledger::{Hold, Ledger, LedgerError, Metered, Record, Recorded, Verdict};
use zkmcp_receipt::{Code, Opening, Proved};

use super::{
    Admitted, Gateway, Mode, Permit, Prompt, Settings, blocking,
    cards::Active,
    normalize::Normalized,
    proving::{Proving, is_large},
    queue::{Place, Turn},
    ticket::Ticket,
};
use crate::{
    authority::dialog,
    metrics::timed,
    refusal::{Approval, Failure, Refusal},
};

/// How often one call is decided again. Each time, another call or a new card has got through.
const TRIES: usize = 1000;

/// One call on its way.
struct Passage<'a> {
    settings: &'a Arc<Settings>,
    admitted: &'a Admitted,
    cancelled: &'a CancellationToken,
    /// Its id if it is refused, and unless a warrant gives it one.
    decision: Digest,
    place: Place<'a>,
    began: Instant,
    /// It has one once it has been overtaken, or from the start if it is large and adds to a usage.
    ticket: Option<Ticket>,
}

impl Passage<'_> {
    fn take_ticket(&mut self, ledger: &Ledger, meters: &[Metered]) {
        let meters = meters.iter().map(|metered| metered.meter.clone()).collect();
        self.ticket.get_or_insert_with(|| Ticket::take(ledger, self.decision, meters));
    }
}

impl Gateway {
    pub(crate) async fn authorize(
        self: &Arc<Self>,
        settings: &Arc<Settings>,
        admitted: &Admitted,
        cancelled: &CancellationToken,
    ) -> Result<Permit, Refusal> {
        let decision = Digest::random();
        let refuse = |failure| Refusal::new(failure, decision);
        let place = self.queue.join(&admitted.caller.agent).map_err(refuse)?;
        let mut passage =
            Passage { settings, admitted, cancelled, decision, place, began: Instant::now(), ticket: None };
        for _ in 0..TRIES {
            if let Some(permit) = self.decide(&mut passage).await.map_err(refuse)? {
                return Ok(permit);
            }
        }
        Err(refuse(Failure::overloaded("other calls overtaking it")))
    }

    /// `None` if the card, or what the proof rests on, changed on the way. Then it is decided again.
    async fn decide(self: &Arc<Self>, passage: &mut Passage<'_>) -> Result<Option<Permit>, Failure> {
        let Passage { settings, admitted, cancelled, decision, .. } = *passage;
        let lining_up = async {
            // It holds nothing else while it waits here, so the calls ahead of it can end.
            if let Some(ticket) = &passage.ticket {
                ticket.is_called().await;
                return Ok(Default::default());
            }
            let own = passage.place.own_turn().await;
            let active = self.cards.current().await.map_err(Failure::unrecorded)?;
            let meters = self.meters.lock(&active, admitted).await;
            Ok::<_, Failure>((passage.place.shared_turn(own).await, meters))
        };
        // A call that is cancelled while it waits goes on only to be recorded.
        let lined_up = cancelled.run_until_cancelled(timed("queue", lining_up)).await;
        let (turn, meters) = lined_up.transpose()?.unwrap_or_default();
        let active = self.cards.current().await.map_err(Failure::unrecorded)?;
        let inputs = (self.clone(), active.clone(), settings.clone(), admitted.clone());
        let normalized = timed(
            "normalize",
            blocking(move || inputs.0.normalize(&inputs.1, &inputs.2, inputs.3, decision)),
        )
        .await?;
        let metered = &normalized.premises.meters;
        if passage.ticket.is_none()
            && normalized.provable.as_ref().is_ok_and(|(_, request)| is_large(request))
            && metered.iter().any(|metered| metered.adds > 0)
        {
            passage.take_ticket(&self.ledger, metered);
            return Ok(None);
        }
        let proved = match (&admitted.barred, &normalized.provable) {
            // What the policy denies out of hand is denied, whatever the server lists.
            (Some(failure), Err(denial))
                if (failure.code, denial.code, settings.mode)
                    == (Code::NotListed, Code::Denied, Mode::Strict) =>
            {
                Err(denial.clone())
            }
            (Some(failure), _) => Err(failure.clone()),
            (None, _) => {
                let proving = self.prove(passage, turn, &active, &normalized, !meters.is_empty());
                cancelled.run_until_cancelled(proving).await.unwrap_or_else(|| Err(Failure::cancelled()))
            }
        };
        // A prover that shares our directory refuses the old card as soon as a new one is written.
        if proved.as_ref().is_err_and(|failure| failure.code == Code::InvalidPolicyState)
            && self.cards.current().await.is_ok_and(|now| now.card.serial() != active.card.serial())
        {
            return Ok(None);
        }
        timed("record", self.record(passage, &active, normalized, proved)).await
    }

    /// `None` in audit mode. The proofs are verified against our own card and commitments.
    async fn prove(
        &self,
        passage: &Passage<'_>,
        turn: Turn,
        active: &Arc<Active>,
        normalized: &Normalized,
        holds_others_up: bool,
    ) -> Result<Option<Proved>, Failure> {
        if passage.settings.mode == Mode::Audit && !normalized.protected {
            return Ok(None);
        }
        let proofs = async {
            let (claim, request) = normalized.provable.clone()?;
            // A large call waits in a line of its own, and makes room in this one.
            let _turn = (!is_large(&request)).then_some(turn);
            let proving = Proving {
                prover: &self.prover,
                backlog: &self.backlog,
                place: &passage.place,
                agent: &passage.admitted.caller.agent,
                parts: active.card.parts(),
            };
            Ok::<_, Failure>((claim, timed("prove", proving.proofs(request)).await?))
        };
        let (claim, proofs) = match proofs.await {
            Err(denial) if denial.code == Code::Denied => {
                return Err(self.reconsider(normalized).await?.unwrap_or(denial));
            }
            proofs => proofs?,
        };
        let backlog = if holds_others_up { 0 } else { self.queue.len() };
        timed("verify", self.verifier.verify(active.clone(), claim, proofs, backlog)).await.map(Some)
    }

    /// What to say in place of a denial, if approvals would change it.
    async fn reconsider(&self, normalized: &Normalized) -> Result<Option<Failure>, Failure> {
        let Some((counts, request)) = normalized.with_approvals.clone() else { return Ok(None) };
        let needed =
            counts.into_iter().zip(self.prover.consider(request).await?).find(|(_, allowed)| *allowed);
        Ok(needed.map(|(needed, _)| match normalized.declined {
            true => Failure::new(Code::Declined, "a person has refused it"),
            false => Failure::needs_approval(needed),
        }))
    }

    async fn record(
        &self,
        passage: &mut Passage<'_>,
        active: &Active,
        normalized: Normalized,
        proved: Result<Option<Proved>, Failure>,
    ) -> Result<Option<Permit>, Failure> {
        let Passage { settings, admitted, cancelled, decision, began, .. } = *passage;
        let Normalized { mut opening, execution_commitment, premises, protected, .. } = normalized;
        let enforced = settings.mode == Mode::Strict
            || admitted.barred.is_some()
            || protected
            || cancelled.is_cancelled();
        let (verdict, mut failure) = match proved {
            Ok(Some(proved)) => (Verdict::Allowed(proved), None),
            Ok(None) => (Verdict::Unenforced(None), None),
            Err(failure) if enforced => (Verdict::Denied(failure.code), Some(failure)),
            Err(failure) => (Verdict::Unenforced(Some(failure.code)), Some(failure)),
        };
        let verdict =
            match failure.as_mut().and_then(|failure| failure.approval.as_deref_mut()).filter(|_| enforced) {
                Some(Approval { needed, prompt, .. }) => {
                    *prompt = (*needed == 1 && admitted.prompt == Prompt::Possible)
                        .then(|| dialog(&opening.context.agent, &opening.call))
                        .flatten();
                    let hold =
                        Hold { subject: premises.subject, needed: *needed, most: self.approvals.max_waiting };
                    Verdict::Held(prompt.is_none().then_some(hold))
                }
                None => verdict,
            };
        // Only a proved call takes its id from a warrant, and shows it to those who open it.
        if !matches!(verdict, Verdict::Allowed(_)) {
            (opening.nullifier, opening.warrants) = (decision, Vec::new());
        }
        let (opening, policy_commitment, took) =
            (Arc::new(opening), active.card.commitment(), Some(began.elapsed()));
        let record = Record {
            verdict,
            policy_commitment,
            execution_commitment,
            opening: opening.clone(),
            premises: Some(premises.clone()),
            took,
        };
        match (self.ledger.record(record).await, failure) {
            (Ok(recorded), Some(failure)) if enforced => Err(self.as_recorded(failure, &recorded, &opening)),
            (Ok(recorded), warning) => {
                let untrusted = settings.untrusted || active.normalizer.is_untrusted(&opening.call);
                Permit::recorded(
                    &self.ledger,
                    &recorded,
                    settings.guarded.then_some(&opening),
                    warning,
                    untrusted,
                )
                .map(Some)
            }
            (Err(LedgerError::StaleCard), _) => {
                self.cards.catch_up().await.map(|()| None).map_err(Failure::unrecorded)
            }
            (Err(LedgerError::Overtaken), _) => {
                passage.take_ticket(&self.ledger, &premises.meters);
                Ok(None)
            }
            (Err(LedgerError::Replay), _) => Err(Failure::new(Code::Replay, "its nullifier has been used")),
            (Err(error), _) => Err(Failure::unrecorded(error)),
        }
    }

    /// A refusal, with what the queue made of it. A call that is new there is announced.
    fn as_recorded(&self, mut failure: Failure, recorded: &Recorded, opening: &Opening) -> Failure {
        if recorded.decision().code == Some(Code::QueueFull) {
            return Failure::new(
                Code::QueueFull,
                "it needs approval, and too many of this agent's calls wait for one already",
            );
        }
        if let Some((approval, queued)) = failure.approval.as_mut().zip(recorded.queued()) {
            approval.id = Some(queued.id);
            for webhook in self.approvals.webhook.iter().filter(|_| queued.is_new) {
                webhook.announce(queued.id, &opening.context.agent, &opening.call, approval.needed);
            }
        }
        failure
    }
}
