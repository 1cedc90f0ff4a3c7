//! Fetching the keys that an issuer publishes.

use std::time::Duration;

use jsonwebtoken::{Algorithm, DecodingKey, jwk::Jwk};
use reqwest::{Client, Url};
use serde::Deserialize;
use serde_json::Value;
use zkmcp_gate::{root_cause, safe_url};

use super::keys::{Key, KeySet};
use crate::web::read_body;

const MAX_DOCUMENT_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub(super) struct KeySource {
    pub(super) client: Client,
    pub(super) issuer: String,
    pub(super) jwks_url: Option<String>,
}

impl KeySource {
    pub(super) async fn fetch(&self) -> Result<KeySet, String> {
        let url = match &self.jwks_url {
            Some(url) => url.clone(),
            None => self.discover().await?,
        };
        let set = self.get(safe_url(&url)?).await?;
        let key = |key: &Value| {
            let jwk = Jwk::deserialize(key)
                .ok()
                .filter(|_| key.get("use").is_none_or(|purpose| purpose == "sig"))?;
            let algorithm = match key.get("alg") {
                Some(name) => Some(Algorithm::deserialize(name).ok()?),
                None => None,
            };
            Some(Key {
                key: DecodingKey::from_jwk(&jwk).ok()?,
                id: jwk.common.key_id,
                algorithm,
            })
        };
        Ok(set
            .get("keys")
            .and_then(Value::as_array)
            .ok_or("its answer is not a key set")?
            .iter()
            .filter_map(key)
            .take(100)
            .collect())
    }

    /// The `jwks_uri`, by OpenID discovery or by RFC 8414.
    async fn discover(&self) -> Result<String, String> {
        let mut url = safe_url(&self.issuer)?;
        let mut why = String::new();
        let path = url.path().trim_end_matches('/').to_owned();
        for place in [
            format!("{path}/.well-known/openid-configuration"),
            format!("/.well-known/oauth-authorization-server{path}"),
        ] {
            url.set_path(&place);
            match self.get(url.clone()).await {
                Ok(metadata)
                    if metadata
                        .get("issuer")
                        .is_some_and(|issuer| *issuer == *self.issuer) =>
                {
                    return Ok(metadata
                        .get("jwks_uri")
                        .and_then(Value::as_str)
                        .ok_or("its metadata has no `jwks_uri`")?
                        .into());
                }
                Ok(_) => {
                    return Err(
                        "its metadata names another `issuer`; it must match to the letter".into(),
                    );
                }
                Err(error) => why = error,
            }
        }
        Err(format!("it has no metadata ({why}); set `auth.jwks_url`"))
    }

    async fn get(&self, url: Url) -> Result<Value, String> {
        let response = self
            .client
            .get(url)
            .timeout(Duration::from_secs(5))
            .send()
            .await
            .map_err(root_cause)?;
        if !response.status().is_success() {
            return Err(format!("HTTP {}", response.status()));
        }
        serde_json::from_slice(&read_body(response, MAX_DOCUMENT_BYTES).await?)
            .map_err(|error| error.to_string())
    }
}
