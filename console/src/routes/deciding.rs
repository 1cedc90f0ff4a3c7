//! Approving and denying a call.

use std::{net::Ipv4Addr, sync::Arc};

use axum::{Extension, extract::State, response::Response};
use jiff::Timestamp;
use serde_json::json;
use zkmcp_directory::locked::Locked;
use zkmcp_facts::Digest;
use zkmcp_gate::{DeskError, WaitingCall, lock};
use zkmcp_ledger::Denial;
use zkmcp_receipt::{SecretKey, UnsignedWarrant};

use super::passkeys::{base64url, json_response};
use crate::{
    access::{Attempt, Door, Tried, Visitor},
    console::Console,
    form::Form,
    pages::call::is_shown,
    rebuff::Rebuff,
};

/// The call that the form names, or else what became of it.
async fn waiting(console: &Console, form: &Form) -> Result<WaitingCall, Rebuff> {
    let id = form.required("id")?;
    match console.waiting(id).await? {
        Some(request) => Ok(request),
        None => Err(DeskError::NotWaiting(console.desk.settled(id).await?).into()),
    }
}

async fn approvable(console: &Console, form: &Form) -> Result<WaitingCall, Rebuff> {
    let request = waiting(console, form).await?;
    if !is_shown(&request.call) {
        return Err(Rebuff::conflict(
            "this call is too long to show, and so cannot be approved here",
        ));
    }
    if request.is_approved() {
        let names = Vec::from_iter(request.approved_by).join(" and ");
        return Err(Rebuff::Conflict(format!(
            "{names} approved this call already, and it needs no more approvals"
        )));
    }
    Ok(request)
}

/// The key is unlocked for this one signature, so an open console approves nothing by itself.
pub(super) async fn approve_with_passphrase(
    State(console): State<Arc<Console>>,
    form: Form,
) -> Result<String, Rebuff> {
    let request = approvable(&console, &form).await?;
    let key = unlock(&console, &form)?;
    let lifetime = console.config.approvals.ttl();
    let until = console.desk.approve(&request, &key, lifetime).await?;
    Ok(format!("Approved until {until}: {}", request.sentence))
}

fn unlock(console: &Console, form: &Form) -> Result<SecretKey, Rebuff> {
    let name = form.text("approver");
    let locked = Locked::of(&console.config.directory, name).map_err(Rebuff::conflict)?;
    let attempt = Attempt::new(Ipv4Addr::LOCALHOST.into(), Tried::Passphrase(name.into()));
    let attempt = console.attempts.begin(attempt)?;
    let _turn = lock(&console.unlocking);
    let key = locked.unlock(form.text("passphrase"));
    let key = key.map_err(Rebuff::conflict)?;
    console.attempts.succeeded(&attempt);
    Ok(key)
}

/// What the person's passkey is to sign. Nothing of it is stored: the browser hands its id and its expiry back.
pub(super) async fn unsigned_warrant(
    State(console): State<Arc<Console>>,
    Extension(visitor): Extension<Visitor>,
    form: Form,
) -> Result<Response, Rebuff> {
    let person = visitor.person.ok_or(Rebuff::NotSignedIn)?;
    let request = approvable(&console, &form).await?;
    let id = Digest::random();
    let expires = Timestamp::now() + console.config.approvals.ttl();
    let warrant = UnsignedWarrant::new(id, &person, &request.agent, &request.call, expires)
        .map_err(Rebuff::conflict)?;
    let active = console.desk.active().await?;
    let passkeys = active.card.approvers().get(&person).into_iter();
    let passkeys = passkeys.flat_map(|person| &person.passkeys);
    Ok(json_response(&json!({
        "fields": { "id": request.id, "warrant": id, "expires": expires },
        "challenge": base64url(&warrant.challenge().0),
        "relyingParty": console.door.public()?.settings.party.id(),
        "passkeys": Vec::from_iter(passkeys.map(|passkey| base64url(passkey.id()))),
    })))
}

pub(super) async fn approve_with_passkey(
    State(console): State<Arc<Console>>,
    Extension(visitor): Extension<Visitor>,
    form: Form,
) -> Result<String, Rebuff> {
    const CLOCKS_DIFFER_BY: std::time::Duration = std::time::Duration::from_secs(60);
    let person = visitor.person.ok_or(Rebuff::NotSignedIn)?;
    let request = approvable(&console, &form).await?;
    let expires: Timestamp = form.required("expires")?;
    if expires > Timestamp::now() + console.config.approvals.ttl() + CLOCKS_DIFFER_BY {
        return Err(Rebuff::forbidden(
            "this approval would last longer than `approvals.ttl`",
        ));
    }
    let id = form.required("warrant")?;
    let warrant = UnsignedWarrant::new(id, &person, &request.agent, &request.call, expires)
        .map_err(Rebuff::conflict)?
        .signed(form.json("assertion")?);
    console.desk.give(&request, warrant).await?;
    Ok(format!("Approved until {expires}: {}", request.sentence))
}

pub(super) async fn deny(
    State(console): State<Arc<Console>>,
    Extension(visitor): Extension<Visitor>,
    form: Form,
) -> Result<String, Rebuff> {
    let request = waiting(&console, &form).await?;
    let who = match &console.door {
        Door::Local(link) => Some(link.account.as_str()),
        Door::Public(_) => visitor.person.as_deref(),
    };
    let denial = Denial::new(who, form.filled("reason"))
        .map_err(|why| Rebuff::Malformed(why.to_string()))?;
    let length = console.config.approvals.ttl();
    console.desk.deny(&request, length, denial).await?;
    Ok(format!("Denied: {}", request.sentence))
}
