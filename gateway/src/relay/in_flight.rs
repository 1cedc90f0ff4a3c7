//! A client's requests that have no answer yet: how many, in which order, and how each is cancelled.

use std::{collections::HashMap, sync::Arc};

use tokio::sync::oneshot;
use zkmcp_gate::Failure;

use super::{
    job::{Cancel, Job, PlaceInOrder},
    outlet::MAX_IN_FLIGHT,
};
use crate::wire::{Request, id_key};

#[derive(Default)]
pub(super) struct InFlight {
    requests: usize,
    cancellable: HashMap<String, Arc<Cancel>>,
    /// Closes when the latest message has had its turn.
    last_in_order: Option<oneshot::Receiver<()>>,
}

impl InFlight {
    pub(super) fn admit(&mut self, job: &mut Job) -> Result<(), Failure> {
        let has_own_id = job.arrival.is_stateless();
        if !has_own_id && self.cancellable.contains_key(&job.asked.key) {
            return Err(Failure::invalid("its id is that of a request in flight"));
        }
        if self.requests >= MAX_IN_FLIGHT {
            return Err(Failure::overloaded("requests in flight"));
        }
        self.requests += 1;
        if !has_own_id {
            self.cancellable
                .insert(job.asked.key.clone(), job.cancel.clone());
            job.turn = Some(self.next_place());
        }
        Ok(())
    }

    pub(super) fn next_place(&mut self) -> PlaceInOrder {
        let (own, next) = oneshot::channel();
        PlaceInOrder {
            before: self.last_in_order.replace(next),
            _own: own,
        }
    }

    pub(super) fn cancel(&mut self, notice: Request) {
        if let Some(key) = notice.params().get("requestId").and_then(id_key)
            && let Some(cancel) = self.cancellable.remove(&key)
        {
            _ = cancel.notice.set(notice);
            cancel.token.cancel();
        }
    }

    pub(super) fn finish(&mut self, job: &Job) {
        self.requests -= 1;
        // Once it is cancelled, its id may be another request's.
        if self
            .cancellable
            .get(&job.asked.key)
            .is_some_and(|known| Arc::ptr_eq(known, &job.cancel))
        {
            self.cancellable.remove(&job.asked.key);
        }
    }
}
