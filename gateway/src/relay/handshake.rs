//! Greeting a server, and finding out which era it speaks.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use serde_json::json;
use tokio::time::timeout;
use zkmcp_facts::Shown;

use super::{Connection, job::Job, old_client, old_server, reach::Reached};
use crate::{
    refusal::Failure,
    upstream::Link,
    wire::{
        Era, Object, Request, Response, UNSUPPORTED_VERSION, elements, headers, quoted,
        revision::{CAPABILITIES_KEY, LEGACY, MODERN, NEWEST_LEGACY},
    },
};

/// A legacy server may say nothing to a method that it does not know.
const PROBE: Duration = Duration::from_secs(5);

impl Connection {
    /// A legacy client's handshake goes to the server first, so a server of both eras meets it as it is.
    pub(super) async fn initialize(self: &Arc<Self>, job: &mut Job) -> Result<Response, Failure> {
        let _opening = self.opening.lock().await;
        let hello = within_our_revisions(&job.asked.request);
        if let Some(welcome) = self.take_over_greeting(&hello) {
            return Ok(welcome);
        }
        if let Some(link) = self.live_link().filter(|link| link.greeting().is_some()) {
            self.give_up(&link);
        }
        let (link, _busy) = self.current_or_new().await?;
        self.state().hello = Some(hello.clone());
        if link.era() == Era::Legacy {
            let response = self.follow_to_answer(job, &mut link.ask(hello.clone(), None)).await;
            match self.conclude(&link, response, &old_client::envelope(&hello, None)).await {
                Ok(Some(response)) => {
                    response.error_code().inspect(|_| self.state().hello = None);
                    return Ok(response);
                }
                Ok(None) => {}
                Err(failure) => {
                    self.state().hello = None;
                    self.give_up(&link);
                    return Err(Failure { sent: false, ..failure });
                }
            }
        }
        let discovered = link.greeting().map(|greeting| greeting.result.clone()).unwrap_or_default();
        Ok(self.promising_list_changes(old_client::welcome(&hello, &Object::of(&discovered))))
    }

    /// A client of both eras may fall back to `initialize` after we have greeted the server for it. Many
    /// servers refuse a second handshake, so the client gets the answer to the first.
    fn take_over_greeting(&self, hello: &Request) -> Option<Response> {
        let greeting = self.live_link()?.greeting()?;
        let mut state = self.state();
        state.capabilities_told.take()?;
        state.hello = Some(hello.clone());
        state.server_is_ahead = true;
        Some(Response::Result(greeting.result.clone()))
    }

    /// From the answer to `initialize`: that answer, or `None` if the server turns out to be modern.
    async fn conclude(
        &self,
        link: &Arc<Link>,
        response: Result<Response, Failure>,
        envelope: &str,
    ) -> Result<Option<Response>, Failure> {
        let response = response.map(|response| self.promising_list_changes(response));
        if let Some(result) = response.as_ref().ok().and_then(Response::result) {
            let version = result.string("protocolVersion").unwrap_or_default();
            if !LEGACY.contains(&version.as_str()) {
                return Err(nothing_in_common(&quoted(&version)));
            }
            link.set_greeting(Era::Legacy, result.text());
            return Ok(response.ok());
        }
        if probe(link, envelope).await? {
            self.route.known_legacy.store(false, Relaxed);
            return Ok(None);
        }
        response.map(Some)
    }

    async fn greet(&self, link: &Arc<Link>, hello: Request) -> Result<(), Failure> {
        let envelope = old_client::envelope(&hello, None);
        match self.conclude(link, link.ask(hello, None).answer().await, &envelope).await? {
            Some(error @ Response::Error(_)) => Err(Failure::unreachable(format!(
                "the server refuses the handshake: {}",
                error.error_message()
            ))),
            Some(_) => {
                link.tell(Request { method: "notifications/initialized", params: None }.write(None)).await;
                Ok(())
            }
            None => Ok(()),
        }
    }

    /// Brings a new server or session to where a legacy client believes that it is.
    pub(super) async fn greet_again(
        self: &Arc<Self>,
        link: &Arc<Link>,
        hello: Request,
    ) -> Result<(), Failure> {
        self.greet(link, hello).await?;
        let (level, uris) = {
            let mut state = self.state();
            state.subscriber = link.activity.enter().filter(|_| !state.subscribed.is_empty());
            (state.log_level.clone(), state.subscribed.keys().cloned().collect::<Vec<_>>())
        };
        if link.era() == Era::Modern {
            _ = self.listen_for_old_client(link).await;
            return Ok(());
        }
        let level = level.map(|level| Request::new("logging/setLevel", json!({ "level": level })));
        for request in level
            .into_iter()
            .chain(uris.iter().map(|uri| Request::new("resources/subscribe", json!({ "uri": uri }))))
        {
            link.ask(request, None).answer().await?;
        }
        Ok(())
    }

    pub(super) async fn greet_for_new_client(
        self: &Arc<Self>,
        reached: &mut Reached,
        request: &Request,
    ) -> Result<(), Failure> {
        let hello = old_server::hello(&request.meta());
        self.state().capabilities_told = Some(hello.params().object("capabilities").text().into());
        if !self.route.known_legacy.load(Relaxed) {
            if probe(&reached.0, &old_client::envelope(&hello, None)).await? {
                self.state().capabilities_told = None;
                return Ok(());
            }
            // Some legacy servers end if their first message is not `initialize`.
            if reached.0.closing.is_cancelled() && !self.closed.is_cancelled() {
                *reached = self.open().await?;
            }
        }
        self.greet(&reached.0, hello).await?;
        match reached.0.era() {
            Era::Legacy => {
                self.route.known_legacy.store(true, Relaxed);
                if request.meta().object(CAPABILITIES_KEY).given("roots").is_some() {
                    // A server that wants roots from the start has asked by the time that it answers this.
                    _ = timeout(PROBE, reached.0.ask(Request::new("ping", "{}"), None).answer()).await;
                }
            }
            Era::Modern => self.state().capabilities_told = None,
        }
        Ok(())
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

/// True, and the link is greeted, if the server speaks the modern revision.
async fn probe(link: &Arc<Link>, envelope: &str) -> Result<bool, Failure> {
    let request = Request::new("server/discover", "{}").with("_meta", envelope);
    let routing = headers::routing(&request, &[]);
    let Ok(Ok(response)) = timeout(PROBE, link.ask(request, Some(routing)).answer()).await else {
        return Ok(false);
    };
    let supported = match &response {
        Response::Result(result) => Object::of(result).get("supportedVersions"),
        Response::Error(error) if response.error_code() == Some(UNSUPPORTED_VERSION) => {
            Object::of(error).object("data").get("supported")
        }
        Response::Error(_) => None,
    };
    let offers = |version: &&str| elements(supported).contains(&quoted(version).as_str());
    match (response.result(), supported) {
        (Some(result), _) if offers(&MODERN) => {
            link.set_greeting(Era::Modern, result.text());
            Ok(true)
        }
        (_, Some(supported)) if !LEGACY.iter().any(offers) => Err(nothing_in_common(supported)),
        _ => Ok(false),
    }
}

fn nothing_in_common(theirs: &str) -> Failure {
    let (theirs, ours) = (Shown(theirs), LEGACY.join(", "));
    Failure::unreachable(format!(
        "the server and zkMCP have no revision of MCP in common: it speaks {theirs:.200}, and zkMCP speaks {MODERN}, {ours}"
    ))
}
