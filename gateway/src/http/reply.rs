//! HTTP responses: a refusal, one JSON message, or a stream of events.

use std::{convert::Infallible, time::Duration};

use axum::{
    body::{Body, Bytes},
    http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header::*},
    response::{IntoResponse, Response},
};
use tokio::{sync::mpsc, time::timeout};
use tokio_stream::{StreamExt, wrappers::ReceiverStream};
use zkmcp_gate::Failure;

use crate::{
    relay::{Outgoing, OutgoingKind},
    web::{EVENT_STREAM, JSON},
    wire::{
        self, HEADER_MISMATCH, INVALID_REQUEST, METHOD_NOT_FOUND, MISSING_CAPABILITY, RefusalForm,
        UNSUPPORTED_VERSION, explain_undecided,
    },
};

/// After this much silence a stream begins, or sends a comment, so that no proxy gives up on it.
const HEARTBEAT: Duration = Duration::from_secs(5);

/// A request that is turned away before it reaches the relay.
pub(super) struct Turned {
    status: StatusCode,
    body: String,
    header: Option<(HeaderName, HeaderValue)>,
}

impl Turned {
    pub(super) fn new(status: StatusCode, why: &str) -> Self {
        Self::with_error(
            status,
            "null",
            &wire::Response::error(INVALID_REQUEST, &format!("zkMCP: {why}")),
        )
    }

    pub(super) fn with_error(status: StatusCode, id: &str, error: &wire::Response) -> Self {
        Self {
            status,
            body: error.write(id),
            header: None,
        }
    }

    pub(super) fn busy(id: &str, failure: Failure) -> Self {
        Self::with_error(
            StatusCode::SERVICE_UNAVAILABLE,
            id,
            &RefusalForm::Error.response(explain_undecided(failure), None),
        )
        .header(RETRY_AFTER, "1")
    }

    pub(super) fn header(self, name: HeaderName, value: &str) -> Self {
        Self {
            header: value.parse().ok().map(|value| (name, value)),
            ..self
        }
    }
}

impl IntoResponse for Turned {
    fn into_response(self) -> Response {
        (
            self.status,
            HeaderMap::from_iter(self.header),
            [(CONTENT_TYPE, JSON)],
            self.body,
        )
            .into_response()
    }
}

/// The forms of response that a client takes.
#[derive(Clone, Copy)]
pub(super) struct Accepts {
    pub(super) json: bool,
    pub(super) stream: bool,
}

impl Accepts {
    pub(super) fn of(headers: &HeaderMap) -> Self {
        let listed = headers
            .get_all(ACCEPT)
            .iter()
            .filter_map(|value| value.to_str().ok())
            .flat_map(|value| value.split(','));
        let types: Vec<_> = listed
            .filter_map(|range| Some(range.split(';').next()?.trim().to_ascii_lowercase()))
            .collect();
        let takes = |names: [&str; 2]| {
            types.is_empty()
                || types
                    .iter()
                    .any(|listed| listed == "*/*" || names.contains(&listed.as_str()))
        };
        Self {
            json: takes([JSON, "application/*"]),
            stream: takes([EVENT_STREAM, "text/*"]),
        }
    }
}

/// The status that the modern revision gives an error.
pub(super) fn modern_status(first: OutgoingKind) -> StatusCode {
    match first {
        OutgoingKind::Error {
            code: HEADER_MISMATCH | MISSING_CAPABILITY | UNSUPPORTED_VERSION,
        } => StatusCode::BAD_REQUEST,
        OutgoingKind::Error {
            code: METHOD_NOT_FOUND,
        } => StatusCode::NOT_FOUND,
        _ => StatusCode::OK,
    }
}

pub(super) fn json(status: StatusCode, message: Outgoing) -> Response {
    (
        status,
        [(CONTENT_TYPE, JSON), (CACHE_CONTROL, "no-store")],
        Bytes::from_owner(message),
    )
        .into_response()
}

/// The first message about a request, unless it is so long in coming that a stream has to begin.
pub(super) async fn first(
    messages: &mut mpsc::Receiver<Outgoing>,
    accepts: Accepts,
) -> Option<Outgoing> {
    if accepts.stream {
        timeout(HEARTBEAT, messages.recv()).await.ok().flatten()
    } else {
        messages.recv().await
    }
}

/// The stream ends when the messages do, or `holds` no longer does. It keeps `holds` until then.
pub(super) fn stream(
    first: Option<Outgoing>,
    messages: mpsc::Receiver<Outgoing>,
    holds: impl Fn() -> bool + Send + 'static,
) -> Response {
    let rest = ReceiverStream::new(messages)
        .timeout_repeating(tokio::time::interval_at(
            tokio::time::Instant::now() + HEARTBEAT,
            HEARTBEAT,
        ))
        .map(Result::ok);
    let event = |message: Option<Outgoing>| {
        Ok::<_, Infallible>(message.map_or(Bytes::from_static(b":\n\n"), |mut message| {
            message.text = format!("event: message\ndata: {}\n\n", message.text);
            Bytes::from_owner(message)
        }))
    };
    let events = tokio_stream::once(first)
        .chain(rest)
        .take_while(move |_| holds())
        .map(event);
    let headers = [
        (CONTENT_TYPE, EVENT_STREAM),
        (CACHE_CONTROL, "no-store"),
        (HeaderName::from_static("x-accel-buffering"), "no"),
    ];
    (headers, Body::from_stream(events)).into_response()
}
