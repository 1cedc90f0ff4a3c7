//! Calls that wait for a modern client to come back with input. The client holds a handle of ours in place of the
//! server's `requestState`: good once, for the same call, on this connection alone.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::time::Instant;
use tokio_util::sync::{CancellationToken, DropGuard};
use zkmcp_facts::{Call, Digest};
use zkmcp_gate::{Dialog, Failure, Permit, lock};
use zkmcp_receipt::call_digest;

use super::{flight::Flight, job::Job};
use crate::{
    activity::Busy,
    upstream::{Exchange, Link, ServerRequest},
    wire::{INVALID_PARAMS, Object, Response, quoted},
};

/// Past either bound the oldest is given up.
const MAX_PAUSED: usize = 256;
const MAX_BYTES: usize = 64 << 20;
const LIFETIME: Duration = Duration::from_secs(15 * 60);

/// How far a call has come.
pub(super) enum Stage {
    New,
    /// Its server waits for the client's roots. Nothing is decided yet.
    AskedForRoots,
    /// Its user has until the deadline to approve it. Nothing is spent yet.
    InDialog {
        dialog: Dialog,
        deadline: Instant,
    },
    /// It was permitted and sent, and its server wants input.
    Sent {
        flight: Box<Flight>,
        leg: Leg,
    },
}

/// How a permitted call goes on at its server.
pub(super) enum Leg {
    First(Permit),
    /// A modern server is sent the call again, with the `requestState` that it gave.
    Again {
        permit: Permit,
        state: Option<String>,
    },
    /// A legacy server's call is still running, and waits for the answers to its requests.
    Parked {
        exchange: Exchange,
        open: Vec<ServerRequest>,
    },
}

/// What makes a modern client's later request the same call. A legacy client makes none.
#[derive(Clone, Copy)]
pub(super) struct SameCall(Option<Digest>);

#[derive(Default)]
pub(super) struct Rounds(Mutex<VecDeque<Paused>>);

struct Paused {
    /// Of the handle and the call together.
    key: Digest,
    stage: Stage,
    _server: Option<Busy>,
    _timer: DropGuard,
}

impl SameCall {
    pub(super) fn of(job: &Job, call: &Call) -> Result<Self, Failure> {
        if !job.is_modern() {
            return Ok(Self(None));
        }
        Ok(Self(Some(call_digest(call).map_err(Failure::invalid)?)))
    }

    fn key(self, handle: &str) -> Digest {
        Digest::labelled(
            "round",
            &[handle.as_bytes(), &self.0.unwrap_or(Digest([0; 32])).0],
        )
    }
}

impl Rounds {
    /// The stage of a request's call. If it has a handle that we do not know, the error for the client.
    pub(super) fn resume(&self, job: &mut Job, call: SameCall) -> Result<Stage, Response> {
        let params = job.asked.request.params();
        if params.given("requestState").is_none() {
            return Ok(Stage::New);
        }
        let paused = params
            .string("requestState")
            .and_then(|handle| self.remove(call.key(&handle)));
        job.asked.request = job.asked.request.without(&["requestState"]);
        let why = "`requestState` is unknown, used, expired or of another call; make the call again without it";
        paused
            .map(|paused| paused.stage)
            .ok_or_else(|| Response::error(INVALID_PARAMS, why))
    }

    /// Keeps a call, and puts its handle into the result that is `asking` the client for input.
    pub(super) fn pause(
        self: &Arc<Self>,
        link: &Link,
        call: SameCall,
        stage: Stage,
        asking: &Object,
    ) -> Response {
        let handle = Digest::random().to_string();
        let key = call.key(&handle);
        let timer = CancellationToken::new();
        let rounds = self.clone();
        tokio::spawn(timer.clone().run_until_cancelled_owned(async move {
            tokio::time::sleep(LIFETIME).await;
            rounds.remove(key);
        }));
        let mut all = lock(&self.0);
        all.push_back(Paused {
            key,
            stage,
            _server: link.activity.enter(),
            _timer: timer.drop_guard(),
        });
        while all.len() > MAX_PAUSED || all.iter().map(Paused::bytes).sum::<usize>() > MAX_BYTES {
            all.pop_front();
        }
        Response::Result(asking.with("requestState", &quoted(&handle)))
    }

    fn remove(&self, key: Digest) -> Option<Paused> {
        let mut all = lock(&self.0);
        let position = all.iter().position(|paused| paused.key == key)?;
        all.remove(position)
    }

    pub(super) fn clear(&self) {
        lock(&self.0).clear();
    }
}

impl Paused {
    fn bytes(&self) -> usize {
        match &self.stage {
            Stage::Sent {
                leg: Leg::Again { permit, state },
                ..
            } => permit.call().arguments.get().len() + state.as_ref().map_or(0, String::len),
            Stage::Sent {
                leg: Leg::Parked { open, .. },
                ..
            } => open.iter().map(|asked| asked.request.size()).sum(),
            _ => 0,
        }
    }
}
