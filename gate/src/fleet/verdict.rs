//! A decision as it crosses the network: made from a fresh one, or from the ledger for a repeat.

use serde::{Deserialize, Serialize};
use zkmcp_facts::{Context, Digest, Salt};
use zkmcp_ledger::EarlierDecision;
use zkmcp_receipt::{Code, Opening, Outcome, Receipt, Warrant};

use super::protocol::{Told, Welcome};
use crate::{
    decision::{Decision, Question, WhyHeld},
    refusal::Failure,
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Verdict {
    Permit(Box<Leave>),
    Dialog {
        decision: Digest,
    },
    Held {
        decision: Digest,
        approval: Digest,
        unknown: Option<String>,
        reasons: Vec<String>,
    },
    Refusal {
        decision: Digest,
        failure: Told,
    },
    /// Nothing was decided, since the laptop has another card or membership than this.
    Renew(Box<Welcome>),
}

/// A permit, with its opening less the call and the normalizer. The laptop puts in its own.
#[derive(Serialize, Deserialize)]
pub(super) struct Leave {
    pub(super) decision: Digest,
    pub(super) context: Context,
    pub(super) salt: Salt,
    pub(super) warrants: Vec<Warrant>,
    pub(super) receipt: Option<Receipt>,
    pub(super) warning: Option<Told>,
    pub(super) untrusted: bool,
}

/// What a caller is told that the ledger's entry does not have. It is kept for a repeat.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Telling {
    failure: Option<Told>,
    unknown: Option<String>,
    reasons: Vec<String>,
    untrusted: bool,
}

impl Telling {
    pub(crate) fn text(failure: Option<&Failure>, why: &WhyHeld, untrusted: bool) -> String {
        let telling = Self {
            failure: failure.map(Told::from),
            unknown: why.unknown.clone(),
            reasons: why.reasons.texts().into(),
            untrusted,
        };
        serde_json::to_string(&telling).unwrap_or_default()
    }
}

impl Verdict {
    pub(super) fn refusal(decision: Digest, failure: &Failure) -> Self {
        Self::Refusal {
            decision,
            failure: failure.into(),
        }
    }

    fn permit(
        opening: &Opening,
        receipt: Option<Receipt>,
        warning: Option<Told>,
        untrusted: bool,
    ) -> Self {
        Self::Permit(Box::new(Leave {
            decision: opening.nullifier,
            context: opening.context.clone(),
            salt: opening.salt.clone(),
            warrants: opening.warrants.clone(),
            receipt,
            warning,
            untrusted,
        }))
    }

    pub(super) fn of(decision: Decision) -> Self {
        match decision {
            Decision::Permit(permit) => Self::permit(
                permit.opening(),
                permit.receipt().cloned(),
                permit.warning().map(|warning| Told::from(&warning.failure)),
                permit.is_untrusted(),
            ),
            Decision::Question(Question::Dialog(dialog)) => Self::Dialog {
                decision: dialog.decision,
            },
            Decision::Question(Question::Held(held)) => Self::Held {
                decision: held.decision,
                approval: held.approval,
                unknown: held.why.unknown,
                reasons: held.why.reasons.texts().into(),
            },
            Decision::Refusal(refusal) => Self::refusal(refusal.decision, &refusal.failure),
        }
    }

    /// `conceals` hides what [`Decision::concealed`] does.
    pub(super) fn repeated(earlier: EarlierDecision, conceals: bool) -> Result<Self, Failure> {
        let EarlierDecision {
            entry,
            opening,
            approval,
            told,
        } = earlier;
        let Telling {
            failure,
            unknown,
            reasons,
            untrusted,
        } = serde_json::from_str(&told).map_err(zkmcp_ledger::LedgerError::from)?;
        let decision = entry.nullifier;
        let tells_of_queue =
            approval.is_some() || matches!(entry.code, Some(Code::QueueFull | Code::Declined));
        Ok(match (entry.outcome, approval, failure) {
            _ if conceals && tells_of_queue => Self::refusal(decision, &Failure::denied()),
            (Outcome::Allowed | Outcome::Unenforced, _, warning) => {
                Self::permit(&opening, entry.receipt, warning, untrusted)
            }
            (Outcome::Held, Some(approval), _) => Self::Held {
                decision,
                approval,
                unknown,
                reasons,
            },
            (Outcome::Held, None, _) => Self::Dialog { decision },
            (_, _, Some(failure)) => Self::Refusal { decision, failure },
            (_, _, None) => Self::refusal(decision, &Failure::queue_full()),
        })
    }
}
