//! Why a gate or a guard cannot start, or cannot take up a card.

use std::{fmt::Display, path::Path};

use zkmcp_ledger::LedgerError;

/// It is only ever shown to a person.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(pub String);

impl SetupError {
    pub fn at(path: &Path, cause: impl Display) -> Self {
        Self(format!("{}: {cause}", path.display()))
    }
}

impl From<LedgerError> for SetupError {
    fn from(error: LedgerError) -> Self {
        Self(error.to_string())
    }
}
