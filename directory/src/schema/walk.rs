//! Stepping from a schema to the schemas that it is made of.

use serde_json::Value;

/// A schema can refer to itself, so each look at one visits at most this many subschemas.
pub(super) const MAX_VISITS: usize = 200;

/// What the schema's `$ref` leads to.
pub(super) fn target<'a>(root: &'a Value, schema: &Value) -> Option<&'a Value> {
    root.pointer(schema.get("$ref")?.as_str()?.strip_prefix('#')?)
}

/// The list under a keyword, or none.
pub(super) fn branches<'a>(schema: &'a Value, keyword: &str) -> &'a [Value] {
    schema
        .get(keyword)
        .and_then(Value::as_array)
        .map_or(&[], Vec::as_slice)
}
