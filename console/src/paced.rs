//! Keeping what is costly to read for a while, so that open pages cannot take the processor from the gateway.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::Mutex,
    time::{Duration, Instant},
};

use zkmcp_directory::OperatorError;
use zkmcp_gate::lock;

/// What took one unit of time to read is kept for this many.
const REST: u32 = 10;
const LONGEST: Duration = Duration::from_secs(30);

pub(crate) struct Paced<K, V>(Mutex<Batch<K, V>>);

struct Batch<K, V> {
    since: Instant,
    cost: Duration,
    found: HashMap<K, V>,
}

impl<K, V> Default for Paced<K, V> {
    fn default() -> Self {
        Self(Mutex::new(Batch {
            since: Instant::now(),
            cost: Duration::ZERO,
            found: HashMap::new(),
        }))
    }
}

impl<K: Eq + Hash, V: Clone> Paced<K, V> {
    pub(crate) fn get(
        &self,
        key: K,
        read: impl FnOnce() -> Result<V, OperatorError>,
    ) -> Result<V, OperatorError> {
        let mut batch = lock(&self.0);
        let began = Instant::now();
        if began.duration_since(batch.since) >= LONGEST.min(batch.cost * REST) {
            batch.since = began;
            batch.cost = Duration::ZERO;
            batch.found.clear();
        }
        if let Some(known) = batch.found.get(&key) {
            return Ok(known.clone());
        }
        let value = read()?;
        batch.cost += began.elapsed();
        batch.found.insert(key, value.clone());
        Ok(value)
    }
}
