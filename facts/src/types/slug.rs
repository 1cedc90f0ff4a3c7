//! The `slug` type: a name that a server puts into a URL as it is, so it must stay one segment.

use super::definition::{FactType, Normalization, Normalized, TEXT};
use crate::json::Json;

pub(super) static TYPE: FactType = FactType {
    name: "slug",
    options: &["fold_case"],
    read,
    ..TEXT
};

fn read(fact: &Normalization, json: &Json) -> Normalized {
    let sent = fact.text(json)?;
    if sent.is_empty() {
        return Ok(Vec::new());
    }
    let is_plain = sent
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    if !is_plain || matches!(sent, "." | "..") {
        return Err("it must be one name, of letters, digits, `-`, `_` and `.`".into());
    }
    Ok(fact.texts([sent.to_owned()]))
}
