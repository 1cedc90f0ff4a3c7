//! What a request is told whose token is not accepted.

use axum::http::{
    HeaderMap, StatusCode,
    header::{AUTHORIZATION, RETRY_AFTER, WWW_AUTHENTICATE},
};
use zkmcp_facts::Shown;

use super::{
    front::{Front, METADATA},
    issuer::{NO_KEYS, Unadmitted},
    reply::Turned,
};
use crate::metrics::METRICS;

/// With no `server`, the request is for the gate.
pub(super) fn turn_away(
    front: &Front,
    server: Option<&str>,
    headers: &HeaderMap,
    why: Unadmitted,
) -> Turned {
    let (status, error, why) = match why {
        // After a 401 a client would throw away a good token.
        Unadmitted::NoKeys => {
            let why = format!(
                "this request's token cannot be checked, since {NO_KEYS}; try again shortly"
            );
            return Turned::new(StatusCode::SERVICE_UNAVAILABLE, &why).header(RETRY_AFTER, "5");
        }
        Unadmitted::LacksScopes(scopes) => {
            let why =
                format!("its token lacks the scopes `{scopes}`; log in again, and ask for them");
            (StatusCode::FORBIDDEN, Some("insufficient_scope"), why)
        }
        Unadmitted::Invalid(why) => (
            StatusCode::UNAUTHORIZED,
            headers
                .contains_key(AUTHORIZATION)
                .then_some("invalid_token"),
            why,
        ),
    };
    METRICS.unauthenticated.inc();
    tracing::debug!("refused a request: {}", Shown(&why));
    Turned::new(status, &format!("this request is refused: {why}"))
        .header(WWW_AUTHENTICATE, &challenge(front, server, error))
}

/// RFC 6750, section 3. It names every required scope, since a client asks for a new token with just these.
fn challenge(front: &Front, server: Option<&str>, error: Option<&str>) -> String {
    let mut challenge = String::from("Bearer realm=\"zkmcp\"");
    if let Some(error) = error {
        challenge += &format!(", error=\"{error}\"");
    }
    let Some(issuer) = front.identity.issuer() else {
        return challenge;
    };
    if !issuer.required_scopes().is_empty() {
        challenge += &format!(", scope=\"{}\"", issuer.required_scopes().join(" "));
    }
    let path = match server {
        None => String::new(),
        Some(server) if zkmcp_facts::check_server_name(server).is_ok() => format!("/mcp/{server}"),
        Some(_) => return challenge,
    };
    let base = front.names.resource(None);
    challenge + &format!(", resource_metadata=\"{base}{METADATA}{path}\"")
}
