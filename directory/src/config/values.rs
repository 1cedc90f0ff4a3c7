//! The values that settings take.

use std::{path::Path, time::Duration};

use jiff::{SignedDuration, Span, SpanRelativeTo};
use serde::{Deserialize, de::DeserializeOwned};
use url::Url;
use zkmcp_facts::Digest;

use crate::{
    error::OperatorError,
    remark::{Gravity, Remark},
};

/// A TOML file's error points at its line.
pub fn parse_toml<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T, OperatorError> {
    toml::from_str(text).map_err(|error| {
        OperatorError::wrong(
            Remark::new(Gravity::Error, path, error.message()).pointing(text, error.span()),
        )
    })
}

/// As a person types it.
pub fn fingerprint(text: &str) -> Result<Digest, &'static str> {
    let digits = text.trim().to_ascii_lowercase();
    format!("0x{}", digits.strip_prefix("0x").unwrap_or(&digits))
        .parse()
        .map_err(|_| "expected 64 hex digits")
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Origin(pub Url);

impl TryFrom<String> for Origin {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_bare =
            |url: &Url| url.as_str().trim_end_matches('/') == url.origin().ascii_serialization();
        Url::parse(&text)
            .ok()
            .filter(is_bare)
            .map(Self)
            .ok_or("expected a scheme and a host, with no path, such as https://mcp.example.com")
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Host(pub String);

impl TryFrom<String> for Host {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let host = url::Host::parse(&text).ok().filter(|_| !text.contains('*'));
        host.map(|host| Self(host.to_string()))
            .ok_or("expected one host's name, with no scheme or port")
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct SafeUrl(pub Url);

impl TryFrom<String> for SafeUrl {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        zkmcp_gate::safe_url(&text).map(Self)
    }
}

/// One, or a list.
#[derive(Default, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct ProverUrls(pub Vec<String>);

impl TryFrom<toml::Value> for ProverUrls {
    type Error = &'static str;

    fn try_from(given: toml::Value) -> Result<Self, Self::Error> {
        let urls = given.as_str().map_or_else(
            || given.clone().try_into().ok(),
            |one| Some(vec![one.into()]),
        );
        urls.filter(|urls| (1..=64).contains(&urls.len()))
            .map(Self)
            .ok_or("expected a URL, or a list of 1 to 64")
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct ExtraMethod(pub(super) String);

impl TryFrom<String> for ExtraMethod {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        if zkmcp_gateway::is_known_method(&name) {
            Err("this is one of MCP's own methods, which have their own rules")
        } else if name.is_empty()
            || name.contains('*')
            || !name.bytes().all(|byte| byte.is_ascii_graphic())
        {
            Err("expected one method's whole name, such as `acme/status`")
        } else {
            Ok(Self(name))
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Length<const MAX_SECONDS: u64>(pub(super) Duration);

impl<const MAX_SECONDS: u64> TryFrom<String> for Length<MAX_SECONDS> {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let length = Some(duration(&text)?.unsigned_abs())
            .filter(|length| !length.is_zero() && length.as_secs() <= MAX_SECONDS);
        length
            .map(Self)
            .ok_or_else(|| format!("it must be above 0, and at most {MAX_SECONDS} seconds"))
    }
}

/// Puts that variable of our environment in place of each `${NAME}`.
pub(crate) fn expand(template: &str) -> Result<zeroize::Zeroizing<String>, String> {
    expand_with(template, |name| std::env::var(name).ok())
}

pub(crate) fn expand_with(
    template: &str,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<zeroize::Zeroizing<String>, String> {
    let mut pieces = template.split("${");
    let mut text = zeroize::Zeroizing::new(pieces.next().unwrap_or_default().to_owned());
    for piece in pieces {
        let (name, rest) = piece.split_once('}').ok_or("a `${` has no `}`")?;
        let value = variable(name).filter(|value| !value.trim().is_empty());
        text.extend([
            value
                .ok_or_else(|| format!("the variable {name} is not set"))?
                .trim(),
            rest,
        ]);
    }
    Ok(text)
}

pub fn duration(text: &str) -> Result<SignedDuration, String> {
    let length = text
        .parse::<Span>()
        .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()))
        .ok();
    length
        .filter(|length| !length.is_negative())
        .ok_or_else(|| "expected a length of time such as 30s, 12h or 90d".into())
}
