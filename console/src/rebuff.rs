//! Why a request to the console was not carried out.

use std::fmt::Display;

use axum::{
    http::{StatusCode, header::RETRY_AFTER},
    response::{IntoResponse, Response},
};
use zkmcp_directory::OperatorError;
use zkmcp_gate::DeskError;
use zkmcp_ledger::LedgerError;

/// Its text is for the person, and follows "Not done:".
#[derive(Debug)]
pub(crate) enum Rebuff {
    Malformed(String),
    TooLarge,
    NotSignedIn,
    Forbidden(String),
    /// The request is sound, and things are not as it supposes.
    Conflict(String),
    TooManyAttempts,
    /// The cause may name a path or a host, so it goes only to the log.
    Unavailable(String),
}

impl Rebuff {
    pub(crate) fn forbidden(why: impl Display) -> Self {
        Self::Forbidden(why.to_string())
    }

    pub(crate) fn conflict(why: impl Display) -> Self {
        Self::Conflict(why.to_string())
    }
}

impl From<OperatorError> for Rebuff {
    fn from(error: OperatorError) -> Self {
        Self::Unavailable(error.to_string())
    }
}

impl From<LedgerError> for Rebuff {
    fn from(error: LedgerError) -> Self {
        Self::Unavailable(error.to_string())
    }
}

impl From<DeskError> for Rebuff {
    fn from(error: DeskError) -> Self {
        match error {
            DeskError::Ledger(fault) => fault.into(),
            refusal => Self::conflict(refusal),
        }
    }
}

impl IntoResponse for Rebuff {
    fn into_response(self) -> Response {
        let (status, why) = match self {
            Self::Malformed(why) => (StatusCode::BAD_REQUEST, why),
            Self::TooLarge => (
                StatusCode::PAYLOAD_TOO_LARGE,
                "this request is longer than 32 KiB".into(),
            ),
            Self::NotSignedIn => (StatusCode::UNAUTHORIZED, "you are not signed in".into()),
            Self::Forbidden(why) => (StatusCode::FORBIDDEN, why),
            Self::Conflict(why) => (StatusCode::CONFLICT, why),
            Self::TooManyAttempts => {
                let why = "too many attempts have failed; try again in a minute";
                return (StatusCode::TOO_MANY_REQUESTS, [(RETRY_AFTER, "60")], why).into_response();
            }
            Self::Unavailable(cause) => {
                tracing::warn!("the console could not answer: {cause}");
                (
                    StatusCode::SERVICE_UNAVAILABLE,
                    "the console cannot use the ledger, and its log says why".into(),
                )
            }
        };
        (status, why).into_response()
    }
}
