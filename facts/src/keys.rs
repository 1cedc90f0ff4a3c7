//! Refusing a key that would carry something past the policy.

use crate::{
    action::Shape,
    call::Invalid,
    json::Json,
    letters::differ_only_by_case,
    packed::{Packed, UNREADABLE},
    shown::Shown,
    version::Version,
};

pub(crate) fn check(
    json: &Json,
    shape: &Shape,
    version: Version,
    at: &mut Vec<String>,
) -> Result<(), Invalid> {
    if version == Version::Second {
        match Packed::of(json) {
            Packed::No => {}
            // What it holds is not unpacked again, so the nesting stays within one document's limit.
            Packed::Holds(unpacked) => return check(&unpacked, shape, Version::First, at),
            Packed::Unreadable => return Err(Invalid::argument(at, UNREADABLE)),
        }
    }
    if let Json::Array(items) = json {
        return items
            .iter()
            .try_for_each(|item| check(item, shape, version, at));
    }
    for (key, value) in json.members() {
        at.push(key.clone());
        match shape.keys.get(key) {
            Some(inner) if inner.keys.is_empty() => {}
            Some(inner) => check(value, inner, version, at)?,
            None => check_undeclared(key, shape, version)
                .map_err(|cause| Invalid::argument(at, cause))?,
        }
        at.pop();
    }
    Ok(())
}

fn check_undeclared(key: &str, shape: &Shape, version: Version) -> Result<(), String> {
    // Go's `encoding/json` matches keys in any case, and would read this one as the declared one.
    if let Some(declared) = shape
        .keys
        .keys()
        .find(|declared| differ_only_by_case(key, declared))
    {
        return Err(format!(
            "it differs from `{}` only by case",
            Shown(declared)
        ));
    }
    if shape.closed {
        return Err("it is not declared for this tool; leave it out".into());
    }
    if version == Version::Second
        && let Some(declared) = shape.keys.keys().find(|declared| is_alias(key, declared))
    {
        return Err(format!(
            "a server may take it for `{}`; use that name",
            Shown(declared)
        ));
    }
    Ok(())
}

/// A pydantic model can take a field by both its name and its alias, as in `dry_run` and `dryRun`.
fn is_alias(key: &str, declared: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes()
            .filter(|byte| !b"_-".contains(byte))
            .map(|byte| byte.to_ascii_lowercase())
    }
    letters(key).eq(letters(declared))
}
