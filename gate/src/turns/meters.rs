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
    pub(crate) async fn lock(&self, active: &Active, attempt: &Attempt) -> Vec<MutexGuard<'_, ()>> {
        let Attempt { call, caller, .. } = attempt;
        let Some(action) = active
            .normalizer
            .action(&call.server, call.method, &call.name)
        else {
            return Vec::new();
        };
        // They are taken in one order, so that no two calls wait for each other.
        let mut places = BTreeSet::new();
        for usage in active
            .normalizer
            .usages()
            .iter()
            .filter(|usage| usage.counts(action))
        {
            let whose = usage.per_agent.then_some(&caller.agent);
            places.insert(self.hasher.hash_one((&usage.name, whose)) as usize % LOCKS);
        }
        let mut held = Vec::new();
        for place in places {
            if let Some(lock) = self.locks.get(place) {
                held.push(lock.lock().await);
            }
        }
        held
    }
}
