//! The `ref` type: a branch, tag or revision as it was sent, and the short name that it starts from.

use super::definition::{FactType, Normalization, Normalized, TEXT};
use crate::json::Json;

pub(super) static TYPE: FactType = FactType {
    name: "ref",
    options: &["fold_case"],
    separators: "/",
    read,
    ..TEXT
};

fn read(fact: &Normalization, json: &Json) -> Normalized {
    let sent = fact.text(json)?;
    if sent.is_empty() {
        return Ok(Vec::new());
    }
    let name = sent.split(['~', '^']).next().unwrap_or(sent);
    let name = name.split("@{").next().unwrap_or(name);
    let qualifiers = ["refs/heads/", "refs/tags/", "heads/", "tags/"];
    let short = qualifiers
        .iter()
        .find_map(|qualifier| name.strip_prefix(qualifier))
        .unwrap_or(name);
    let mut readings = vec![sent.to_owned(), short.to_owned()];
    readings.dedup();
    Ok(fact.texts(readings))
}
