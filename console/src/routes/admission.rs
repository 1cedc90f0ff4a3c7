//! The two checks on a request's way in: where it comes from, and whom.

use std::{sync::Arc, time::Duration};

use axum::{
    body::to_bytes,
    extract::{Request, State},
    http::{HeaderMap, Method, StatusCode},
    middleware::Next,
    response::{Html, IntoResponse, Response},
};
use jiff::Timestamp;
use tokio::{runtime::Handle, task::spawn_blocking, time::timeout};
use zkmcp_directory::{OperatorError, policy::on_large_stack};

use crate::{
    access::{
        Door, Link, Public, Visitor, header, is_secret, passkey_digest, protect, require_own_page,
    },
    console::Console,
    pages::entrance,
    rebuff::Rebuff,
};

const MAX_BODY_BYTES: usize = 32 << 10;
const BODY_PATIENCE: Duration = Duration::from_secs(10);
const FORM_TOKEN: &str = "x-csrf-token";

/// For every request.
pub(super) async fn screen(
    State(console): State<Arc<Console>>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = screened(&console, request, next).await.into_response();
    protect(&mut response);
    response
}

async fn screened(console: &Console, request: Request, next: Next) -> Result<Response, Rebuff> {
    let origin = match &console.door {
        Door::Local(_) => Link::origin(request.headers())?,
        Door::Public(public) => public.settings.party.origin().into(),
    };
    require_own_page(request.method(), request.headers(), &origin)?;
    // The body comes first, so that a slow sender holds no thread.
    let (parts, body) = request.into_parts();
    let body = timeout(BODY_PATIENCE, to_bytes(body, MAX_BODY_BYTES))
        .await
        .map_err(|_| Rebuff::Malformed("this request did not arrive within 10 s".into()))?
        .map_err(|_| Rebuff::TooLarge)?;
    let request = Request::from_parts(parts, body.into());
    Ok(on_own_thread(console, next.run(request)).await?)
}

/// A request reads the ledger and parses policies. On a thread of its own it can wait for those without holding up
/// the gateway's calls, and so every handler may block.
async fn on_own_thread(
    console: &Console,
    work: impl Future<Output = Response> + Send + 'static,
) -> Result<Response, OperatorError> {
    let turn = console.threads.clone().acquire_owned().await;
    let runtime = Handle::current();
    let thread = spawn_blocking(move || {
        let _turn = turn;
        on_large_stack(|| Ok(runtime.block_on(work)))
    });
    thread.await.map_err(OperatorError::wrong)?
}

/// For all that shows or changes anything. It puts the [`Visitor`] among the request's extensions.
pub(super) async fn admit(
    State(console): State<Arc<Console>>,
    mut request: Request,
    next: Next,
) -> Result<Response, Rebuff> {
    let only_reads = matches!(*request.method(), Method::GET | Method::HEAD);
    let admitted = match &console.door {
        Door::Local(link) => link.admit(request.headers()).map(|form_token| Visitor {
            person: None,
            form_token,
        }),
        Door::Public(public) => signed_in(&console, public, request.headers()).await,
    };
    let visitor = match admitted {
        Err(Rebuff::NotSignedIn) if only_reads => {
            let page = entrance::sign_in(&console.door.home());
            return Ok((StatusCode::UNAUTHORIZED, Html(page.into_string())).into_response());
        }
        other => other?,
    };
    let token = header(request.headers(), FORM_TOKEN).unwrap_or_default();
    if !only_reads && !is_secret(token, visitor.form_token) {
        return Err(Rebuff::forbidden(
            "this request lacks the page's token; load the page again",
        ));
    }
    request.extensions_mut().insert(visitor);
    Ok(next.run(request).await)
}

async fn signed_in(
    console: &Console,
    public: &Public,
    headers: &HeaderMap,
) -> Result<Visitor, Rebuff> {
    let cookie = public.cookie(headers).ok_or(Rebuff::NotSignedIn)?;
    let sign_in = console
        .ledger
        .with(|reader| reader.signed_in(cookie.stored(), Timestamp::now()))?
        .ok_or(Rebuff::NotSignedIn)?;
    let active = console.desk.active().await?;
    let person = active.card.approvers().get(&sign_in.person);
    let mut passkeys = person.into_iter().flat_map(|person| &person.passkeys);
    if !passkeys.any(|passkey| passkey_digest(passkey) == sign_in.passkey) {
        console
            .ledger
            .with(|reader| reader.sign_out(sign_in.cookie))?;
        return Err(Rebuff::NotSignedIn);
    }
    Ok(Visitor {
        person: Some(sign_in.person),
        form_token: cookie.form_token(),
    })
}
