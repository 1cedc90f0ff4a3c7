//! What a schema is sure of: the types that it admits, and the properties that it requires.
//! Where it cannot be told, more is admitted and less is required.

use std::ops::{BitAnd, BitOr};

use serde_json::Value;

use super::walk::{MAX_VISITS, branches, target};

pub const NULL: u8 = 1;
pub const BOOLEAN: u8 = 1 << 1;
pub const INTEGER: u8 = 1 << 2;
pub const FRACTION: u8 = 1 << 3;
pub const STRING: u8 = 1 << 4;
pub const OBJECT: u8 = 1 << 5;
const EMPTY_ARRAY: u8 = 1 << 6;
const FILLED_ARRAY: u8 = 1 << 7;
const ARRAY: u8 = EMPTY_ARRAY | FILLED_ARRAY;

/// Sets of the types above: that of a value, and that of what its arrays hold at any depth.
#[derive(Clone, Copy)]
pub struct Admitted {
    own: u8,
    items: u8,
}

impl Admitted {
    pub(super) const NOTHING: Self = Self { own: 0, items: 0 };
    const ANYTHING: Self = Self {
        own: u8::MAX,
        items: u8::MAX,
    };

    pub(super) fn by(root: &Value, schema: &Value) -> Self {
        Walk { root, visits: 0 }.admitted(schema)
    }

    /// The types of the values that a pointer to here can give.
    pub fn values(self) -> u8 {
        (self.own | self.items) & !(NULL | ARRAY)
    }

    pub fn may_give_no_value(self) -> bool {
        (self.own | self.items) & (NULL | EMPTY_ARRAY) != 0
    }

    pub fn may_be_null(self) -> bool {
        self.own & NULL != 0
    }

    pub fn may_be_list(self) -> bool {
        self.own & ARRAY != 0
    }

    pub fn is_only_list(self) -> bool {
        self.own & !(NULL | ARRAY) == 0
    }
}

impl BitOr for Admitted {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            own: self.own | other.own,
            items: self.items | other.items,
        }
    }
}

impl BitAnd for Admitted {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        let own = self.own & other.own;
        Self {
            own,
            items: if own & FILLED_ARRAY == 0 {
                0
            } else {
                self.items & other.items
            },
        }
    }
}

/// Whether every object that the schema admits, as it is or in an array, has this property.
pub(super) fn requires(root: &Value, schema: &Value, property: &str) -> bool {
    Walk { root, visits: 0 }.requires(schema, property)
}

struct Walk<'a> {
    root: &'a Value,
    visits: usize,
}

impl Walk<'_> {
    fn admitted(&mut self, schema: &Value) -> Admitted {
        self.visits += 1;
        if self.visits > MAX_VISITS {
            return Admitted::ANYTHING;
        }
        if *schema == false {
            return Admitted::NOTHING;
        }
        let mut admitted = Admitted::ANYTHING
            & Admitted {
                own: own_types(schema),
                items: self.items(schema),
            };
        for part in branches(schema, "allOf")
            .iter()
            .chain(target(self.root, schema))
        {
            admitted = admitted & self.admitted(part);
        }
        for choice in [branches(schema, "anyOf"), branches(schema, "oneOf")] {
            if let Some(either) = choice
                .iter()
                .map(|branch| self.admitted(branch))
                .reduce(BitOr::bitor)
            {
                admitted = admitted & either;
            }
        }
        // OpenAPI's way to say it, which servers that are made from such a document pass on.
        if schema.get("nullable") == Some(&Value::Bool(true)) {
            admitted.own |= NULL;
        }
        admitted
    }

    fn items(&mut self, schema: &Value) -> u8 {
        match schema.get("items") {
            Some(items) if schema.get("prefixItems").is_none() => {
                let admitted = self.admitted(items);
                admitted.own | admitted.items
            }
            _ => u8::MAX,
        }
    }

    fn requires(&mut self, schema: &Value, property: &str) -> bool {
        self.visits += 1;
        if self.visits > MAX_VISITS {
            return false;
        }
        if branches(schema, "required")
            .iter()
            .any(|name| name == property)
            || own_types(schema) & (OBJECT | ARRAY) == 0
        {
            return true;
        }
        let mut parts = branches(schema, "allOf")
            .iter()
            .chain(target(self.root, schema))
            .chain(schema.get("items"));
        parts.any(|part| self.requires(part, property))
            || [branches(schema, "anyOf"), branches(schema, "oneOf")]
                .iter()
                .any(|choice| {
                    !choice.is_empty()
                        && choice.iter().all(|branch| self.requires(branch, property))
                })
    }
}

/// By the schema's own keywords, whatever its subschemas say.
fn own_types(schema: &Value) -> u8 {
    let mut types = match schema.get("type") {
        Some(Value::Array(names)) => names.iter().map(named).fold(0, BitOr::bitor),
        Some(name) => named(name),
        // Whoever describes its parts and leaves out its type means that type.
        None if schema.get("properties").is_some() => OBJECT,
        None if schema.get("items").is_some() => ARRAY,
        None => u8::MAX,
    };
    if let Some(Value::Array(values)) = schema.get("enum") {
        types &= values.iter().map(type_of).fold(0, BitOr::bitor);
    }
    if let Some(value) = schema.get("const") {
        types &= type_of(value);
    }
    if schema.get("minItems").and_then(Value::as_u64) > Some(0) {
        types &= !EMPTY_ARRAY;
    }
    types
}

fn named(name: &Value) -> u8 {
    match name.as_str() {
        Some("null") => NULL,
        Some("boolean") => BOOLEAN,
        Some("integer") => INTEGER,
        Some("number") => INTEGER | FRACTION,
        Some("string") => STRING,
        Some("object") => OBJECT,
        Some("array") => ARRAY,
        _ => u8::MAX,
    }
}

fn type_of(value: &Value) -> u8 {
    match value {
        Value::Null => NULL,
        Value::Bool(_) => BOOLEAN,
        Value::Number(number) if number.is_i64() => INTEGER,
        Value::Number(_) => INTEGER | FRACTION,
        Value::String(_) => STRING,
        Value::Array(_) => ARRAY,
        Value::Object(_) => OBJECT,
    }
}
