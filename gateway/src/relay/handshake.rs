//! Greeting a server, and finding out which era it speaks.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use tokio::time::timeout;
use zkmcp_facts::Shown;
use zkmcp_gate::Failure;

use super::{
    changes::Changes,
    client::Client,
    follow::Follower,
    job::Job,
    old_client, old_server,
    route::Route,
    server::{InUse, ServerSide},
    subscriptions::Subscriptions,
};
use crate::{
    upstream::Link,
    wire::{
        EMPTY, Era, OwnMethod, Request, Response, UNSUPPORTED_VERSION, Unguarded, elements, quoted,
        revision::{CAPABILITIES_KEY, LEGACY, MODERN, NEWEST_LEGACY},
        write_object,
    },
};

/// For a server to start and answer. `npx` may have to download it first.
const PATIENCE: Duration = Duration::from_secs(120);

/// A legacy server may say nothing to a method that it does not know.
const PROBE: Duration = Duration::from_secs(5);

pub(super) struct Handshake {
    pub(super) route: Arc<Route>,
    pub(super) client: Arc<Client>,
    pub(super) changes: Arc<Changes>,
    pub(super) server: Arc<ServerSide>,
    pub(super) subscriptions: Arc<Subscriptions>,
    pub(super) follower: Follower,
}

/// What has come of sending `initialize`.
enum Welcome {
    /// A result, or the server's refusal.
    Legacy(Response),
    /// The server knows only the modern revision, and has been greeted in that.
    Modern,
}

impl Handshake {
    /// The link to a server that is ready for this request.
    pub(super) async fn reach(&self, job: &Job) -> Result<InUse, Failure> {
        let _opening = self.server.opening.lock().await;
        let mut in_use = self.server.current_or_new().await?;
        if in_use.link.greeting().is_some() {
            return Ok(in_use);
        }
        let silent = |_| {
            Err(Failure::unreachable(format!(
                "the server did not answer its handshake in {} s",
                PATIENCE.as_secs()
            )))
        };
        if let Err(failure) = timeout(PATIENCE, self.greet_for(job, &mut in_use))
            .await
            .unwrap_or_else(silent)
        {
            self.server.give_up(&in_use.link);
            return Err(Failure {
                sent: false,
                ..failure
            });
        }
        Ok(in_use)
    }

    /// A legacy client's handshake goes to the server first, so a server of both eras meets it as it is.
    pub(super) async fn initialize(
        &self,
        job: &mut Job,
        hello: Unguarded,
    ) -> Result<Response, Failure> {
        let _opening = self.server.opening.lock().await;
        let hello = hello.edited(within_our_revisions);
        if let Some(link) = self.server.live_link()
            && let Some(greeting) = link.greeting()
        {
            if self.takes_over_greeting(&hello) {
                return Ok(Response::Result(greeting.result.clone()));
            }
            self.server.give_up(&link);
        }
        let in_use = self.server.current_or_new().await?;
        let link = &in_use.link;
        self.client.profile().hello = Some(Request::clone(&hello));
        if link.era() == Era::Legacy {
            let response = self
                .follower
                .follow_to_answer(job, &mut link.ask(hello.clone()))
                .await;
            match self.conclude(link, &hello, response).await {
                Ok(Welcome::Modern) => {}
                Ok(Welcome::Legacy(result @ Response::Result(_))) => return Ok(result),
                Ok(Welcome::Legacy(error)) => {
                    self.client.profile().hello = None;
                    return Ok(error);
                }
                Err(failure) => {
                    self.client.profile().hello = None;
                    self.server.give_up(link);
                    return Err(Failure {
                        sent: false,
                        ..failure
                    });
                }
            }
        }
        let greeting = link
            .greeting()
            .ok_or_else(|| Failure::unreachable(link.why_closed()))?;
        Ok(self
            .changes
            .promise_in(old_client::welcome(&hello, &greeting.result)))
    }

    /// A client of both eras may fall back to `initialize` after we have greeted the server for it. Many servers
    /// refuse a second handshake, so that client gets the answer to the first.
    fn takes_over_greeting(&self, hello: &Request) -> bool {
        let mut profile = self.client.profile();
        if profile.capabilities_told.take().is_none() {
            return false;
        }
        profile.hello = Some(hello.clone());
        profile.server_is_ahead = true;
        true
    }

    async fn greet_for(&self, job: &Job, in_use: &mut InUse) -> Result<(), Failure> {
        let hello = self.client.profile().hello.clone();
        match hello {
            Some(hello) => {
                self.greet(&in_use.link, &hello).await?;
                self.subscriptions.restore(&in_use.link).await
            }
            None if job.is_modern() => self.greet_for_new_client(in_use, &job.asked.request).await,
            // A legacy client has skipped the handshake, and so do we.
            None => Ok(()),
        }
    }

    async fn greet_for_new_client(
        &self,
        in_use: &mut InUse,
        request: &Request,
    ) -> Result<(), Failure> {
        let hello = old_server::hello(request);
        self.client.profile().capabilities_told =
            hello.params().get("capabilities").map(str::to_owned);
        if self.route.known_legacy.load(Relaxed)
            || probe(&in_use.link, &hello).await? == Era::Legacy
        {
            // Some legacy servers end if their first message is not `initialize`.
            if in_use.link.closing().is_cancelled() && !self.client.closed.is_cancelled() {
                *in_use = self.server.open().await?;
            }
            self.greet(&in_use.link, &hello).await?;
        }
        if in_use.link.era() == Era::Modern {
            self.client.profile().capabilities_told = None;
            return Ok(());
        }
        self.route.known_legacy.store(true, Relaxed);
        if request
            .params()
            .find(&["_meta", CAPABILITIES_KEY, "roots"])
            .is_some()
        {
            // A server that wants roots from the start has asked by the time that it answers this.
            _ = timeout(
                PROBE,
                in_use
                    .link
                    .ask(OwnMethod::Ping.with(EMPTY.clone()))
                    .answer(),
            )
            .await;
        }
        Ok(())
    }

    /// The whole handshake, in the client's name.
    async fn greet(&self, link: &Arc<Link>, hello: &Request) -> Result<(), Failure> {
        let response = link
            .ask(OwnMethod::Initialize.with(hello.params().clone()))
            .answer()
            .await;
        match self.conclude(link, hello, response).await? {
            Welcome::Legacy(error @ Response::Error(_)) => {
                return Err(Failure::unreachable(format!(
                    "the server refuses the handshake: {}",
                    error.error_message()
                )));
            }
            Welcome::Legacy(_) => link.tell(OwnMethod::Initialized.bare()).await,
            Welcome::Modern => {}
        }
        Ok(())
    }

    async fn conclude(
        &self,
        link: &Arc<Link>,
        hello: &Request,
        response: Result<Response, Failure>,
    ) -> Result<Welcome, Failure> {
        let response = response.map(|response| self.changes.promise_in(response));
        if let Some(result) = response.as_ref().ok().and_then(Response::result) {
            let version = result.string("protocolVersion").unwrap_or_default();
            if !LEGACY.contains(&version.as_str()) {
                return Err(nothing_in_common(&quoted(&version)));
            }
            link.set_greeting(Era::Legacy, result.clone());
        } else if probe(link, hello).await? == Era::Modern {
            self.route.known_legacy.store(false, Relaxed);
            return Ok(Welcome::Modern);
        }
        response.map(Welcome::Legacy)
    }
}

/// Some servers repeat whatever revision they are asked for, so none is asked for one that we do not know.
fn within_our_revisions(hello: &Request) -> Request {
    match hello.params().string("protocolVersion") {
        Some(asked) if asked.as_str() > NEWEST_LEGACY => {
            hello.with("protocolVersion", &quoted(NEWEST_LEGACY))
        }
        _ => hello.clone(),
    }
}

/// Asks in the modern revision. If the server speaks that, the link is greeted.
async fn probe(link: &Arc<Link>, hello: &Request) -> Result<Era, Failure> {
    let envelope = old_client::envelope(hello, None);
    let request = OwnMethod::Discover.with(write_object([("_meta", envelope.text())]));
    let Ok(Ok(response)) = timeout(PROBE, link.ask(request).answer()).await else {
        return Ok(Era::Legacy);
    };
    let supported = match &response {
        Response::Result(result) => result.get("supportedVersions"),
        Response::Error(error) if response.error_code() == Some(UNSUPPORTED_VERSION) => {
            error.find(&["data", "supported"])
        }
        Response::Error(_) => None,
    };
    let listed = supported.and_then(elements);
    let offers = |version: &&str| {
        listed
            .as_ref()
            .is_some_and(|listed| listed.contains(&&*quoted(version)))
    };
    match (response.result(), supported) {
        (Some(result), _) if offers(&MODERN) => {
            link.set_greeting(Era::Modern, result.clone());
            Ok(Era::Modern)
        }
        (_, Some(supported)) if !LEGACY.iter().any(offers) => Err(nothing_in_common(supported)),
        _ => Ok(Era::Legacy),
    }
}

fn nothing_in_common(theirs: &str) -> Failure {
    Failure::unreachable(format!(
        "the server and zkMCP have no revision of MCP in common: it speaks {:.200}, and zkMCP speaks {MODERN}, {}",
        Shown(theirs),
        LEGACY.join(", ")
    ))
}
