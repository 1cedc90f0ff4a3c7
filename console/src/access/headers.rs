//! What a request's headers must say, and what those of every response do.

use axum::{
    http::{HeaderMap, HeaderName, HeaderValue, Method},
    response::Response,
};
use zkmcp_facts::Digest;

use crate::rebuff::Rebuff;

const PROTECTIONS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("cache-control", "no-store"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-robots-tag", "noindex"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

pub(crate) fn protect(response: &mut Response) {
    for (name, value) in PROTECTIONS {
        response.headers_mut().insert(
            HeaderName::from_static(name),
            HeaderValue::from_static(value),
        );
    }
}

pub(crate) fn header<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name)?.to_str().ok()
}

pub(super) fn cookies<'h>(headers: &'h HeaderMap, name: &str) -> impl Iterator<Item = &'h str> {
    let lines = headers.get_all("cookie").into_iter();
    lines
        .filter_map(|line| std::str::from_utf8(line.as_bytes()).ok())
        .flat_map(|line| line.split(';'))
        .filter_map(move |cookie| cookie.trim().strip_prefix(name)?.strip_prefix('='))
}

/// Hashes are compared, so the time that it takes tells nothing of the secret.
pub(crate) fn is_secret(given: &str, secret: Digest) -> bool {
    Digest::labelled("console", &[given.as_bytes()])
        == Digest::labelled("console", &[secret.to_string().as_bytes()])
}

/// Another site may link to a page, as a chat or a mailbox does. It may not fetch, frame or send anything.
pub(crate) fn require_own_page(
    method: &Method,
    headers: &HeaderMap,
    own_origin: &str,
) -> Result<(), Rebuff> {
    let is_foreign = matches!(
        header(headers, "sec-fetch-site"),
        Some("cross-site" | "same-site")
    );
    let is_link = header(headers, "sec-fetch-dest") == Some("document");
    let is_allowed = match headers.get("origin") {
        Some(origin) => origin == own_origin && !is_foreign,
        None => matches!(*method, Method::GET | Method::HEAD) && (is_link || !is_foreign),
    };
    if is_allowed {
        Ok(())
    } else {
        Err(Rebuff::Forbidden(format!(
            "this request is not from the console's own page, at {own_origin}"
        )))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OWN: &str = "https://mcp.example.com";

    fn passes(method: Method, given: &[(&'static str, &'static str)]) -> bool {
        let mut headers = HeaderMap::new();
        for (name, value) in given {
            headers.insert(*name, HeaderValue::from_static(value));
        }
        require_own_page(&method, &headers, OWN).is_ok()
    }

    #[test]
    fn another_site_may_link_to_a_page_and_do_nothing_else() {
        for site in ["cross-site", "same-site"] {
            let to = |place| [("sec-fetch-site", site), ("sec-fetch-dest", place)];
            assert!(passes(Method::GET, &to("document")));
            assert!(!passes(Method::POST, &to("document")));
            for place in ["iframe", "image", "script", "empty"] {
                assert!(!passes(Method::GET, &to(place)), "{place}");
            }
        }
    }

    #[test]
    fn a_request_that_changes_something_names_our_exact_origin() {
        assert!(passes(Method::POST, &[("origin", OWN)]));
        assert!(!passes(Method::POST, &[]));
        for origin in [
            "null",
            "http://mcp.example.com",
            "https://mcp.example.com:8443",
            "https://app.mcp.example.com",
        ] {
            assert!(!passes(Method::POST, &[("origin", origin)]), "{origin}");
        }
    }
}
