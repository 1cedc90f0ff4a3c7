//! The fields of a request: its body, or its query.

use std::str::FromStr;

use axum::{
    body::Bytes,
    extract::{FromRequest, Request, rejection::BytesRejection},
    http::Uri,
};
use serde::de::DeserializeOwned;
use url::form_urlencoded;
use zeroize::Zeroizing;

use crate::rebuff::Rebuff;

/// One of them may be a passphrase.
pub(crate) struct Form(Zeroizing<Vec<(String, String)>>);

impl Form {
    fn parse(encoded: &[u8]) -> Self {
        let fields = form_urlencoded::parse(encoded).into_owned();
        Self(Zeroizing::new(fields.collect()))
    }

    pub(crate) fn of_query(uri: &Uri) -> Self {
        Self::parse(uri.query().unwrap_or_default().as_bytes())
    }

    /// Empty if it is not there.
    pub(crate) fn text(&self, name: &str) -> &str {
        let found = self.0.iter().find(|(known, _)| known == name);
        found.map_or("", |(_, value)| value)
    }

    /// Without the spaces round it, and `None` if nothing is left.
    pub(crate) fn filled(&self, name: &str) -> Option<&str> {
        Some(self.text(name).trim()).filter(|text| !text.is_empty())
    }

    pub(crate) fn optional<T: FromStr>(&self, name: &str) -> Result<Option<T>, Rebuff> {
        let parsed = self.filled(name).map(str::parse).transpose();
        parsed.map_err(|_| Self::malformed(name))
    }

    pub(crate) fn required<T: FromStr>(&self, name: &str) -> Result<T, Rebuff> {
        self.optional(name)?.ok_or_else(|| Self::malformed(name))
    }

    pub(crate) fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T, Rebuff> {
        serde_json::from_str(self.text(name)).map_err(|_| Self::malformed(name))
    }

    pub(crate) fn malformed(name: &str) -> Rebuff {
        Rebuff::Malformed(format!("the field `{name}` is missing or malformed"))
    }
}

impl<S: Send + Sync> FromRequest<S> for Form {
    type Rejection = BytesRejection;

    async fn from_request(request: Request, state: &S) -> Result<Self, BytesRejection> {
        Ok(Self::parse(&Bytes::from_request(request, state).await?))
    }
}
