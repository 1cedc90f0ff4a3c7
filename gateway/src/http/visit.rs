//! An authenticated request to a known server, and the session that it belongs to.

use std::sync::Arc;

use axum::http::{HeaderMap, StatusCode};
use zkmcp_facts::Digest;
use zkmcp_gate::{Caller, Failure};
use zkmcp_receipt::Code;

use super::{
    front::Front,
    identity::Credential,
    reply::Turned,
    sessions::{Entered, SessionKey},
};
use crate::{
    relay::Route,
    wire::{
        Era, INVALID_PARAMS,
        from_client::Asked,
        headers::{self, SESSION, VERSION},
        revision::{LEGACY, check_modern},
    },
};

pub(super) struct Visit {
    pub(super) front: Arc<Front>,
    pub(super) route: Arc<Route>,
    pub(super) caller: Arc<Caller>,
    pub(super) credential: Credential,
    pub(super) headers: HeaderMap,
}

impl Visit {
    /// The legacy session that its header names.
    pub(super) fn session(&self) -> Result<Entered, Turned> {
        let Some(id) = self.headers.get(SESSION) else {
            let why =
                "it has no Mcp-Session-Id; begin with `initialize`, or use the modern revision";
            return Err(Turned::new(StatusCode::BAD_REQUEST, why));
        };
        let key = id
            .to_str()
            .ok()
            .and_then(|id| id.parse().ok())
            .map(SessionKey::Legacy);
        let found = key.and_then(|key| {
            self.front
                .sessions
                .find(&self.caller.agent, &self.route, key)
        });
        let Some(entered) = found else {
            let why = "the session is unknown or has ended; `initialize` opens another";
            return Err(Turned::new(StatusCode::NOT_FOUND, why));
        };
        if self.names_other_than_legacy() {
            let why = format!(
                "in a session, MCP-Protocol-Version is one of {}",
                LEGACY.join(", ")
            );
            return Err(Turned::new(StatusCode::BAD_REQUEST, &why));
        }
        Ok(entered)
    }

    /// Whether its headers say that it is of the modern revision.
    pub(super) fn is_modern(&self) -> bool {
        self.names_other_than_legacy() && !self.headers.contains_key(SESSION)
    }

    fn names_other_than_legacy(&self) -> bool {
        self.headers
            .get_all(VERSION)
            .iter()
            .any(|version| !LEGACY.iter().any(|legacy| version == legacy))
    }

    /// For later, when its token may have expired or been revoked.
    pub(super) fn token_holds(&self) -> impl Fn() -> bool + use<> {
        let front = self.front.clone();
        let credential = self.credential;
        move || front.identity.holds(credential)
    }

    /// For a stream without end: it keeps the session in use, and holds as long as the token does.
    pub(super) fn while_authorized(&self, entered: Entered) -> impl Fn() -> bool + use<> {
        let token_holds = self.token_holds();
        move || {
            let _in_use = &entered;
            token_holds()
        }
    }

    /// The session that a request belongs to. `initialize` opens a new one.
    pub(super) fn admit(&self, asked: &mut Asked) -> Result<Entered, Turned> {
        let sessions = &self.front.sessions;
        let agent = &self.caller.agent;
        let modern = asked.era == Era::Modern;
        let bad = |error| Turned::with_error(StatusCode::BAD_REQUEST, &asked.id, &error);
        let envelope = if modern {
            check_modern(&asked.request)
        } else {
            Ok(())
        };
        // A request that lacks its `_meta` is told so first, and one of another revision last.
        let lacks_meta = envelope
            .as_ref()
            .is_err_and(|error| error.error_code() == Some(INVALID_PARAMS));
        if !lacks_meta {
            headers::check_standard(&self.headers, &asked.request, modern).map_err(bad)?;
        }
        envelope.map_err(bad)?;
        headers::adopt_trace(&self.headers, asked);
        let busy = |failure| Turned::busy(&asked.id, failure);
        if self.front.draining.is_cancelled() {
            return Err(busy(Failure::new(
                Code::Overloaded,
                "the gateway is stopping",
            )));
        }
        if modern {
            return sessions
                .for_modern(agent, &self.route, Some(&asked.request))
                .map_err(busy);
        }
        if asked.request.method() != "initialize" {
            return self.session();
        }
        sessions
            .open(agent, &self.route, SessionKey::Legacy(Digest::random()))
            .map_err(busy)
    }
}
