//! Signing in with a passkey, and out again.

use std::sync::Arc;

use axum::{
    extract::State,
    http::{HeaderMap, header::SET_COOKIE},
    response::{IntoResponse, Response},
};
use jiff::Timestamp;
use serde_json::json;
use zkmcp_ledger::{LedgerError, SignIn};
use zkmcp_receipt::Assertion;

use super::passkeys::{Source, base64url, json_response};
use crate::{
    access::{Attempt, Ticket, Tried, passkey_digest},
    console::Console,
    form::Form,
    rebuff::Rebuff,
};

/// It names no passkey, so a stranger learns nothing from it.
pub(super) async fn challenge(State(console): State<Arc<Console>>) -> Result<Response, Rebuff> {
    let public = console.door.public()?;
    let ticket = Ticket::new(Timestamp::now());
    Ok(json_response(&json!({
        "fields": { "nonce": ticket.nonce, "until": ticket.until.to_string() },
        "challenge": base64url(&public.challenge(ticket).0),
        "relyingParty": public.settings.party.id(),
        "passkeys": [],
    })))
}

pub(super) async fn sign_in(
    State(console): State<Arc<Console>>,
    Source(source): Source,
    form: Form,
) -> Result<Response, Rebuff> {
    let public = console.door.public()?;
    let now = Timestamp::now();
    let active = console.desk.active().await?;
    let assertion = form.json::<Assertion>("assertion");
    let mut passkeys = active
        .card
        .approvers()
        .values()
        .flat_map(|person| &person.passkeys);
    let named = assertion
        .as_ref()
        .ok()
        .and_then(|assertion| passkeys.find(|passkey| passkey.id() == assertion.credential()));
    let tried = named.map_or(Tried::UnknownPasskey, |passkey| {
        Tried::Passkey(passkey_digest(passkey))
    });
    let attempt = console.attempts.begin(Attempt::new(source, tried))?;

    let assertion = assertion?;
    let ticket = Ticket {
        nonce: form.required("nonce")?,
        until: form.required("until")?,
    };
    if !ticket.is_current(now) {
        return Err(Rebuff::forbidden("signing in took too long; try again"));
    }
    if named.is_none() {
        return Err(Rebuff::forbidden(
            "this passkey is not in the card; if you have just enrolled it, \
             the gateway's owner has yet to accept it",
        ));
    }
    let challenge = public.challenge(ticket);
    let identified = active.card.team().identify(&assertion, challenge);
    let (person, passkey) = identified.map_err(Rebuff::forbidden)?;

    let (cookie, set_cookie) = public.new_cookie();
    let sign_in = SignIn {
        challenge,
        cookie: cookie.stored(),
        person: person.into(),
        passkey: passkey_digest(passkey),
        until: now.as_second() + public.settings.session.as_secs() as i64,
    };
    console
        .ledger
        .with(|reader| match reader.sign_in(&sign_in, now) {
            Err(LedgerError::Replay) => Err(Rebuff::forbidden("this assertion has been used")),
            other => Ok(other?),
        })?;
    console.attempts.succeeded(&attempt);
    tracing::info!("{person} has signed in to the console, from {source}");
    Ok([(SET_COOKIE, set_cookie)].into_response())
}

pub(super) async fn sign_out(
    State(console): State<Arc<Console>>,
    headers: HeaderMap,
) -> Result<Response, Rebuff> {
    let public = console.door.public()?;
    let cookie = public.cookie(&headers).ok_or(Rebuff::NotSignedIn)?;
    console
        .ledger
        .with(|reader| reader.sign_out(cookie.stored()))?;
    Ok([(SET_COOKIE, public.forget_cookie())].into_response())
}
