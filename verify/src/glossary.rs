//! zkMCP's own words and codes, for a reader who does not know them.

use zkmcp_receipt::{Code, Notice, Outcome};

/// The words that a report cannot do without.
pub(super) const TERMS: [(&str, &str); 14] = [
    (
        "Call",
        "One use of a tool by an AI agent, such as sending a mail or making a payment.",
    ),
    (
        "Gateway",
        "The program that decides each call and keeps the ledger. The operator runs it.",
    ),
    (
        "Ledger",
        "The gateway's signed log of decisions. An export of it names no agent, tool or argument.",
    ),
    (
        "Card",
        "The owner's signed, public seal on one version of the private policy.",
    ),
    (
        "Floor",
        "Rules that a card states in public. A call must pass them as well as the private policy.",
    ),
    (
        "Facts",
        "What the gateway read from a call for the policy to judge, such as an amount.",
    ),
    (
        "Proof",
        "A calculation that shows that facts satisfy a policy, and reveals neither.",
    ),
    (
        "Receipt",
        "The proof for one allowed call, signed by the gateway.",
    ),
    (
        "Opening",
        "One call in the clear, which can be checked against its sealed record.",
    ),
    (
        "Pruned",
        "The operator has erased the call's opening. Its sealed record stays.",
    ),
    (
        "Fingerprint",
        "A short name for a key, which no other key can have.",
    ),
    (
        "Checkpoint",
        "A signed seal on the ledger as it was at one moment.",
    ),
    (
        "Guard",
        "A program at a server that runs only calls with a receipt, and logs them.",
    ),
    (
        "Witness",
        "An independent service that countersigns checkpoints, and refuses a second history.",
    ),
];

pub(super) fn meaning(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Allowed => "proved to satisfy the policy, and sent on",
        Outcome::Denied => "refused",
        Outcome::Held => "kept back for a person to decide",
        Outcome::Approved => "a person agreed to a held call",
        Outcome::Unenforced => "sent on without a proof",
    }
}

/// Why a call was refused, or in `warn` mode would have been.
pub(super) fn reason(code: Code) -> &'static str {
    match code {
        Code::Denied => "the policy does not allow it",
        Code::InvalidPolicyState => "the gateway's policy was not in order",
        Code::Replay => "its approval or receipt had been used before",
        Code::ProverUnavailable => "the prover could not be reached",
        Code::GenerationFailed => "the prover failed",
        Code::VerificationFailed => "its proof was not valid",
        Code::InvalidRequest => "the call was malformed",
        Code::UpstreamFailed => "the server failed",
        Code::LedgerUnavailable => "the ledger could not be written",
        Code::Overloaded => "the gateway was overloaded",
        Code::Cancelled => "the agent cancelled it",
        Code::ApprovalRequired => "it needs a person's approval",
        Code::Declined => "a person declined it",
        Code::QueueFull => "too many calls were waiting for approval",
        Code::ForgedWarrant => "its approval was not genuine",
        Code::ExpiredWarrant => "its approval had expired",
        Code::OtherCall => "its approval was for another call",
        Code::OtherAgent => "its approval was for another agent",
        Code::NoDelegation => "it lacked a delegation token",
        Code::InvalidDelegation => "its delegation token was not genuine",
        Code::ExpiredDelegation => "its delegation token had expired",
        Code::RevokedDelegation => "its delegation token was revoked",
        Code::OutOfScope => "it went beyond what was delegated",
        Code::NotListed => "the server does not offer that tool",
        Code::ToolHidden => "the tool was hidden as changed or suspect",
        Code::Withheld => "the server's answer was withheld",
        Code::ReferenceRefused => "it named a secret that it may not use",
        Code::ValueUnreadable => "a secret that it named could not be read",
        Code::GateUnavailable => "the team's gate could not be reached",
        Code::TokenRefused => "the team's gate did not admit the laptop",
    }
}

/// What a notice means, if it is one that weakens enforcement or the record.
pub(super) fn weakening(notice: Notice) -> Option<&'static str> {
    Some(match notice {
        Notice::ClientUnwrapped => {
            "A client was unwrapped: its calls no longer go through the gateway, and are neither checked nor recorded."
        }
        Notice::BegunAgain => {
            "The ledger was begun again after a loss. Entries are missing, and budgets and used approvals were forgotten."
        }
        Notice::TaintReset => {
            "An operator lifted the limits on an agent that had read untrusted content."
        }
        Notice::PinsAccepted => {
            "An operator accepted tools that a server had changed, or that were held back as suspect."
        }
        Notice::Released => {
            "An operator let through a message that had been withheld as suspect, or took that back."
        }
        Notice::Flood => {
            "There were more refusals or notices than the gateway keeps, so some are not in the ledger."
        }
        _ => return None,
    })
}
