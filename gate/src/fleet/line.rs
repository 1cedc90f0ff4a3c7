//! A laptop's way to its gate: one request, repeated if its answer is lost, within one deadline.

use std::{sync::Arc, time::Duration};

use reqwest::{
    Client, Response, StatusCode, Url,
    header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue},
};
use serde::de::DeserializeOwned;
use serde_json::Value;
use zkmcp_facts::{Digest, Shown};
use zkmcp_receipt::Code;

use super::protocol::{Ask, Envelope, Errand, MAX_GATE_MESSAGE, Reply, Sender, Welcome};
use crate::{
    holder::host_name,
    refusal::Failure,
    web::{Tokens, root_cause},
};

/// Before each repeat. They give a load balancer the time to find another replica.
const PAUSES: [Duration; 3] = [
    Duration::from_millis(50),
    Duration::from_millis(450),
    Duration::from_millis(1500),
];

pub struct LineParts {
    /// With the protocol's path.
    pub endpoint: Url,
    pub client: Client,
    pub tokens: Arc<dyn Tokens>,
    pub laptop: Digest,
    /// For one request, with its repeats.
    pub timeout: Duration,
}

pub struct GateLine {
    parts: LineParts,
    sender: Sender,
}

/// A request, as the bytes that each try sends.
pub(super) struct Sealed {
    pub(super) nonce: Digest,
    pub(super) bytes: Vec<u8>,
}

enum Miss {
    /// Another try may fare better.
    Lost(String),
    Unauthorized(String),
    Final(Failure),
}

impl GateLine {
    pub fn new(parts: LineParts) -> Self {
        let sender = Sender {
            id: parts.laptop,
            host: host_name(),
            version: env!("CARGO_PKG_VERSION").into(),
        };
        Self { parts, sender }
    }

    pub(super) fn laptop(&self) -> Digest {
        self.parts.laptop
    }

    pub(super) fn timeout(&self) -> Duration {
        self.parts.timeout
    }

    /// What the gate says is in force, none of which is checked yet. `serial` is that of the laptop's card, or 0.
    pub async fn hello(&self, owner: Digest, serial: u64) -> Result<Welcome, Failure> {
        self.ask(Ask::Hello { owner, serial }).await
    }

    pub(crate) async fn errand<T: DeserializeOwned>(&self, errand: Errand) -> Result<T, Failure> {
        self.ask(Ask::Errand(errand)).await
    }

    pub(super) fn seal(&self, ask: Ask) -> Result<Sealed, Failure> {
        let nonce = Digest::random();
        let envelope = Envelope {
            nonce,
            laptop: self.sender.clone(),
            ask,
        };
        let bytes = serde_json::to_vec(&envelope).map_err(Failure::invalid)?;
        if bytes.len() > MAX_GATE_MESSAGE {
            return Err(Failure::invalid(format!(
                "with the paths that it reaches it is larger than the limit of {} MiB",
                MAX_GATE_MESSAGE >> 20
            )));
        }
        Ok(Sealed { nonce, bytes })
    }

    async fn ask<T: DeserializeOwned>(&self, ask: Ask) -> Result<T, Failure> {
        self.send(&self.seal(ask)?.bytes).await
    }

    pub(super) async fn send<T: DeserializeOwned>(&self, request: &[u8]) -> Result<T, Failure> {
        self.send_within(request, self.timeout(), &PAUSES).await
    }

    pub(super) async fn send_within<T: DeserializeOwned>(
        &self,
        request: &[u8],
        timeout: Duration,
        pauses: &[Duration],
    ) -> Result<T, Failure> {
        let Ok(answer) = tokio::time::timeout(timeout, self.exchange(request, pauses)).await else {
            return Err(self.too_slow());
        };
        match serde_json::from_slice(&answer?) {
            Ok(Reply::Done(value)) => Ok(value),
            Ok(Reply::Failed(told)) => Err(told.into()),
            Err(error) => Err(self.unavailable(&format!(
                "gave an answer that this zkmcp cannot read ({:.200})",
                Shown(&error.to_string())
            ))),
        }
    }

    async fn exchange(&self, request: &[u8], pauses: &[Duration]) -> Result<Vec<u8>, Failure> {
        let mut pauses = pauses.iter();
        let mut token = self.token(None).await?;
        let mut is_renewed = false;
        loop {
            match self.post(request, &token).await {
                Ok(answer) => return Ok(answer),
                Err(Miss::Final(failure)) => return Err(failure),
                Err(Miss::Lost(why)) => match pauses.next() {
                    Some(pause) => tokio::time::sleep(*pause).await,
                    None => return Err(self.unavailable(&format!("cannot be reached ({why})"))),
                },
                Err(Miss::Unauthorized(why)) => {
                    let renewed = self.token(Some(&token)).await?;
                    if is_renewed || renewed == token {
                        return Err(self.refused(&why));
                    }
                    token = renewed;
                    is_renewed = true;
                }
            }
        }
    }

    async fn token(&self, rejected: Option<&HeaderValue>) -> Result<HeaderValue, Failure> {
        match self.parts.tokens.authorization(rejected).await {
            Ok(Some(token)) => Ok(token),
            Ok(None) => Err(self.refused("this laptop has no token")),
            Err(why) => Err(self
                .refused("its token cannot be read or renewed")
                .logging(why)),
        }
    }

    async fn post(&self, request: &[u8], token: &HeaderValue) -> Result<Vec<u8>, Miss> {
        let LineParts {
            client, endpoint, ..
        } = &self.parts;
        let sending = client
            .post(endpoint.clone())
            .header(AUTHORIZATION, token)
            .header(CONTENT_TYPE, "application/json")
            .body(request.to_vec());
        let response = sending.send().await.map_err(lost)?;
        let status = response.status();
        let body = self.body_of(response).await?;
        if status == StatusCode::OK {
            return Ok(body);
        }
        let said = serde_json::from_slice::<Value>(&body).unwrap_or_default();
        let why = match said.pointer("/error/message").and_then(Value::as_str) {
            Some(message) => format!("HTTP {}, {:.300}", status.as_u16(), Shown(message)),
            None => format!("HTTP {}", status.as_u16()),
        };
        Err(match status {
            StatusCode::UNAUTHORIZED => Miss::Unauthorized(why),
            _ if status.is_server_error() => Miss::Lost(why),
            _ => Miss::Final(self.unavailable(&format!("does not serve this laptop ({why})"))),
        })
    }

    async fn body_of(&self, mut response: Response) -> Result<Vec<u8>, Miss> {
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(lost)? {
            if body.len() + chunk.len() > MAX_GATE_MESSAGE {
                return Err(Miss::Final(
                    self.unavailable("gave an answer that is too large"),
                ));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }

    fn name(&self) -> String {
        format!(
            "the team's gate at {}",
            self.parts.endpoint.origin().ascii_serialization()
        )
    }

    pub(super) fn too_slow(&self) -> Failure {
        self.unavailable(&format!("did not answer within {:?}", self.timeout()))
    }

    fn unavailable(&self, what: &str) -> Failure {
        Failure::new(Code::GateUnavailable, format!("{} {what}", self.name()))
    }

    fn refused(&self, why: &str) -> Failure {
        let told = format!(
            "{} does not admit this laptop ({why}), so `zkmcp join` must be run again",
            self.name()
        );
        Failure::new(Code::TokenRefused, told)
    }
}

fn lost(error: reqwest::Error) -> Miss {
    Miss::Lost(format!("{:.200}", Shown(&root_cause(error))))
}
