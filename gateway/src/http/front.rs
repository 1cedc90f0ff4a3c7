//! What all requests over HTTP share, and how it comes to a stop.

use std::{collections::HashMap, sync::Arc, time::Duration};

use axum::Router;
use tokio::time::timeout;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use zkmcp_gate::{AnyGate, FleetOffice, Gate};

use super::{identity::Identity, issuer::NO_KEYS, names::Names, sessions::Sessions};
use crate::{relay::Route, upstream::Children};

/// For calls in flight to end after a signal. Kubernetes kills a pod after 30 s.
const DRAIN: Duration = Duration::from_secs(25);

pub(super) const METADATA: &str = "/.well-known/oauth-protected-resource";

/// One agent may have a quarter of each number.
#[derive(Clone, Copy)]
pub struct Limits {
    pub max_children: usize,
    pub child_idle: Duration,
    pub max_sessions: usize,
    pub session_idle: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        let minutes = |minutes: u64| Duration::from_secs(60 * minutes);
        Self {
            max_children: 64,
            child_idle: minutes(10),
            max_sessions: 10_000,
            session_idle: minutes(12 * 60),
        }
    }
}

pub struct Front {
    pub(super) routes: HashMap<String, Arc<Route>>,
    pub(super) identity: Identity,
    pub(super) names: Names,
    pub(super) sessions: Sessions,
    /// The requests that a stop waits for.
    pub(super) jobs: TaskTracker,
    pub(super) draining: CancellationToken,
    pub(super) pages: Option<Router>,
    pub(super) office: Option<Arc<FleetOffice>>,
}

impl Front {
    pub fn new(routes: Vec<Route>, identity: Identity, names: Names, limits: Limits) -> Self {
        let children = Arc::new(Children::new(limits.max_children, limits.child_idle));
        let entry = |mut route: Route| {
            route.children = Some(children.clone());
            (route.decider.server().to_owned(), Arc::new(route))
        };
        Self {
            routes: routes.into_iter().map(entry).collect(),
            identity,
            names,
            sessions: Sessions::new(limits.max_sessions, limits.session_idle),
            jobs: TaskTracker::new(),
            draining: CancellationToken::new(),
            pages: None,
            office: None,
        }
    }

    /// Serves pages for people too. They are held to our host names, and must check a request's origin
    /// themselves: the web pages that may call a server must not be let in to them.
    pub fn add_pages(&mut self, pages: Router) {
        self.pages = Some(pages);
    }

    /// Lets joined laptops ask the gate.
    pub fn offer_gate(&mut self, office: FleetOffice) {
        self.office = Some(Arc::new(office));
    }

    /// All of a process's servers and laptops share one, and a guard has none.
    fn gate(&self) -> Option<&Gate> {
        let services = self
            .routes
            .values()
            .find_map(|route| route.decider.services());
        match services.map(|services| &services.gate) {
            Some(AnyGate::Own(gate)) => Some(gate),
            _ => self.office.as_deref().map(FleetOffice::gate),
        }
    }

    /// Takes no more requests, and ends when the calls in flight have ended and are on record.
    pub(super) async fn drain(&self) {
        self.draining.cancel();
        for route in self.routes.values() {
            route.decider.stop_waiting();
        }
        self.jobs.close();
        tracing::info!(
            "stopping, once {} requests in flight have ended",
            self.jobs.len()
        );
        if timeout(DRAIN, self.jobs.wait()).await.is_err() {
            tracing::warn!(
                "{} requests did not end in {} s",
                self.jobs.len(),
                DRAIN.as_secs()
            );
        }
        self.sessions.close_all().await;
        _ = timeout(Duration::from_secs(1), self.jobs.wait()).await;
        for route in self.routes.values() {
            route.decider.flush().await;
        }
        if let Some(office) = &self.office {
            office.gate().flush().await;
        }
    }

    /// What stands in the way of a call now, if anything.
    pub(super) async fn readiness(&self) -> Result<(), &'static str> {
        if self.draining.is_cancelled() {
            return Err("it is stopping");
        }
        if let Some(issuer) = self.identity.issuer()
            && !issuer.has_keys().await
        {
            return Err(NO_KEYS);
        }
        let Some(gate) = self.gate() else {
            return Ok(());
        };
        gate.check_ledger().await?;
        let is_for_laptops_only = self.routes.is_empty();
        let needs_prover = is_for_laptops_only
            || self
                .routes
                .values()
                .any(|route| route.decider.needs_prover());
        if needs_prover && !gate.can_prove().await {
            return Err("the prover is not ready");
        }
        Ok(())
    }
}
