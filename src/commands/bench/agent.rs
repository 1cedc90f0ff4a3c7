//! An agent that calls `serve` over HTTP.

use std::time::Instant;

use reqwest::{Client, RequestBuilder, Response};
use serde_json::{Value, json};
use zkmcp_directory::OperatorError;
use zkmcp_receipt::RECEIPT_KEY;

use super::peer::{hello, nth_write};

pub(super) struct Agent {
    client: Client,
    url: String,
    token: String,
    session: String,
}

impl Agent {
    /// With a session, and its stream open.
    pub(super) async fn connect(
        client: &Client,
        url: &str,
        token: &str,
    ) -> Result<(Self, Response), OperatorError> {
        let mut agent = Self {
            client: client.clone(),
            url: url.into(),
            token: token.into(),
            session: String::new(),
        };
        let welcome = agent
            .post(&json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello() }))
            .await?;
        agent.session = welcome
            .headers()
            .get("mcp-session-id")
            .and_then(|id| id.to_str().ok())
            .unwrap_or_default()
            .into();
        agent
            .post(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))
            .await?;
        let stream = agent
            .with_headers(client.get(url))
            .send()
            .await
            .map_err(OperatorError::wrong)?;
        Ok((agent, stream))
    }

    fn with_headers(&self, request: RequestBuilder) -> RequestBuilder {
        let request = request
            .bearer_auth(&self.token)
            .header("content-type", "application/json");
        if self.session.is_empty() {
            request
        } else {
            request.header("mcp-session-id", &self.session)
        }
    }

    async fn post(&self, message: &Value) -> Result<Response, OperatorError> {
        let sent = self
            .with_headers(self.client.post(&self.url))
            .body(message.to_string())
            .send()
            .await;
        sent.and_then(Response::error_for_status)
            .map_err(OperatorError::wrong)
    }

    pub(super) async fn write(&self, n: usize) -> Result<f64, OperatorError> {
        self.ask(
            n,
            "tools/call",
            json!({ "name": "write_file", "arguments": nth_write(n, "src") }),
            RECEIPT_KEY,
        )
        .await
    }

    /// The time to an answer, which must hold `expected`.
    pub(super) async fn ask(
        &self,
        id: usize,
        method: &str,
        params: Value,
        expected: &str,
    ) -> Result<f64, OperatorError> {
        let start = Instant::now();
        let response = self
            .post(&json!({
                "jsonrpc": "2.0",
                "id": id,
                "method": method,
                "params": params,
            }))
            .await?;
        match response.text().await.map_err(OperatorError::wrong)? {
            text if text.contains(expected) => Ok(start.elapsed().as_secs_f64() * 1e3),
            text => Err(OperatorError::No(format!(
                "expected an answer with {expected}, and got: {text}"
            ))),
        }
    }
}
