//! The paths that are served.

use std::sync::Arc;

use axum::{
    Router,
    extract::{Path, Request, State},
    http::{StatusCode, header::CONTENT_TYPE},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{any, get, post},
};
use tokio_util::sync::CancellationToken;
use zkmcp_gate::GATE_PATH;

use super::{
    endpoint,
    front::{Front, METADATA},
    gate,
    listener::Listener,
    reply::Turned,
};
use crate::{metrics::METRICS, web::JSON};

impl Front {
    /// Serves until `stop`, and then until the calls in flight have ended and are on record.
    pub async fn serve(self, listener: Listener, stop: impl Future<Output = ()>) {
        let front = Arc::new(self);
        let closing = CancellationToken::new();
        let mut router = Router::new()
            .route("/mcp/{server}", any(endpoint::handle))
            .route("/mcp/{server}/", any(endpoint::handle))
            .route(GATE_PATH, post(gate::handle))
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
        if let Some(pages) = front.pages.clone() {
            let check_host = middleware::from_fn_with_state(front.clone(), check_host);
            router = router.merge(pages.route_layer(check_host));
        }
        let drain = async {
            tokio::select! {
                () = stop => {}
                () = front.sessions.sweep() => {}
            }
            front.drain().await;
            closing.cancel();
        };
        tokio::join!(drain, listener.serve(router, closing.clone()));
    }
}

async fn check_names(State(front): State<Arc<Front>>, request: Request, next: Next) -> Response {
    front.names.guard(request, next).await
}

async fn check_host(
    State(front): State<Arc<Front>>,
    request: Request,
    next: Next,
) -> Result<Response, Turned> {
    front.names.own_host(&request)?;
    Ok(next.run(request).await)
}

/// RFC 9728. It is the same for any name, so it does not tell which servers there are.
async fn metadata(
    State(front): State<Arc<Front>>,
    server: Option<String>,
) -> Result<Response, Turned> {
    let issuer = front.identity.issuer().filter(|_| {
        server
            .iter()
            .all(|server| zkmcp_facts::check_server_name(server).is_ok())
    });
    let issuer = issuer
        .ok_or_else(|| Turned::new(StatusCode::NOT_FOUND, "no issuer of tokens is configured"))?;
    let metadata = issuer.metadata(&front.names.resource(server.as_deref()));
    Ok(([(CONTENT_TYPE, JSON)], metadata.to_string()).into_response())
}

async fn ready(State(front): State<Arc<Front>>) -> (StatusCode, String) {
    match front.readiness().await {
        Ok(()) => (StatusCode::OK, "ready\n".into()),
        Err(why) => (StatusCode::SERVICE_UNAVAILABLE, format!("{why}\n")),
    }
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
    listener
        .serve(
            Router::new().route("/metrics", get(text)),
            CancellationToken::new(),
        )
        .await;
}
