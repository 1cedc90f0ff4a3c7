//! A POST: from its body to a message on one of its agent's connections, and back to a response.

use std::time::Duration;

use axum::{
    body::Body,
    http::{HeaderValue, StatusCode},
    response::{IntoResponse, Response},
};
use tokio::{sync::mpsc, time::timeout};
use tokio_stream::StreamExt;

use super::{
    reply::{self, Accepts, Turned},
    sessions::{Entered, SessionKey},
    visit::Visit,
};
use crate::{
    relay::{Arrival, OutgoingKind},
    web::{JSON, media_type},
    wire::{
        Era, METHOD_NOT_FOUND,
        frame::{Draft, Frame},
        from_client::{self, Asked, FromClient, Rejected},
        headers::{self, SESSION},
    },
};

/// For a request's whole body.
pub(super) const BODY_PATIENCE: Duration = Duration::from_secs(120);

pub(super) async fn post(visit: &Visit, body: Body) -> Result<Response, Turned> {
    let accepts = Accepts::of(&visit.headers);
    if media_type(&visit.headers) != JSON {
        let why = "the Content-Type must be application/json";
        return Err(Turned::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, why));
    }
    if !accepts.json && !accepts.stream {
        let why = "Accept must list application/json and text/event-stream";
        return Err(Turned::new(StatusCode::NOT_ACCEPTABLE, why));
    }
    let Ok(frame) = timeout(BODY_PATIENCE, read(visit, body)).await else {
        let why = format!("the body took more than {} s", BODY_PATIENCE.as_secs());
        return Err(Turned::new(StatusCode::REQUEST_TIMEOUT, &why));
    };
    let frame = frame?;
    let is_too_large = frame.is_too_large;
    let message = from_client::read(&frame, visit.is_modern(), visit.route.decider.methods());
    drop(frame);

    match message {
        Ok(FromClient::Request(asked)) => answer(visit, asked, accepts).await,
        Ok(FromClient::Notification(_)) if visit.is_modern() => {
            Ok(StatusCode::ACCEPTED.into_response())
        }
        Ok(message) => {
            if let FromClient::Notification(notification) = &message {
                headers::check_standard(&visit.headers, notification, false)
                    .map_err(|error| Turned::with_error(StatusCode::BAD_REQUEST, "null", &error))?;
            }
            Ok(hand_over(visit, visit.session()?, Ok(message), StatusCode::ACCEPTED).await)
        }
        Err(rejected) => refuse(visit, rejected, is_too_large).await,
    }
}

async fn read(visit: &Visit, body: Body) -> Result<Frame, Turned> {
    let room = visit.front.sessions.room(&visit.caller.agent);
    let limit = visit.route.decider.message_limit();
    if axum::body::HttpBody::size_hint(&body).lower() >= 2 * limit as u64 {
        let why = format!(
            "the message is larger than the limit of {} MiB",
            limit >> 20
        );
        return Err(Turned::new(StatusCode::PAYLOAD_TOO_LARGE, &why));
    }
    let mut draft = Draft::new(limit);
    let mut chunks = body.into_data_stream();
    let mut held = Vec::new();
    let mut length = 0;
    // One that is a little too large is read to its end, so that its client gets to read the refusal.
    while length < 2 * limit
        && let Some(chunk) = chunks.next().await
    {
        let chunk =
            chunk.map_err(|_| Turned::new(StatusCode::BAD_REQUEST, "the body was cut short"))?;
        held.push(
            room.take(chunk.len() + 64)
                .map_err(|failure| Turned::busy("null", failure))?,
        );
        length += chunk.len();
        draft.push(&chunk);
    }
    draft
        .take()
        .ok_or_else(|| Turned::new(StatusCode::BAD_REQUEST, "the body is empty"))
}

/// The relay hears of a malformed message too, since one that is a call goes on record.
async fn refuse(visit: &Visit, rejected: Rejected, is_too_large: bool) -> Result<Response, Turned> {
    let entered = if visit.headers.contains_key(SESSION) {
        visit.session()?
    } else {
        let entered = visit
            .front
            .sessions
            .for_modern(&visit.caller.agent, &visit.route, None);
        entered.map_err(|failure| Turned::busy("null", failure))?
    };
    let status = match rejected {
        _ if is_too_large => StatusCode::PAYLOAD_TOO_LARGE,
        Rejected {
            number: METHOD_NOT_FOUND,
            id: Some(_),
            ..
        } if visit.is_modern() => StatusCode::NOT_FOUND,
        Rejected {
            number: METHOD_NOT_FOUND,
            id: Some(_),
            ..
        } => StatusCode::OK,
        _ => StatusCode::BAD_REQUEST,
    };
    Ok(hand_over(visit, entered, Err(rejected), status).await)
}

/// For a message that is no request. The response has a body only if the relay refuses it.
async fn hand_over(
    visit: &Visit,
    entered: Entered,
    message: Result<FromClient, Rejected>,
    status: StatusCode,
) -> Response {
    let (outlet, mut messages) = mpsc::channel(1);
    let arrival = Arrival {
        caller: visit.caller.clone(),
        outlet,
        streams: false,
        headers: None,
        token_holds: None,
    };
    if let Some(work) = entered
        .session
        .connection
        .take(message, arrival)
        .into_work()
    {
        _ = visit.front.jobs.spawn(work).await;
    }
    match messages.recv().await {
        Some(refusal) => reply::json(status, refusal),
        None => status.into_response(),
    }
}

async fn answer(visit: &Visit, mut asked: Asked, accepts: Accepts) -> Result<Response, Turned> {
    let entered = visit.admit(&mut asked)?;
    let key = entered.key;
    let is_modern = asked.era == Era::Modern;
    let opens_session = asked.request.method() == "initialize";
    let is_endless = asked.request.method() == "subscriptions/listen";

    let (outlet, mut messages) = mpsc::channel(1);
    let headers = is_modern.then(|| headers::parameters_in(&visit.headers));
    let arrival = Arrival {
        caller: visit.caller.clone(),
        outlet,
        streams: accepts.stream,
        headers,
        token_holds: Some(Box::new(visit.token_holds())),
    };
    let intake = entered
        .session
        .connection
        .take(Ok(FromClient::Request(asked)), arrival);
    if let Some(work) = intake.into_work() {
        let in_use = entered.session.enter();
        let awaited = (!is_endless).then(|| visit.front.jobs.token());
        tokio::spawn(async move {
            work.await;
            drop((awaited, in_use));
        });
    }

    let first = reply::first(&mut messages, accepts).await;
    let kind = first
        .as_ref()
        .map_or(OutgoingKind::Interim, |first| first.kind);
    let status = if is_modern {
        reply::modern_status(kind)
    } else {
        StatusCode::OK
    };
    let is_one_message =
        kind != OutgoingKind::Interim && (accepts.json || status != StatusCode::OK);
    let mut response = match first {
        Some(first) if is_one_message => reply::json(status, first),
        None if !accepts.stream => StatusCode::ACCEPTED.into_response(),
        first if is_endless => reply::stream(first, messages, visit.while_authorized(entered)),
        first => reply::stream(first, messages, || true),
    };
    if opens_session && let SessionKey::Legacy(id) = key {
        if matches!(kind, OutgoingKind::Error { .. }) {
            visit
                .front
                .sessions
                .end(&visit.caller.agent, &visit.route, key);
        } else if let Ok(id) = HeaderValue::try_from(id.to_string()) {
            response.headers_mut().insert(SESSION, id);
        }
    }
    Ok(response)
}
