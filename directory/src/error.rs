//! Why something that a person asked for was not done.

use std::{fmt::Display, path::Path};

use zkmcp_gate::{DeskError, Distrust, Failure};
use zkmcp_ledger::LedgerError;

/// Its message is for whoever runs zkMCP, and never for an agent.
#[derive(Debug, thiserror::Error)]
pub enum OperatorError {
    /// The answer is no: a policy has errors, or a check failed.
    #[error("{0}")]
    No(String),
    /// The call was wrong, or a file or a service could not be used.
    #[error("{0}")]
    Wrong(String),
}

impl OperatorError {
    pub fn wrong(why: impl Display) -> Self {
        Self::Wrong(why.to_string())
    }

    pub fn message(&self) -> &str {
        let (Self::No(message) | Self::Wrong(message)) = self;
        message
    }
}

/// Names the file that an error is about.
pub trait At<T> {
    fn at(self, path: &Path) -> Result<T, OperatorError>;
}

impl<T, E: Display> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T, OperatorError> {
        self.map_err(|error| OperatorError::Wrong(format!("{}: {error}", path.display())))
    }
}

impl From<LedgerError> for OperatorError {
    fn from(error: LedgerError) -> Self {
        Self::wrong(error)
    }
}

impl From<Failure> for OperatorError {
    fn from(failure: Failure) -> Self {
        match failure.logged {
            Some(cause) => Self::Wrong(format!("{}: {cause}", failure.told)),
            None => Self::Wrong(failure.told),
        }
    }
}

impl From<Distrust> for OperatorError {
    fn from(distrust: Distrust) -> Self {
        Self::No(distrust.to_string())
    }
}

impl From<DeskError> for OperatorError {
    fn from(error: DeskError) -> Self {
        Self::wrong(error)
    }
}

impl From<std::io::Error> for OperatorError {
    fn from(error: std::io::Error) -> Self {
        Self::wrong(error)
    }
}

/// The gateway's and the prover's traits take their errors as text.
impl From<OperatorError> for String {
    fn from(error: OperatorError) -> Self {
        error.to_string()
    }
}
