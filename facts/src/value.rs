//! What a fact holds in one check.

use std::fmt;

use crate::{number::format_decimal, shown::Shown};

/// A normalized value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Text(String),
    Long(i64),
    /// In ten-thousandths.
    Decimal(i64),
    Bool(bool),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => write!(f, "\"{}\"", Shown(text)),
            Self::Long(value) => write!(f, "{value}"),
            Self::Decimal(value) => f.write_str(&format_decimal(*value)),
            Self::Bool(value) => write!(f, "{value}"),
        }
    }
}

impl serde::Serialize for Value {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Text(text) => serializer.serialize_str(text),
            Self::Long(value) => serializer.serialize_i64(*value),
            Self::Decimal(_) => serializer.collect_str(self),
            Self::Bool(value) => serializer.serialize_bool(*value),
        }
    }
}
