//! What comes out of the gate.

use std::sync::Arc;

use serde_json::json;
use zkmcp_facts::{Digest, Shown};
use zkmcp_receipt::Code;

use crate::{
    approval::dialog,
    attempt::{Attempt, Credentials, Prompt},
    permit::Permit,
    reasons::Reasons,
    refusal::{Explanation, Failure, Refusal},
};

#[must_use]
pub enum Decision {
    Permit(Permit),
    Question(Question),
    Refusal(Refusal),
}

/// The policy would allow the call if a person approved it. Nothing is spent yet.
pub enum Question {
    /// For the person at the client, now.
    Dialog(Dialog),
    /// For an approver. The call waits in the queue, and its agent makes it again later.
    Held(Held),
}

pub struct Dialog {
    pub(crate) decision: Digest,
    pub(crate) text: String,
    pub(crate) attempt: Box<Attempt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DialogAnswer {
    Approved,
    Declined,
    TooLate,
    /// The dialog was dismissed, or the client showed none.
    Unasked,
}

pub struct Held {
    pub decision: Digest,
    /// The call's id in the queue.
    pub approval: Digest,
    pub(crate) attempt: Arc<Attempt>,
    pub(crate) why: WhyHeld,
}

/// What a held call's agent is told of the cause.
pub(crate) struct WhyHeld {
    /// Why some effect of it is unknown, so that its agent can put it more plainly.
    pub(crate) unknown: Option<String>,
    pub(crate) reasons: Reasons,
}

impl Decision {
    /// With all that tells of the queue turned into a plain denial.
    pub(crate) fn concealed(self) -> Self {
        let decision = match &self {
            Self::Question(Question::Held(held)) => held.decision,
            Self::Refusal(refusal)
                if matches!(refusal.failure.code, Code::QueueFull | Code::Declined) =>
            {
                refusal.decision
            }
            _ => return self,
        };
        Self::Refusal(Refusal::new(Failure::denied(), decision))
    }
}

impl Question {
    pub fn decision(&self) -> Digest {
        match self {
            Self::Dialog(dialog) => dialog.decision,
            Self::Held(held) => held.decision,
        }
    }
}

impl Dialog {
    /// `None` if nobody can be asked at the client, or the call is too long to show there.
    pub(crate) fn about(attempt: &Attempt, decision: Digest) -> Option<Self> {
        if attempt.prompt != Prompt::Possible {
            return None;
        }
        let text = dialog(&attempt.caller.agent, &attempt.call)?;
        let mut attempt = Box::new(attempt.clone());
        // A dialog can be kept for minutes, and the other credentials can be of any size.
        let delegation = attempt.credentials.delegation.take();
        attempt.credentials = Credentials {
            delegation,
            ..Credentials::default()
        };
        Some(Self {
            decision,
            text,
            attempt,
        })
    }

    /// It holds the whole call.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The same call, to be authorized again. Only this way does an attempt come to carry such an approval.
    /// Any warrants must be shown again.
    pub fn answered(self, answer: DialogAnswer) -> Attempt {
        let prompt = match answer {
            DialogAnswer::Approved => Prompt::Approved,
            DialogAnswer::Declined => Prompt::Declined,
            DialogAnswer::TooLate => Prompt::TooLate,
            DialogAnswer::Unasked => Prompt::Dismissed,
        };
        Attempt {
            prompt,
            ..*self.attempt
        }
    }
}

impl Held {
    /// The same call, to be authorized again.
    pub fn into_attempt(self) -> Attempt {
        Arc::unwrap_or_clone(self.attempt)
    }

    /// For the person at a client that is kept waiting.
    pub fn while_waiting(&self) -> String {
        format!(
            "zkMCP is waiting for a person to approve this call.{} (approval {})",
            self.why.reasons, self.approval
        )
    }

    pub fn explain(&self) -> Explanation {
        let Self {
            decision, approval, ..
        } = *self;
        let Failure { code, mut told, .. } = Failure::needs_approval();
        let WhyHeld { unknown, reasons } = &self.why;
        if let Some(reason) = unknown {
            told = format!("{told}, and its effect is unknown ({:.300})", Shown(reason));
        }
        let sentence = format!(
            "zkMCP holds this call: {told}.{reasons} Nothing was sent; tell the user, and retry exactly the same call later. \
             ({code}, approval {approval}, decision {decision})"
        );
        let mut explanation = Explanation::new(code, decision, sentence).with(reasons);
        explanation
            .details
            .insert("approvalId".into(), json!(approval));
        explanation
    }
}
