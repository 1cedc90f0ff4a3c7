//! The values that flags take.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::{SignedDuration, Timestamp, tz::TimeZone};
pub(crate) use zkmcp_directory::config::fingerprint;
use zkmcp_directory::{config::duration, entries::ClientApp};
pub(crate) use zkmcp_verify::word;

pub(crate) fn server_name(text: &str) -> Result<String, String> {
    zkmcp_facts::check_server_name(text).map_err(|error| error.to_string())?;
    Ok(text.into())
}

pub(crate) fn agent_name(text: &str) -> Result<String, &'static str> {
    zkmcp_gate::check_agent_name(text)?;
    Ok(text.into())
}

pub(crate) fn approver_group(text: &str) -> Result<String, String> {
    zkmcp_facts::check_approver_group(text).map_err(|error| error.to_string())?;
    Ok(text.into())
}

pub(crate) fn secret_name(text: &str) -> Result<String, &'static str> {
    if !zkmcp_gateway::is_secret_name(text) {
        return Err("a secret's name is 1 to 64 letters, digits, `_` and `-`");
    }
    Ok(text.into())
}

/// Of a warrant or a token.
pub(crate) fn lifetime<const MAX_HOURS: i64>(text: &str) -> Result<SignedDuration, String> {
    let allowed = SignedDuration::from_secs(1)..=SignedDuration::from_hours(MAX_HOURS);
    Some(duration(text)?)
        .filter(|length| allowed.contains(length))
        .ok_or_else(|| format!("it must be from 1s to {MAX_HOURS}h"))
}

pub(crate) fn time(text: &str) -> Result<Timestamp, &'static str> {
    let in_utc = || {
        text.parse::<jiff::civil::DateTime>()
            .and_then(|time| TimeZone::UTC.to_timestamp(time))
            .ok()
    };
    let ago = || Timestamp::now().checked_sub(duration(text).ok()?).ok();
    text.parse()
        .ok()
        .or_else(in_utc)
        .or_else(ago)
        .ok_or("expected 2026-12-25T09:00:00Z, 2026-12-25, or an age such as 7d")
}

/// Its flag needs `ignore_case = true`.
pub(crate) fn client_app() -> impl TypedValueParser<Value = ClientApp> {
    let names = PossibleValuesParser::new(ClientApp::ALL.map(ClientApp::name));
    names.try_map(|name| word::<ClientApp>(&name))
}

/// In hours.
pub(crate) const A_YEAR: i64 = 366 * 24;
