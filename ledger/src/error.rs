//! Why the ledger did not do what it was asked.

use std::{fmt::Display, io};

use zkmcp_receipt::Fault;

/// Its text is for the operator, and may name a path or a host. An agent gets [`Self::told`].
#[derive(Clone, Debug, thiserror::Error)]
pub enum LedgerError {
    #[error("another card is in force")]
    StaleCard,
    #[error("the usage, taint or approvals have changed")]
    Overtaken,
    #[error("this nullifier has been used")]
    Replay,
    #[error("this agent has been refused so often today that no more of its refusals are recorded")]
    Flooded,
    /// The ledger is sound, and will not do this.
    #[error("{0}")]
    Refused(String),
    /// It is gone, damaged, or shorter than it was. Waiting does not help: a person has to act.
    #[error(
        "{0}. What was spent may be forgotten, so no call is let through. Stop the gateways, and put the \
         ledger back, or run `zkmcp ledger begin-again` to go on without what is lost"
    )]
    Lost(String),
    #[error("{0}; free some space on its disk, or run `zkmcp ledger prune --older-than AGE`")]
    Full(String),
    #[error("{0}; let the process that holds the lock go on, or end it")]
    Locked(String),
    #[error("{0}")]
    Unavailable(String),
}

impl LedgerError {
    /// The cause, as part of a sentence with no path, host or secret in it.
    pub fn told(&self) -> &'static str {
        match self {
            Self::Lost(_) => "the ledger is lost or damaged, and its operator has to restore it",
            Self::Full(_) => "the ledger's disk is full, or takes no writes",
            Self::Locked(_) => "the ledger is locked by another process",
            Self::Flooded => "the ledger records no more of this agent's refused calls today",
            Self::StaleCard
            | Self::Overtaken
            | Self::Replay
            | Self::Refused(_)
            | Self::Unavailable(_) => "the ledger cannot be written",
        }
    }

    /// Whether the ledger itself has failed, and not just one request to it.
    pub fn is_fault(&self) -> bool {
        matches!(
            self,
            Self::Lost(_) | Self::Full(_) | Self::Locked(_) | Self::Unavailable(_)
        )
    }

    pub(crate) fn at(mut self, place: impl Display) -> Self {
        if let Self::Refused(why)
        | Self::Lost(why)
        | Self::Full(why)
        | Self::Locked(why)
        | Self::Unavailable(why) = &mut self
        {
            *why = format!("{place}: {why}");
        }
        self
    }
}

impl From<io::Error> for LedgerError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                Self::Full(error.to_string())
            }
            _ => Self::Unavailable(error.to_string()),
        }
    }
}

impl From<serde_json::Error> for LedgerError {
    fn from(error: serde_json::Error) -> Self {
        Self::Unavailable(format!("a stored record is damaged: {error}"))
    }
}

impl From<Fault> for LedgerError {
    fn from(fault: Fault) -> Self {
        Self::Unavailable(format!("a stored record is damaged: {fault}"))
    }
}
