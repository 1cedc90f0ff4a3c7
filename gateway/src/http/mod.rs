//! The Streamable HTTP front: many agents, and each server at `/mcp/NAME`.

mod bearers;
mod endpoint;
mod identity;
mod issuer;
mod listener;
mod names;
mod reply;
mod sessions;

use std::{collections::HashMap, sync::Arc, time::Duration};

use axum::{
    Router,
    extract::{Path, Request, State},
    http::{StatusCode, header::CONTENT_TYPE},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{any, get},
};
use tokio::time::timeout;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use self::{reply::Turned, sessions::Sessions};
use crate::{metrics::METRICS, relay::Route, upstream::Children, web::JSON};

pub use bearers::{Bearer, Bearers};
pub use identity::Identity;
pub use issuer::{Issuer, IssuerSettings};
pub use listener::{Listener, Tls};
pub use names::Names;

/// For calls in flight to end after a signal. Kubernetes kills a pod after 30 s.
const DRAIN: Duration = Duration::from_secs(25);

const METADATA: &str = "/.well-known/oauth-protected-resource";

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
    routes: HashMap<String, Arc<Route>>,
    identity: Identity,
    names: Names,
    sessions: Sessions,
    /// The requests that a stop waits for.
    jobs: TaskTracker,
    draining: CancellationToken,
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
        }
    }

    /// Serves until `stop`, and then until the calls in flight have ended and are on record.
    pub async fn serve(self, listener: Listener, stop: impl Future<Output = ()>) {
        let front = Arc::new(self);
        let closing = CancellationToken::new();
        let router = Router::new()
            .route("/mcp/{server}", any(endpoint::handle))
            .route("/mcp/{server}/", any(endpoint::handle))
            .route(METADATA, get(|front| metadata(front, None)))
            .route(
                &format!("{METADATA}/mcp/{{server}}"),
                get(|front, Path(server)| metadata(front, Some(server))),
            )
            .fallback(async || Turned::new(StatusCode::NOT_FOUND, "each server is at /mcp/NAME"))
            .layer(middleware::from_fn_with_state(front.clone(), check_names))
            // A probe comes under whatever name its orchestrator has for us, and learns nothing.
            .route("/healthz", get(async || "ok\n"))
            .route("/readyz", get(ready))
            .with_state(front.clone());
        let drain = async {
            tokio::select! {
                () = stop => {}
                () = front.sessions.sweep() => {}
            }
            front.draining.cancel();
            front.jobs.close();
            tracing::info!("stopping, once {} requests in flight have ended", front.jobs.len());
            if timeout(DRAIN, front.jobs.wait()).await.is_err() {
                tracing::warn!("{} requests did not end in {} s", front.jobs.len(), DRAIN.as_secs());
            }
            front.sessions.close_all().await;
            _ = timeout(Duration::from_secs(1), front.jobs.wait()).await;
            for route in front.routes.values() {
                route.decider.flush().await;
            }
            closing.cancel();
        };
        tokio::join!(drain, listener.serve(router, closing.clone()));
    }
}

async fn check_names(State(front): State<Arc<Front>>, request: Request, next: Next) -> Response {
    front.names.guard(request, next).await
}

/// RFC 9728. It is the same for any name, so it does not tell which servers there are.
async fn metadata(State(front): State<Arc<Front>>, server: Option<String>) -> Result<Response, Turned> {
    let issuer = front
        .identity
        .issuer()
        .filter(|_| server.iter().all(|server| zkmcp_facts::check_server_name(server).is_ok()));
    let issuer =
        issuer.ok_or_else(|| Turned::new(StatusCode::NOT_FOUND, "no issuer of tokens is configured"))?;
    let metadata = issuer.metadata(&front.names.resource(server.as_deref()));
    Ok(([(CONTENT_TYPE, JSON)], metadata.to_string()).into_response())
}

async fn ready(State(front): State<Arc<Front>>) -> (StatusCode, String) {
    match readiness(&front).await {
        Ok(()) => (StatusCode::OK, "ready\n".into()),
        Err(why) => (StatusCode::SERVICE_UNAVAILABLE, format!("{why}\n")),
    }
}

/// What stands in the way of a call now, if anything.
async fn readiness(front: &Front) -> Result<(), &'static str> {
    if front.draining.is_cancelled() {
        return Err("it is stopping");
    }
    if let Some(issuer) = front.identity.issuer()
        && !issuer.has_keys().await
    {
        return Err(issuer::NO_KEYS);
    }
    let deciders = || front.routes.values().map(|route| &route.decider);
    // All of a process's servers share one gate, and a guard has none.
    let Some(services) = deciders().find_map(|decider| decider.services()) else { return Ok(()) };
    services.gate.check_ledger().await?;
    if deciders().any(|decider| decider.needs_prover()) && !services.gate.can_prove().await {
        return Err("the prover is not ready");
    }
    Ok(())
}

/// Serves `/metrics`, without end.
pub async fn serve_metrics(listener: Listener) {
    const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    let text = async || {
        METRICS
            .text()
            .map(|text| ([(CONTENT_TYPE, OPEN_METRICS)], text))
            .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
    };
    listener.serve(Router::new().route("/metrics", get(text)), CancellationToken::new()).await;
}
