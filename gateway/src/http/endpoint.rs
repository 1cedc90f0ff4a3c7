//! `/mcp/NAME`: who a request is from, and which method it has.

use std::sync::Arc;

use axum::{
    extract::{Path, Request, State},
    http::{Method, StatusCode, header::ALLOW},
    response::{IntoResponse, Response},
};
use tokio::sync::mpsc;
use zkmcp_facts::Shown;

use super::{
    challenge::turn_away,
    front::Front,
    post::post,
    reply::{self, Accepts, Turned},
    visit::Visit,
};
use crate::wire::headers::SESSION;

pub(super) async fn handle(
    State(front): State<Arc<Front>>,
    Path(server): Path<String>,
    request: Request,
) -> Result<Response, Turned> {
    let (head, body) = request.into_parts();
    let resources = || {
        [
            front.names.resource(Some(&server)),
            front.names.resource(None),
        ]
    };
    let (caller, credential) = match front.identity.authenticate(&head.headers, resources).await {
        Ok(known) => known,
        Err(why) => return Err(turn_away(&front, Some(&server), &head.headers, why)),
    };
    let unknown = || {
        Turned::new(
            StatusCode::NOT_FOUND,
            &format!("there is no server `{:.80}`", Shown(&server)),
        )
    };
    let route = front.routes.get(&server).ok_or_else(unknown)?.clone();
    let visit = Visit {
        front,
        route,
        caller: Arc::new(caller),
        credential,
        headers: head.headers,
    };
    match head.method {
        Method::POST => post(&visit, body).await,
        Method::GET if visit.headers.contains_key(SESSION) => get(&visit),
        Method::DELETE if visit.headers.contains_key(SESSION) => {
            visit
                .front
                .sessions
                .end(&visit.caller.agent, &visit.route, visit.session()?.key);
            Ok(StatusCode::OK.into_response())
        }
        _ => Err(Turned::new(
            StatusCode::METHOD_NOT_ALLOWED,
            "without a session, only POST is taken",
        )
        .header(ALLOW, "POST")),
    }
}

/// Opens a session's own stream.
fn get(visit: &Visit) -> Result<Response, Turned> {
    let entered = visit.session()?;
    if !Accepts::of(&visit.headers).stream {
        return Err(Turned::new(
            StatusCode::NOT_ACCEPTABLE,
            "GET gives text/event-stream",
        ));
    }
    let (outlet, messages) = mpsc::channel(1);
    entered.session.stream.send_replace(Some(outlet));
    Ok(reply::stream(
        None,
        messages,
        visit.while_authorized(entered),
    ))
}
