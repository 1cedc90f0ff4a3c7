//! The codes of refusals.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Code {
    #[serde(rename = "policy.AUTHORIZATION_DENIED")]
    Denied,
    #[serde(rename = "policy.INVALID_POLICY_STATE")]
    InvalidPolicyState,
    #[serde(rename = "replay.NULLIFIER_ALREADY_USED")]
    Replay,
    #[serde(rename = "proof.SERVER_UNAVAILABLE")]
    ProverUnavailable,
    #[serde(rename = "proof.GENERATION_FAILED")]
    GenerationFailed,
    #[serde(rename = "proof.VERIFICATION_FAILED")]
    VerificationFailed,
    #[serde(rename = "gateway.INVALID_MCP_REQUEST")]
    InvalidRequest,
    #[serde(rename = "gateway.UPSTREAM_TOOL_FAILED")]
    UpstreamFailed,
    #[serde(rename = "gateway.LEDGER_UNAVAILABLE")]
    LedgerUnavailable,
    #[serde(rename = "gateway.OVERLOADED")]
    Overloaded,
    #[serde(rename = "gateway.CALL_CANCELLED")]
    Cancelled,
    #[serde(rename = "policy.APPROVAL_REQUIRED")]
    ApprovalRequired,
    #[serde(rename = "approval.DECLINED")]
    Declined,
    #[serde(rename = "approval.QUEUE_FULL")]
    QueueFull,
    #[serde(rename = "approval.INVALID_WARRANT")]
    ForgedWarrant,
    #[serde(rename = "approval.WARRANT_EXPIRED")]
    ExpiredWarrant,
    #[serde(rename = "approval.WRONG_CALL")]
    OtherCall,
    #[serde(rename = "approval.WRONG_AGENT")]
    OtherAgent,
    #[serde(rename = "delegation.TOKEN_REQUIRED")]
    NoDelegation,
    #[serde(rename = "delegation.INVALID_TOKEN")]
    InvalidDelegation,
    #[serde(rename = "delegation.TOKEN_EXPIRED")]
    ExpiredDelegation,
    #[serde(rename = "delegation.TOKEN_REVOKED")]
    RevokedDelegation,
    #[serde(rename = "delegation.OUT_OF_SCOPE")]
    OutOfScope,
    #[serde(rename = "server.TOOL_NOT_LISTED")]
    NotListed,
    #[serde(rename = "server.TOOL_HIDDEN")]
    ToolHidden,
    #[serde(rename = "server.RESULT_WITHHELD")]
    Withheld,
    #[serde(rename = "vault.REFERENCE_REFUSED")]
    ReferenceRefused,
    #[serde(rename = "vault.VALUE_UNREADABLE")]
    ValueUnreadable,
    /// This and the next are a joined laptop's own, and so are in no ledger.
    #[serde(rename = "gateway.GATE_UNAVAILABLE")]
    GateUnavailable,
    #[serde(rename = "gateway.TOKEN_REFUSED")]
    TokenRefused,
}

impl Code {
    /// The HTTP status that says the same.
    pub fn status(self) -> u16 {
        match self {
            Self::InvalidRequest => 400,
            Self::Replay => 409,
            Self::Cancelled => 499,
            Self::InvalidPolicyState | Self::GenerationFailed | Self::ValueUnreadable => 500,
            Self::UpstreamFailed | Self::Withheld => 502,
            Self::ProverUnavailable
            | Self::LedgerUnavailable
            | Self::Overloaded
            | Self::GateUnavailable => 503,
            Self::TokenRefused => 401,
            Self::QueueFull => 429,
            _ => 403,
        }
    }

    pub fn is_retryable(self) -> bool {
        matches!(
            self,
            Self::ProverUnavailable
                | Self::GenerationFailed
                | Self::LedgerUnavailable
                | Self::Overloaded
                | Self::GateUnavailable
        )
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
