//! Asking the user of a trusted client to approve a call, through elicitation.

use std::{sync::Arc, time::Duration};

use serde_json::json;
use tokio::time::{Instant, timeout};
use zkmcp_facts::Call;

use super::{Connection, job::Job, rounds::Paused};
use crate::{
    gate::Prompt,
    wire::{
        ELICIT, Era, Object, Request, Response,
        capabilities::elicits,
        revision::{CAPABILITIES_KEY, CLIENT_KEY},
    },
};

/// Of our request among a result's `inputRequests`.
const KEY: &str = "zkmcp-approval";
const LATE: Prompt = Prompt::Refused("the user did not approve it in time");

/// A box must be ticked, so a client that accepts every form as it stands approves nothing.
fn form(question: &str) -> serde_json::Value {
    let approve = json!({ "type": "boolean", "title": "Approve this call, once", "default": false });
    json!({ "message": question, "requestedSchema": { "type": "object", "properties": { "approve": approve }, "required": ["approve"] } })
}

fn verdict(result: &Object) -> Prompt {
    match (result.string("action").as_deref(), result.object("content").get("approve")) {
        (Some("accept"), Some("true")) => Prompt::Approved,
        (Some("accept" | "decline"), _) => Prompt::Refused("the user did not approve it"),
        // The dialog was dismissed, or a client with nobody at it showed none. The call waits in the queue.
        _ => Prompt::Impossible,
    }
}

/// What a modern client has come back with. The server hears nothing of it.
pub(super) fn take_answer(job: &mut Job, deadline: Instant) -> Prompt {
    let answer = verdict(&job.asked.request.params().object("inputResponses").object(KEY));
    job.asked.request = job.asked.request.without(&["inputResponses"]);
    if Instant::now() < deadline { answer } else { LATE }
}

impl Connection {
    pub(super) fn can_prompt(&self, job: &Job) -> Prompt {
        let (trusted, hello) = (&job.arrival.caller.trusted_clients, self.state().hello.clone());
        let (about, keys) = match (job.asked.era, &hello) {
            (Era::Legacy, Some(hello)) => (hello.params(), ["clientInfo", "capabilities"]),
            (Era::Legacy, None) => return Prompt::Impossible,
            (Era::Modern, _) => (job.asked.request.meta(), [CLIENT_KEY, CAPABILITIES_KEY]),
        };
        let [client, capabilities] = keys.map(|key| about.object(key));
        let is_trusted =
            trusted.contains("*") || client.string("name").is_some_and(|name| trusted.contains(&name));
        if elicits(&capabilities, "form") && is_trusted { Prompt::Possible } else { Prompt::Impossible }
    }

    fn prompt_timeout(&self) -> Duration {
        self.route.gate.gateway().map(|(gateway, _)| gateway.approvals.prompt_timeout).unwrap_or_default()
    }

    /// The result that asks a modern client.
    pub(super) fn prompt_new_client(self: &Arc<Self>, call: &Call, question: &str) -> Response {
        let handle = self.pause(call, Paused::Prompted(Instant::now() + self.prompt_timeout()));
        let requests = json!({ KEY: { "method": ELICIT, "params": form(question) } });
        Response::Result(
            json!({ "resultType": "input_required", "inputRequests": requests, "requestState": handle })
                .to_string(),
        )
    }

    pub(super) async fn prompt_old_client(&self, job: &mut Job, question: &str) -> Prompt {
        let Ok((message, answer)) = self.ask_client(&Request::new(ELICIT, form(question))) else {
            return Prompt::Impossible;
        };
        let withdrawal = format!(r#"{{"requestId":{}}}"#, Object::of(&message).get("id").unwrap_or("null"));
        self.say(job, message).await;
        let waiting = self.closed.run_until_cancelled(timeout(self.prompt_timeout(), answer));
        if let Ok(Some(Ok(Ok(response)))) = job.unless_cancelled(waiting).await {
            return response.result().map_or(Prompt::Impossible, |result| verdict(&result));
        }
        self.say(job, Request::new("notifications/cancelled", withdrawal).write(None)).await;
        LATE
    }
}
