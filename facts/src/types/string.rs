//! The `string` type: a text as it was sent.

use super::definition::{FactType, TEXT};

pub(crate) static TYPE: FactType = FactType {
    name: "string",
    options: &["separators", "fold_case"],
    example: |fact| (!fact.is_optional).then_some("== \"VALUE\""),
    ..TEXT
};
