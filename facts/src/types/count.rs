//! The `count` type: how many values an argument has, or another fact.

use super::definition::{CedarType, FactType, TEXT};
use crate::value::Value;

pub(super) static TYPE: FactType = FactType {
    name: "count",
    options: &["of"],
    cedar: CedarType::Long,
    json_types: &[],
    // Anything is one occurrence. The number takes the place of these marks once all are read.
    read: |_, _| Ok(vec![Value::Bool(true)]),
    is_count: true,
    ..TEXT
};
