//! One client's connection to one server, whatever the transport and the era at either end.
//!
//! Each request is a `job`. It `reach`es the server, and is a guarded `call` or passes. Where the eras
//! differ, `old_client` or `old_server` stands in for what the other side lacks.

mod acceptance;
mod call;
mod catalog;
mod handshake;
mod history;
mod job;
mod old_client;
mod old_server;
mod prompt;
mod questions;
mod reach;
mod roots;
mod rounds;
mod tasks;
mod tools;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, atomic::AtomicBool},
    time::Duration,
};

use axum::http::HeaderMap;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, broadcast, mpsc, oneshot};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use zkmcp_facts::{Call, Method};

use crate::{
    Caller, Gate, Target,
    activity::Busy,
    gate::{Admitted, Prompt},
    lock,
    refusal::{Failure, Refusal, Reply},
    screen::Screen,
    upstream::{Children, Ending, Link},
    wire::{
        Allowed, Era, INVALID_REQUEST, METHOD_NOT_FOUND, Request, Response,
        from_client::{FromClient, Rejected},
        id_key,
    },
};

/// In each direction.
const MAX_IN_FLIGHT: usize = 1000;

/// A server, and what stands in front of it.
pub struct Route {
    pub(crate) gate: Gate,
    target: Target,
    /// Without it, a process is started once, and the connection ends when it does.
    pub(crate) children: Option<Arc<Children>>,
    /// So that the server is not probed each time.
    known_legacy: AtomicBool,
}

impl Route {
    pub fn new(gate: Gate, target: Target) -> Self {
        Self { gate, target, children: None, known_legacy: AtomicBool::new(false) }
    }

    fn reopens(&self) -> bool {
        self.children.is_some() || matches!(self.target, Target::Remote(_))
    }
}

/// What one agent's requests may take up until they are answered.
#[derive(Clone)]
pub(crate) struct Room(Arc<Semaphore>);

impl Default for Room {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(256 << 20)))
    }
}

impl Room {
    pub(crate) fn take(&self, bytes: usize) -> Result<OwnedSemaphorePermit, Failure> {
        let taken = self.0.clone().try_acquire_many_owned(u32::try_from(bytes).unwrap_or(u32::MAX));
        taken.map_err(|_| Failure::overloaded("bytes in flight"))
    }
}

/// A message for the client.
pub(crate) struct Outgoing {
    pub(crate) text: String,
    /// Set on the answer to a request, with its code if it is an error.
    pub(crate) answer: Option<Option<i64>>,
    /// Until this is dropped, a slow client slows its server down.
    _unread: Option<OwnedSemaphorePermit>,
}

impl Outgoing {
    fn interim(text: String, unread: Option<OwnedSemaphorePermit>) -> Self {
        Self { text, answer: None, _unread: unread }
    }

    pub(crate) fn answer(id: &str, response: &Response) -> Self {
        Self { text: response.write(id), answer: Some(response.error_code()), _unread: None }
    }
}

impl AsRef<[u8]> for Outgoing {
    fn as_ref(&self) -> &[u8] {
        self.text.as_bytes()
    }
}

pub(crate) type Outlet = mpsc::Sender<Outgoing>;

/// What the transport knows of a message.
pub(crate) struct Arrival {
    pub(crate) caller: Arc<Caller>,
    /// For its answer.
    pub(crate) outlet: Outlet,
    /// The outlet takes what comes before the answer, too.
    pub(crate) streams: bool,
    /// Those of a modern request over HTTP. It has no id but its own, and ends if its outlet closes.
    pub(crate) headers: Option<HeaderMap>,
}

pub(crate) struct Connection {
    route: Arc<Route>,
    agent: String,
    screen: Option<Arc<Screen>>,
    room: Room,
    /// For what belongs to no request.
    general: Outlet,
    state: Mutex<State>,
    /// Held while the server is started and greeted.
    opening: tokio::sync::Mutex<()>,
    catalog: catalog::Catalog,
    /// A legacy server's notifications, for a modern client's subscriptions.
    changes: broadcast::Sender<Arc<Request>>,
    /// The messages that are neither sent nor refused yet.
    unsent: TaskTracker,
    /// The client has left, or the server has and cannot be opened again.
    pub(crate) closed: CancellationToken,
}

#[derive(Default)]
struct State {
    link: Option<Arc<Link>>,
    in_flight: usize,
    cancellable: HashMap<String, Arc<job::Cancel>>,
    /// Closes when the latest message has had its turn.
    last_turn: Option<oneshot::Receiver<()>>,
    /// A legacy client's `initialize`, for a server that is started again.
    hello: Option<Request>,
    /// Those that a legacy server was told on behalf of a modern client.
    capabilities_told: Option<String>,
    /// The server has had our `notifications/initialized`, and the client has yet to send its own.
    server_is_ahead: bool,
    /// A task waits for a person to accept the tools that this client was not shown.
    awaits_acceptance: bool,
    log_level: Option<String>,
    /// Resources, and how many subscriptions there are to each.
    subscribed: HashMap<String, usize>,
    /// Keeps the server running for them.
    subscriber: Option<Busy>,
    listener: Option<tokio_util::sync::DropGuard>,
    roots: roots::Roots,
    questions: questions::Questions,
    rounds: rounds::Rounds,
    tasks: tasks::Tasks,
}

/// Messages go to the server in the order that they came. A call gives up its turn before it is decided.
struct Turn {
    before: Option<oneshot::Receiver<()>>,
    _own: oneshot::Sender<()>,
}

impl Turn {
    async fn wait(&mut self) {
        if let Some(before) = self.before.take() {
            _ = before.await;
        }
    }
}

pub(crate) type Work = std::pin::Pin<Box<dyn Future<Output = ()> + Send>>;

impl Connection {
    pub(crate) fn new(route: Arc<Route>, agent: &str, room: Room, general: Outlet) -> Arc<Self> {
        let unsent = TaskTracker::new();
        unsent.close();
        Arc::new(Self {
            screen: Screen::of(&route.gate, agent),
            route,
            agent: agent.into(),
            room,
            general,
            state: Mutex::default(),
            opening: tokio::sync::Mutex::default(),
            catalog: catalog::Catalog::default(),
            changes: broadcast::channel(64).0,
            unsent,
            closed: CancellationToken::new(),
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub(crate) fn methods(&self) -> Allowed {
        self.route.gate.methods()
    }

    fn turn(&self) -> Turn {
        let (own, next) = oneshot::channel();
        Turn { before: self.state().last_turn.replace(next), _own: own }
    }

    /// Takes a message in its order. The caller runs what is left to do: `Ok` beside other messages, and
    /// `Err`, which is a refusal, before it reads more.
    pub(crate) fn take(
        self: &Arc<Self>,
        message: Result<FromClient, Rejected>,
        arrival: Arrival,
    ) -> Result<Option<Work>, Work> {
        match message {
            Ok(FromClient::Request(asked)) => self.begin(asked, arrival).map(Some),
            Ok(FromClient::Notification(notification)) => Ok(self.on_notification(notification)),
            Ok(FromClient::Response { key, response }) => {
                if !self.on_response(&key, &response) {
                    tracing::warn!("dropped an answer from the client to no request of the server's");
                }
                Ok(None)
            }
            Err(rejected) => Err(Box::pin(self.clone().reject(rejected, arrival))),
        }
    }

    fn on_notification(self: &Arc<Self>, notification: Request) -> Option<Work> {
        if notification.method == "notifications/cancelled" {
            let cancel =
                self.state().cancellable.remove(&notification.params().get("requestId").and_then(id_key)?)?;
            cancel.with(notification);
            return None;
        }
        let room = self.room.take(notification.size());
        let room = room
            .inspect_err(|failure| tracing::warn!("dropped a notification from the client: {}", failure.told))
            .ok()?;
        let (this, mut turn, unsent) = (self.clone(), self.turn(), self.unsent.token());
        Some(Box::pin(async move {
            let _held = (room, unsent);
            turn.wait().await;
            let Some(link) = this.live_link() else { return };
            match (link.era(), notification.method) {
                (_, "notifications/initialized") if std::mem::take(&mut this.state().server_is_ahead) => {
                    this.pass_on_kept_roots_question().await;
                }
                (Era::Modern, "notifications/initialized") => _ = this.listen_for_old_client(&link).await,
                (Era::Modern, method) if !this.methods().contains(&method) => {}
                (_, "notifications/roots/list_changed") if this.state().roots.withheld => {}
                _ => link.tell(notification.write(None)).await,
            }
        }))
    }

    async fn reject(self: Arc<Self>, rejected: Rejected, arrival: Arrival) {
        let Rejected { id, method, number, why, quoted } = rejected;
        if let Some((screen, method)) =
            self.screen.as_ref().zip(method.as_ref()).filter(|_| number == METHOD_NOT_FOUND)
        {
            screen.unknown("client", method, id.is_some()).await;
        }
        let dropped =
            || Response::error(INVALID_REQUEST, &format!("zkMCP dropped the client's answer: {why}"));
        let response = match method.as_deref().map(Method::from_name) {
            // It is a decision like any other, so it is recorded, with the start of the message as a string.
            Some(Some(method)) => {
                let arguments = serde_json::value::to_raw_value(&quoted).unwrap_or_default();
                let call =
                    Call { server: self.route.gate.server().into(), method, name: String::new(), arguments };
                let (caller, barred) = (arrival.caller, Some(Failure::invalid(why)));
                let admitted = Admitted {
                    call,
                    caller,
                    barred,
                    vaulted: Vec::new(),
                    meta: None,
                    has_roots: false,
                    prompt: Prompt::Impossible,
                };
                let Err(refusal) = self.route.gate.pass(admitted, &CancellationToken::new()).await else {
                    return;
                };
                let reply = if id.is_some() {
                    Reply::to(method.as_str(), &self.route.gate)
                } else {
                    Reply::ErrorNumbered(number)
                };
                // Its era may not be known, and a legacy client takes no notice of this.
                old_server::complete(refusal.response(reply))
            }
            Some(None) if id.is_none() => {
                return tracing::warn!("dropped a notification from the client: {why}");
            }
            None if id.as_deref().and_then(id_key).is_some_and(|key| self.on_response(&key, &dropped())) => {
                return tracing::warn!("dropped the client's answer to the server: {why}");
            }
            _ => Refusal::from(Failure::invalid(why)).response(Reply::ErrorNumbered(number)),
        };
        _ = arrival.outlet.send(Outgoing::answer(id.as_deref().unwrap_or("null"), &response)).await;
    }

    /// Ends when each message so far is refused or on its way, or the server is stuck in its handshake.
    pub(crate) async fn all_sent(&self) {
        while tokio::time::timeout(Duration::from_secs(10), self.unsent.wait()).await.is_err()
            && self.opening.try_lock().is_ok()
        {}
    }

    /// Hangs up on the server, which has `patience` to finish, and says how it ended.
    pub(crate) async fn close(&self, patience: Duration) -> Option<Ending> {
        self.closed.cancel();
        let link = self.state().link.clone()?;
        link.close(patience);
        let ending = link.ended().await;
        let mut state = self.state();
        (state.rounds, state.questions, state.listener, state.roots) = Default::default();
        Some(ending)
    }
}
