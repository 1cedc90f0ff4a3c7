//! Finding each `vault://NAME` in a call.

use std::collections::BTreeSet;

use zkmcp_facts::{Call, Json};
use zkmcp_gate::Failure;

pub const REFERENCE: &str = "vault://";

pub fn is_secret_name(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.bytes().all(is_of_name)
}

fn is_of_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-".contains(&byte)
}

pub(super) struct FoundReference {
    pub(super) name: String,
    /// It is all of its string.
    pub(super) is_whole: bool,
    /// Those that lead to the argument that it is the whole of. `None` in a key, or inside an array.
    pub(super) keys: Option<Vec<String>>,
}

pub(super) fn references_in(call: &Call) -> Result<Vec<FoundReference>, Failure> {
    let text = call.arguments.get();
    let mut found = Vec::new();
    // However JSON spells a reference, it has the colon and a slash, or an escape of them.
    if [":/", ":\\", "\\u"].iter().any(|sign| text.contains(sign)) {
        find(
            &Json::parse(text).map_err(Failure::invalid)?,
            Some(&[]),
            &mut found,
        );
    }
    find_in(&call.name, None, &mut found);
    Ok(found)
}

fn find(json: &Json, keys: Option<&[&str]>, found: &mut Vec<FoundReference>) {
    match json {
        Json::String(text) => find_in(text, keys, found),
        Json::Array(items) => {
            for item in items {
                find(item, None, found);
            }
        }
        Json::Object(members) => {
            for (key, value) in members {
                find_in(key, None, found);
                let deeper = keys.map(|keys| [keys, &[key.as_str()]].concat());
                find(value, deeper.as_deref(), found);
            }
        }
        _ => {}
    }
}

fn find_in(text: &str, keys: Option<&[&str]>, found: &mut Vec<FoundReference>) {
    let mut names = BTreeSet::new();
    for (at, _) in text.match_indices("://") {
        let Some(start) = at.checked_sub(5) else {
            continue;
        };
        let Some((scheme, rest)) = text
            .get(start..)
            .and_then(|rest| rest.split_at_checked(REFERENCE.len()))
        else {
            continue;
        };
        let name = rest
            .get(
                ..rest
                    .bytes()
                    .take(65)
                    .take_while(|byte| is_of_name(*byte))
                    .count(),
            )
            .unwrap_or_default();
        if scheme.eq_ignore_ascii_case(REFERENCE) && is_secret_name(name) && names.insert(name) {
            let is_whole = start == 0 && name == rest;
            found.push(FoundReference {
                name: name.into(),
                is_whole,
                keys: keys
                    .filter(|_| is_whole)
                    .map(|keys| keys.iter().map(|key| key.to_string()).collect()),
            });
        }
    }
}
