//! The `url` type: the WHATWG form, with no final dot on the host and no needless escape in the path.
//!
//! The server gets the URL as it was sent, and may not parse it as WHATWG does. So whatever WHATWG
//! would repair is refused.

use std::cell::Cell;

use url::{Host, SyntaxViolation, Url};

use super::definition::{FactType, Normalization, TEXT, is_only};
use crate::pattern::Pattern;

pub(crate) static TYPE: FactType = FactType {
    name: "url",
    separators: "/",
    read: |fact, json| Ok(fact.texts([parse(fact.text(json)?)?.into()])),
    check_pattern,
    example: |_| Some("like \"https://example.com/*\""),
    ..TEXT
};

pub(crate) fn parse(sent: &str) -> Result<Url, &'static str> {
    if sent.contains(|c: char| c.is_control() || c == '\\') || sent.trim() != sent {
        return Err(
            "a URL may not contain a backslash or a control character, or begin or end with white space",
        );
    }
    let repaired = Cell::new(false);
    let note = |violation| {
        repaired.set(repaired.get() || violation == SyntaxViolation::ExpectedDoubleSlash)
    };
    let mut url = Url::options()
        .syntax_violation_callback(Some(&note))
        .parse(sent)
        .map_err(|_| "it is not an absolute URL")?;
    if repaired.get() {
        return Err("a URL needs exactly two slashes after its scheme");
    }
    let before_query = sent.split(['?', '#']).next().unwrap_or_default();
    let after_scheme = before_query.split_once(':').unwrap_or_default().1;
    let (authority, path) = match after_scheme.strip_prefix("//") {
        Some(rest) => rest.split_once('/').unwrap_or((rest, "")),
        None => ("", after_scheme),
    };
    if authority.contains('@') {
        return Err("a URL may not carry a user name or password");
    }
    let decoded = decode(path, |_| true);
    if decoded
        .split(['/', '\\'])
        .any(|segment| segment.split(';').next() == Some(".."))
        || decoded.contains('\0')
    {
        return Err("a URL's path may not contain `..` or NUL, escaped or not");
    }
    if url.scheme() == "file"
        && (decoded.matches('/').count() != path.matches('/').count()
            || url.query().or(url.fragment()).is_some())
    {
        return Err("a file URL may not have an escaped slash, a query or a fragment");
    }
    settle_host(&mut url, authority)?;
    url.set_path(&decode(url.path(), |byte| {
        byte.is_ascii_alphanumeric() || b"-._~".contains(&byte)
    }));
    Ok(url)
}

fn settle_host(url: &mut Url, authority: &str) -> Result<(), &'static str> {
    // IDNA 2003 and 2008 map these four differently, so they name two hosts.
    if authority.contains(['%', 'ß', 'ẞ', 'ς', '\u{200c}', '\u{200d}']) {
        return Err(
            "the host has an escape or a letter that parsers read differently; write it as punycode",
        );
    }
    let Some(written) = url.host_str() else {
        return Ok(());
    };
    // WHATWG leaves the host of a scheme that it does not know as it is, so it is parsed again here.
    let host = Host::parse(written.strip_suffix('.').unwrap_or(written))
        .map_err(|_| "the host is not valid")?;
    match &host {
        Host::Ipv4(address) if authority.split(':').next() != Some(&address.to_string()) => {
            Err("an IPv4 address must be four plain decimal numbers")
        }
        Host::Ipv6(address) if address.to_ipv4_mapped().is_some() => {
            Err("write an IPv4 address as IPv4")
        }
        Host::Domain(name) if name.split('.').any(str::is_empty) => Err("the host is not valid"),
        _ => url
            .set_host(Some(&host.to_string()))
            .map_err(|_| "the host is not valid"),
    }
}

/// Undoes the escapes of the ASCII bytes that `wanted` picks.
fn decode(text: &str, wanted: impl Fn(u8) -> bool) -> String {
    let mut pieces = text.split('%');
    let mut decoded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let escape = piece
            .split_at_checked(2)
            .filter(|(digits, _)| !digits.starts_with('+'));
        match escape.and_then(|(digits, rest)| Some((u8::from_str_radix(digits, 16).ok()?, rest))) {
            Some((byte, rest)) if byte.is_ascii() && wanted(byte) => {
                decoded.extend([char::from(byte)].into_iter().chain(rest.chars()))
            }
            _ => decoded.extend(["%", piece]),
        }
    }
    decoded
}

fn check_pattern(fact: &Normalization, pattern: &Pattern) -> Result<(), String> {
    check_ascii(pattern)?;
    let start = pattern.start();
    let is_a_folder = start.matches('/').count() >= 3 && start.ends_with('/');
    if is_a_folder && !start.contains(['?', '#']) {
        return is_only(&fact.read_text(start)?, start);
    }
    let scheme = start.split(':').next().unwrap_or(start);
    if scheme.contains(|c: char| c == '/' || c.is_ascii_uppercase()) {
        return Err("a URL starts with its scheme, in lower case".into());
    }
    Ok(())
}

pub(super) fn check_ascii(pattern: &Pattern) -> Result<(), String> {
    if !pattern.letters().is_ascii() {
        return Err("its values are ASCII: hosts as punycode, the rest escaped".into());
    }
    Ok(())
}
