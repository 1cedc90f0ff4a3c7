//! Enrolling a passkey, by invitation. Only the passkey uses an invitation up: to load its page or look at it does not.

use std::sync::Arc;

use axum::{
    extract::State,
    response::{Html, Response},
};
use serde_json::json;
use zkmcp_facts::Digest;
use zkmcp_receipt::PASSKEY_ALGORITHMS;

use super::passkeys::{Source, base64url, json_response};
use crate::{
    access::{Attempt, Tried},
    console::Console,
    form::Form,
    pages::entrance,
    rebuff::Rebuff,
};

pub(super) async fn page(State(console): State<Arc<Console>>) -> Html<String> {
    Html(entrance::enrol(&console.door.home()).into_string())
}

/// What the browser needs to make the passkey.
pub(super) async fn invitation(
    State(console): State<Arc<Console>>,
    Source(source): Source,
    form: Form,
) -> Result<Response, Rebuff> {
    let public = console.door.public()?;
    let attempt = console
        .attempts
        .begin(Attempt::new(source, Tried::Invitation))?;
    let invitation = console.desk.invitation(form.text("token")).await?;
    console.attempts.succeeded(&attempt);
    Ok(json_response(&json!({
        "person": invitation.person,
        // A device keeps one passkey for each handle, and the new one must not push out one that is in the card.
        "handle": base64url(&Digest::random().0),
        "challenge": base64url(&invitation.challenge.0),
        "relyingParty": public.settings.party.id(),
        "algorithms": PASSKEY_ALGORITHMS,
    })))
}

/// Answers with the passkey's fingerprint.
pub(super) async fn enrol(
    State(console): State<Arc<Console>>,
    Source(source): Source,
    form: Form,
) -> Result<String, Rebuff> {
    let party = &console.door.public()?.settings.party;
    let attempt = console
        .attempts
        .begin(Attempt::new(source, Tried::Invitation))?;
    let enrolment = form.json("enrolment")?;
    let fingerprint = console
        .desk
        .enrol(form.text("token"), party, &enrolment)
        .await?;
    console.attempts.succeeded(&attempt);
    tracing::info!("the passkey {fingerprint} has been enrolled, from {source}");
    Ok(fingerprint.to_string())
}
