//! What a client has asked to hear of. A legacy server is told resource by resource and speaks unasked, and a modern
//! one takes a single `subscriptions/listen`, so where the eras differ we keep the one for the other.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex},
    time::Duration,
};

use serde_json::{Map, Value};
use tokio::{
    sync::{broadcast::error::RecvError, oneshot},
    time::timeout,
};
use tokio_util::sync::{CancellationToken, DropGuard};
use zkmcp_gate::{Failure, lock};

use super::{dispatch::Dispatch, job::Job};
use crate::{
    activity::Busy,
    upstream::{Delivery, Link, ServerEvent},
    wire::{
        Era, METHOD_NOT_FOUND, OwnMethod, OwnedObject, Request, Unguarded, object_of,
        revision::{Greeting, SUBSCRIPTION_KEY},
    },
};

const MAX_SUBSCRIPTIONS: usize = 1000;
const MAX_URI_BYTES: usize = 8192;
const LISTS: [&str; 3] = ["tools", "prompts", "resources"];
const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";

pub(super) struct Subscriptions {
    dispatch: Dispatch,
    state: Mutex<Subscribed>,
}

#[derive(Default)]
struct Subscribed {
    /// Resources, and how many subscriptions there are to each.
    uris: HashMap<String, usize>,
    /// Keeps the server running for them.
    server: Option<Busy>,
    /// Ends our subscription to a modern server.
    listener: Option<DropGuard>,
}

/// A modern client's subscription to a legacy server. Its resources are let go when it is dropped.
struct Listening<'a> {
    subscriptions: &'a Subscriptions,
    link: &'a Arc<Link>,
    uris: Vec<String>,
}

impl Subscriptions {
    pub(super) fn new(dispatch: Dispatch) -> Self {
        Self {
            dispatch,
            state: Mutex::default(),
        }
    }

    pub(super) fn end(&self) {
        lock(&self.state).listener = None;
    }

    /// Keeps a legacy client's level and subscriptions, which a new server has to be told.
    pub(super) fn remember(&self, request: &Request, link: &Link) -> Result<(), Failure> {
        let params = request.params();
        if request.method() == "logging/setLevel" {
            self.dispatch.client.profile().log_level =
                params.string("level").filter(|level| level.len() < 32);
            return Ok(());
        }
        let uri = params
            .string("uri")
            .ok_or_else(|| Failure::invalid("`uri` must be a string"))?;
        let mut state = lock(&self.state);
        if request.method() == "resources/subscribe" {
            state.check_room_for(&uri)?;
            state.uris.insert(uri, 1);
        } else {
            state.uris.remove(&uri);
        }
        state.keep_running(link);
        Ok(())
    }

    /// Brings a new server or session to where a legacy client believes that it is.
    pub(super) async fn restore(&self, link: &Arc<Link>) -> Result<(), Failure> {
        lock(&self.state).keep_running(link);
        if link.era() == Era::Modern {
            // One that is not acknowledged is tried again, and no request of the client's waits for it.
            _ = self.listen_for_old_client(link).await;
            return Ok(());
        }
        let level = self.dispatch.client.profile().log_level.clone();
        if let Some(level) = level {
            link.ask(OwnMethod::SetLogLevel.with(object_of([("level", level.into())])))
                .answer()
                .await?;
        }
        for uri in self.uris() {
            link.ask(OwnMethod::Subscribe.with(naming(&uri)))
                .answer()
                .await?;
        }
        Ok(())
    }

    fn uris(&self) -> Vec<String> {
        lock(&self.state).uris.keys().cloned().collect()
    }

    /// Keeps one subscription to a modern server open, for all that a legacy client would hear unasked.
    pub(super) async fn listen_for_old_client(&self, link: &Arc<Link>) -> Result<(), Failure> {
        let unacknowledged =
            || Failure::unreachable("the server did not acknowledge the subscription");
        let greeting = link.greeting().ok_or_else(unacknowledged)?;

        let lists: Vec<_> = LISTS
            .into_iter()
            .filter(|list| declares(&greeting, list, "listChanged"))
            .collect();
        let filter = filter_of(&lists, &self.uris());

        let stop = CancellationToken::new();
        // The old subscription stays until the new one is acknowledged, so that nothing is missed.
        let _old = lock(&self.state)
            .listener
            .replace(stop.clone().drop_guard());
        if filter.is_empty() {
            return Ok(());
        }
        let request = OwnMethod::Listen.with(object_of([("notifications", filter.into())]));
        let (acknowledge, acknowledged) = oneshot::channel();
        let listening =
            listen_to_new_server(self.dispatch.clone(), link.clone(), request, acknowledge);
        tokio::spawn(stop.run_until_cancelled_owned(
            link.closing().clone().run_until_cancelled_owned(listening),
        ));
        match timeout(Duration::from_secs(5), acknowledged).await {
            Ok(Ok(())) => Ok(()),
            _ => Err(unacknowledged()),
        }
    }

    /// Serves a modern client's `subscriptions/listen` from a legacy server. It ends only with an error.
    pub(super) async fn listen_to_old_server(
        &self,
        job: &mut Job,
        link: &Arc<Link>,
        greeting: &Greeting,
    ) -> Failure {
        let request = job.asked.request.clone();
        let Ok(wanted) = request.params().object("notifications") else {
            return Failure::invalid("`notifications` must be an object");
        };
        let mut changes = self.dispatch.changes.subscribe();
        job.sent();
        let is_agreed = |list: &&str| {
            wanted.get(&format!("{list}ListChanged")) == Some("true")
                && declares(greeting, list, "listChanged")
        };
        let lists: Vec<_> = LISTS.into_iter().filter(is_agreed).collect();
        let mut uris = BTreeSet::new();
        if declares(greeting, "resources", "subscribe")
            && let Some(listed) = wanted.given("resourceSubscriptions")
        {
            let Ok(listed) = serde_json::from_str(listed) else {
                return Failure::invalid("`resourceSubscriptions` must be a list of strings");
            };
            uris = listed;
        }
        let mut listening = Listening {
            subscriptions: self,
            link,
            uris: Vec::new(),
        };
        let watched = match listening.subscribe(uris).await {
            Ok(watched) => watched,
            Err(failure) => return failure,
        };

        let id = job.asked.id.clone();
        let acknowledgement = Request::new(
            ACKNOWLEDGED,
            object_of([("notifications", filter_of(&lists, &watched).into())]),
        );
        job.say(acknowledgement.with_meta(SUBSCRIPTION_KEY, &id).write(None))
            .await;
        loop {
            let change = match link.closing().run_until_cancelled(changes.recv()).await {
                Some(Ok(change)) => change,
                Some(Err(RecvError::Lagged(_))) => {
                    return Failure::overloaded("changes that the client has not read");
                }
                Some(Err(RecvError::Closed)) | None => {
                    return Failure::unreachable(link.why_closed());
                }
            };
            // A server may report a change to a part of the resource that was subscribed to.
            let uri = change.params().string("uri");
            let is_watched =
                uri.is_some_and(|uri| watched.iter().any(|watched| uri.starts_with(watched)));
            if is_watched
                || lists
                    .iter()
                    .any(|list| change.method() == format!("notifications/{list}/list_changed"))
            {
                job.say(change.with_meta(SUBSCRIPTION_KEY, &id).write(None))
                    .await;
            }
        }
    }
}

impl Subscribed {
    fn check_room_for(&self, uri: &str) -> Result<(), Failure> {
        if self.uris.len() >= MAX_SUBSCRIPTIONS || uri.len() > MAX_URI_BYTES {
            let limit = format!(
                "the limit is {MAX_SUBSCRIPTIONS} subscriptions, to URIs of {MAX_URI_BYTES} bytes"
            );
            return Err(Failure::invalid(limit));
        }
        Ok(())
    }

    fn keep_running(&mut self, link: &Link) {
        self.server = if self.uris.is_empty() {
            None
        } else {
            link.activity.enter()
        };
    }
}

impl Listening<'_> {
    /// Returns those that the server has agreed to.
    async fn subscribe(&mut self, uris: BTreeSet<String>) -> Result<Vec<String>, Failure> {
        let mut agreed = Vec::new();
        for uri in uris {
            {
                let mut state = lock(&self.subscriptions.state);
                state.check_room_for(&uri)?;
                *state.uris.entry(uri.clone()).or_default() += 1;
            }
            self.uris.push(uri.clone());
            let answer = self
                .link
                .ask(OwnMethod::Subscribe.with(naming(&uri)))
                .answer()
                .await?;
            if answer.result().is_some() {
                agreed.push(uri);
            }
        }
        Ok(agreed)
    }
}

impl Drop for Listening<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.subscriptions.state);
        for uri in &self.uris {
            match state.uris.get_mut(uri) {
                Some(count @ 2..) => *count -= 1,
                _ => {
                    state.uris.remove(uri);
                    tokio::spawn(
                        self.link
                            .ask(OwnMethod::Unsubscribe.with(naming(uri)))
                            .answer(),
                    );
                }
            }
        }
    }
}

fn declares(greeting: &Greeting, list: &str, feature: &str) -> bool {
    greeting.result.find(&["capabilities", list, feature]) == Some("true")
}

fn naming(uri: &str) -> OwnedObject {
    object_of([("uri", uri.into())])
}

/// The `notifications` of a `subscriptions/listen`.
fn filter_of(lists: &[&str], uris: &[String]) -> Map<String, Value> {
    let mut filter: Map<_, _> = lists
        .iter()
        .map(|list| (format!("{list}ListChanged"), true.into()))
        .collect();
    if !uris.is_empty() {
        filter.insert("resourceSubscriptions".into(), uris.into());
    }
    filter
}

/// Subscribes again whenever the server ends the subscription, unless it has none.
async fn listen_to_new_server(
    dispatch: Dispatch,
    link: Arc<Link>,
    request: Unguarded,
    acknowledge: oneshot::Sender<()>,
) {
    let mut acknowledge = Some(acknowledge);
    let mut pause = Duration::ZERO;
    loop {
        let modern = request
            .clone()
            .edited(|request| dispatch.client.translate(request, Era::Legacy, Era::Modern));
        let mut exchange = link.ask(modern);
        loop {
            let Delivery { event, unread } = exchange.next().await;
            match event {
                ServerEvent::Notification(notification)
                    if notification.method() == ACKNOWLEDGED =>
                {
                    pause = Duration::ZERO;
                    if let Some(acknowledge) = acknowledge.take() {
                        _ = acknowledge.send(());
                    }
                }
                ServerEvent::Notification(notification) => {
                    dispatch.notice(link.era(), &notification);
                    dispatch
                        .client
                        .tell(
                            notification.without_meta(&[SUBSCRIPTION_KEY]).write(None),
                            unread,
                        )
                        .await;
                }
                ServerEvent::Request(request) => {
                    request.refuse("a modern server sends no requests")
                }
                ServerEvent::Answer(Ok(response))
                    if response.error_code() == Some(METHOD_NOT_FOUND) =>
                {
                    return;
                }
                ServerEvent::Answer(_) => break,
            }
        }
        acknowledge = None;
        pause = (2 * pause).clamp(Duration::from_secs(1), Duration::from_secs(60));
        tokio::time::sleep(pause).await;
    }
}
