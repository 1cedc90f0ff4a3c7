//! As much of a tool's JSON Schema as drafting and linting facts need.

pub mod admitted;
mod walk;

use std::collections::BTreeMap;

use admitted::Admitted;
use serde_json::{Map, Value};
use walk::{MAX_VISITS, branches, target};

/// The schema of a property that is required, and not described.
static ANYTHING: Value = Value::Bool(true);

/// The alternatives that a value at one place may match, with references followed, and with an
/// array standing for its items, as in a fact's pointer.
#[derive(Clone)]
pub struct SchemaPlace<'a> {
    root: &'a Value,
    /// What is written for this place: more than one schema if several branches describe it.
    schemas: Vec<&'a Value>,
    alternatives: Vec<&'a Map<String, Value>>,
}

impl<'a> SchemaPlace<'a> {
    pub fn root(root: &'a Value) -> Self {
        Self::new(root, vec![root])
    }

    fn new(root: &'a Value, schemas: Vec<&'a Value>) -> Self {
        let mut pending = schemas.clone();
        let mut alternatives = Vec::new();
        for _ in 0..MAX_VISITS {
            let Some(schema) = pending.pop() else { break };
            pending.extend(target(root, schema));
            pending.extend(
                ["anyOf", "oneOf", "allOf"]
                    .into_iter()
                    .flat_map(|key| branches(schema, key)),
            );
            pending.extend(
                ["items", "then", "else"]
                    .into_iter()
                    .filter_map(|key| schema.get(key)),
            );
            for key in ["dependentSchemas", "dependencies"] {
                pending.extend(
                    schema
                        .get(key)
                        .and_then(Value::as_object)
                        .into_iter()
                        .flat_map(Map::values),
                );
            }
            alternatives.extend(schema.as_object());
        }
        Self {
            root,
            schemas,
            alternatives,
        }
    }

    pub fn admitted(&self) -> Admitted {
        self.schemas.iter().fold(Admitted::NOTHING, |all, schema| {
            all | Admitted::by(self.root, schema)
        })
    }

    /// Whether it says in so many words that it takes keys that it does not name. JSON Schema takes
    /// them when it is silent too, but a server that is silent has no use for them.
    pub fn is_open(&self) -> bool {
        let keywords = [
            "additionalProperties",
            "patternProperties",
            "unevaluatedProperties",
        ];
        let mut said = self
            .alternatives
            .iter()
            .flat_map(|schema| keywords.map(|key| schema.get(key)));
        said.any(|others| others.is_some_and(|others| *others != false))
    }

    pub fn keyword(&self, key: &str) -> Option<&'a Value> {
        self.alternatives.iter().find_map(|schema| schema.get(key))
    }

    /// Its JSON types, less `array` and `null`.
    pub fn types(&self) -> Vec<&'a str> {
        let written = self
            .alternatives
            .iter()
            .filter_map(|schema| schema.get("type"));
        let names = written.flat_map(|written| {
            written
                .as_array()
                .map_or(std::slice::from_ref(written), Vec::as_slice)
        });
        let mut types: Vec<_> = names
            .filter_map(Value::as_str)
            .filter(|name| !matches!(*name, "array" | "null"))
            .collect();
        types.sort_unstable();
        types.dedup();
        types
    }

    pub fn properties(&self) -> BTreeMap<&'a str, Self> {
        let mut schemas = BTreeMap::<_, Vec<_>>::new();
        for (name, schema) in self
            .alternatives
            .iter()
            .filter_map(|schema| schema.get("properties")?.as_object())
            .flatten()
        {
            schemas.entry(name.as_str()).or_default().push(schema);
        }
        let required = self
            .alternatives
            .iter()
            .filter_map(|schema| schema.get("required")?.as_array());
        for name in required.flatten().filter_map(Value::as_str) {
            schemas.entry(name).or_insert_with(|| vec![&ANYTHING]);
        }
        schemas
            .into_iter()
            .map(|(name, schemas)| (name, Self::new(self.root, schemas)))
            .collect()
    }

    /// Whether every object here has the property, whichever branch it matches.
    pub fn requires(&self, property: &str) -> bool {
        self.schemas
            .iter()
            .all(|schema| admitted::requires(self.root, schema, property))
    }
}

/// The RFC 6901 pointer to these keys.
pub fn pointer(keys: &[String]) -> String {
    keys.iter()
        .map(|key| format!("/{}", key.replace('~', "~0").replace('/', "~1")))
        .collect()
}
