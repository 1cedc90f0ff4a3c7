//! What the requests about passkeys share.

use std::{net::IpAddr, sync::Arc};

use axum::{
    extract::FromRequestParts,
    http::{header::CONTENT_TYPE, request::Parts},
    response::{IntoResponse, Response},
};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};

use crate::{console::Console, rebuff::Rebuff};

/// The address that a request comes from.
pub(super) struct Source(pub(super) IpAddr);

impl FromRequestParts<Arc<Console>> for Source {
    type Rejection = Rebuff;

    async fn from_request_parts(parts: &mut Parts, console: &Arc<Console>) -> Result<Self, Rebuff> {
        let settings = &console.door.public()?.settings;
        Ok(Self(
            settings.source(&parts.headers, parts.extensions.get()),
        ))
    }
}

pub(super) fn base64url(bytes: &[u8]) -> String {
    URL_SAFE_NO_PAD.encode(bytes)
}

pub(super) fn json_response(body: &serde_json::Value) -> Response {
    ([(CONTENT_TYPE, "application/json")], body.to_string()).into_response()
}
