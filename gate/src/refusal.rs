//! Why a call does not go through, and what its caller is told.

use serde_json::{Map, Value, json};
use zkmcp_facts::{Digest, Invalid, Shown};
use zkmcp_ledger::{Denial, LedgerError};
use zkmcp_receipt::Code;

use crate::reasons::Reasons;

/// A step that failed.
#[derive(Clone, Debug)]
pub struct Failure {
    pub code: Code,
    /// For the caller. It never says anything of the private policy.
    pub told: String,
    /// For the caller too: all that the policy's owner has chosen to say.
    pub reasons: Reasons,
    /// For the operator's log only.
    pub logged: Option<String>,
    /// The server may have acted on the request.
    pub sent: bool,
    /// The server turned the request away for now, and asks for it again later.
    pub is_passing: bool,
    /// The server wants a login, or another one than it got.
    pub wants_login: bool,
}

/// A failure, under the id that it has in the ledger and the log.
#[derive(Debug)]
pub struct Refusal {
    pub failure: Failure,
    pub decision: Digest,
}

/// What a caller gets in place of its call's result.
pub struct Explanation {
    pub code: Code,
    /// For the model. Many clients show it nothing else, so this has the code and the id too.
    pub sentence: String,
    /// For programs.
    pub details: Map<String, Value>,
}

impl Failure {
    pub fn new(code: Code, told: impl Into<String>) -> Self {
        Self {
            code,
            told: told.into(),
            reasons: Reasons::default(),
            logged: None,
            sent: false,
            is_passing: false,
            wants_login: false,
        }
    }

    pub fn wanting_login(told: impl Into<String>) -> Self {
        Self {
            wants_login: true,
            ..Self::unreachable(told)
        }
    }

    pub fn logging(self, detail: impl ToString) -> Self {
        Self {
            logged: Some(detail.to_string()),
            ..self
        }
    }

    pub fn denied() -> Self {
        Self::new(Code::Denied, "the policy does not allow it")
    }

    pub(crate) fn needs_approval() -> Self {
        Self::new(Code::ApprovalRequired, "it needs a person's approval")
    }

    pub(crate) fn queue_full() -> Self {
        Self::new(
            Code::QueueFull,
            "it needs approval, and too many of this agent's calls wait for one already",
        )
    }

    pub(crate) fn untainted(cause: impl ToString) -> Self {
        Self::unanswered("its result is untrusted, and is withheld because that cannot be recorded")
            .logging(cause)
    }

    /// The agent is told the reason, and not who gave it.
    pub(crate) fn declined(denial: &Denial) -> Self {
        let reason = denial.reason.as_deref();
        let reason = reason.map(|reason| format!(", saying \"{}\"", Shown(reason)));
        let told = format!("a person has refused it{}", reason.unwrap_or_default());
        Self::new(Code::Declined, told)
    }

    pub fn invalid(cause: impl ToString) -> Self {
        Self::new(Code::InvalidRequest, cause.to_string())
    }

    pub fn overloaded(what: &str) -> Self {
        Self::new(Code::Overloaded, format!("there are too many {what}"))
    }

    pub fn cancelled() -> Self {
        Self::new(Code::Cancelled, "it was cancelled before it was sent")
    }

    /// The server did not get the request, or turned it away unread.
    pub fn unreachable(why: impl Into<String>) -> Self {
        Self::new(Code::UpstreamFailed, why)
    }

    pub fn unanswered(why: impl Into<String>) -> Self {
        Self {
            sent: true,
            ..Self::unreachable(why)
        }
    }

    /// The most that is known of it, for the operator.
    pub fn cause(&self) -> &str {
        self.logged.as_ref().unwrap_or(&self.told)
    }

    fn advice(&self) -> &'static str {
        match self.code {
            Code::UpstreamFailed if self.sent => {
                "Check whether it took effect before you repeat it"
            }
            Code::UpstreamFailed if self.is_passing => "The server did not run it; try again later",
            Code::UpstreamFailed => "The server did not run it",
            Code::Withheld => {
                "The server did get the request. Do not repeat it or work round this; tell the user"
            }
            Code::QueueFull => {
                "Nothing was sent; tell the user, and retry it when the others are settled"
            }
            Code::Denied | Code::Declined | Code::ToolHidden => {
                "Do not repeat it or work round it; tell the user if it is needed"
            }
            Code::InvalidRequest | Code::ReferenceRefused | Code::NotListed => {
                "Correct the call and send it again"
            }
            code if code.is_retryable() => "Nothing was sent; try again shortly",
            _ => "Nothing was sent; tell the user",
        }
    }
}

impl From<Invalid> for Failure {
    fn from(invalid: Invalid) -> Self {
        Self::invalid(invalid)
    }
}

impl From<LedgerError> for Failure {
    fn from(error: LedgerError) -> Self {
        Self::new(Code::LedgerUnavailable, error.told()).logging(error)
    }
}

impl Refusal {
    pub fn new(failure: Failure, decision: Digest) -> Self {
        Self { failure, decision }
    }

    pub fn explain(&self) -> Explanation {
        let Self { failure, decision } = self;
        let Failure {
            code,
            told,
            reasons,
            ..
        } = failure;
        let lead = match code {
            Code::UpstreamFailed if failure.sent => "zkMCP got no answer to this call",
            Code::Withheld => "zkMCP withheld the server's answer",
            _ => "zkMCP refused this call",
        };
        let sentence = format!(
            "{lead}: {told}.{reasons} {}. ({code}, decision {decision})",
            failure.advice()
        );
        let mut explanation = Explanation::new(*code, *decision, sentence).with(reasons);
        if failure.is_passing {
            explanation.details.insert("retryable".into(), true.into());
        }
        explanation
    }
}

impl Explanation {
    pub(crate) fn new(code: Code, decision: Digest, sentence: String) -> Self {
        let details = [
            ("code", json!(code)),
            ("stage", json!(stage(code))),
            ("status", json!(code.status())),
            ("retryable", json!(code.is_retryable())),
            ("decisionId", json!(decision)),
        ];
        Self {
            code,
            sentence,
            details: details
                .into_iter()
                .map(|(key, value)| (key.into(), value))
                .collect(),
        }
    }

    pub(crate) fn with(mut self, reasons: &Reasons) -> Self {
        if !reasons.texts().is_empty() {
            self.details
                .insert("reasons".into(), json!(reasons.texts()));
        }
        self
    }
}

fn stage(code: Code) -> &'static str {
    match code {
        Code::Overloaded | Code::Cancelled | Code::GateUnavailable | Code::TokenRefused => "admit",
        Code::InvalidRequest => "normalize",
        Code::Denied | Code::InvalidPolicyState | Code::ApprovalRequired => "policy",
        Code::Declined
        | Code::QueueFull
        | Code::ForgedWarrant
        | Code::ExpiredWarrant
        | Code::OtherCall
        | Code::OtherAgent => "approval",
        Code::NoDelegation
        | Code::InvalidDelegation
        | Code::ExpiredDelegation
        | Code::RevokedDelegation
        | Code::OutOfScope => "delegation",
        Code::ProverUnavailable | Code::GenerationFailed => "prove",
        Code::VerificationFailed => "verify",
        Code::Replay | Code::LedgerUnavailable => "record",
        Code::UpstreamFailed => "forward",
        Code::NotListed | Code::ToolHidden => "pins",
        Code::ReferenceRefused | Code::ValueUnreadable => "vault",
        Code::Withheld => "scan",
    }
}

/// Runs a step off the async runtime. If it panics, the call is refused.
pub async fn blocking<T: Send + 'static>(
    step: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    match tokio::task::spawn_blocking(step).await {
        Ok(outcome) => outcome,
        Err(panic) => Err(Failure::new(Code::GenerationFailed, "zkMCP failed").logging(panic)),
    }
}
