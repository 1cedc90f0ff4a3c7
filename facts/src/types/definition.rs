//! What a type of fact says of itself, and what it is given to read a value with.

use std::ops::RangeInclusive;

use regex::Regex;
use serde::{Serialize, Serializer};

use crate::{json::Json, letters::lower, pattern::Pattern, value::Value};

/// The longest text that a fact takes. A `matches` fact keeps no text, and has no such limit.
const MAX_TEXT_BYTES: usize = 64 << 10;

/// What a policy sees. It also decides a value's atoms, together with the type's separators.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CedarType {
    String,
    Long,
    Decimal,
    Boolean,
}

/// Normalized values, or why what was sent is refused.
pub(crate) type Normalized = Result<Vec<Value>, String>;

type AbsolutePath = fn(&Normalization, &str) -> Result<String, &'static str>;

pub(crate) struct FactType {
    /// As `facts.toml` has it.
    pub(crate) name: &'static str,
    /// The keys of `facts.toml` that it takes, of those that not every type does.
    pub(crate) options: &'static [&'static str],
    pub(crate) cedar: CedarType,
    /// The types of JSON Schema that it takes, or none if it takes anything.
    pub(crate) json_types: &'static [&'static str],
    /// Where its texts are cut into prefixes and suffixes.
    pub(crate) separators: &'static str,

    pub(crate) read: fn(&Normalization, &Json) -> Normalized,
    /// What else a server's SDK may make of a whole argument.
    pub(crate) misread: fn(&Normalization, &Json) -> Normalized,
    /// Each value from one text is a thing of its own, and not another reading of the same thing.
    pub(crate) is_a_list: bool,
    /// A server may take a list in its place for its absence, even if it has no default.
    pub(crate) list_is_absence: bool,
    /// It asks something of every text in a string of JSON, and is false if there is none.
    pub(crate) searches_documents: bool,
    /// Its value is how often something occurs.
    pub(crate) is_count: bool,
    /// It names files on the server's disk.
    pub(crate) is_on_disk: bool,
    /// The path to ask the disk about, for a text that was sent.
    pub(crate) absolute_path: Option<AbsolutePath>,

    /// No value has an upper-case letter.
    pub(crate) is_lower_case: bool,
    /// Fails if no value is this text of a policy.
    pub(crate) check_literal: fn(&Normalization, &str) -> Result<(), String>,
    /// Finds the usual mistakes in a pattern that has a wildcard. It never refuses one that some
    /// value matches.
    pub(crate) check_pattern: fn(&Normalization, &Pattern) -> Result<(), String>,
    /// A comparison for the draft of a policy.
    pub(crate) example: fn(&Normalization) -> Option<&'static str>,
}

/// A text that is taken as it was sent. Each type says how it differs from this.
pub(super) const TEXT: FactType = FactType {
    name: "",
    options: &[],
    cedar: CedarType::String,
    json_types: &["string"],
    separators: "",
    read: |fact, json| Ok(fact.texts([fact.text(json)?.to_owned()])),
    misread: |_, _| Ok(Vec::new()),
    is_a_list: false,
    list_is_absence: false,
    searches_documents: false,
    is_count: false,
    is_on_disk: false,
    absolute_path: None,
    is_lower_case: false,
    check_literal: |fact, literal| is_only(&fact.read_text(literal)?, literal),
    check_pattern: |_, _| Ok(()),
    example: |_| None,
};

impl Serialize for FactType {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

/// A type, with the options that one fact gives it.
#[derive(Clone)]
pub(crate) struct Normalization {
    pub(crate) kind: &'static FactType,
    pub(crate) is_optional: bool,
    pub(crate) has_default: bool,
    pub(crate) fold_case: bool,
    pub(crate) base: Option<String>,
    pub(crate) pattern: Option<Regex>,
    pub(crate) refused: Option<Regex>,
    pub(crate) range: RangeInclusive<i64>,
}

impl Normalization {
    pub(crate) fn read(&self, json: &Json) -> Normalized {
        (self.kind.read)(self, json)
    }

    pub(super) fn read_text(&self, text: &str) -> Normalized {
        self.read(&Json::String(text.into()))
    }

    /// The text that was sent, if the fact takes it.
    pub(super) fn text<'j>(&self, json: &'j Json) -> Result<&'j str, String> {
        let Json::String(text) = json else {
            return Err(expected("a string", json));
        };
        if text.len() > MAX_TEXT_BYTES {
            return Err("it is longer than 64 KiB".into());
        }
        if self
            .refused
            .as_ref()
            .is_some_and(|refused| refused.is_match(text))
        {
            return Err(
                "the server would not take it for what it says; give it in its plain form".into(),
            );
        }
        Ok(text)
    }

    /// These texts as values, in lower case if the fact folds case.
    pub(super) fn texts(&self, texts: impl IntoIterator<Item = String>) -> Vec<Value> {
        let fold = |text: String| if self.fold_case { lower(&text) } else { text };
        texts.into_iter().map(fold).map(Value::Text).collect()
    }

    pub(super) fn in_range(&self, number: i64, value: fn(i64) -> Value) -> Result<Value, String> {
        match (*self.range.start(), *self.range.end()) {
            (min, _) if number < min => Err(format!("it must be at least {}", value(min))),
            (_, max) if number > max => Err(format!("it must be at most {}", value(max))),
            _ => Ok(value(number)),
        }
    }
}

pub(super) fn expected(wanted: &str, got: &Json) -> String {
    format!("expected {wanted}, got {}", got.kind())
}

/// Fails unless a literal is normalized to itself and to nothing else.
pub(super) fn is_only(values: &[Value], literal: &str) -> Result<(), String> {
    match values {
        [Value::Text(normal)] if normal == literal => Ok(()),
        [normal] => Err(format!("it is normalized to {normal}")),
        [.., plain] => Err(format!("it is also read as {plain}, so write that")),
        [] => Err("an empty text is no value".into()),
    }
}
