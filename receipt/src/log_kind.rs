//! The two logs that have the ledger's shape. Each has labels of its own, so that nothing which was signed for one
//! counts in the other.

use serde::{Serialize, de::DeserializeOwned};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogKind {
    Ledger,
    Guard,
}

/// What the entries of one kind of log hold.
pub trait LogEvent: Serialize + DeserializeOwned {
    const KIND: LogKind;
}

impl LogKind {
    /// The label of the digest that an entry's signature is over.
    pub(crate) fn entry_label(self) -> &'static str {
        match self {
            Self::Ledger => "entry",
            Self::Guard => "guard-entry",
        }
    }

    pub(crate) fn origin_prefix(self) -> &'static str {
        match self {
            Self::Ledger => "zkmcp",
            Self::Guard => "zkmcp-guard",
        }
    }

    /// As the header of an export has it.
    pub(crate) fn format(self) -> &'static str {
        match self {
            Self::Ledger => "zkmcp-ledger",
            Self::Guard => "zkmcp-guard-log",
        }
    }

    pub(crate) fn signer(self) -> &'static str {
        match self {
            Self::Ledger => "gateway",
            Self::Guard => "guard",
        }
    }

    pub(crate) fn entry_name(self) -> &'static str {
        match self {
            Self::Ledger => "ledger entry",
            Self::Guard => "entry of a guard's log",
        }
    }

    pub(crate) fn export_name(self) -> &'static str {
        match self {
            Self::Ledger => "ledger export",
            Self::Guard => "guard's log",
        }
    }
}
