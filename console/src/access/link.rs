//! The local console's door: it lets in the one browser that opens its link.

use std::sync::atomic::{AtomicBool, Ordering};

use axum::{
    http::{HeaderMap, header::SET_COOKIE, uri::Authority},
    response::{IntoResponse, Redirect, Response},
};
use zkmcp_facts::Digest;
use zkmcp_gate::is_loopback;

use super::headers::{cookies, header, is_secret};
use crate::rebuff::Rebuff;

const COOKIE_NAME: &str = "zkmcp-console";

pub(crate) struct Link {
    /// That of this machine under which the console runs.
    pub(crate) account: String,
    secret: Digest,
    is_used: AtomicBool,
    /// A browser sends a cookie to every port of its host, so ours is kept to a path that nobody can guess.
    home: Digest,
    cookie: Digest,
    form_token: Digest,
}

impl Link {
    pub(crate) fn new(account: String) -> Self {
        Self {
            account,
            secret: Digest::random(),
            is_used: false.into(),
            home: Digest::random(),
            cookie: Digest::random(),
            form_token: Digest::random(),
        }
    }

    pub(crate) fn path(&self) -> String {
        format!("/enter/{}", self.secret)
    }

    pub(super) fn home(&self) -> String {
        format!("/{:.34}/", self.home.to_string())
    }

    /// Ours is whatever loopback name the browser used, which through a tunnel may have any port.
    pub(crate) fn origin(headers: &HeaderMap) -> Result<String, Rebuff> {
        let is_local = |host: &&str| {
            let parsed = host.parse::<Authority>();
            !host.contains('@') && parsed.is_ok_and(|host| is_loopback(host.host()))
        };
        let host = header(headers, "host").filter(is_local);
        host.map(|host| format!("http://{host}"))
            .ok_or_else(|| Rebuff::forbidden("The console answers only to a loopback name."))
    }

    pub(crate) fn enter(&self, given: &str) -> Result<Response, Rebuff> {
        if !is_secret(given, self.secret) || self.is_used.swap(true, Ordering::Relaxed) {
            return Err(Rebuff::forbidden(
                "This link is wrong, or has been used. Start `zkmcp console` again for a new one.",
            ));
        }
        // A `Strict` cookie would be left behind if the link was followed from another site's page.
        let cookie = format!(
            "{COOKIE_NAME}={}; Path={}; HttpOnly; SameSite=Lax",
            self.cookie,
            self.home()
        );
        Ok(([(SET_COOKIE, cookie)], Redirect::to(&self.home())).into_response())
    }

    /// The token of the pages, if this is the browser that entered.
    pub(crate) fn admit(&self, headers: &HeaderMap) -> Result<Digest, Rebuff> {
        if cookies(headers, COOKIE_NAME).any(|cookie| is_secret(cookie, self.cookie)) {
            Ok(self.form_token)
        } else {
            Err(Self::stranger())
        }
    }

    pub(crate) fn stranger() -> Rebuff {
        Rebuff::forbidden("Open the link that `zkmcp console` printed.")
    }
}
