//! Announcing a call that waits, signed as Standard Webhooks are. It never has the call's arguments.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::{Client, Url};
use ring::hmac;
use serde_json::json;
use tokio_util::task::TaskTracker;
use zkmcp_facts::{Call, Digest, Method, Shown};

use crate::{
    clock::Clock,
    web::{http_client, root_cause},
};

/// In seconds, before each try.
const PAUSES: [u64; 4] = [0, 1, 5, 30];
const MAX_IN_FLIGHT: usize = 256;

#[derive(Clone)]
pub struct Webhook {
    url: Url,
    client: Client,
    key: hmac::Key,
    sending: TaskTracker,
}

impl Webhook {
    /// The secret is `whsec_` and base64, or else its own bytes.
    pub fn new(url: Url, secret: &str) -> Result<Self, String> {
        let bytes = match secret.strip_prefix("whsec_") {
            Some(encoded) => BASE64_STANDARD.decode(encoded).unwrap_or_default(),
            None => secret.into(),
        };
        if bytes.len() < 24 {
            return Err(
                "its secret needs 24 bytes or more: as they are, or in base64 after `whsec_`"
                    .into(),
            );
        }
        let sending = TaskTracker::new();
        sending.close();
        Ok(Self {
            client: http_client(&url, None)?,
            url,
            key: hmac::Key::new(hmac::HMAC_SHA256, &bytes),
            sending,
        })
    }

    /// The call does not wait for this, and stays in the queue whatever comes of it.
    pub(crate) fn announce(
        &self,
        id: Digest,
        agent: &str,
        call: &Call,
        needed: u32,
        clock: &Clock,
    ) {
        if self.sending.len() >= MAX_IN_FLIGHT {
            tracing::warn!(
                "the webhook is not told of {id}: {MAX_IN_FLIGHT} announcements are in flight"
            );
            return;
        }
        let name = match call.method {
            // Its name is its URI, which is an argument.
            Method::ReadResource => None,
            Method::CallTool | Method::GetPrompt => Some(format!("{:.200}", Shown(&call.name))),
        };
        // Chat services render `text`, so nothing that a model or an issuer chose goes into it.
        let text = format!(
            "A call to {} waits for approval: zkmcp queue show {:.14}",
            call.server,
            id.to_string()
        );
        let body = json!({
            "type": "approval.waiting",
            "timestamp": clock.now(),
            "text": text,
            "data": {
                "approvalId": id,
                "agent": agent,
                "server": call.server,
                "method": call.method,
                "name": name,
                "approvalsNeeded": needed,
            },
        });
        self.sending
            .spawn(self.clone().deliver(id, body.to_string(), clock.clone()));
    }

    async fn deliver(self, id: Digest, body: String, clock: Clock) {
        let mut why = String::new();
        for pause in PAUSES {
            tokio::time::sleep(Duration::from_secs(pause)).await;
            let time = clock.now().as_second();
            let tag = hmac::sign(&self.key, format!("{id}.{time}.{body}").as_bytes());
            let request = self
                .client
                .post(self.url.clone())
                .timeout(Duration::from_secs(10))
                .header("content-type", "application/json")
                .header("webhook-id", id.to_string())
                .header("webhook-timestamp", time)
                .header(
                    "webhook-signature",
                    format!("v1,{}", BASE64_STANDARD.encode(tag)),
                )
                .body(body.clone());
            why = match request.send().await {
                Ok(response) if response.status().is_success() => return,
                Ok(response) => format!("HTTP {}", response.status()),
                Err(error) => root_cause(error),
            };
        }
        tracing::warn!("the webhook could not be told of {id}: {why}");
    }

    /// Before the process ends.
    pub(crate) async fn finish(&self) {
        if tokio::time::timeout(Duration::from_secs(2), self.sending.wait())
            .await
            .is_err()
        {
            tracing::warn!(
                "the webhook has not been told of {} waiting calls",
                self.sending.len()
            );
        }
    }
}
