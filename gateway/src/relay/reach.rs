//! Starting a server or a session when one is needed, and keeping what a new one has to be told.

use std::{sync::Arc, time::Duration};

use tokio::time::timeout;
use zkmcp_facts::{Json, Shown};

use super::{Connection, Outgoing, job::Job, old_server};
use crate::{
    Target,
    activity::Busy,
    refusal::Failure,
    upstream::{Event, Link, Opened, Owner},
    wire::{Era, Object, Request, revision::CAPABILITIES_KEY},
};

/// For a server to start and answer. `npx` may have to download it first.
const PATIENCE: Duration = Duration::from_secs(120);

/// Resources that one connection is subscribed to.
const MAX_SUBSCRIPTIONS: usize = 1000;
const MAX_URI_BYTES: usize = 8192;

pub(super) type Reached = (Arc<Link>, Busy);

impl Connection {
    pub(super) fn live_link(&self) -> Option<Arc<Link>> {
        self.state().link.clone().filter(|link| !link.closing.is_cancelled())
    }

    pub(crate) fn server_era(&self) -> Era {
        self.live_link().map_or(Era::Legacy, |link| link.era())
    }

    /// Starts a server that is to run for as long as the connection does.
    pub(crate) async fn start(self: &Arc<Self>) -> Result<(), Failure> {
        self.open().await.map(drop)
    }

    pub(super) async fn open(self: &Arc<Self>) -> Result<Reached, Failure> {
        let (route, guarded) =
            (&self.route, self.route.gate.gateway().is_some_and(|(_, settings)| settings.guarded));
        let owner =
            Owner { server: route.gate.server(), agent: &self.agent, guarded, screen: self.screen.clone() };
        let Opened { link, busy, mut general } = match (&route.children, &route.target) {
            (Some(children), Target::Command(_)) => children.start(&route.target, &owner).await?,
            _ => route.target.open(&owner)?,
        };
        let (this, own) = (self.clone(), link.clone());
        tokio::spawn(async move {
            while let Some((event, unread)) = general.recv().await {
                let text = this.about_nothing(&own, event).await;
                if let Some(text) = text {
                    this.closed.run_until_cancelled(this.general.send(Outgoing::interim(text, unread))).await;
                }
            }
            this.on_end(&own).await;
        });
        self.catalog.forget();
        self.state().link.replace(link.clone()).inspect(|old| old.close(Duration::ZERO));
        if self.closed.is_cancelled() {
            link.close(Duration::ZERO);
        }
        Ok((link, busy))
    }

    /// What the client is told of a message that belongs to no request.
    async fn about_nothing(&self, link: &Link, event: Event) -> Option<String> {
        let legacy_client = self.state().hello.is_some()
            || link.greeting().is_none() && self.state().capabilities_told.is_none();
        match event {
            Event::Question(question) if legacy_client => return self.for_client(question).await,
            Event::Question(question) => self.keep_or_decline(question).await,
            Event::Notification(notification) if legacy_client => {
                return Some(self.for_old_client(notification)?.write(None));
            }
            Event::Notification(notification) => self.notice(&notification),
            Event::Answer(_) => {}
        }
        None
    }

    async fn on_end(&self, link: &Arc<Link>) {
        // A server that died of the probe has been started again by the time that this is free.
        let _opening = self.opening.lock().await;
        if !self.state().link.as_ref().is_some_and(|current| Arc::ptr_eq(current, link)) {
            return;
        }
        let ending = link.ended().await;
        if !self.route.reopens() {
            self.closed.cancel();
        } else if ending.exit_code.is_some_and(|code| code != 0) && !self.closed.is_cancelled() {
            let (server, agent) = (self.route.gate.server(), Shown(&self.agent));
            tracing::warn!("{server} for {agent}: {}; the next request starts it again", ending.why);
        }
    }

    pub(super) async fn current_or_new(self: &Arc<Self>) -> Result<Reached, Failure> {
        if let Some(reached) = self.live_link().and_then(|link| Some((link.clone(), link.activity.enter()?)))
        {
            return Ok(reached);
        }
        let gone = self.state().link.as_ref().map(|link| link.why_closed());
        match gone {
            Some(why) if self.closed.is_cancelled() || !self.route.reopens() => {
                Err(Failure::unreachable(why))
            }
            _ => self.open().await,
        }
    }

    /// The link to a server that is ready for this request.
    pub(super) async fn reach(self: &Arc<Self>, job: &Job) -> Result<Reached, Failure> {
        let _opening = self.opening.lock().await;
        let mut reached = self.current_or_new().await?;
        if reached.0.greeting().is_none() {
            let hello = self.state().hello.clone();
            let greeting = async {
                match (hello, job.asked.era) {
                    (Some(hello), _) => self.greet_again(&reached.0, hello).await,
                    (None, Era::Modern) => self.greet_for_new_client(&mut reached, &job.asked.request).await,
                    (None, Era::Legacy) => Ok(()),
                }
            };
            let silent = || {
                Failure::unreachable(format!(
                    "the server did not answer its handshake in {} s",
                    PATIENCE.as_secs()
                ))
            };
            if let Err(failure) = timeout(PATIENCE, greeting).await.unwrap_or_else(|_| Err(silent())) {
                self.give_up(&reached.0);
                return Err(Failure { sent: false, ..failure });
            }
        }
        Ok(reached)
    }

    pub(super) fn give_up(&self, link: &Link) {
        if self.route.reopens() {
            link.close(Duration::ZERO);
        }
    }

    /// A legacy server learns a client's capabilities once, so a request with others needs another session.
    /// These are the request's, if it does.
    pub(crate) fn other_capabilities(&self, request: &Request) -> Option<String> {
        let state = self.state();
        state.link.as_ref().filter(|link| link.greeting().is_some() && !link.closing.is_cancelled())?;
        let told = state.capabilities_told.as_ref()?;
        let asked = old_server::without_tasks(&request.meta().object(CAPABILITIES_KEY));
        let asked = Object::of(&asked).without(if state.roots.withheld { &["roots"] } else { &[] });
        let [told, asked] = [told, &asked].map(|text| Json::parse(text).map(|json| json.canonical()).ok());
        asked.filter(|asked| Some(asked) != told.as_ref())
    }

    /// Keeps a legacy client's level and subscriptions, which a new server has to be told.
    pub(super) fn remember(&self, request: &Request, link: &Link) -> Result<(), Failure> {
        let (params, mut state) = (request.params(), self.state());
        match (request.method, params.string("uri")) {
            ("logging/setLevel", _) => {
                state.log_level = params.string("level").filter(|level| level.len() < 32)
            }
            ("resources/subscribe", Some(uri)) => {
                check_subscriptions(state.subscribed.len() + 1, &uri)?;
                state.subscribed.insert(uri, 1);
            }
            (_, Some(uri)) => _ = state.subscribed.remove(&uri),
            (_, None) => return Err(Failure::invalid("`uri` must be a string")),
        }
        state.subscriber = (!state.subscribed.is_empty()).then(|| link.activity.enter()).flatten();
        Ok(())
    }
}

pub(super) fn check_subscriptions(count: usize, uri: &str) -> Result<(), Failure> {
    if count > MAX_SUBSCRIPTIONS || uri.len() > MAX_URI_BYTES {
        return Err(Failure::invalid(format!(
            "the limit is {MAX_SUBSCRIPTIONS} subscriptions, to URIs of {MAX_URI_BYTES} bytes"
        )));
    }
    Ok(())
}
