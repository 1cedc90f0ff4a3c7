//! Putting a ruling in the ledger, and making the decision from what the ledger took.

use std::{sync::Arc, time::Duration};

use zkmcp_facts::{Digest, Effects, Tally};
use zkmcp_ledger::{DecisionRecord, Disposition, Hold, Ledger, LedgerError, Recorded};
use zkmcp_receipt::Code;

use crate::{
    approval::{Announcement, Approvals},
    attempt::{Attempt, Terms},
    cards::Active,
    clock::Clock,
    decision::{Decision, Dialog, Held, Question, WhyHeld},
    fleet::Telling,
    mode::Ruling,
    normalize::Normalized,
    permit::Permit,
    refusal::{Failure, Refusal},
};

pub(crate) struct Recorder {
    pub(crate) ledger: Ledger,
    pub(crate) approvals: Approvals,
    pub(crate) clock: Clock,
}

/// The call that a ruling is about.
pub(crate) struct Case<'a> {
    pub(crate) attempt: &'a Arc<Attempt>,
    pub(crate) terms: &'a Terms,
    pub(crate) active: &'a Active,
    pub(crate) id: Digest,
    pub(crate) took: Duration,
}

pub(crate) enum Recording {
    Done(Decision),
    /// Another process has put a newer card in force.
    StaleCard,
    /// The usage, taint or approvals that the ruling rests on have changed.
    Overtaken,
}

impl Recorder {
    pub(crate) async fn record(
        &self,
        case: Case<'_>,
        normalized: Normalized,
        ruling: Ruling,
    ) -> Result<Recording, Failure> {
        let Normalized {
            mut opening,
            premises,
            ..
        } = normalized;
        if !matches!(ruling, Ruling::Allow(_)) {
            // Only a proved call takes its id from a warrant, and shows it to those who open it.
            opening = opening.without_warrants(case.id);
        }
        let failure = ruling.failure().cloned();
        let effects = opening.context.effects.as_ref();
        let why_held = WhyHeld {
            unknown: effects.and_then(Effects::unknown).map(str::to_owned),
            reasons: ruling.reasons_to_wait(),
        };
        let dialog = match &ruling {
            // An approval in a client counts for no group, and never adds to a warrant.
            Ruling::Ask(need, _)
                if opening.context.approvals == 0 && need.is_met_by(&Tally::plain(1)) =>
            {
                Dialog::about(case.attempt, case.id)
            }
            _ => None,
        };
        let verdict = match ruling {
            Ruling::Allow(proved) => Disposition::Allowed(proved),
            Ruling::Unenforced(failure) => {
                Disposition::Unenforced(failure.map(|failure| failure.code))
            }
            Ruling::Refuse(failure) => Disposition::Denied(failure.code),
            Ruling::Ask(..) if dialog.is_some() => Disposition::Asking,
            Ruling::Ask(need, _) => Disposition::Held(Hold {
                subject: premises.subject,
                need,
                most: self.approvals.max_waiting,
            }),
        };
        let untrusted = case.terms.untrusted || case.active.taints(&opening);
        let record = DecisionRecord {
            verdict,
            policy_commitment: case.active.card.commitment(),
            opening,
            premises: Some(premises),
            took: Some(case.took),
        };
        let recorded = match &case.attempt.laptop {
            None => self.ledger.record(record).await,
            Some(laptop) => {
                let told = Telling::text(failure.as_ref(), &why_held, untrusted);
                self.ledger
                    .record_request(laptop.request.clone(), record, told)
                    .await
            }
        };
        match recorded {
            Ok(recorded) => Ok(Recording::Done(
                self.decision(&case, recorded, failure, dialog, why_held, untrusted),
            )),
            Err(LedgerError::StaleCard) => Ok(Recording::StaleCard),
            Err(LedgerError::Overtaken) => Ok(Recording::Overtaken),
            Err(LedgerError::Replay) => {
                Err(Failure::new(Code::Replay, "its nullifier has been used"))
            }
            Err(error) => Err(error.into()),
        }
    }

    fn decision(
        &self,
        case: &Case,
        recorded: Recorded,
        failure: Option<Failure>,
        dialog: Option<Dialog>,
        why: WhyHeld,
        untrusted: bool,
    ) -> Decision {
        let Attempt { call, caller, .. } = &**case.attempt;
        let refuse = |failure| Decision::Refusal(Refusal::new(failure, case.id));
        match (recorded, dialog) {
            (Recorded::Cleared(cleared), _) => {
                Decision::Permit(Permit::cleared(cleared, failure, untrusted))
            }
            (Recorded::Queued(queued), _) => {
                if queued.is_new
                    && let Some(webhook) = &self.approvals.webhook
                {
                    let notice = Announcement {
                        id: queued.id,
                        agent: &caller.agent,
                        call,
                        needed: queued.needed,
                        normalizer: &case.active.normalizer,
                    };
                    webhook.announce(&notice, &self.clock);
                }
                Decision::Question(Question::Held(Held {
                    decision: case.id,
                    approval: queued.id,
                    attempt: case.attempt.clone(),
                    why,
                }))
            }
            (Recorded::QueueFull, _) => refuse(Failure::queue_full()),
            (Recorded::Noted, Some(dialog)) => Decision::Question(Question::Dialog(dialog)),
            (Recorded::Noted, None) => refuse(failure.unwrap_or_else(Failure::denied)),
        }
    }
}
