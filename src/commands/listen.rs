//! What `wrap`, `serve` and `guard` do once they have their routes.

use std::sync::Arc;

use url::Url;
use zkmcp_directory::OperatorError;
use zkmcp_gate::Caller;
use zkmcp_gateway::{Front, Listener, Route, relay_stream, stop_signal};

use crate::commands::exit::Exit;

pub(super) async fn relay_stdio(route: Route, caller: Caller) -> Exit {
    Ok(relay_stream(
        Arc::new(route),
        caller,
        tokio::io::stdin(),
        tokio::io::stdout(),
        stop_signal()?,
    )
    .await?)
}

pub(super) fn own_url(listener: &Listener) -> Result<Url, OperatorError> {
    listener.url().parse().map_err(OperatorError::wrong)
}

pub(super) async fn run_front(
    front: Front,
    listener: Listener,
    stop: impl Future<Output = i32>,
) -> Exit {
    if !listener.is_tls() && !listener.address.ip().is_loopback() {
        tracing::warn!(
            "there is no TLS, so tokens and calls cross the network in the clear unless a proxy adds it"
        );
    }
    tracing::info!("listening on {}", listener.url());
    front.serve(listener, async { _ = stop.await }).await;
    Ok(0)
}
