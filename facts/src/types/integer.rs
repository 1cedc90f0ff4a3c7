//! The `integer` type: a whole number of 64 bits.

use super::definition::{CedarType, FactType, Normalization, Normalized, TEXT, expected};
use crate::{json::Json, value::Value};

pub(super) static TYPE: FactType = FactType {
    name: "integer",
    options: &["min", "max"],
    cedar: CedarType::Long,
    json_types: &["integer", "number"],
    read,
    misread: as_doubles,
    example: |fact| (!fact.is_optional).then_some("<= 100"),
    ..TEXT
};

fn read(fact: &Normalization, json: &Json) -> Normalized {
    let Json::Number(number) = json else {
        return Err(expected("a whole number", json));
    };
    Ok(vec![fact.in_range(number.scaled(0)?, Value::Long)?])
}

/// JavaScript, and Go without a struct to fill, read every number as a double.
fn as_doubles(fact: &Normalization, json: &Json) -> Normalized {
    let mut values = Vec::new();
    for item in json.items() {
        let Json::Number(number) = item else { continue };
        let exact = number.scaled(0)?;
        let rounded = exact as f64 as i64;
        if rounded != exact {
            let value = fact.in_range(rounded, Value::Long);
            values.push(value.map_err(|cause| format!("as a double, {cause}"))?);
        }
    }
    Ok(values)
}
