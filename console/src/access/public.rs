//! The door of the console that `serve` offers: its address, its cookies and its challenges.
//!
//! Cookies and challenges are made with a key that every replica derives from the gateway's. So one replica takes what
//! another gave out, and a stranger's request is turned away without a look at the ledger.

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr},
    time::Duration,
};

use axum::http::{HeaderMap, HeaderName};
use jiff::Timestamp;
use ring::hmac;
use url::Url;
use zkmcp_directory::config::Config;
use zkmcp_facts::Digest;
use zkmcp_ledger::SignIn;
use zkmcp_receipt::{Passkey, RelyingParty, SecretKey};

use super::headers::{cookies, is_secret};

/// What `zkmcp.toml` says of the console that `serve` offers.
pub struct PublicSettings {
    url: Url,
    pub(crate) party: RelyingParty,
    pub(crate) session: Duration,
    address_header: Option<HeaderName>,
}

impl PublicSettings {
    /// `None` if the console is not asked for.
    pub fn of(config: &Config) -> Result<Option<Self>, String> {
        let serve = &config.serve;
        if !serve.console {
            return Ok(None);
        }
        let url = config.console_url().ok_or(
            "`serve.console` needs `serve.public_url`, since passkeys belong to one address",
        )?;
        let host = url.domain().ok_or(
            "`serve.console` needs a host's name in `serve.public_url`: \
             a browser makes no passkey for an IP address",
        )?;
        if url.scheme() != "https" && host != "localhost" {
            return Err(
                "`serve.console` needs a `serve.public_url` that starts with https://; \
                 set `tls_cert` and `tls_key`, or put a proxy with TLS in front"
                    .into(),
            );
        }
        let address_header = serve.client_address_header.as_deref().map(str::parse);
        Ok(Some(Self {
            party: RelyingParty::new(&url.origin().ascii_serialization(), host)?,
            session: serve.console_session(),
            address_header: address_header.transpose().map_err(|_| {
                "`serve.client_address_header` must be a header's name, such as X-Forwarded-For"
            })?,
            url,
        }))
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Where a request comes from. Only the last address in a proxy's header is the proxy's own word.
    pub(crate) fn source(&self, headers: &HeaderMap, peer: Option<&SocketAddr>) -> IpAddr {
        let forwarded = self.address_header.as_ref().and_then(|name| {
            let line = headers.get_all(name).iter().next_back()?.to_str().ok()?;
            let last = line.rsplit(',').next()?.trim();
            let with_port = || last.parse().ok().map(|address: SocketAddr| address.ip());
            last.parse().ok().or_else(with_port)
        });
        forwarded
            .or(peer.map(SocketAddr::ip))
            .unwrap_or(Ipv4Addr::UNSPECIFIED.into())
    }
}

/// All that a challenge to sign in is made of. The browser hands it back, so nothing is stored for a stranger.
#[derive(Clone, Copy)]
pub(crate) struct Ticket {
    pub(crate) nonce: Digest,
    /// In seconds.
    pub(crate) until: i64,
}

impl Ticket {
    pub(crate) fn new(now: Timestamp) -> Self {
        Self {
            nonce: Digest::random(),
            until: now.as_second() + SignIn::CHALLENGE_LIFETIME.as_secs() as i64,
        }
    }

    /// The browser could have written any time, so one too far ahead is as bad as one that has passed.
    pub(crate) fn is_current(&self, now: Timestamp) -> bool {
        const CLOCKS_DIFFER_BY: i64 = 60;
        (now.as_second() + 1..=Self::new(now).until + CLOCKS_DIFFER_BY).contains(&self.until)
    }
}

/// A browser's secret, once it is known to be one that we made.
#[derive(Clone, Copy)]
pub(crate) struct Cookie(Digest);

impl Cookie {
    /// What the ledger keeps in its place.
    pub(crate) fn stored(self) -> Digest {
        Digest::labelled("console-cookie", &[&self.0.0])
    }

    pub(crate) fn form_token(self) -> Digest {
        Digest::labelled("console-form", &[&self.0.0])
    }
}

/// What a sign-in remembers of its passkey.
pub(crate) fn passkey_digest(passkey: &Passkey) -> Digest {
    let fingerprint = passkey.fingerprint().to_string();
    Digest::labelled("console-passkey", &[passkey.id(), fingerprint.as_bytes()])
}

pub(crate) struct Public {
    pub(crate) settings: PublicSettings,
    key: hmac::Key,
}

impl Public {
    pub(crate) fn new(settings: PublicSettings, gateway_key: &SecretKey) -> Self {
        let origin = settings.party.origin();
        let derived = Digest::labelled(
            "console-key",
            &[gateway_key.expose_seed(), origin.as_bytes()],
        );
        Self {
            settings,
            key: hmac::Key::new(hmac::HMAC_SHA256, &derived.0),
        }
    }

    /// The label keeps each use apart from the others, and from the digest of any warrant.
    fn seal(&self, label: &str, parts: &[&[u8]]) -> Digest {
        let tag = hmac::sign(&self.key, &Digest::labelled(label, parts).0);
        Digest::labelled(label, &[tag.as_ref()])
    }

    pub(crate) fn challenge(&self, ticket: Ticket) -> Digest {
        self.seal("sign-in", &[&ticket.nonce.0, &ticket.until.to_be_bytes()])
    }

    fn is_secure(&self) -> bool {
        self.settings.url.scheme() == "https"
    }

    /// A browser takes a cookie with this prefix from no other host of our domain.
    fn cookie_name(&self) -> &'static str {
        if self.is_secure() {
            "__Host-zkmcp-console"
        } else {
            "zkmcp-sign-in"
        }
    }

    /// It is `Lax` so that a link in a chat leads straight to its call.
    fn set_cookie(&self, value: &str, lifetime: Duration) -> String {
        format!(
            "{}={value}; Path=/; Max-Age={}; HttpOnly; SameSite=Lax{}",
            self.cookie_name(),
            lifetime.as_secs(),
            if self.is_secure() { "; Secure" } else { "" }
        )
    }

    /// With the value of `Set-Cookie` that gives it to the browser.
    pub(crate) fn new_cookie(&self) -> (Cookie, String) {
        let secret = Digest::random();
        let value = format!("{secret}.{}", self.seal("console-seal", &[&secret.0]));
        (
            Cookie(secret),
            self.set_cookie(&value, self.settings.session),
        )
    }

    pub(crate) fn forget_cookie(&self) -> String {
        self.set_cookie("", Duration::ZERO)
    }

    pub(crate) fn cookie(&self, headers: &HeaderMap) -> Option<Cookie> {
        cookies(headers, self.cookie_name()).find_map(|value| {
            let (secret, seal) = value.split_once('.')?;
            let secret: Digest = secret.parse().ok()?;
            is_secret(seal, self.seal("console-seal", &[&secret.0])).then_some(Cookie(secret))
        })
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use zkmcp_directory::config::parse_toml;

    use super::*;

    fn settings(lines: &str) -> Result<Option<PublicSettings>, String> {
        let text = format!("[serve]\n{lines}");
        PublicSettings::of(&parse_toml(Path::new("zkmcp.toml"), &text).unwrap())
    }

    fn at_example(lines: &str) -> PublicSettings {
        let all = format!("console = true\npublic_url = 'https://mcp.example.com'\n{lines}");
        settings(&all).unwrap().unwrap()
    }

    #[test]
    fn the_console_needs_an_address_at_which_passkeys_work() {
        assert!(
            settings("public_url = 'https://a.example'")
                .unwrap()
                .is_none()
        );
        for (line, cause) in [
            ("", "needs `serve.public_url`"),
            ("public_url = 'http://a.example'", "https://"),
            ("public_url = 'https://192.0.2.1'", "IP address"),
        ] {
            let why = settings(&format!("console = true\n{line}")).err().unwrap();
            assert!(why.contains(cause), "{why}");
        }
    }

    #[test]
    fn a_forwarded_address_counts_only_if_it_is_asked_for_and_is_the_last() {
        let peer = "192.0.2.9:4000".parse().unwrap();
        let mut headers = HeaderMap::new();
        headers.append("x-forwarded-for", "192.0.2.1".parse().unwrap());
        headers.append(
            "x-forwarded-for",
            "192.0.2.2, 192.0.2.3:80".parse().unwrap(),
        );
        let source = |lines| at_example(lines).source(&headers, Some(&peer)).to_string();
        assert_eq!(source(""), "192.0.2.9");
        assert_eq!(
            source("client_address_header = 'X-Forwarded-For'"),
            "192.0.2.3"
        );
    }

    #[test]
    fn a_cookie_is_taken_by_a_replica_and_by_no_other_gateway() {
        let key = SecretKey::generate();
        let (cookie, set) = Public::new(at_example(""), &key).new_cookie();
        assert!(set.starts_with("__Host-") && set.ends_with("HttpOnly; SameSite=Lax; Secure"));
        let mut headers = HeaderMap::new();
        headers.insert("cookie", set.split(';').next().unwrap().parse().unwrap());
        let taken = |key| Public::new(at_example(""), key).cookie(&headers);
        assert_eq!(taken(&key).map(Cookie::stored), Some(cookie.stored()));
        assert!(taken(&SecretKey::generate()).is_none());
    }

    #[test]
    fn a_challenge_is_good_for_five_minutes_and_cannot_be_dated_ahead() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let ticket = Ticket::new(at(1000));
        let is_current = [0, 1000, 1299, 1300].map(|second| ticket.is_current(at(second)));
        assert_eq!(is_current, [false, true, true, false]);
    }
}
