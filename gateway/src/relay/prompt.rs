//! Showing the gate's dialog to the user of a trusted client, through elicitation.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, timeout};
use zkmcp_gate::{Dialog, DialogAnswer};

use super::{job::Job, questions::Questions};
use crate::wire::{
    ELICIT, Object, Request,
    capabilities::elicits,
    revision::{CAPABILITIES_KEY, CLIENT_KEY},
};

/// Of our request among a result's `inputRequests`.
const KEY: &str = "zkmcp-approval";

/// Whether the request's client can show a form, and its agent's settings trust it to.
pub(super) fn is_possible(job: &Job) -> bool {
    let hello = job.client.profile().hello.clone();
    let (client, capabilities) = match &hello {
        _ if job.is_modern() => {
            let meta = job.asked.request.meta();
            (meta.object(CLIENT_KEY), meta.object(CAPABILITIES_KEY))
        }
        Some(hello) => (hello.params().object("clientInfo"), hello.params().object("capabilities")),
        None => return false,
    };
    let trusted = &job.arrival.caller.trusted_clients;
    let is_trusted =
        trusted.contains("*") || client.string("name").is_some_and(|name| trusted.contains(&name));
    is_trusted && elicits(&capabilities, "form")
}

pub(super) async fn ask_old_client(
    job: &mut Job,
    questions: &Questions,
    dialog: &Dialog,
    patience: Duration,
) -> DialogAnswer {
    let Ok(question) = questions.ask(&Request::new(ELICIT, form(dialog))) else {
        return DialogAnswer::Unasked;
    };
    job.say(question.message).await;
    let response = tokio::select! {
        response = timeout(patience, question.answer) => response.ok().and_then(Result::ok),
        () = job.cancel.token.cancelled() => None,
        () = job.client.closed.cancelled() => None,
    };
    let Some(response) = response else {
        job.say(Request::new("notifications/cancelled", json!({ "requestId": question.id })).write(None))
            .await;
        return DialogAnswer::TooLate;
    };
    response.result().map_or(DialogAnswer::Unasked, |result| answer_in(&result))
}

/// The result that asks a modern client, which comes back with the same call and its answer.
pub(super) fn ask_new_client(dialog: &Dialog) -> String {
    let requests = json!({ KEY: { "method": ELICIT, "params": form(dialog) } });
    json!({ "resultType": "input_required", "inputRequests": requests }).to_string()
}

/// What a modern client has come back with. The server hears nothing of it.
pub(super) fn take_answer(job: &mut Job, deadline: Instant) -> DialogAnswer {
    let answer = answer_in(&job.asked.request.params().object("inputResponses").object(KEY));
    job.asked.request = job.asked.request.without(&["inputResponses"]);
    if Instant::now() < deadline { answer } else { DialogAnswer::TooLate }
}

/// A box must be ticked, so a client that accepts every form as it stands approves nothing.
fn form(dialog: &Dialog) -> Value {
    let approve = json!({ "type": "boolean", "title": "Approve this call, once", "default": false });
    let schema = json!({ "type": "object", "properties": { "approve": approve }, "required": ["approve"] });
    json!({ "message": dialog.text(), "requestedSchema": schema })
}

fn answer_in(result: &Object) -> DialogAnswer {
    match (result.string("action").as_deref(), result.object("content").get("approve")) {
        (Some("accept"), Some("true")) => DialogAnswer::Approved,
        (Some("accept" | "decline"), _) => DialogAnswer::Declined,
        // The dialog was dismissed, or a client with nobody at it showed none.
        _ => DialogAnswer::Unasked,
    }
}
