//! Who may use the console: the one browser that opened its link, from the console's own page.

use std::sync::atomic::{AtomicBool, Ordering};

use axum::{
    extract::Request,
    http::{HeaderName, HeaderValue, Method, StatusCode, header::SET_COOKIE, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use zkmcp_facts::Digest;
use zkmcp_gate::is_loopback;

const COOKIE_NAME: &str = "zkmcp-console=";
const FORM_TOKEN: &str = "x-csrf-token";

const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
         form-action 'none'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("cache-control", "no-store"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

pub(crate) struct Access {
    link: Digest,
    entered: AtomicBool,
    /// A browser sends a cookie to every port of its host, so ours is kept to a path that nobody can guess.
    home: Digest,
    cookie: Digest,
    form: Digest,
}

/// Hashes are compared, so the time that it takes tells nothing of the secret.
fn is(given: &str, secret: Digest) -> bool {
    Digest::labelled("console", &[given.as_bytes()])
        == Digest::labelled("console", &[secret.to_string().as_bytes()])
}

impl Access {
    pub(crate) fn new() -> Self {
        Self {
            link: Digest::random(),
            entered: false.into(),
            home: Digest::random(),
            cookie: Digest::random(),
            form: Digest::random(),
        }
    }

    pub(crate) fn link(&self) -> String {
        format!("/enter/{}", self.link)
    }

    pub(crate) fn home(&self) -> String {
        format!("/{:.34}/", self.home.to_string())
    }

    pub(crate) fn form_token(&self) -> String {
        self.form.to_string()
    }

    pub(crate) fn enter(&self, link: &str) -> Response {
        if !is(link, self.link) || self.entered.swap(true, Ordering::Relaxed) {
            return (
                StatusCode::FORBIDDEN,
                "This link is wrong, or has been used. Start `zkmcp console` again for a new one.",
            )
                .into_response();
        }
        let cookie = format!(
            "{COOKIE_NAME}{}; Path={}; HttpOnly; SameSite=Strict",
            self.cookie,
            self.home()
        );
        ([(SET_COOKIE, cookie)], Redirect::to(&self.home())).into_response()
    }

    fn check(&self, request: &Request) -> Result<(), &'static str> {
        let header = |name: &str| {
            request
                .headers()
                .get(name)
                .and_then(|value| value.to_str().ok())
        };
        let is_local = |host: &&str| {
            !host.contains('@')
                && host
                    .parse::<Authority>()
                    .is_ok_and(|host| is_loopback(host.host()))
        };
        let host = header("host")
            .filter(is_local)
            .ok_or("The console answers only to a loopback name.")?;
        let origin = header("origin");
        let reads = request.method() == Method::GET;
        let is_from_our_page = match origin {
            Some(origin) => origin.strip_prefix("http://") == Some(host),
            None => reads,
        };
        if !is_from_our_page {
            return Err("This request is not from the console's own page.");
        }
        if reads && request.uri().path().starts_with("/enter/") {
            return Ok(());
        }
        let mut cookies = header("cookie")
            .into_iter()
            .flat_map(|all| all.split(';'))
            .filter_map(|cookie| cookie.trim().strip_prefix(COOKIE_NAME));
        if !cookies.any(|cookie| is(cookie, self.cookie)) {
            return Err("Open the link that `zkmcp console` printed.");
        }
        if reads || header(FORM_TOKEN).is_some_and(|token| is(token, self.form)) {
            Ok(())
        } else {
            Err("This request lacks the page's token.")
        }
    }

    pub(crate) async fn guard(&self, request: Request, next: Next) -> Response {
        let mut response = match self.check(&request) {
            Ok(()) => next.run(request).await,
            Err(why) => (StatusCode::FORBIDDEN, why).into_response(),
        };
        response.headers_mut().extend(HEADERS.map(|(name, value)| {
            (
                HeaderName::from_static(name),
                HeaderValue::from_static(value),
            )
        }));
        response
    }
}
