//! The `host` type: a URL's host, in lower case, as punycode, without a final dot.

use super::{
    definition::{FactType, Normalization, Normalized, TEXT, is_only},
    url,
};
use crate::{json::Json, pattern::Pattern};

const ONLY_A_HOST: &str = "a host has no scheme or path";

pub(super) static TYPE: FactType = HOST;

const HOST: FactType = FactType {
    name: "host",
    separators: ".",
    read,
    is_lower_case: true,
    check_literal,
    check_pattern,
    ..TEXT
};

/// That of a `fetch`, which is empty for a URL that has none.
pub(crate) static OF_EFFECT: FactType = FactType {
    check_literal: |fact, literal| match literal {
        "" => Ok(()),
        _ => check_literal(fact, literal),
    },
    ..HOST
};

fn read(fact: &Normalization, json: &Json) -> Normalized {
    let url = url::parse(fact.text(json)?)?;
    let host = url.host_str().ok_or("the URL has no host")?;
    Ok(fact.texts([host.to_owned()]))
}

fn check_literal(fact: &Normalization, literal: &str) -> Result<(), String> {
    if literal.contains('/') {
        return Err(ONLY_A_HOST.into());
    }
    is_only(&fact.read_text(&format!("https://{literal}"))?, literal)
}

fn check_pattern(_: &Normalization, pattern: &Pattern) -> Result<(), String> {
    check_bare(pattern)?;
    if pattern.letters().contains(['/', '@']) {
        return Err(ONLY_A_HOST.into());
    }
    Ok(())
}

/// For values that end in a host.
pub(super) fn check_bare(pattern: &Pattern) -> Result<(), String> {
    url::check_ascii(pattern)?;
    if pattern.letters().contains(['<', ' ', ',']) || pattern.end().ends_with('.') {
        return Err("its values are bare, with no final dot".into());
    }
    Ok(())
}
