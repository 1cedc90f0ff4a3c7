//! The `decimal` type: a number, or a string of one, with at most four decimal places.

use super::definition::{CedarType, FactType, Normalization, Normalized, TEXT, expected};
use crate::{
    json::Json,
    number::{DECIMAL_PLACES, parse_decimal},
    value::Value,
};

pub(super) static TYPE: FactType = FactType {
    name: "decimal",
    options: &["min", "max"],
    cedar: CedarType::Decimal,
    json_types: &["integer", "number", "string"],
    read,
    ..TEXT
};

fn read(fact: &Normalization, json: &Json) -> Normalized {
    let number = match json {
        Json::Number(number) => number.scaled(DECIMAL_PLACES)?,
        Json::String(text) => parse_decimal(text)?,
        _ => return Err(expected("a number", json)),
    };
    Ok(vec![fact.in_range(number, Value::Decimal)?])
}
