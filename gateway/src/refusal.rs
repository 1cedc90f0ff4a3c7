//! What a caller is told when a call does not go through.

use serde_json::{Value, json};
use zkmcp_facts::{Digest, Invalid, Shown};
use zkmcp_receipt::{Code, RECEIPT_KEY, Receipt};

use crate::{
    Gate,
    wire::{INVALID_PARAMS, INVALID_REQUEST, Response},
};

/// The key of a refusal's details, in `_meta` or in `error.data`.
pub const ERROR_KEY: &str = "io.zkmcp/authorization-error";

/// A step that failed.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub(crate) code: Code,
    /// For the caller. It never says anything of the private policy.
    pub(crate) told: String,
    /// For the operator's log only.
    pub(crate) logged: Option<String>,
    /// The server may have acted on the request.
    pub(crate) sent: bool,
    /// The server turned the request away for now, and asks for it again later.
    pub(crate) is_passing: bool,
    pub(crate) approval: Option<Box<Approval>>,
}

/// Of a call that approvals would let through.
#[derive(Clone, Debug)]
pub(crate) struct Approval {
    pub(crate) needed: u32,
    /// Its id in the queue.
    pub(crate) id: Option<Digest>,
    /// What to ask its client's user, in place of queueing it.
    pub(crate) prompt: Option<String>,
}

impl Failure {
    pub(crate) fn new(code: Code, told: impl Into<String>) -> Self {
        Self { code, told: told.into(), logged: None, sent: false, is_passing: false, approval: None }
    }

    pub(crate) fn logging(self, detail: impl ToString) -> Self {
        Self { logged: Some(detail.to_string()), ..self }
    }

    pub(crate) fn denied() -> Self {
        Self::new(Code::Denied, "the policy does not allow it")
    }

    pub(crate) fn needs_approval(needed: u32) -> Self {
        let approval = Some(Box::new(Approval { needed, id: None, prompt: None }));
        Self { approval, ..Self::new(Code::ApprovalRequired, "it needs a person's approval") }
    }

    pub(crate) fn invalid(cause: impl ToString) -> Self {
        Self::new(Code::InvalidRequest, cause.to_string())
    }

    pub(crate) fn unrecorded(error: zkmcp_ledger::LedgerError) -> Self {
        Self::new(Code::LedgerUnavailable, error.told()).logging(error)
    }

    pub(crate) fn overloaded(what: &str) -> Self {
        Self::new(Code::Overloaded, format!("there are too many {what}"))
    }

    pub(crate) fn cancelled() -> Self {
        Self::new(Code::Cancelled, "it was cancelled before it was sent")
    }

    /// The server did not get the request, or turned it away unread.
    pub(crate) fn unreachable(why: impl Into<String>) -> Self {
        Self::new(Code::UpstreamFailed, why)
    }

    pub(crate) fn unanswered(why: impl Into<String>) -> Self {
        Self { sent: true, ..Self::unreachable(why) }
    }

    pub(crate) fn cause(&self) -> &str {
        self.logged.as_ref().unwrap_or(&self.told)
    }
}

impl From<Invalid> for Failure {
    fn from(invalid: Invalid) -> Self {
        Self::invalid(invalid)
    }
}

pub(crate) struct Refusal {
    pub(crate) failure: Failure,
    pub(crate) decision: Digest,
    /// Of a call that was authorized and sent, and got no answer.
    pub(crate) receipt: Option<Box<Receipt>>,
    unlogged: bool,
}

/// Of a message that never became a decision, and so is not in the ledger.
impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self { unlogged: true, ..Self::new(failure, Digest::random()) }
    }
}

impl Refusal {
    pub(crate) fn new(failure: Failure, decision: Digest) -> Self {
        Self { failure, decision, receipt: None, unlogged: false }
    }

    /// As a plain denial, if it has to do with the queue.
    pub(crate) fn concealed(mut self) -> Self {
        if matches!(self.failure.code, Code::ApprovalRequired | Code::QueueFull | Code::Declined) {
            self.failure = Failure {
                approval: self.failure.approval.filter(|approval| approval.prompt.is_some()),
                ..Failure::denied()
            };
        }
        self
    }

    /// What to ask the client's user, if their answer would settle it.
    pub(crate) fn question(&self) -> Option<&str> {
        self.failure.approval.as_ref()?.prompt.as_deref()
    }

    fn approval_id(&self) -> Option<Digest> {
        self.failure.approval.as_ref()?.id
    }

    /// Many clients show the model no `_meta`, so the sentence carries the code and the id too.
    pub(crate) fn sentence(&self) -> String {
        let (code, told, decision) = (self.failure.code, &self.failure.told, self.decision);
        let advice = match code {
            Code::UpstreamFailed if self.failure.sent => {
                return format!(
                    "zkMCP got no answer to this call: {told}. Check whether it took effect before you repeat it. ({code}, decision {decision})"
                );
            }
            Code::Withheld => {
                return format!(
                    "zkMCP withheld the server's answer: {told}. The server did get the request. Do not repeat it or work round this; tell the user. ({code}, decision {decision})"
                );
            }
            Code::UpstreamFailed if self.failure.is_passing => "The server did not run it; try again later",
            Code::UpstreamFailed => "The server did not run it",
            Code::ApprovalRequired => {
                let id = self.approval_id().map(|id| format!("approval {id}, ")).unwrap_or_default();
                return format!(
                    "zkMCP holds this call: {told}. Nothing was sent; tell the user, and retry exactly the same call later. ({code}, {id}decision {decision})"
                );
            }
            Code::QueueFull => "Nothing was sent; tell the user, and retry it when the others are settled",
            Code::Denied | Code::Declined | Code::ToolHidden => {
                "Do not repeat it or work round it; tell the user if it is needed"
            }
            Code::InvalidRequest | Code::ReferenceRefused | Code::NotListed => {
                "Correct the call and send it again"
            }
            _ if code.is_retryable() => "Nothing was sent; try again shortly",
            _ => "Nothing was sent; tell the user",
        };
        format!("zkMCP refused this call: {told}. {advice}. ({code}, decision {decision})")
    }

    pub(crate) fn details(&self) -> Value {
        let code = self.failure.code;
        let stage = match code {
            Code::Overloaded | Code::Cancelled => "admit",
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
        };
        let mut details = json!({ "code": code, "stage": stage, "status": code.status(), "retryable": code.is_retryable() || self.failure.is_passing, "decisionId": self.decision });
        if let Some((details, id)) = details.as_object_mut().zip(self.approval_id()) {
            details.insert("approvalId".into(), json!(id));
        }
        details
    }

    /// A tool's result, or else an error.
    pub(crate) fn response(self, reply: Reply) -> Response {
        if self.unlogged {
            tracing::info!("refused a message, as {}: {}", self.decision, Shown(self.failure.cause()));
        }
        let mut details = serde_json::Map::from_iter([(ERROR_KEY.into(), self.details())]);
        details.extend(self.receipt.iter().map(|receipt| (RECEIPT_KEY.into(), json!(receipt))));
        let code = match reply {
            Reply::ToolResult => {
                let result = json!({ "content": [{ "type": "text", "text": self.sentence() }], "isError": true, "_meta": details });
                return Response::Result(result.to_string());
            }
            Reply::ErrorNumbered(code) => code,
            Reply::Error if self.failure.code == Code::InvalidRequest => INVALID_PARAMS,
            // Outside the range that JSON-RPC reserves, and MCP with it.
            Reply::Error => -31_000 - i64::from(self.failure.code.status()),
        };
        Response::error_with(code, &self.sentence(), &details.into())
    }
}

/// The form that a refusal takes.
#[derive(Clone, Copy)]
pub(crate) enum Reply {
    ToolResult,
    Error,
    ErrorNumbered(i64),
}

impl Reply {
    pub(crate) fn to(method: &str, gate: &Gate) -> Self {
        match method {
            "tools/call" if gate.gateway().is_some_and(|(_, settings)| settings.refusals_as_errors) => {
                Self::ErrorNumbered(INVALID_REQUEST)
            }
            "tools/call" => Self::ToolResult,
            _ => Self::Error,
        }
    }
}
