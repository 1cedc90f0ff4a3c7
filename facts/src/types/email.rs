//! The `email` type.
//!
//! This takes the part of RFC 5322 that every mailer reads alike: a comma-separated list of
//! `address` or `Display Name <address>`. Groups, comments, routes and quoted local parts are refused,
//! because a mailer that reads them differently sends to an address that the policy never saw.

use url::Host;

use super::{
    definition::{FactType, Normalization, TEXT, is_only},
    host,
};

pub(super) static TYPE: FactType = FactType {
    name: "email",
    separators: "@.",
    read: |fact, json| Ok(fact.texts(addresses(fact.text(json)?)?)),
    is_a_list: true,
    is_lower_case: true,
    check_literal,
    check_pattern: |_, pattern| host::check_bare(pattern),
    example: |_| Some("like \"*@example.com\""),
    ..TEXT
};

const NOT_A_LIST: &str =
    "it is not a comma-separated list of `name@domain` or `Name <name@domain>`";

/// Each address, in lower case, with its domain as punycode. A blank text has none.
fn addresses(text: &str) -> Result<Vec<String>, &'static str> {
    if text.contains(|c: char| c.is_control() || c == '\\') {
        return Err("an address list may not contain a control character or a backslash");
    }
    let mut quoted = false;
    let outside_quotes_at_comma = |c| {
        quoted ^= c == '"';
        c == ',' && !quoted
    };
    text.split(outside_quotes_at_comma)
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .map(mailbox)
        .collect()
}

fn mailbox(item: &str) -> Result<String, &'static str> {
    let Some((name, inner)) = item
        .strip_suffix('>')
        .and_then(|rest| rest.rsplit_once('<'))
    else {
        return address(item);
    };
    let name = name.trim();
    let parsed = address(inner)?;
    let quoted = name
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    let special: &[char] = if quoted.is_some() {
        &['"', '<', '>']
    } else {
        &['"', '<', '>', ';', ':', '(', ')', '[', ']']
    };
    let name = quoted.unwrap_or(name);
    // An encoded word can hide anything from us, and some mailers decode before they split.
    if name.contains(special) || name.contains("=?") {
        return Err(NOT_A_LIST);
    }
    if name.contains('@') && !name.eq_ignore_ascii_case(inner) {
        return Err("a display name may not hold another address");
    }
    Ok(parsed)
}

fn address(text: &str) -> Result<String, &'static str> {
    let (local, domain) = text.split_once('@').ok_or(NOT_A_LIST)?;
    // `%` and `!` are legal, but relays read them as routes to another host.
    let atom = |atom: &str| {
        !atom.is_empty()
            && atom
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "#$&'*+-/=?^_`{|}~".contains(c))
    };
    let label = |label: &str| {
        !label.is_empty()
            && label
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    match Host::parse(domain) {
        Ok(Host::Domain(ascii))
            if local.split('.').all(atom)
                && !local.contains("=?")
                && !domain.contains('%')
                && ascii.split('.').all(label) =>
        {
            Ok(format!("{}@{ascii}", local.to_ascii_lowercase()))
        }
        _ => Err(NOT_A_LIST),
    }
}

fn check_literal(fact: &Normalization, literal: &str) -> Result<(), String> {
    let addresses = fact.read_text(literal)?;
    if addresses.len() != 1 {
        return Err("each address is a value of its own".into());
    }
    is_only(&addresses, literal)
}
