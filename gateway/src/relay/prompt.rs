//! Showing the gate's dialog to the user of a trusted client, through elicitation.

use std::time::Duration;

use serde_json::json;
use tokio::time::{Instant, timeout};
use zkmcp_gate::{Dialog, DialogAnswer};

use super::{job::Job, questions::Questions};
use crate::wire::{
    ELICIT, Object, OwnedObject, Request,
    capabilities::elicits,
    object_of, quoted,
    revision::{CAPABILITIES_KEY, CLIENT_KEY},
    string_in, write_object,
};

/// Of our request among a result's `inputRequests`.
const KEY: &str = "zkmcp-approval";

/// Reads what a request's client has declared under one of these keys, by its era.
fn declared<T>(
    job: &Job,
    modern_key: &str,
    legacy_key: &str,
    read: impl FnOnce(&str) -> T,
) -> Option<T> {
    if job.is_modern() {
        return job.asked.request.meta(modern_key).map(read);
    }
    let hello = job.client.profile().hello.clone()?;
    hello.params().given(legacy_key).map(read)
}

/// It is empty if the client gives none.
pub(super) fn client_name(job: &Job) -> String {
    let name = declared(job, CLIENT_KEY, "clientInfo", |client| {
        string_in(client, &["name"])
    });
    name.flatten().unwrap_or_default()
}

/// Whether the request's client can show a form, and its agent's settings trust it to.
pub(super) fn is_possible(job: &Job, client: &str) -> bool {
    let shows_forms = |capabilities: &str| elicits(capabilities, "form");
    job.arrival.caller.trusts(client)
        && declared(job, CAPABILITIES_KEY, "capabilities", shows_forms) == Some(true)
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
        let withdrawn = object_of([("requestId", question.id.into())]);
        job.say(Request::new("notifications/cancelled", withdrawn).write(None))
            .await;
        return DialogAnswer::TooLate;
    };
    response.result().map_or(DialogAnswer::Unasked, answer_in)
}

/// The result that asks a modern client, which comes back with the same call and its answer.
pub(super) fn ask_new_client(dialog: &Dialog) -> OwnedObject {
    let request = write_object([
        ("method", quoted(ELICIT)),
        ("params", form(dialog).into_text()),
    ]);
    let requests = write_object([(KEY, request.text())]);
    write_object([
        ("resultType", "\"input_required\""),
        ("inputRequests", requests.text()),
    ])
}

/// What a modern client has come back with. The server hears nothing of it.
pub(super) fn take_answer(job: &mut Job, deadline: Instant) -> DialogAnswer {
    let answer = match job
        .asked
        .request
        .params()
        .find(&["inputResponses", KEY])
        .map(Object::parse)
    {
        Some(Ok(result)) => answer_in(&result),
        Some(Err(_)) | None => DialogAnswer::Unasked,
    };
    job.asked.request = job.asked.request.without(&["inputResponses"]);
    if Instant::now() < deadline {
        answer
    } else {
        DialogAnswer::TooLate
    }
}

/// A box must be ticked, so a client that accepts every form as it stands approves nothing.
fn form(dialog: &Dialog) -> OwnedObject {
    let approve =
        json!({ "type": "boolean", "title": "Approve this call, once", "default": false });
    let schema =
        json!({ "type": "object", "properties": { "approve": approve }, "required": ["approve"] });
    object_of([
        ("message", dialog.text().into()),
        ("requestedSchema", schema),
    ])
}

fn answer_in(result: &Object) -> DialogAnswer {
    match (
        result.string("action").as_deref(),
        result.find(&["content", "approve"]),
    ) {
        (Some("accept"), Some("true")) => DialogAnswer::Approved,
        (Some("accept" | "decline"), _) => DialogAnswer::Declined,
        // The dialog was dismissed, or a client with nobody at it showed none.
        _ => DialogAnswer::Unasked,
    }
}
