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

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Legacy(Digest),
    /// With the digest of the client's capabilities, where a legacy server needs a session for each.
    Modern(Option<Digest>),
}

pub(super) struct Session {
    pub(super) connection: Arc<Connection>,
    activity: Activity,
    /// The GET stream. A newer one ends the one before it.
    pub(super) stream: watch::Sender<Option<Outlet>>,
    _counted: Counted,
}

impl Session {
    pub(super) fn enter(&self) -> Option<Busy> {
        self.activity.enter()
    }
}

pub(super) type Entered = (Arc<Session>, Busy);

#[derive(Default)]
struct Agent {
    room: Room,
    sessions: HashMap<(String, Key), Arc<Session>>,
}

#[derive(Default)]
struct Table {
    agents: HashMap<String, Agent>,
    total: usize,
}

pub(super) struct Sessions {
    max: usize,
    idle: Duration,
    table: Mutex<Table>,
    closing: TaskTracker,
}

impl Sessions {
    pub(super) fn new(max: usize, idle: Duration) -> Self {
        Self { max, idle, table: Mutex::default(), closing: TaskTracker::new() }
    }

    pub(super) fn room(&self, agent: &str) -> Room {
        lock(&self.table).agents.entry(agent.into()).or_default().room.clone()
    }

    /// Only among this agent's: another's session is as unknown as one that never was.
    pub(super) fn find(&self, agent: &str, route: &Route, key: Key) -> Option<Entered> {
        let session =
            lock(&self.table).agents.get(agent)?.sessions.get(&(route.decider.server().into(), key))?.clone();
        session.activity.enter().map(|busy| (session, busy))
    }

    pub(super) fn for_modern(
        &self,
        agent: &str,
        route: &Arc<Route>,
        request: Option<&Request>,
    ) -> Result<Entered, Failure> {
        let first = self.open(agent, route, Key::Modern(None))?;
        match request.and_then(|request| first.0.connection.other_capabilities(request)) {
            None => Ok(first),
            Some(other) => self.open(
                agent,
                route,
                Key::Modern(Some(Digest::labelled("capabilities", &[other.as_bytes()]))),
            ),
        }
    }

    /// The session of that key, which is made if need be.
    pub(super) fn open(&self, agent: &str, route: &Arc<Route>, key: Key) -> Result<Entered, Failure> {
        let mut table = lock(&self.table);
        let key = (route.decider.server().to_owned(), key);
        let own = &table.agents.entry(agent.into()).or_default().sessions;
        if let Some(entered) =
            own.get(&key).and_then(|session| Some((session.clone(), session.activity.enter()?)))
        {
            return Ok(entered);
        }
        let within_share = own.len() < self.max.div_ceil(4);
        if !within_share || table.total >= self.max {
            // Few clients end their sessions, so the longest idle makes room: the agent's own before another's.
            let candidates = table.agents.iter().filter(|(name, _)| within_share || *name == agent);
            let ranked = candidates.flat_map(|(name, other)| {
                other.sessions.iter().filter_map(move |(key, session)| {
                    Some(((name != agent, session.activity.idle_since()?), name, key))
                })
            });
            let (_, name, key) =
                ranked.min_by_key(|(rank, ..)| *rank).ok_or_else(|| Failure::overloaded("sessions"))?;
            let name = name.clone();
            let key = key.clone();
            self.end_in(&mut table, &name, &key);
        }
        let (general, messages) = mpsc::channel(1);
        let (stream, streams) = watch::channel(None);
        let (activity, busy) = Activity::new();
        let owner = table.agents.entry(agent.into()).or_default();
        let connection = Connection::new(route.clone(), agent, owner.room.clone(), general);
        tokio::spawn(connection.closed().clone().run_until_cancelled_owned(carry(messages, streams)));
        let session =
            Arc::new(Session { connection, activity, stream, _counted: Counted::new(&METRICS.sessions) });
        owner.sessions.insert(key, session.clone());
        table.total += 1;
        Ok((session, busy))
    }

    pub(super) fn end(&self, agent: &str, route: &Route, key: Key) {
        self.end_in(&mut lock(&self.table), agent, &(route.decider.server().into(), key));
    }

    fn end_in(&self, table: &mut Table, agent: &str, key: &(String, Key)) {
        if let Some(session) = table.agents.get_mut(agent).and_then(|agent| agent.sessions.remove(key)) {
            table.total -= 1;
            self.close(session);
        }
    }

    fn close(&self, session: Arc<Session>) {
        session.stream.send_replace(None);
        self.closing.spawn(async move { _ = session.connection.close(PATIENCE).await });
    }

    fn end_all_that(&self, are_over: impl Fn(&Session) -> bool) {
        let Table { agents, total } = &mut *lock(&self.table);
        for (_, session) in
            agents.values_mut().flat_map(|agent| agent.sessions.extract_if(|_, session| are_over(session)))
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
async fn carry(mut messages: mpsc::Receiver<Outgoing>, mut streams: watch::Receiver<Option<Outlet>>) {
    let mut backlog = VecDeque::new();
    loop {
        tokio::select! {
            Some(message) = messages.recv() => backlog.push_back(message),
            Ok(()) = streams.changed() => {}
            else => return,
        }
        while !backlog.is_empty() {
            let Some(stream) = streams.borrow_and_update().clone() else { break };
            tokio::select! {
                place = stream.reserve() => {
                    let Ok(place) = place else { break };
                    _ = backlog.pop_front().map(|message| place.send(message));
                }
                Ok(()) = streams.changed() => {}
            }
        }
        backlog.retain(|message| message.text.len() <= MAX_BACKLOG_MESSAGE_BYTES);
        backlog.drain(..backlog.len().saturating_sub(MAX_BACKLOG));
    }
}
