//! `/gate/v1`: the gate itself, for joined laptops. This is who a request is from, and its bounds.

use std::sync::Arc;

use axum::{
    body::{Body, HttpBody},
    extract::{Request, State},
    http::{
        StatusCode,
        header::{CACHE_CONTROL, CONTENT_TYPE},
    },
    response::{IntoResponse, Response},
};
use tokio::{sync::OwnedSemaphorePermit, time::timeout};
use tokio_stream::StreamExt;
use zkmcp_gate::{Failure, GATE_PATH, MAX_GATE_MESSAGE};
use zkmcp_receipt::Code;

use super::{challenge::turn_away, front::Front, post::BODY_PATIENCE, reply::Turned};
use crate::{
    relay::Room,
    web::{JSON, media_type},
};

/// What a request takes of its agent's room beside its bytes, so that an agent has at most 1,024 in flight.
const FOR_A_REQUEST: usize = 256 << 10;

/// A request's body, and the room that it has until it is answered.
struct Received {
    bytes: Vec<u8>,
    room: Vec<OwnedSemaphorePermit>,
}

fn busy(failure: Failure) -> Turned {
    Turned::busy("null", failure)
}

pub(super) async fn handle(
    State(front): State<Arc<Front>>,
    request: Request,
) -> Result<Response, Turned> {
    let Some(office) = front.office.clone() else {
        return Err(Turned::new(
            StatusCode::NOT_FOUND,
            "this gateway offers no gate to laptops",
        ));
    };
    let (head, body) = request.into_parts();
    let resources = || {
        let whole = front.names.resource(None);
        [format!("{whole}{GATE_PATH}"), whole]
    };
    let caller = match front.identity.authenticate(&head.headers, resources).await {
        Ok((caller, _)) => caller,
        Err(why) => return Err(turn_away(&front, None, &head.headers, why)),
    };
    if media_type(&head.headers) != JSON {
        let why = "the Content-Type must be application/json";
        return Err(Turned::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, why));
    }
    let room = front.sessions.room(&caller.agent);
    let Ok(received) = timeout(BODY_PATIENCE, receive(body, &room)).await else {
        let why = format!("the body took more than {} s", BODY_PATIENCE.as_secs());
        return Err(Turned::new(StatusCode::REQUEST_TIMEOUT, &why));
    };
    let Received { bytes, room } = received?;
    if front.draining.is_cancelled() {
        return Err(busy(Failure::new(
            Code::Overloaded,
            "the gateway is stopping",
        )));
    }
    // As a task of its own it runs to its end, even if the laptop hangs up.
    let answering = front.jobs.spawn(async move {
        let _room = room;
        office.answer(caller, bytes).await
    });
    let failed = |_| Turned::new(StatusCode::INTERNAL_SERVER_ERROR, "the gate failed");
    let answer = answering.await.map_err(failed)?;
    Ok(([(CONTENT_TYPE, JSON), (CACHE_CONTROL, "no-store")], answer).into_response())
}

async fn receive(body: Body, room: &Room) -> Result<Received, Turned> {
    let too_large = || {
        let why = format!(
            "the request is larger than the limit of {} MiB",
            MAX_GATE_MESSAGE >> 20
        );
        Turned::new(StatusCode::PAYLOAD_TOO_LARGE, &why)
    };
    if HttpBody::size_hint(&body).lower() > MAX_GATE_MESSAGE as u64 {
        return Err(too_large());
    }
    let mut received = Received {
        bytes: Vec::new(),
        room: vec![room.take(FOR_A_REQUEST).map_err(busy)?],
    };
    let mut chunks = body.into_data_stream();
    while let Some(chunk) = chunks.next().await {
        let chunk =
            chunk.map_err(|_| Turned::new(StatusCode::BAD_REQUEST, "the body was cut short"))?;
        if received.bytes.len() + chunk.len() > MAX_GATE_MESSAGE {
            return Err(too_large());
        }
        received
            .room
            .push(room.take(chunk.len() + 64).map_err(busy)?);
        received.bytes.extend_from_slice(&chunk);
    }
    Ok(received)
}
