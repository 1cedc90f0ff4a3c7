//! A response whose status is not a success: what it says, and what that means for the request.

use std::time::Duration;

use reqwest::{
    Response, StatusCode,
    header::{HeaderMap, RETRY_AFTER, WWW_AUTHENTICATE},
};
use serde_json::Value;
use zkmcp_gate::Failure;

use crate::{
    web::{Body, EVENT_STREAM, media_type},
    wire::{
        self,
        events::Events,
        frame::Frame,
        from_server::{self, FromServer},
    },
};

/// The rest of a body is not read.
const MAX_BODY_BYTES: usize = 1 << 20;
const PATIENCE: Duration = Duration::from_secs(5);

/// Where the usual frameworks put the sentence of an error.
const SENTENCES: [&str; 5] = [
    "/error/message",
    "/error_description",
    "/message",
    "/detail",
    "/error",
];

/// A shorter value, such as `true`, is no secret, and would be found in ordinary words.
const MIN_SECRET_BYTES: usize = 8;

pub(super) struct Rejection {
    pub(super) status: StatusCode,
    headers: HeaderMap,
    body: String,
    /// Where a redirect leads, in a form that may be shown.
    pub(super) address: Option<String>,
    /// It refused a token that has been renewed since.
    pub(super) is_token_renewed: bool,
    /// What the request was authorized with. A server may repeat it, and an agent must not learn it.
    secrets: Vec<String>,
}

impl Rejection {
    pub(super) async fn read(response: Response, mut secrets: Vec<String>) -> Self {
        let status = response.status();
        let headers = response.headers().clone();
        let mut body = Body::of(response);
        let mut bytes = Vec::new();
        let reading = async {
            while bytes.len() < MAX_BODY_BYTES
                && let Ok(Some(chunk)) = body.chunk().await
            {
                bytes.extend_from_slice(&chunk);
            }
        };
        _ = tokio::time::timeout(PATIENCE, reading).await;
        secrets.retain(|secret| secret.len() >= MIN_SECRET_BYTES);
        let body = without(&secrets, String::from_utf8_lossy(&bytes).into_owned());
        Self {
            status,
            headers,
            body,
            address: None,
            is_token_renewed: false,
            secrets,
        }
    }

    /// The JSON-RPC messages that its body may hold.
    pub(super) fn frames(&self) -> Vec<Frame> {
        let push = if media_type(&self.headers) == EVENT_STREAM {
            Events::push_stream
        } else {
            Events::push_json
        };
        push(&mut Events::new(), self.body.as_bytes())
    }

    /// The response in its body to the request of this number. An error is that whatever its id, since a
    /// server that turns a request away unread puts `null` there, or a word of its own.
    pub(super) fn answer_to(&self, wanted: u64) -> Option<wire::Response> {
        let mut messages = self
            .frames()
            .into_iter()
            .filter(|frame| frame.outline().is_json_rpc);
        messages.find_map(|frame| match from_server::read(&frame, &[])? {
            FromServer::Response {
                response: Ok(error @ wire::Response::Error(_)),
                ..
            } => Some(error),
            FromServer::Response { number, response } if number == Some(wanted) => response.ok(),
            _ => None,
        })
    }

    /// Whether asking again would be of no use.
    pub(super) fn is_final(&self) -> bool {
        self.status.is_client_error() && !self.has_next_step()
    }

    /// A parameter of its challenge (RFC 6750, section 3).
    fn challenge(&self, name: &str) -> Option<String> {
        let challenges = self.headers.get_all(WWW_AUTHENTICATE).into_iter();
        challenges
            .filter_map(|challenge| challenge.to_str().ok())
            .find_map(|challenge| parameter(challenge, name))
    }

    fn lacks_scope(&self) -> bool {
        self.challenge("error").as_deref() == Some("insufficient_scope")
    }

    /// The scopes that the request needs, with spaces between them, if the token lacks any.
    pub(super) fn missing_scopes(&self) -> Option<String> {
        self.challenge("scope").filter(|_| self.lacks_scope())
    }

    fn is_passing(&self) -> bool {
        self.status == StatusCode::TOO_MANY_REQUESTS
            || self.status == StatusCode::SERVICE_UNAVAILABLE
                && self.headers.contains_key(RETRY_AFTER)
    }

    /// Whether its status and headers say what to do next, which an error in its body would not.
    pub(super) fn has_next_step(&self) -> bool {
        self.is_passing()
            || self.lacks_scope()
            || self.status == StatusCode::UNAUTHORIZED
            || self.status.is_redirection()
    }

    /// All that the server said. No screen has read it yet.
    pub(super) fn words(&self) -> String {
        if let Some(address) = &self.address {
            return format!("Location: {address}");
        }
        let wait = self
            .headers
            .get(RETRY_AFTER)
            .and_then(|wait| wait.to_str().ok());
        let mut parts = Vec::from_iter(wait.map(|wait| format!("Retry-After: {wait}")));
        parts.extend(self.challenge("error"));
        parts.extend(
            self.challenge("scope")
                .map(|scope| format!("scope `{scope}`")),
        );
        parts.extend(self.challenge("error_description"));
        parts.push(self.sentence());
        parts.retain(|part| !part.trim().is_empty());
        parts.dedup();
        without(&self.secrets, parts.join("; "))
    }

    fn sentence(&self) -> String {
        if media_type(&self.headers) == "text/html" {
            let between_tags = self
                .body
                .split('<')
                .map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text));
            return between_tags.collect::<Vec<_>>().join(" ");
        }
        let json: Value = serde_json::from_str(&self.body).unwrap_or_default();
        SENTENCES
            .iter()
            .find_map(|place| json.pointer(place)?.as_str())
            .unwrap_or(&self.body)
            .to_owned()
    }

    /// In our words alone. `remedy` is what to do about credentials.
    pub(super) fn failure(&self, remedy: &str) -> Failure {
        let code = self.status.as_u16();
        let answered = format!("the server answered with HTTP {}", self.status);
        match code {
            300..400 => Failure::unreachable(format!(
                "the server redirects (HTTP {code}), which is never followed; put its new address in `url`"
            )),
            401 if self.is_token_renewed => Failure::wanting_login(format!(
                "the server refused our token (HTTP 401), which is now renewed, so try again. If that fails too; {remedy}"
            )),
            _ if self.lacks_scope() => Failure::wanting_login(format!(
                "the server wants a scope that our token lacks (HTTP {code}); {remedy}"
            )),
            401 => Failure::wanting_login(format!("the server wants a login (HTTP 401); {remedy}")),
            403 => Failure::wanting_login(format!("{answered}; {remedy}")),
            _ if self.is_passing() => Failure {
                is_passing: true,
                ..Failure::unreachable(answered)
            },
            400..500 => Failure::unreachable(answered),
            _ => Failure::unanswered(answered),
        }
    }
}

fn without(secrets: &[String], text: String) -> String {
    secrets
        .iter()
        .fold(text, |text, secret| text.replace(secret, "[secret]"))
}

/// The value of the first `name=value` or `name="value"` in a challenge.
fn parameter(mut challenge: &str, wanted: &str) -> Option<String> {
    loop {
        let (before, after) = challenge.split_once('=')?;
        let name = before.trim_end().rsplit([' ', ',']).next()?;
        let (value, rest) = match after.trim_start().strip_prefix('"') {
            Some(quoted) => unquote(quoted)?,
            None => {
                let (value, rest) = after.split_once(',').unwrap_or((after, ""));
                (value.trim().to_owned(), rest)
            }
        };
        if name.eq_ignore_ascii_case(wanted) {
            return Some(value);
        }
        challenge = rest;
    }
}

/// The text up to the closing quote, and what follows that.
fn unquote(quoted: &str) -> Option<(String, &str)> {
    let mut value = String::new();
    let mut characters = quoted.chars();
    loop {
        match characters.next()? {
            '"' => return Some((value, characters.as_str())),
            '\\' => value.push(characters.next()?),
            other => value.push(other),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn rejection(status: u16, header: (&str, &str), body: &'static str) -> Rejection {
        let response = axum::http::Response::builder()
            .status(status)
            .header(header.0, header.1);
        Rejection::read(
            response.body(body).unwrap().into(),
            vec!["our-own-token".into(), "a".into()],
        )
        .await
    }

    #[tokio::test]
    async fn the_missing_scopes_are_found_however_the_challenge_is_written() {
        for challenge in [
            r#"Bearer error="insufficient_scope", scope="files:write""#,
            r#"Bearer error_description="no \" scope=x, sorry",Scope=files:write,error=insufficient_scope"#,
            r#"Basic realm="a=b", Bearer other_scope="x", scope = "files:write", error="insufficient_scope""#,
        ] {
            let rejection = rejection(403, ("www-authenticate", challenge), "").await;
            assert_eq!(rejection.missing_scopes().unwrap(), "files:write");
        }
        assert_eq!(
            rejection(401, ("www-authenticate", "Bearer scope=a"), "")
                .await
                .missing_scopes(),
            None
        );
    }

    #[tokio::test]
    async fn the_servers_sentence_is_found_in_any_body_and_holds_none_of_our_secrets() {
        for (kind, body) in [
            ("text/plain", "a bad our-own-token"),
            ("text/html", "<html><pre>a bad our-own-token</pre></html>"),
            (
                "application/json",
                r#"{"detail":"a bad our\u002down-token"}"#,
            ),
            (
                "application/json",
                r#"{"error":{"code":1,"message":"a bad our-own-token"}}"#,
            ),
        ] {
            assert_eq!(
                rejection(400, ("content-type", kind), body)
                    .await
                    .words()
                    .trim(),
                "a bad [secret]"
            );
        }
    }

    #[tokio::test]
    async fn only_a_request_that_the_server_asks_for_again_is_retryable() {
        for (status, header, is_passing, sent) in [
            (429, "other", true, false),
            (503, "retry-after", true, false),
            (503, "other", false, true),
            (502, "retry-after", false, true),
            (400, "other", false, false),
        ] {
            let failure = rejection(status, (header, "7"), "").await.failure("");
            assert_eq!(
                (failure.is_passing, failure.sent),
                (is_passing, sent),
                "{status}"
            );
        }
    }
}
