//! The values that flags take.

use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp, tz::TimeZone};
use serde::de::{DeserializeOwned, IntoDeserializer};
use zkmcp_facts::Digest;

pub(super) fn server_name(text: &str) -> Result<String, String> {
    zkmcp_facts::check_server_name(text).map(|()| text.to_owned()).map_err(|error| error.to_string())
}

pub(super) fn agent_name(text: &str) -> Result<String, &'static str> {
    zkmcp_gate::check_agent_name(text).map(|()| text.to_owned())
}

pub(super) fn secret_name(text: &str) -> Result<String, &'static str> {
    zkmcp_gateway::is_secret_name(text)
        .then(|| text.to_owned())
        .ok_or("a secret's name is 1 to 64 letters, digits, `_` and `-`")
}

pub(super) fn word<T: DeserializeOwned>(text: &str) -> Result<T, serde::de::value::Error> {
    T::deserialize(text.to_ascii_lowercase().into_deserializer())
}

pub(super) fn fingerprint(text: &str) -> Result<Digest, &'static str> {
    let digits = text.trim().to_ascii_lowercase();
    format!("0x{}", digits.strip_prefix("0x").unwrap_or(&digits))
        .parse()
        .map_err(|_| "expected 64 hex digits")
}

pub(crate) fn duration(text: &str) -> Result<SignedDuration, String> {
    let length =
        text.parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours())).ok();
    length
        .filter(|length| !length.is_negative())
        .ok_or_else(|| "expected a length of time such as 30s, 12h or 90d".into())
}

/// Of a warrant or a token.
pub(super) fn lifetime<const MAX_HOURS: i64>(text: &str) -> Result<SignedDuration, String> {
    let allowed = SignedDuration::from_secs(1)..=SignedDuration::from_hours(MAX_HOURS);
    Some(duration(text)?)
        .filter(|length| allowed.contains(length))
        .ok_or_else(|| format!("it must be from 1s to {MAX_HOURS}h"))
}

pub(super) fn time(text: &str) -> Result<Timestamp, &'static str> {
    let in_utc =
        || text.parse::<jiff::civil::DateTime>().and_then(|time| TimeZone::UTC.to_timestamp(time)).ok();
    let ago = || Timestamp::now().checked_sub(duration(text).ok()?).ok();
    text.parse()
        .ok()
        .or_else(in_utc)
        .or_else(ago)
        .ok_or("expected 2026-12-25T09:00:00Z, 2026-12-25, or an age such as 7d")
}
