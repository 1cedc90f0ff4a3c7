//! The `matches` type: whether a text of any length matches a regular expression.

use super::definition::{CedarType, FactType, Normalization, Normalized, TEXT, expected};
use crate::{json::Json, value::Value};

pub(super) static TYPE: FactType = FactType {
    name: "matches",
    options: &["pattern"],
    cedar: CedarType::Boolean,
    read,
    searches_documents: true,
    ..TEXT
};

fn read(fact: &Normalization, json: &Json) -> Normalized {
    let Json::String(text) = json else {
        return Err(expected("a string", json));
    };
    let matches = fact
        .pattern
        .as_ref()
        .is_some_and(|pattern| pattern.is_match(text));
    Ok(vec![Value::Bool(matches)])
}
