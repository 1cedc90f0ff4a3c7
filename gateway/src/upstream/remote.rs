//! A server at a URL, and the credentials that go to that URL alone.

use std::sync::{Arc, Mutex};

use reqwest::{
    Client, Method, Response, StatusCode, Url,
    header::{AUTHORIZATION, HeaderMap, HeaderValue, LOCATION},
};
use zkmcp_gate::{Failure, Tokens, lock, root_cause};

use super::rejection::Rejection;

/// Why a request was not a success.
pub(super) enum Unaccepted {
    /// No response came.
    Failed(Failure),
    Rejected(Box<Rejection>),
}

impl From<Failure> for Unaccepted {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

pub struct Remote {
    /// What its operator should do about a 401.
    pub remedy: String,
    pub url: Url,
    pub client: Client,
    /// From the configuration. Nothing that a client sent us is among them.
    pub headers: HeaderMap,
    pub tokens: Option<Arc<dyn Tokens>>,
    /// See [`Self::moved_to`]. It starts empty.
    pub moved: Mutex<Option<Url>>,
}

impl Remote {
    /// The address that the last 307 or 308 named, if it has the same origin as `url`.
    pub fn moved_to(&self) -> Option<Url> {
        lock(&self.moved).clone()
    }

    /// Takes note of where a redirect leads, and returns that address as it may be shown.
    fn note_redirect(&self, response: &Response) -> Option<String> {
        let location = response
            .headers()
            .get(LOCATION)
            .and_then(|location| location.to_str().ok());
        let address = location.and_then(|location| self.url.join(location).ok());
        // The other redirects turn a POST into a GET, and so name no endpoint.
        if matches!(response.status().as_u16(), 307 | 308) {
            let is_ours = |address: &Url| {
                address.origin() == self.url.origin()
                    && zkmcp_gate::safe_url(address.as_str()).is_ok()
            };
            *lock(&self.moved) = address.clone().filter(is_ours);
        }
        // A user name, a password or a query may hold a secret.
        let address = address?;
        let query = if address.query().is_some() {
            ", less its query"
        } else {
            ""
        };
        Some(format!(
            "{}{}{query}",
            address.origin().ascii_serialization(),
            address.path()
        ))
    }

    /// The credentials of a request: the last word of each header, and the values of the query.
    fn secrets(&self, token: Option<&HeaderValue>) -> Vec<String> {
        let headers = self
            .headers
            .values()
            .chain(token)
            .filter_map(|value| value.to_str().ok());
        let in_headers = headers
            .filter_map(|value| value.split_whitespace().next_back())
            .map(str::to_owned);
        in_headers
            .chain(self.url.query_pairs().map(|(_, value)| value.into_owned()))
            .collect()
    }

    async fn rejection(&self, response: Response, token: Option<&HeaderValue>) -> Box<Rejection> {
        let address = if response.status().is_redirection() {
            self.note_redirect(&response)
        } else {
            None
        };
        let mut rejection = Rejection::read(response, self.secrets(token)).await;
        rejection.address = address;
        if let Some((tokens, scopes)) = self.tokens.as_ref().zip(rejection.missing_scopes()) {
            tokens.lacks(&scopes).await;
        }
        Box::new(rejection)
    }

    pub(super) async fn token(&self) -> Result<Option<HeaderValue>, Failure> {
        self.token_other_than(None).await
    }

    async fn token_other_than(
        &self,
        rejected: Option<&HeaderValue>,
    ) -> Result<Option<HeaderValue>, Failure> {
        let Some(tokens) = &self.tokens else {
            return Ok(None);
        };
        let unrenewed = format!("the login to the server cannot be renewed; {}", self.remedy);
        tokens
            .authorization(rejected)
            .await
            .map_err(|why| Failure::wanting_login(unrenewed).logging(why))
    }

    /// After a 401 the token is refreshed, and the request is sent again only if it is `repeatable`.
    pub(super) async fn send(
        &self,
        method: Method,
        headers: HeaderMap,
        body: axum::body::Bytes,
        mut repeatable: bool,
    ) -> Result<Response, Unaccepted> {
        let mut token = self.token().await?;
        loop {
            let mut request = self.client.request(method.clone(), self.url.clone());
            request = request
                .headers(self.headers.clone())
                .headers(headers.clone());
            if let Some(token) = &token {
                request = request.header(AUTHORIZATION, token);
            }
            if !body.is_empty() {
                request = request.body(body.clone());
            }
            let response = request.send().await.map_err(unsent_or_lost)?;
            if response.status().is_success() {
                return Ok(response);
            }
            let mut rejection = self.rejection(response, token.as_ref()).await;
            if rejection.status == StatusCode::UNAUTHORIZED {
                let renewed = self.token_other_than(token.as_ref()).await?;
                rejection.is_token_renewed = renewed.is_some() && renewed != token;
                token = renewed;
            }
            if !(rejection.is_token_renewed && repeatable) {
                return Err(Unaccepted::Rejected(rejection));
            }
            repeatable = false;
        }
    }
}

fn unsent_or_lost(error: reqwest::Error) -> Failure {
    if error.is_connect() {
        Failure::unreachable(format!(
            "the server cannot be reached: {}",
            root_cause(error)
        ))
    } else {
        Failure::unanswered(format!(
            "the connection to the server failed: {}",
            root_cause(error)
        ))
    }
}
