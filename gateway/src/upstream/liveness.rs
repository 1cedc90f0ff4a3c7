//! Telling a session that its server has forgotten from a request that it does not like.
//!
//! MCP has 404 for the first, but servers also use 400, 401, 500 or an ordinary error, in words that they
//! use for the second too. So the session is asked a `ping`, in which there is nothing to dislike.

use reqwest::StatusCode;

use super::rejection::Rejection;
use crate::wire::{
    METHOD_NOT_FOUND, Response,
    frame::Frame,
    from_server::{self, FromServer},
};

/// Its id is none of a link's, which are numbers.
pub(super) fn ping(number: u64) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":"zkmcp-ping-{number}","method":"ping"}}"#)
}

/// An error about a session is short, so a longer message is not read twice.
const MAX_ERROR_BYTES: usize = 4096;

fn speaks_of_session(words: &str) -> bool {
    let words = words.to_lowercase();
    words.contains("session") || words.contains("initializ")
}

fn error_in(frame: &Frame) -> Option<Response> {
    frame
        .text
        .as_ref()
        .ok()
        .filter(|text| text.len() <= MAX_ERROR_BYTES && text.contains("\"error\""))?;
    match from_server::read(frame, &[])? {
        FromServer::Response {
            response: Ok(error @ Response::Error(_)),
            ..
        } => Some(error),
        _ => None,
    }
}

pub(super) fn is_error_about_session(frame: &Frame) -> bool {
    error_in(frame).is_some_and(|error| speaks_of_session(&error.error_message()))
}

/// Whether a forgotten session would explain it.
pub(super) fn may_be_about_session(rejection: &Rejection) -> bool {
    let is_unknown_method =
        |frame| error_in(frame).and_then(|error| error.error_code()) == Some(METHOD_NOT_FOUND);
    match rejection.status {
        StatusCode::TOO_MANY_REQUESTS => false,
        _ if speaks_of_session(&rejection.words()) => true,
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => false,
        status => status.is_client_error() && !rejection.frames().iter().any(is_unknown_method),
    }
}
