//! Calls that move the same usage take turns, so that they do not spoil each other's proofs. This only
//! saves work: it is the ledger that keeps them from overspending, across processes too.

use std::{
    collections::BTreeSet,
    hash::{BuildHasher, RandomState},
};

use tokio::sync::{Mutex, MutexGuard};

use crate::{attempt::Attempt, cards::Active};

const LOCKS: usize = 1024;

pub(crate) struct Meters {
    locks: Vec<Mutex<()>>,
    hasher: RandomState,
}

impl Meters {
    pub(crate) fn new() -> Self {
        Self {
            locks: std::iter::repeat_with(Mutex::default).take(LOCKS).collect(),
            hasher: RandomState::new(),
        }
    }

    /// Those that the call adds to.
    pub(crate) async fn lock(
        &self,
        Active { normalizer, .. }: &Active,
        Attempt { call, caller, .. }: &Attempt,
    ) -> Vec<MutexGuard<'_, ()>> {
        let action = normalizer.action(&call.server, call.method, &call.name);
        let usages =
            normalizer.usages().iter().filter(|usage| action.is_some_and(|action| usage.counts(action)));
        let places = usages.map(|usage| {
            self.hasher.hash_one((&usage.name, usage.per_agent.then_some(&caller.agent))) as usize % LOCKS
        });
        let mut held = Vec::new();
        for place in places.collect::<BTreeSet<_>>() {
            if let Some(lock) = self.locks.get(place) {
                held.push(lock.lock().await);
            }
        }
        held
    }
}
