//! A server at a URL, and the credentials that go to that URL alone.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use reqwest::{
    Client, Method, Response, StatusCode, Url,
    header::{AUTHORIZATION, HeaderMap, HeaderValue, LOCATION},
};

use crate::{lock, refusal::Failure, web::cause};

/// For each configured URL that has redirected, its new address, if that may be taken.
static MOVES: Mutex<BTreeMap<Url, Option<Url>>> = Mutex::new(BTreeMap::new());

/// Where the tokens of `zkmcp login` come from.
#[tonic::async_trait]
pub trait Tokens: Send + Sync {
    /// The value of an `Authorization` header, if there has been a login. It is refreshed first if it is
    /// about to expire, or is the one that the server `rejected`.
    async fn authorization(&self, rejected: Option<&HeaderValue>) -> Result<Option<HeaderValue>, String>;
}

pub struct Remote {
    /// What its operator should do about a 401.
    pub remedy: String,
    pub url: Url,
    pub client: Client,
    /// From the configuration. Nothing that a client sent us is among them.
    pub headers: HeaderMap,
    pub tokens: Option<Arc<dyn Tokens>>,
}

impl Remote {
    /// The address that the last 307 or 308 named, if it has the same origin as `url`.
    pub fn moved_to(&self) -> Option<Url> {
        lock(&MOVES).get(&self.url).cloned().flatten()
    }

    /// Takes note of where a redirect leads, and says so.
    fn redirected(&self, response: &Response) -> Failure {
        let status = response.status().as_u16();
        let refusal = format!("the server redirects (HTTP {status}), which is never followed");
        let location = response.headers().get(LOCATION).and_then(|location| location.to_str().ok());
        let address = location.and_then(|location| self.url.join(location).ok());
        // The other redirects turn a POST into a GET, and so name no endpoint.
        if matches!(status, 307 | 308) {
            let is_ours = |address: &Url| {
                address.origin() == self.url.origin() && crate::safe_url(address.as_str()).is_ok()
            };
            lock(&MOVES).insert(self.url.clone(), address.clone().filter(is_ours));
        }
        let Some(address) = address else {
            return Failure::unreachable(format!("{refusal}, and it names no new address"));
        };
        // A user name, a password or a query may hold a secret.
        let shown = format!("{}{}", address.origin().ascii_serialization(), address.path());
        let query = if address.query().is_some() { " (less its query)" } else { "" };
        Failure::unreachable(format!("{refusal}; put its new address in `url`: {shown:.300}{query}"))
    }

    pub(super) async fn token(&self) -> Result<Option<HeaderValue>, Failure> {
        self.token_other_than(None).await
    }

    async fn token_other_than(&self, rejected: Option<&HeaderValue>) -> Result<Option<HeaderValue>, Failure> {
        let Some(tokens) = &self.tokens else { return Ok(None) };
        let failed = |why| self.unauthorized("the login to the server cannot be renewed").logging(why);
        tokens.authorization(rejected).await.map_err(failed)
    }

    fn unauthorized(&self, why: &str) -> Failure {
        Failure::unreachable(format!("{why}; {}", self.remedy))
    }

    /// After a 401 the token is refreshed, and the request is sent again only if it is `repeatable`.
    pub(super) async fn send(
        &self,
        method: Method,
        headers: HeaderMap,
        body: axum::body::Bytes,
        mut repeatable: bool,
    ) -> Result<Response, Failure> {
        let mut token = self.token().await?;
        loop {
            let mut request = self.client.request(method.clone(), self.url.clone());
            request = request.headers(self.headers.clone()).headers(headers.clone());
            if let Some(token) = &token {
                request = request.header(AUTHORIZATION, token);
            }
            if !body.is_empty() {
                request = request.body(body.clone());
            }
            let response = request.send().await.map_err(|error| match error.is_connect() {
                true => Failure::unreachable(format!("the server cannot be reached: {}", cause(error))),
                false => {
                    Failure::unanswered(format!("the connection to the server failed: {}", cause(error)))
                }
            })?;
            match response.status() {
                StatusCode::UNAUTHORIZED => {}
                status if status.is_redirection() => return Err(self.redirected(&response)),
                _ => return Ok(response),
            }
            let renewed =
                self.token_other_than(token.as_ref()).await?.filter(|new| Some(new) != token.as_ref());
            match renewed {
                Some(_) if std::mem::take(&mut repeatable) => token = renewed,
                Some(_) => {
                    return Err(self.unauthorized(
                        "the server refused our token (HTTP 401), which is now renewed, so try again. If that fails too",
                    ));
                }
                None => return Err(self.unauthorized("the server wants a login (HTTP 401)")),
            }
        }
    }
}
