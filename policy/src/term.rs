//! What a Cedar expression stands for, once the action is known.

use std::ops::RangeInclusive;

use zkmcp_facts::{Condition, Fact, Value};

#[derive(Clone)]
pub(crate) enum Term<'a> {
    Bool(Condition),
    /// A text or a number. A boolean constant is a `Bool`.
    Constant(Value),
    Entity {
        kind: String,
        id: String,
    },
    Set(Vec<Term<'a>>),
    Principal,
    /// `context`, or one of its records, by the prefix that its fields' names have.
    Record(&'static str),
    Text(String, &'a Fact),
    Number {
        name: String,
        range: RangeInclusive<i64>,
        decimal: bool,
    },
    /// An `if` whose branches are not booleans.
    Choice(Condition, Box<[Term<'a>; 2]>),
}

impl Term<'_> {
    pub(crate) fn long(name: String, range: RangeInclusive<i64>) -> Self {
        Self::Number {
            name,
            range,
            decimal: false,
        }
    }

    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Bool(condition) => size(condition),
            Self::Set(items) => items.iter().map(Self::size).sum(),
            Self::Choice(test, branches) => {
                size(test) + branches.iter().map(Self::size).sum::<usize>()
            }
            _ => 1,
        }
    }
}

pub(crate) fn size(condition: &Condition) -> usize {
    match condition {
        Condition::All(parts) | Condition::Any(parts) => 1 + parts.iter().map(size).sum::<usize>(),
        Condition::Not(inner) => 1 + size(inner),
        Condition::OneOf { values, .. } => values.len(),
        _ => 1,
    }
}
