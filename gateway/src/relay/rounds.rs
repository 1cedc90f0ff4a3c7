//! Calls that wait for a modern client to come back with input. The client holds a handle of ours in
//! place of the server's `requestState`: good once, for the same call, on this connection alone.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use tokio_util::{sync::CancellationToken, sync::DropGuard};
use zkmcp_facts::{Call, Digest, Json};

use super::Connection;
use crate::{
    activity::Busy,
    gate::Permit,
    upstream::{Exchange, Question},
    wire::{INVALID_PARAMS, Request, Response},
};

/// Past either bound the oldest is given up.
const MAX_PAUSED: usize = 256;
const MAX_STATE_BYTES: usize = 64 << 20;
const LIFETIME: Duration = Duration::from_secs(15 * 60);

pub(super) enum Paused {
    Permitted(Box<Permit>, Resume),
    /// Its user has until then to approve it. Nothing is spent yet.
    Prompted(tokio::time::Instant),
    /// Its server waits for the client's roots. Nothing is decided yet.
    ForRoots,
}

pub(super) enum Resume {
    /// `None` for a new call. After a round, a modern server's `requestState`, if it gave one.
    State(Option<Option<String>>),
    /// A legacy server's call, still running, and its open questions.
    Parked(Exchange, Vec<Question>),
}

struct Entry {
    /// Of the handle and the call together.
    key: Digest,
    paused: Paused,
    _server: Option<Busy>,
    _timer: DropGuard,
}

#[derive(Default)]
pub(super) struct Rounds(VecDeque<Entry>);

fn key(handle: &str, call: &Call) -> Digest {
    let arguments =
        Json::parse(call.arguments.get()).map(|arguments| arguments.canonical()).unwrap_or_default();
    Digest::labelled("round", &[handle, call.method.as_str(), &call.name, &arguments].map(str::as_bytes))
}

impl Rounds {
    fn remove(&mut self, key: Digest) -> Option<Entry> {
        self.0.remove(self.0.iter().position(|entry| entry.key == key)?)
    }

    /// The call that a request goes on with, if it has a handle.
    pub(super) fn resume(&mut self, request: &Request, call: &Call) -> Result<Option<Paused>, Response> {
        if request.params().given("requestState").is_none() {
            return Ok(None);
        }
        let entry =
            request.params().string("requestState").and_then(|handle| self.remove(key(&handle, call)));
        let why =
            "`requestState` is unknown, used, expired or of another call; make the call again without it";
        entry.map(|entry| Some(entry.paused)).ok_or_else(|| Response::error(INVALID_PARAMS, why))
    }

    fn is_over_bounds(&self) -> bool {
        let bytes = |entry: &Entry| match &entry.paused {
            Paused::Prompted(_) | Paused::ForRoots => 0,
            Paused::Permitted(_, Resume::State(state)) => state.iter().flatten().map(String::len).sum(),
            Paused::Permitted(_, Resume::Parked(_, open)) => {
                open.iter().map(|question| question.request.size()).sum::<usize>()
            }
        };
        self.0.len() > MAX_PAUSED || self.0.iter().map(bytes).sum::<usize>() > MAX_STATE_BYTES
    }
}

impl Connection {
    /// Returns the handle.
    pub(super) fn pause(self: &Arc<Self>, call: &Call, paused: Paused) -> String {
        let (handle, timer) = (Digest::random().to_string(), CancellationToken::new());
        let (key, this) = (key(&handle, call), self.clone());
        tokio::spawn(timer.clone().run_until_cancelled_owned(async move {
            tokio::time::sleep(LIFETIME).await;
            this.state().rounds.remove(key);
        }));
        let server = self.live_link().and_then(|link| link.activity.enter());
        let rounds = &mut self.state().rounds;
        rounds.0.push_back(Entry { key, paused, _server: server, _timer: timer.drop_guard() });
        while rounds.is_over_bounds() {
            rounds.0.pop_front();
        }
        handle
    }
}
