//! Each agent's connections: one for each legacy session, and one for its modern requests to a server.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::sync::{mpsc, watch};
use tokio_util::task::TaskTracker;
use zkmcp_facts::Digest;
use zkmcp_gate::{Counted, Failure, lock};

use crate::{
    activity::{Activity, Busy},
    metrics::METRICS,
    relay::{Connection, Outgoing, Outlet, Room, Route},
    wire::Request,
};

/// For a server to finish its work when its session ends.
const PATIENCE: Duration = Duration::from_secs(1);

/// What a session keeps for a client that has no stream open.
const MAX_BACKLOG: usize = 64;
const MAX_BACKLOG_MESSAGE_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum SessionKey {
    Legacy(Digest),
    /// With the digest of the client's capabilities, where a legacy server needs a session for each.
    Modern(Option<Digest>),
}

pub(super) struct ClientSession {
    pub(super) connection: Arc<Connection>,
    activity: Activity,
    /// The GET stream. A newer one ends the one before it.
    pub(super) stream: watch::Sender<Option<Outlet>>,
    _counted: Counted,
}

impl ClientSession {
    pub(super) fn enter(&self) -> Option<Busy> {
        self.activity.enter()
    }
}

/// A session that is not ended for being idle while this lives.
pub(super) struct Entered {
    pub(super) key: SessionKey,
    pub(super) session: Arc<ClientSession>,
    _busy: Busy,
}

/// Where a session is among its agent's.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Slot {
    server: String,
    key: SessionKey,
}

impl Slot {
    fn new(route: &Route, key: SessionKey) -> Self {
        Self {
            server: route.decider.server().into(),
            key,
        }
    }
}

#[derive(Default)]
struct Agent {
    room: Room,
    sessions: HashMap<Slot, Arc<ClientSession>>,
}

#[derive(Default)]
struct Table {
    agents: HashMap<String, Agent>,
    total: usize,
}

impl Table {
    fn enter(&self, agent: &str, slot: &Slot) -> Option<Entered> {
        let session = self.agents.get(agent)?.sessions.get(slot)?;
        Some(Entered {
            key: slot.key,
            session: session.clone(),
            _busy: session.enter()?,
        })
    }
}

pub(super) struct Sessions {
    max: usize,
    idle: Duration,
    table: Mutex<Table>,
    closing: TaskTracker,
}

impl Sessions {
    pub(super) fn new(max: usize, idle: Duration) -> Self {
        Self {
            max,
            idle,
            table: Mutex::default(),
            closing: TaskTracker::new(),
        }
    }

    pub(super) fn room(&self, agent: &str) -> Room {
        lock(&self.table)
            .agents
            .entry(agent.into())
            .or_default()
            .room
            .clone()
    }

    /// Only among this agent's: another's session is as unknown as one that never was.
    pub(super) fn find(&self, agent: &str, route: &Route, key: SessionKey) -> Option<Entered> {
        lock(&self.table).enter(agent, &Slot::new(route, key))
    }

    pub(super) fn for_modern(
        &self,
        agent: &str,
        route: &Arc<Route>,
        request: Option<&Request>,
    ) -> Result<Entered, Failure> {
        let first = self.open(agent, route, SessionKey::Modern(None))?;
        let Some(other) =
            request.and_then(|request| first.session.connection.other_capabilities(request))
        else {
            return Ok(first);
        };
        let capabilities = Digest::labelled("capabilities", &[other.as_bytes()]);
        self.open(agent, route, SessionKey::Modern(Some(capabilities)))
    }

    /// The session of that key, which is made if need be.
    pub(super) fn open(
        &self,
        agent: &str,
        route: &Arc<Route>,
        key: SessionKey,
    ) -> Result<Entered, Failure> {
        let mut table = lock(&self.table);
        let slot = Slot::new(route, key);
        if let Some(entered) = table.enter(agent, &slot) {
            return Ok(entered);
        }
        self.make_room(&mut table, agent)?;
        let (general, messages) = mpsc::channel(1);
        let (stream, streams) = watch::channel(None);
        let (activity, busy) = Activity::new();
        let owner = table.agents.entry(agent.into()).or_default();
        let connection = Connection::new(route.clone(), agent, owner.room.clone(), general);
        tokio::spawn(
            connection
                .closed()
                .clone()
                .run_until_cancelled_owned(carry(messages, streams)),
        );
        let session = Arc::new(ClientSession {
            connection,
            activity,
            stream,
            _counted: Counted::new(&METRICS.sessions),
        });
        owner.sessions.insert(slot, session.clone());
        table.total += 1;
        Ok(Entered {
            key,
            session,
            _busy: busy,
        })
    }

    /// Few clients end their sessions, so the longest idle makes room: the agent's own before another's.
    fn make_room(&self, table: &mut Table, agent: &str) -> Result<(), Failure> {
        let own = table.agents.get(agent).map_or(0, |own| own.sessions.len());
        let within_share = own < self.max.div_ceil(4);
        if within_share && table.total < self.max {
            return Ok(());
        }
        let candidates = table
            .agents
            .iter()
            .filter(|(name, _)| within_share || *name == agent);
        let ranked = candidates.flat_map(|(name, other)| {
            other.sessions.iter().filter_map(move |(slot, session)| {
                let rank = (name != agent, session.activity.idle_since()?);
                Some((rank, name, slot))
            })
        });
        let Some((_, name, slot)) = ranked.min_by_key(|(rank, ..)| *rank) else {
            return Err(Failure::overloaded("sessions"));
        };
        let name = name.clone();
        let slot = slot.clone();
        self.end_in(table, &name, &slot);
        Ok(())
    }

    pub(super) fn end(&self, agent: &str, route: &Route, key: SessionKey) {
        self.end_in(&mut lock(&self.table), agent, &Slot::new(route, key));
    }

    fn end_in(&self, table: &mut Table, agent: &str, slot: &Slot) {
        if let Some(session) = table
            .agents
            .get_mut(agent)
            .and_then(|agent| agent.sessions.remove(slot))
        {
            table.total -= 1;
            self.close(session);
        }
    }

    fn close(&self, session: Arc<ClientSession>) {
        session.stream.send_replace(None);
        self.closing
            .spawn(async move { _ = session.connection.close(PATIENCE).await });
    }

    fn end_all_that(&self, are_over: impl Fn(&ClientSession) -> bool) {
        let Table { agents, total } = &mut *lock(&self.table);
        for (_, session) in agents
            .values_mut()
            .flat_map(|agent| agent.sessions.extract_if(|_, session| are_over(session)))
        {
            *total -= 1;
            self.close(session);
        }
        agents.retain(|_, agent| !agent.sessions.is_empty());
    }

    /// Ends idle sessions, for ever.
    pub(super) async fn sweep(&self) {
        loop {
            tokio::time::sleep((self.idle / 8).min(Duration::from_secs(60))).await;
            self.end_all_that(|session| session.activity.retire_after(self.idle));
        }
    }

    pub(super) async fn close_all(&self) {
        self.end_all_that(|_| true);
        self.closing.close();
        self.closing.wait().await;
    }
}

/// Takes what belongs to no request to the session's stream, and keeps a little while there is none.
async fn carry(
    mut messages: mpsc::Receiver<Outgoing>,
    mut streams: watch::Receiver<Option<Outlet>>,
) {
    let mut backlog = VecDeque::new();
    loop {
        tokio::select! {
            Some(message) = messages.recv() => backlog.push_back(message),
            Ok(()) = streams.changed() => {}
            else => return,
        }
        while !backlog.is_empty() {
            let Some(stream) = streams.borrow_and_update().clone() else {
                break;
            };
            tokio::select! {
                place = stream.reserve() => {
                    let Ok(place) = place else { break };
                    if let Some(message) = backlog.pop_front() {
                        place.send(message);
                    }
                }
                Ok(()) = streams.changed() => {}
            }
        }
        backlog.retain(|message| message.text.len() <= MAX_BACKLOG_MESSAGE_BYTES);
        backlog.drain(..backlog.len().saturating_sub(MAX_BACKLOG));
    }
}
