//! The `boolean` type.

use super::definition::{CedarType, FactType, TEXT, expected};
use crate::{json::Json, value::Value};

pub(super) static TYPE: FactType = FactType {
    name: "boolean",
    cedar: CedarType::Boolean,
    json_types: &["boolean"],
    read: |_, json| match json {
        Json::Bool(value) => Ok(vec![Value::Bool(*value)]),
        _ => Err(expected("true or false", json)),
    },
    // Python hands null on as `None`, which is false whatever the default is.
    misread: |fact, json| match json {
        Json::Null if fact.has_default => Ok(vec![Value::Bool(false)]),
        _ => Ok(Vec::new()),
    },
    list_is_absence: true,
    ..TEXT
};
