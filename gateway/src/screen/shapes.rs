//! The output schemas that a server has listed, and which changes to a result they cannot notice. Clients
//! reject a result that breaks its tool's schema, and know that schema only as the server gave it.

use std::collections::HashMap;

use serde_json::Value;

/// For one connection. Past it, all is forgotten, which is no worse than never having seen the list.
const MAX_BYTES: usize = 4 << 20;

/// How many subschemas may bear on one value before we give up on it.
const MAX_APPLYING: usize = 256;

/// Keywords whose subschemas bear on the value itself.
const IN_PLACE: [&str; 7] = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"];
const IN_PLACE_BY_KEY: [&str; 2] = ["dependentSchemas", "dependencies"];

/// Keywords that look at all that is inside a value, or that we do not follow.
const SEALING: [&str; 4] = ["const", "enum", "$dynamicRef", "$recursiveRef"];
const OF_STRINGS: [&str; 5] = [
    "maxLength",
    "pattern",
    "format",
    "contentEncoding",
    "contentMediaType",
];
const OF_KEYS: [&str; 2] = ["maxProperties", "propertyNames"];
const OF_ITEMS: [&str; 5] = [
    "items",
    "prefixItems",
    "additionalItems",
    "unevaluatedItems",
    "contains",
];

#[derive(Clone, Default)]
pub(super) enum Promise {
    /// The tool has not been listed on this connection, or the result is a task's.
    #[default]
    Unknown,
    /// The tool has no output schema.
    Nothing,
    Schema(String),
}

#[derive(Default)]
pub(super) struct Promises {
    by_call: HashMap<String, Promise>,
    bytes: usize,
}

impl Promises {
    pub(super) fn keep(&mut self, call: String, schema: Option<&str>) {
        let bytes = call.len() + schema.map_or(0, str::len);
        if self.bytes + bytes > MAX_BYTES {
            *self = Self::default();
        }
        if bytes <= MAX_BYTES {
            self.bytes += bytes;
            self.by_call.insert(
                call,
                schema.map_or(Promise::Nothing, |schema| Promise::Schema(schema.into())),
            );
        }
    }

    pub(super) fn of(&self, call: &str) -> Promise {
        self.by_call.get(call).cloned().unwrap_or_default()
    }
}

/// Every subschema that may bear on one value, whichever branch a validator takes. So a change that none of
/// them notices leaves a valid result valid. There is no shape for a value that must stay as it is.
pub(super) struct SchemaShape<'a> {
    root: &'a Value,
    applying: Vec<&'a Value>,
}

fn one_or_many(schemas: &Value) -> &[Value] {
    schemas
        .as_array()
        .map_or(std::slice::from_ref(schemas), Vec::as_slice)
}

fn values_of(schemas: Option<&Value>) -> impl Iterator<Item = &Value> {
    schemas
        .and_then(Value::as_object)
        .into_iter()
        .flat_map(|schemas| schemas.values())
}

impl<'a> SchemaShape<'a> {
    pub(super) fn of(root: &'a Value) -> Option<Self> {
        Self::gather(root, vec![root])
    }

    fn gather(root: &'a Value, mut waiting: Vec<&'a Value>) -> Option<Self> {
        let mut applying = Vec::new();
        while let Some(schema) = waiting.pop() {
            if applying.len() + waiting.len() >= MAX_APPLYING {
                return None;
            }
            applying.push(schema);
            if let Some(reference) = schema.get("$ref") {
                waiting.push(root.pointer(reference.as_str()?.strip_prefix('#')?)?);
            }
            waiting.extend(
                IN_PLACE
                    .iter()
                    .filter_map(|keyword| schema.get(keyword))
                    .flat_map(one_or_many),
            );
            waiting.extend(
                IN_PLACE_BY_KEY
                    .iter()
                    .flat_map(|keyword| values_of(schema.get(keyword))),
            );
        }
        let shape = Self { root, applying };
        (!shape.has_any(&SEALING)).then_some(shape)
    }

    fn has_any(&self, keywords: &[&str]) -> bool {
        self.applying
            .iter()
            .any(|schema| keywords.iter().any(|keyword| schema.get(keyword).is_some()))
    }

    pub(super) fn member(&self, key: &str) -> Option<Self> {
        let mut found = Vec::new();
        for schema in &self.applying {
            found.extend(values_of(schema.get("patternProperties")));
            match schema
                .get("properties")
                .and_then(|properties| properties.get(key))
            {
                Some(own) => found.push(own),
                None => {
                    found.extend(schema.get("additionalProperties"));
                    found.extend(schema.get("unevaluatedProperties"));
                }
            }
        }
        Self::gather(self.root, found)
    }

    pub(super) fn item(&self) -> Option<Self> {
        let of_items = |schema: &&'a Value| {
            let schema = *schema;
            OF_ITEMS
                .iter()
                .filter_map(move |keyword| schema.get(keyword))
                .flat_map(one_or_many)
        };
        Self::gather(self.root, self.applying.iter().flat_map(of_items).collect())
    }

    pub(super) fn takes_more_text(&self) -> bool {
        !self.has_any(&OF_STRINGS)
    }

    pub(super) fn takes_new_member(&self, key: &str) -> bool {
        let takes_anything = |schema: &&Value| {
            **schema == true
                || schema
                    .as_object()
                    .is_some_and(|keywords| keywords.is_empty())
        };
        !self.has_any(&OF_KEYS)
            && self
                .member(key)
                .is_some_and(|member| member.applying.iter().all(takes_anything))
    }
}
