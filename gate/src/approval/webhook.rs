//! Delivering the announcement of a call that waits. The URL is often a secret, so no message has it.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::{
    Client, RequestBuilder, Url,
    header::{AUTHORIZATION, HeaderValue},
};
use ring::hmac;
use tokio_util::task::TaskTracker;
use zkmcp_facts::Digest;

use super::announcement::{Announcement, Message, WebhookFormat};
use crate::{
    clock::Clock,
    web::{http_client, root_cause, safe_url},
};

/// In seconds, before each try.
const PAUSES: [u64; 4] = [0, 1, 5, 30];
const MAX_IN_FLIGHT: usize = 256;

pub struct WebhookParts<'a> {
    pub url: &'a str,
    pub format: WebhookFormat,
    /// It signs each request, as in Standard Webhooks: `whsec_` and base64, or else its own bytes.
    pub secret: Option<&'a str>,
    /// It is sent as a bearer token.
    pub token: Option<&'a str>,
    /// The console's address, ending in a slash, if approvers can reach one.
    pub console: Option<Url>,
}

#[derive(Clone)]
pub struct Webhook {
    url: Url,
    format: WebhookFormat,
    console: Option<Url>,
    client: Client,
    key: Option<hmac::Key>,
    authorization: Option<HeaderValue>,
    sending: TaskTracker,
}

impl Webhook {
    pub fn new(parts: WebhookParts) -> Result<Self, String> {
        let url = safe_url(parts.url).map_err(|why| format!("its url: {why}"))?;
        if parts.format == WebhookFormat::Standard && parts.secret.is_none() {
            return Err(
                "it needs a `secret` to sign with, unless its `format` is \"ntfy\" or \"slack\""
                    .into(),
            );
        }
        let sending = TaskTracker::new();
        sending.close();
        Ok(Self {
            client: http_client(&url, None)?,
            url,
            format: parts.format,
            console: parts.console,
            key: parts.secret.map(signing_key).transpose()?,
            authorization: parts.token.map(bearer).transpose()?,
            sending,
        })
    }

    /// The call does not wait for this, and stays in the queue whatever comes of it.
    pub(crate) fn announce(&self, announcement: &Announcement, clock: &Clock) {
        let id = announcement.id;
        if self.sending.len() >= MAX_IN_FLIGHT {
            tracing::warn!(
                "the webhook is not told of {id}: {MAX_IN_FLIGHT} announcements are in flight"
            );
            return;
        }
        let message = announcement.message(self.format, self.console.as_ref(), clock.now());
        self.sending
            .spawn(self.clone().deliver(id, message, clock.clone()));
    }

    async fn deliver(self, id: Digest, message: Message, clock: Clock) {
        let mut why = String::new();
        for pause in PAUSES {
            tokio::time::sleep(Duration::from_secs(pause)).await;
            let request = self.request(id, &message, clock.now().as_second());
            why = match request.send().await {
                Ok(response) if response.status().is_success() => return,
                Ok(response) => format!("HTTP {}", response.status()),
                Err(error) => root_cause(error),
            };
            // A short-lived process would otherwise end before it had said what is wrong.
            if pause == 0 {
                tracing::info!("the webhook did not take {id}, and is tried again: {why}");
            }
        }
        tracing::warn!("the webhook could not be told of {id}: {why}");
    }

    fn request(
        &self,
        id: Digest,
        Message { headers, body }: &Message,
        time: i64,
    ) -> RequestBuilder {
        let mut request = self
            .client
            .post(self.url.clone())
            .timeout(Duration::from_secs(10))
            .body(body.clone());
        for (name, value) in headers {
            request = request.header(*name, value);
        }
        if let Some(authorization) = &self.authorization {
            request = request.header(AUTHORIZATION, authorization);
        }
        let Some(key) = &self.key else {
            return request;
        };
        let tag = hmac::sign(key, format!("{id}.{time}.{body}").as_bytes());
        request
            .header("webhook-id", id.to_string())
            .header("webhook-timestamp", time)
            .header(
                "webhook-signature",
                format!("v1,{}", BASE64_STANDARD.encode(tag)),
            )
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

fn signing_key(secret: &str) -> Result<hmac::Key, String> {
    let bytes = match secret.strip_prefix("whsec_") {
        Some(encoded) => BASE64_STANDARD.decode(encoded).unwrap_or_default(),
        None => secret.into(),
    };
    if bytes.len() < 24 {
        return Err(
            "its secret needs 24 bytes or more: as they are, or in base64 after `whsec_`".into(),
        );
    }
    Ok(hmac::Key::new(hmac::HMAC_SHA256, &bytes))
}

fn bearer(token: &str) -> Result<HeaderValue, String> {
    let mut value = HeaderValue::try_from(format!("Bearer {token}"))
        .map_err(|_| "its token has a character that a header cannot hold")?;
    value.set_sensitive(true);
    Ok(value)
}
