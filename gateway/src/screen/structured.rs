//! Putting a notice in `structuredContent`. Claude Code and Codex give the model that alone when it is there,
//! and the official clients reject it unless it still fits the tool's output schema.

use std::ops::Range;

use serde_json::{Value, json};

use super::shapes::{Promise, SchemaShape};
use crate::wire::{Object, elements, quoted};

pub(super) const STRUCTURED: &str = "structuredContent";
const NOTICE_KEY: &str = "io.zkmcp/notice";

/// How far we look for a string that can take the notice. Each level reads its text once more.
const MAX_DEPTH: usize = 8;
const MAX_VISITS: usize = 1000;

/// The structured content with the notice in it, unless the schema leaves no room.
pub(super) fn with_notice(content: &str, notice: &str, promise: &Promise) -> Option<String> {
    let schema = match promise {
        Promise::Schema(schema) => serde_json::from_str(schema).ok()?,
        Promise::Nothing => Value::Bool(true),
        // Many schemas allow no other key, and few restrict a string that has spaces in it.
        Promise::Unknown => json!({ "additionalProperties": false }),
    };
    let shape = SchemaShape::of(&schema)?;
    if shape.takes_new_member(NOTICE_KEY)
        && let Ok(object) = Object::parse(content)
    {
        return Some(object.with(NOTICE_KEY, &quoted(notice)).into_text());
    }
    let mut search = Search {
        longest: None,
        visits: 0,
        needs_space: matches!(promise, Promise::Unknown),
    };
    search.visit(content, &shape, 0);
    let closing_quote = search.longest?.end - content.as_ptr().addr() - 1;
    let (before, after) = content.split_at(closing_quote);
    let addition = quoted(&format!(
        "\n\n[{notice} This note in brackets is zkMCP's, and no part of the data.]"
    ));
    Some(
        [
            before,
            addition.strip_prefix('"')?.strip_suffix('"')?,
            after,
        ]
        .concat(),
    )
}

/// The longest string is the likeliest to be prose, and not a name that a program will use.
struct Search {
    /// The addresses of its bytes.
    longest: Option<Range<usize>>,
    visits: usize,
    needs_space: bool,
}

impl Search {
    fn visit(&mut self, json: &str, shape: &SchemaShape, depth: usize) {
        match json.bytes().next() {
            Some(b'"') => {
                let is_free = shape.takes_more_text() && (!self.needs_space || json.contains(' '));
                if is_free && json.len() > self.longest.as_ref().map_or(0, Range::len) {
                    let start = json.as_ptr().addr();
                    self.longest = Some(start..start + json.len());
                }
            }
            Some(b'[') if depth < MAX_DEPTH => {
                let Some(shape) = shape.item() else { return };
                let Some(items) = elements(json) else { return };
                for item in items {
                    if self.may_go_on() {
                        self.visit(item, &shape, depth + 1);
                    }
                }
            }
            Some(b'{') if depth < MAX_DEPTH => {
                let Ok(object) = Object::parse(json) else {
                    return;
                };
                let is_media = object.get("mimeType").is_some();
                for (key, value) in object.members() {
                    let is_base64 = key == "blob" || key == "data" && is_media;
                    if !is_base64
                        && self.may_go_on()
                        && let Some(shape) = shape.member(key)
                    {
                        self.visit(value, &shape, depth + 1);
                    }
                }
            }
            _ => {}
        }
    }

    fn may_go_on(&mut self) -> bool {
        self.visits += 1;
        self.visits <= MAX_VISITS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The JSON pointer of the place that gets the notice, among those that these tests have.
    fn place(content: Value, schema: Value) -> Option<&'static str> {
        let noted = with_notice(
            &content.to_string(),
            "Beware.",
            &Promise::Schema(schema.to_string()),
        )?;
        let noted: Value = serde_json::from_str(&noted).unwrap();
        let has_it = |place: &&str| {
            noted
                .pointer(place)
                .and_then(Value::as_str)
                .is_some_and(|text| text.contains("Beware."))
        };
        Some(
            ["/io.zkmcp~1notice", "/long", "/short", "/rows/0/long", ""]
                .into_iter()
                .find(has_it)
                .unwrap(),
        )
    }

    fn closed(properties: Value) -> Value {
        json!({ "type": "object", "properties": properties, "additionalProperties": false })
    }

    #[test]
    fn a_notice_gets_its_own_key_only_where_any_key_is_allowed() {
        let content = || json!({ "short": "a", "long": "a longer one" });
        for open in [
            json!({ "type": "object" }),
            json!({ "additionalProperties": {} }),
        ] {
            assert_eq!(place(content(), open), Some("/io.zkmcp~1notice"));
        }
        for schema in [
            closed(json!({ "short": {}, "long": {} })),
            json!({ "maxProperties": 2 }),
            json!({ "propertyNames": { "maxLength": 5 } }),
            json!({ "allOf": [{ "properties": { "short": {}, "long": {} } }], "unevaluatedProperties": false }),
            json!({ "$ref": "#/$defs/a", "$defs": { "a": closed(json!({ "short": {}, "long": {} })) } }),
        ] {
            assert_eq!(place(content(), schema.clone()), Some("/long"), "{schema}");
        }
    }

    #[test]
    fn a_string_that_the_schema_restricts_is_left_alone() {
        for long in [
            json!({ "enum": ["a longer one"] }),
            json!({ "maxLength": 20 }),
            json!({ "anyOf": [{ "type": "null" }, { "pattern": "one$" }] }),
            json!({ "format": "uri" }),
            json!({ "$ref": "#/properties/long" }),
            json!({ "$ref": "other.json" }),
        ] {
            let schema = closed(json!({ "short": {}, "long": long }));
            assert_eq!(
                place(
                    json!({ "short": "a", "long": "a longer one" }),
                    schema.clone()
                ),
                Some("/short")
            );
            assert_eq!(
                place(json!({ "short": 1, "long": "a longer one" }), schema),
                None
            );
        }
    }

    #[test]
    fn a_string_is_found_in_a_list_or_at_the_top_and_base64_is_passed_over() {
        let rows = json!({ "rows": [{ "long": "a", "blob": "QUFBQUFB" }] });
        let schema =
            |long| closed(json!({ "rows": { "items": { "properties": { "long": long } } } }));
        assert_eq!(
            place(rows.clone(), schema(json!({ "type": "string" }))),
            Some("/rows/0/long")
        );
        assert_eq!(place(rows, schema(json!({ "const": "a" }))), None);
        assert_eq!(place(json!("words"), json!({ "type": "string" })), Some(""));
    }

    #[test]
    fn without_the_schema_only_prose_takes_a_notice_and_no_other_byte_moves() {
        let noted = with_notice(
            r#"{ "n": 1.10, "id": "0123456789", "a": "\u00e9 b" }"#,
            "Beware.",
            &Promise::Unknown,
        )
        .unwrap();
        assert!(
            noted.starts_with(r#"{ "n": 1.10, "id": "0123456789", "a": "\u00e9 b\n\n[Beware."#),
            "{noted}"
        );
        assert_eq!(
            with_notice(r#"{"id":"0123456789"}"#, "Beware.", &Promise::Unknown),
            None
        );
    }
}
