//! `zkmcp console`: a local page for the people who approve. It reads the ledger that the gateways write.

mod access;
mod budgets;
mod charts;
mod page;
mod view;

use std::sync::{Arc, Mutex, PoisonError};

use access::Access;
use axum::{
    Router,
    body::Bytes,
    extract::{DefaultBodyLimit, Path, State},
    http::{StatusCode, header::CONTENT_TYPE},
    middleware,
    response::{Html, IntoResponse, Response},
    routing::{get, post},
};
use tokio_util::sync::CancellationToken;
use url::form_urlencoded;
use view::{Memory, View};
use zeroize::Zeroizing;
use zkmcp_directory::{
    Directory, OperatorError, config::Config, locked::Locked, policy::on_large_stack, setup::open_desk,
    words::approval_progress,
};
use zkmcp_gate::Desk;
use zkmcp_gateway::stop_signal;

use crate::{
    commands::exit::Exit,
    runtime::{bind, block_on},
    terminal::output::{note, say},
};

const MAX_FORM_BYTES: usize = 16 << 10;

struct Console {
    directory: Directory,
    config: Config,
    desk: Desk,
    access: Access,
    memory: Mutex<Memory>,
    /// Passphrases are tried one at a time: each takes 256 MiB.
    unlocking: Mutex<()>,
}

type Shared = State<Arc<Console>>;

pub(crate) fn run(directory: Directory, address: &str) -> Exit {
    let config = Config::load(&directory)?;
    block_on(async {
        let stop = stop_signal()?;
        let desk = open_desk(&directory, &config).await?;
        let mut addresses = tokio::net::lookup_host(address)
            .await
            .map_err(|error| OperatorError::Wrong(format!("--listen: {error}")))?;
        if !addresses.all(|address| address.ip().is_loopback()) {
            return Err(OperatorError::wrong(
                "the console listens only on loopback; from another machine, use an SSH tunnel",
            ));
        }
        let listener = bind(address, None).await?;
        let access = Access::new();
        note("Open this link. It works once; for another browser, start the console again.");
        say(format_args!("{}{}", listener.url(), access.link()));
        let console = Console {
            directory,
            config,
            desk,
            access,
            memory: Mutex::default(),
            unlocking: Mutex::default(),
        };
        let closing = CancellationToken::new();
        tokio::join!(listener.serve(router(Arc::new(console)), closing.clone()), async {
            stop.await;
            closing.cancel();
        });
        Ok(0)
    })
}

fn router(console: Arc<Console>) -> Router {
    let at = |name: &str| format!("{}{name}", console.access.home());
    let file = |kind: &'static str, text: &'static str| get(async move || ([(CONTENT_TYPE, kind)], text));
    Router::new()
        .route(
            "/enter/{link}",
            get(async |State(console): Shared, Path(link): Path<String>| console.access.enter(&link)),
        )
        .route(&at(""), get(show))
        .route(&at("approve"), post(approve))
        .route(&at("deny"), post(deny))
        .route(&at("console.css"), file("text/css", include_str!("console.css")))
        .route(&at("console.js"), file("text/javascript", include_str!("console.js")))
        .layer(DefaultBodyLimit::max(MAX_FORM_BYTES))
        .layer(middleware::from_fn_with_state(
            console.clone(),
            async |State(console): Shared, request, next| console.access.guard(request, next).await,
        ))
        .with_state(console)
}

/// Why a request to the console was not carried out.
struct Conflict(OperatorError);

impl<E: Into<OperatorError>> From<E> for Conflict {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for Conflict {
    fn into_response(self) -> Response {
        (StatusCode::CONFLICT, self.0.to_string()).into_response()
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, OperatorError> + Send + 'static,
) -> Result<T, OperatorError> {
    tokio::task::spawn_blocking(work).await.map_err(OperatorError::wrong)?
}

async fn show(State(console): Shared) -> Result<Html<String>, Conflict> {
    let active = console.desk.active().await?;
    let waiting = view::waiting(&console.desk).await?;
    let render = move || {
        on_large_stack(|| {
            let memory = &mut console.memory.lock().unwrap_or_else(PoisonError::into_inner);
            let view = View::read(&console.directory, &console.config, &active, waiting, memory)?;
            Ok(page::page(&view, &console.access.form_token()).into_string())
        })
    };
    Ok(Html(blocking(render).await?))
}

fn field(form: &[u8], wanted: &str) -> Zeroizing<String> {
    Zeroizing::new(
        form_urlencoded::parse(form)
            .find(|(name, _)| name == wanted)
            .map(|(_, value)| value.into())
            .unwrap_or_default(),
    )
}

/// The key is unlocked for this one signature, so an open console approves nothing by itself.
async fn approve(State(console): Shared, form: Bytes) -> Result<String, Conflict> {
    let id = field(&form, "id");
    let same = console.clone();
    let request = console.desk.find(&id).await?;
    let unlock = move || {
        let _turn = same.unlocking.lock();
        Locked::of(&same.directory, &field(&form, "approver"))?.unlock(&field(&form, "passphrase"))
    };
    console.desk.approve(&request, &blocking(unlock).await?, console.config.approvals.ttl()).await?;
    Ok(console
        .desk
        .find(&id)
        .await
        .map_or_else(|_| "Approved.".into(), |request| approval_progress(&request)))
}

async fn deny(State(console): Shared, form: Bytes) -> Result<String, Conflict> {
    let request = console.desk.find(&field(&form, "id")).await?;
    console.desk.deny(&request, console.config.approvals.ttl()).await?;
    Ok(format!("Denied: {}", request.sentence))
}
