//! What the console does for each request.

use std::sync::{Arc, Mutex, PoisonError};

use axum::{
    Router,
    body::Bytes,
    extract::{DefaultBodyLimit, Path, State},
    http::{StatusCode, header::CONTENT_TYPE},
    middleware,
    response::{Html, IntoResponse, Response},
    routing::{get, post},
};
use url::form_urlencoded;
use zeroize::Zeroizing;
use zkmcp_directory::{
    OperatorError, config::Config, locked::Locked, policy::on_large_stack, setup::open_desk,
    words::approval_progress,
};
use zkmcp_gate::Desk;

use crate::{
    access::Access,
    page,
    view::{self, Memory, PageView},
};

const MAX_FORM_BYTES: usize = 16 << 10;

pub struct Console {
    config: Config,
    desk: Desk,
    access: Access,
    memory: Mutex<Memory>,
    /// Passphrases are tried one at a time: each takes 256 MiB.
    unlocking: Mutex<()>,
}

type Shared = State<Arc<Console>>;

impl Console {
    pub async fn open(config: Config) -> Result<Self, OperatorError> {
        Ok(Self {
            desk: open_desk(&config.directory, &config).await?,
            config,
            access: Access::new(),
            memory: Mutex::default(),
            unlocking: Mutex::default(),
        })
    }

    /// The path that lets one browser in, once.
    pub fn link(&self) -> String {
        self.access.link()
    }

    pub fn router(self) -> Router {
        let console = Arc::new(self);
        let at = |name: &str| format!("{}{name}", console.access.home());
        let file = |kind: &'static str, text: &'static str| {
            get(async move || ([(CONTENT_TYPE, kind)], text))
        };
        Router::new()
            .route(
                "/enter/{link}",
                get(async |State(console): Shared, Path(link): Path<String>| {
                    console.access.enter(&link)
                }),
            )
            .route(&at(""), get(show))
            .route(&at("approve"), post(approve))
            .route(&at("deny"), post(deny))
            .route(
                &at("console.css"),
                file("text/css", include_str!("console.css")),
            )
            .route(
                &at("console.js"),
                file("text/javascript", include_str!("console.js")),
            )
            .layer(DefaultBodyLimit::max(MAX_FORM_BYTES))
            .layer(middleware::from_fn_with_state(
                console.clone(),
                async |State(console): Shared, request, next| {
                    console.access.guard(request, next).await
                },
            ))
            .with_state(console)
    }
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
    tokio::task::spawn_blocking(work)
        .await
        .map_err(OperatorError::wrong)?
}

async fn show(State(console): Shared) -> Result<Html<String>, Conflict> {
    let active = console.desk.active().await?;
    let waiting = view::waiting(&console.desk).await?;
    let render = move || {
        on_large_stack(|| {
            let memory = &mut console
                .memory
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            let view = PageView::read(&console.config, &active, waiting, memory)?;
            Ok(page::page(&view, &console.access.form_token()).into_string())
        })
    };
    Ok(Html(blocking(render).await?))
}

fn field(form: &[u8], wanted: &str) -> Zeroizing<String> {
    let found = form_urlencoded::parse(form).find(|(name, _)| name == wanted);
    Zeroizing::new(found.map(|(_, value)| value.into()).unwrap_or_default())
}

/// The key is unlocked for this one signature, so an open console approves nothing by itself.
async fn approve(State(console): Shared, form: Bytes) -> Result<String, Conflict> {
    let id = field(&form, "id");
    let same = console.clone();
    let request = console.desk.find(&id).await?;
    let unlock = move || {
        let _turn = same.unlocking.lock();
        Locked::of(&same.config.directory, &field(&form, "approver"))?
            .unlock(&field(&form, "passphrase"))
    };
    let approver = blocking(unlock).await?;
    console
        .desk
        .approve(&request, &approver, console.config.approvals.ttl())
        .await?;
    match console.desk.find(&id).await {
        Ok(request) => Ok(approval_progress(&request)),
        Err(_) => Ok("Approved.".into()),
    }
}

async fn deny(State(console): Shared, form: Bytes) -> Result<String, Conflict> {
    let request = console.desk.find(&field(&form, "id")).await?;
    console
        .desk
        .deny(&request, console.config.approvals.ttl(), Default::default())
        .await?;
    Ok(format!("Denied: {}", request.sentence))
}
