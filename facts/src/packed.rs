//! A list, an object or null that was sent as a string of JSON.
//!
//! The official Python SDK gives such a string to `json.loads` unless the parameter is plain text,
//! and keeps the result unless it is a string, a number or a boolean.

use serde::de::IgnoredAny;

use crate::json::Json;

const JSON_WHITE_SPACE: [char; 4] = [' ', '\t', '\n', '\r'];

pub(crate) enum Packed {
    /// No SDK makes anything else of it.
    No,
    Holds(Json),
    /// Python unpacks it, and we cannot: it has `NaN`, a repeated key or half a surrogate pair, or
    /// is past our limits.
    Unreadable,
}

pub(crate) const UNREADABLE: &str =
    "it is a string of JSON that servers unpack in different ways; send the list or object itself";

impl Packed {
    pub(crate) fn of(json: &Json) -> Self {
        let Json::String(text) = json else {
            return Self::No;
        };
        let text = text.trim_matches(JSON_WHITE_SPACE);
        if text != "null" && !text.starts_with(['[', '{']) {
            return Self::No;
        }
        if let Ok(unpacked) = Json::parse(text) {
            return Self::Holds(unpacked);
        }
        // Skipping a value checks its grammar and nothing else, which is as lenient as Python is.
        let finite = text.replace("NaN", "0").replace("Infinity", "0");
        match serde_json::from_str::<IgnoredAny>(&finite) {
            Ok(_) => Self::Unreadable,
            Err(_) => Self::No,
        }
    }
}

pub(crate) fn is_null(json: &Json) -> bool {
    matches!(json, Json::String(text) if text.trim_matches(JSON_WHITE_SPACE) == "null")
}
