//! The client of a connection: what it has said of itself, and the way to it outside a request.

use std::sync::{Mutex, MutexGuard};

use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::CancellationToken;
use zkmcp_gate::lock;

use super::{
    old_client, old_server,
    outlet::{Outgoing, Outlet},
};
use crate::wire::{Era, Request};

pub(super) struct Client {
    pub(super) agent: String,
    /// For what belongs to no request.
    general: Outlet,
    /// The client has left, or the server has and cannot be opened again.
    pub(super) closed: CancellationToken,
    /// Its input has ended. It may still read answers, but can cancel nothing.
    pub(super) said_all: CancellationToken,
    known: Mutex<Profile>,
}

#[derive(Default)]
pub(super) struct Profile {
    /// A legacy client's `initialize`, for a server that is started again.
    pub(super) hello: Option<Request>,
    pub(super) log_level: Option<String>,
    /// Those that a legacy server was told on behalf of a modern client.
    pub(super) capabilities_told: Option<String>,
    /// The server has had our `notifications/initialized`, and the client has yet to send its own.
    pub(super) server_is_ahead: bool,
}

impl Client {
    pub(super) fn new(agent: &str, general: Outlet) -> Self {
        Self {
            agent: agent.into(),
            general,
            closed: CancellationToken::new(),
            said_all: CancellationToken::new(),
            known: Mutex::default(),
        }
    }

    pub(super) fn profile(&self) -> MutexGuard<'_, Profile> {
        lock(&self.known)
    }

    /// The `initialize` that describes the client of a request, in either era.
    pub(super) fn hello_of(&self, request: &Request) -> Request {
        let hello = self.profile().hello.clone();
        hello.unwrap_or_else(|| old_server::hello(request))
    }

    /// A request of the client's era, in the server's.
    pub(super) fn translate(&self, request: &Request, client: Era, server: Era) -> Request {
        match (client, server) {
            (Era::Legacy, Era::Modern) => {
                let profile = self.profile();
                old_client::to_modern(
                    request,
                    profile.hello.as_ref(),
                    profile.log_level.as_deref(),
                )
            }
            (Era::Modern, Era::Legacy) => old_server::to_legacy(request),
            _ => request.clone(),
        }
    }

    /// Sends a message that belongs to no request.
    pub(super) async fn tell(&self, text: String, unread: Option<OwnedSemaphorePermit>) {
        _ = self.general.send(Outgoing::interim(text, unread)).await;
    }
}
