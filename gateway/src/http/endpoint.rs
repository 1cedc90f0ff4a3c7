//! `/mcp/NAME`: from an HTTP request to a message on one of its agent's connections.

use std::{sync::Arc, time::Duration};

use axum::{
    body::Body,
    extract::{Path, Request as HttpRequest, State},
    http::{HeaderMap, HeaderValue, Method, StatusCode, header::*},
    response::{IntoResponse, Response},
};
use tokio::{sync::mpsc, time::timeout};
use tokio_stream::StreamExt;
use zkmcp_facts::{Digest, Shown};
use zkmcp_gate::{Caller, Failure};
use zkmcp_receipt::Code;

use super::{
    Front, METADATA,
    identity::Credential,
    issuer::{NO_KEYS, Unadmitted},
    reply::{self, Accepts, Turned},
    sessions::{Entered, Key},
};
use crate::{
    metrics::METRICS,
    relay::{Arrival, Route},
    web::{JSON, media_type},
    wire::{
        Era, METHOD_NOT_FOUND,
        frame::{Draft, Frame},
        from_client::{self, Asked, FromClient},
        headers::{self, SESSION, VERSION},
        revision::{LEGACY, check_modern},
    },
};

/// For a request's whole body.
const BODY_PATIENCE: Duration = Duration::from_secs(120);

/// An authenticated request to a known server.
struct Visit {
    front: Arc<Front>,
    route: Arc<Route>,
    caller: Arc<Caller>,
    credential: Credential,
    headers: HeaderMap,
}

pub(super) async fn handle(
    State(front): State<Arc<Front>>,
    Path(server): Path<String>,
    request: HttpRequest,
) -> Result<Response, Turned> {
    let (head, body) = request.into_parts();
    let resources = || [front.names.resource(Some(&server)), front.names.resource(None)];
    let (caller, credential) = match front.identity.authenticate(&head.headers, resources).await {
        Ok(known) => known,
        Err(why) => return Err(turn_away(&front, &server, &head.headers, why)),
    };
    let unknown =
        || Turned::new(StatusCode::NOT_FOUND, &format!("there is no server `{:.80}`", Shown(&server)));
    let route = front.routes.get(&server).ok_or_else(unknown)?.clone();
    let visit = Visit { front, route, caller: Arc::new(caller), credential, headers: head.headers };
    match head.method {
        Method::POST => visit.post(body).await,
        Method::GET if visit.headers.contains_key(SESSION) => visit.get(),
        Method::DELETE if visit.headers.contains_key(SESSION) => {
            visit.front.sessions.end(&visit.caller.agent, &visit.route, visit.session()?.0);
            Ok(StatusCode::OK.into_response())
        }
        _ => Err(Turned::new(StatusCode::METHOD_NOT_ALLOWED, "without a session, only POST is taken")
            .header(ALLOW, "POST")),
    }
}

fn turn_away(front: &Front, server: &str, headers: &HeaderMap, why: Unadmitted) -> Turned {
    let (status, error, why) = match why {
        // After a 401 a client would throw away a good token.
        Unadmitted::NoKeys => {
            let why = format!("this request's token cannot be checked, since {NO_KEYS}; try again shortly");
            return Turned::new(StatusCode::SERVICE_UNAVAILABLE, &why).header(RETRY_AFTER, "5");
        }
        Unadmitted::LacksScopes(scopes) => {
            let why = format!("its token lacks the scopes `{scopes}`; log in again, and ask for them");
            (StatusCode::FORBIDDEN, Some("insufficient_scope"), why)
        }
        Unadmitted::Invalid(why) => {
            (StatusCode::UNAUTHORIZED, headers.contains_key(AUTHORIZATION).then_some("invalid_token"), why)
        }
    };
    METRICS.unauthenticated.inc();
    tracing::debug!("refused a request: {}", Shown(&why));
    Turned::new(status, &format!("this request is refused: {why}"))
        .header(WWW_AUTHENTICATE, &challenge(front, server, error))
}

/// RFC 6750, section 3. It names every required scope, since a client asks for a new token with just these.
fn challenge(front: &Front, server: &str, error: Option<&str>) -> String {
    let mut challenge = String::from("Bearer realm=\"zkmcp\"");
    if let Some(error) = error {
        challenge += &format!(", error=\"{error}\"");
    }
    let Some(issuer) = front.identity.issuer() else { return challenge };
    if !issuer.required_scopes().is_empty() {
        challenge += &format!(", scope=\"{}\"", issuer.required_scopes().join(" "));
    }
    if zkmcp_facts::check_server_name(server).is_ok() {
        challenge +=
            &format!(", resource_metadata=\"{}{METADATA}/mcp/{server}\"", front.names.resource(None));
    }
    challenge
}

impl Visit {
    fn session(&self) -> Result<(Key, Entered), Turned> {
        let missing = || {
            Turned::new(
                StatusCode::BAD_REQUEST,
                "it has no Mcp-Session-Id; begin with `initialize`, or use the modern revision",
            )
        };
        let key = self
            .headers
            .get(SESSION)
            .ok_or_else(missing)?
            .to_str()
            .ok()
            .and_then(|id| id.parse().ok())
            .map(Key::Legacy);
        let found = key.and_then(|key| {
            Some((key.clone(), self.front.sessions.find(&self.caller.agent, &self.route, key)?))
        });
        let found = found.ok_or_else(|| {
            Turned::new(
                StatusCode::NOT_FOUND,
                "the session is unknown or has ended; `initialize` opens another",
            )
        })?;
        if self.names_other_than_legacy() {
            return Err(Turned::new(
                StatusCode::BAD_REQUEST,
                &format!("in a session, MCP-Protocol-Version is one of {}", LEGACY.join(", ")),
            ));
        }
        Ok(found)
    }

    fn names_other_than_legacy(&self) -> bool {
        self.headers.get_all(VERSION).iter().any(|version| !LEGACY.iter().any(|legacy| version == legacy))
    }

    /// For a stream without end: it keeps the session in use, and holds as long as the token does.
    fn while_authorized(&self, entered: Entered) -> impl Fn() -> bool + use<> {
        let front = self.front.clone();
        let credential = self.credential;
        move || {
            let _in_use = &entered;
            front.identity.holds(credential)
        }
    }

    fn get(self) -> Result<Response, Turned> {
        let (_, entered) = self.session()?;
        if !Accepts::of(&self.headers).stream {
            return Err(Turned::new(StatusCode::NOT_ACCEPTABLE, "GET gives text/event-stream"));
        }
        let (outlet, messages) = mpsc::channel(1);
        entered.0.stream.send_replace(Some(outlet));
        Ok(reply::stream(None, messages, self.while_authorized(entered)))
    }

    async fn read(&self, body: Body) -> Result<Frame, Turned> {
        let room = self.front.sessions.room(&self.caller.agent);
        let limit = self.route.decider.message_limit();
        if axum::body::HttpBody::size_hint(&body).lower() >= 2 * limit as u64 {
            let why = format!("the message is larger than the limit of {} MiB", limit >> 20);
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
            let chunk = chunk.map_err(|_| Turned::new(StatusCode::BAD_REQUEST, "the body was cut short"))?;
            held.push(room.take(chunk.len() + 64).map_err(|failure| Turned::busy("null", failure))?);
            length += chunk.len();
            draft.push(&chunk);
        }
        draft.take().ok_or_else(|| Turned::new(StatusCode::BAD_REQUEST, "the body is empty"))
    }

    async fn post(self, body: Body) -> Result<Response, Turned> {
        let accepts = Accepts::of(&self.headers);
        if media_type(&self.headers) != JSON {
            return Err(Turned::new(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "the Content-Type must be application/json",
            ));
        }
        if !accepts.json && !accepts.stream {
            return Err(Turned::new(
                StatusCode::NOT_ACCEPTABLE,
                "Accept must list application/json and text/event-stream",
            ));
        }
        let slow = |_| {
            Turned::new(
                StatusCode::REQUEST_TIMEOUT,
                &format!("the body took more than {} s", BODY_PATIENCE.as_secs()),
            )
        };
        let frame = timeout(BODY_PATIENCE, self.read(body)).await.map_err(slow)??;
        let too_large = frame.is_too_large;
        let modern = self.names_other_than_legacy() && !self.headers.contains_key(SESSION);
        let mut message = from_client::read(&frame, modern, self.route.decider.methods());
        drop(frame);

        let sessions = &self.front.sessions;
        let agent = &self.caller.agent;
        let (entered, opened) = match &mut message {
            Ok(FromClient::Request(asked)) => self.admit(asked)?,
            Ok(FromClient::Notification(_)) if modern => return Ok(StatusCode::ACCEPTED.into_response()),
            Err(_) if !self.headers.contains_key(SESSION) => (
                sessions
                    .for_modern(agent, &self.route, None)
                    .map_err(|failure| Turned::busy("null", failure))?,
                None,
            ),
            Ok(FromClient::Notification(notification)) => {
                headers::check_standard(&self.headers, notification, false)
                    .map_err(|error| Turned::with_error(StatusCode::BAD_REQUEST, "null", &error))?;
                (self.session()?.1, None)
            }
            _ => (self.session()?.1, None),
        };
        let asked = if let Ok(FromClient::Request(asked)) = &message {
            Some((asked.era, asked.request.method() == "subscriptions/listen"))
        } else {
            None
        };
        let status = match &message {
            Err(_) if too_large => Some(StatusCode::PAYLOAD_TOO_LARGE),
            Err(rejected) if rejected.number == METHOD_NOT_FOUND && rejected.id.is_some() => {
                Some(if modern { StatusCode::NOT_FOUND } else { StatusCode::OK })
            }
            Err(_) => Some(StatusCode::BAD_REQUEST),
            Ok(_) => None,
        };
        let (outlet, mut messages) = mpsc::channel(1);
        let headers = matches!(asked, Some((Era::Modern, _))).then(|| headers::parameters_in(&self.headers));
        let arrival = Arrival { caller: self.caller.clone(), outlet, streams: accepts.stream, headers };
        let work = entered.0.connection.take(message, arrival).into_work();

        let Some((era, endless)) = asked else {
            if let Some(work) = work {
                _ = self.front.jobs.spawn(work).await;
            }
            return Ok(match (status, messages.recv().await) {
                (Some(status), Some(refusal)) => reply::json(status, refusal),
                (status, _) => status.unwrap_or(StatusCode::ACCEPTED).into_response(),
            });
        };

        let in_use = entered.0.enter();
        if let Some(work) = work {
            let awaited = (!endless).then(|| self.front.jobs.token());
            tokio::spawn(async move {
                work.await;
                drop((awaited, in_use));
            });
        }
        let first = reply::first(&mut messages, accepts).await;
        let answer = first.as_ref().and_then(|first| first.answer);
        let status = if era == Era::Modern { reply::modern_status(answer.flatten()) } else { StatusCode::OK };
        let mut response = match first {
            Some(first) if answer.is_some() && (accepts.json || status != StatusCode::OK) => {
                reply::json(status, first)
            }
            None if !accepts.stream => StatusCode::ACCEPTED.into_response(),
            first if endless => reply::stream(first, messages, self.while_authorized(entered)),
            first => reply::stream(first, messages, || true),
        };
        match opened {
            Some(id) if answer.flatten().is_some() => sessions.end(agent, &self.route, Key::Legacy(id)),
            Some(id) => {
                _ = HeaderValue::try_from(id.to_string()).map(|id| response.headers_mut().insert(SESSION, id))
            }
            None => {}
        }
        Ok(response)
    }

    /// The session that a request belongs to, and its id if the request opens it.
    fn admit(&self, asked: &mut Asked) -> Result<(Entered, Option<Digest>), Turned> {
        let sessions = &self.front.sessions;
        let agent = &self.caller.agent;
        let modern = asked.era == Era::Modern;
        let bad = |error| Turned::with_error(StatusCode::BAD_REQUEST, &asked.id, &error);
        let envelope = if modern { check_modern(&asked.request) } else { Ok(()) };
        // A request that lacks its `_meta` is told so first, and one of another revision last.
        let lacks_meta =
            envelope.as_ref().is_err_and(|error| error.error_code() == Some(crate::wire::INVALID_PARAMS));
        if !lacks_meta {
            headers::check_standard(&self.headers, &asked.request, modern).map_err(bad)?;
        }
        envelope.map_err(bad)?;
        headers::adopt_trace(&self.headers, asked);
        let busy = |failure| Turned::busy(&asked.id, failure);
        if self.front.draining.is_cancelled() {
            return Err(busy(Failure::new(Code::Overloaded, "the gateway is stopping")));
        }
        if modern {
            return Ok((sessions.for_modern(agent, &self.route, Some(&asked.request)).map_err(busy)?, None));
        }
        if asked.request.method() != "initialize" {
            return Ok((self.session()?.1, None));
        }
        let id = Digest::random();
        Ok((sessions.open(agent, &self.route, Key::Legacy(id)).map_err(busy)?, Some(id)))
    }
}
