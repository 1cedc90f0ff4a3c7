//! Why there is no verdict. Evidence that is invalid is no error: the report says so.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
};

#[derive(Debug, thiserror::Error)]
pub enum VerifyError {
    /// They make no sense together.
    #[error("{0}")]
    Flags(&'static str),
    #[error("{}: {why}", path.display())]
    File { path: PathBuf, why: String },
    #[error(transparent)]
    Json(#[from] serde_json::Error),
}

/// Names the file that an error is about.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T, VerifyError>;
}

impl<T, E: Display> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T, VerifyError> {
        self.map_err(|error| VerifyError::File {
            path: path.into(),
            why: error.to_string(),
        })
    }
}
