//! One declared fact, and how a JSON value becomes its values.

use std::{fmt, ops::RangeInclusive};

use regex::Regex;

use crate::{
    Json, Pattern, Shown, SpecError, Type, email, format_decimal,
    number::DECIMAL_PLACES,
    parse_decimal, path, repository,
    spec::{Depth, FactSpec},
    web,
};

/// The longest text that a fact takes. A `matches` fact keeps no text, and has no such limit.
const MAX_TEXT_BYTES: usize = 64 << 10;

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

/// Where a text is cut into the prefixes and suffixes that hidden patterns test.
#[derive(Clone, Default)]
pub struct Cuts {
    pub separators: Vec<char>,
    pub prefixes: usize,
    pub suffixes: usize,
}

impl Cuts {
    /// The first prefixes that end in a separator.
    pub fn prefixes_of<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a str> {
        let ends = text.match_indices(self.separators.as_slice()).map(|(at, separator)| at + separator.len());
        ends.take(self.prefixes).filter_map(|end| text.get(..end))
    }

    /// The last suffixes that start with a separator.
    pub fn suffixes_of<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a str> {
        text.rmatch_indices(self.separators.as_slice())
            .take(self.suffixes)
            .filter_map(|(at, _)| text.get(at..))
    }
}

#[derive(Clone)]
pub struct Fact {
    pub(crate) spec: FactSpec,
    /// Each pointer's keys. A fact with no pointer and no `of` is the call's name.
    pub(crate) pointers: Vec<Vec<String>>,
    pub(crate) default: Option<Json>,
    regex: Option<Regex>,
    refused: Option<Regex>,
    pub cuts: Cuts,
    /// The values that a number can have.
    pub range: RangeInclusive<i64>,
    /// Each of these is one atom, present when any of its patterns matches.
    pub(crate) disclosed: Vec<Vec<Pattern>>,
}

impl Fact {
    pub(crate) fn new(spec: FactSpec) -> Result<Self, SpecError> {
        check_keys(&spec)?;
        let at = |key: &str, message: String| SpecError::new(message).under(&[key]);
        let pointers = spec.from.iter().map(|text| pointer(text).map_err(|error| error.under(&["from"])));
        let regex = |key, written: &Option<String>| match written {
            Some(pattern) => anchored(pattern).map(Some).map_err(|error| at(key, error.to_string())),
            None => Ok(None),
        };
        if let Some(base) = &spec.base {
            path::absolute(base, None).map_err(|cause| at("base", cause.into()))?;
        }
        let mut fact = Self {
            pointers: pointers.collect::<Result<_, _>>()?,
            default: None,
            regex: regex("pattern", &spec.pattern)?,
            refused: regex("refuse", &spec.refuse)?,
            cuts: cuts(&spec),
            range: if spec.kind == Type::Count { 0..=i64::MAX } else { i64::MIN..=i64::MAX },
            disclosed: Vec::new(),
            spec,
        };
        let constant = |fact: &Self, key, written: &serde_json::Value| {
            let json = Json::parse(&written.to_string()).map_err(|error| at(key, error.to_string()))?;
            let values = fact.values(&json).map_err(|cause| at(key, cause))?;
            Ok::<_, SpecError>((json, values))
        };
        let bound = |key, written: &Option<serde_json::Value>, unbounded: i64| {
            let values = written.as_ref().map(|written| constant(&fact, key, written)).transpose()?;
            Ok::<_, SpecError>(match values.as_ref().map(|(_, values)| values.as_slice()) {
                Some([Value::Long(bound) | Value::Decimal(bound)]) => *bound,
                _ => unbounded,
            })
        };
        fact.range =
            bound("min", &fact.spec.min, *fact.range.start())?..=bound("max", &fact.spec.max, i64::MAX)?;
        if fact.range.is_empty() {
            return Err(at("max", "it is below `min`".into()));
        }
        if let Some(written) = &fact.spec.default {
            let (json, values) = constant(&fact, "default", written)?;
            if values.is_empty() {
                return Err(at("default", "it has no value; use `optional = true`".into()));
            }
            fact.default = Some(json);
        }
        Ok(fact)
    }

    pub fn kind(&self) -> Type {
        self.spec.kind
    }

    pub fn is_optional(&self) -> bool {
        self.spec.optional
    }

    pub(crate) fn may_be_absent(&self) -> bool {
        self.is_optional() || self.default.is_some()
    }

    pub fn is_text(&self) -> bool {
        self.kind().is_text()
    }

    /// Whether it names files on the server's disk, which may ignore case.
    pub fn is_on_disk(&self) -> bool {
        matches!(self.kind(), Type::Path | Type::Pathspec)
    }

    /// Whether no value has an upper-case letter.
    pub fn is_lower_case(&self) -> bool {
        self.spec.fold_case || matches!(self.kind(), Type::Email | Type::Host)
    }

    pub fn pointers(&self) -> &[Vec<String>] {
        &self.pointers
    }

    /// The normalized values of one JSON value. An address list has one for each address, and a
    /// `ref` or a `file` one for each way to read it.
    pub fn values(&self, json: &Json) -> Result<Vec<Value>, String> {
        let value = match (self.kind(), json) {
            (Type::Count, _) => Value::Bool(true),
            (Type::Boolean, Json::Bool(value)) => Value::Bool(*value),
            (Type::Integer, Json::Number(number)) => self.in_range(number.scaled(0)?, Value::Long)?,
            (Type::Decimal, Json::Number(number)) => {
                self.in_range(number.scaled(DECIMAL_PLACES)?, Value::Decimal)?
            }
            (Type::Decimal, Json::String(text)) => self.in_range(parse_decimal(text)?, Value::Decimal)?,
            (Type::Matches, Json::String(text)) => {
                Value::Bool(self.regex.as_ref().is_some_and(|regex| regex.is_match(text)))
            }
            (_, Json::String(text)) if self.is_text() => {
                return Ok(self.texts(text)?.into_iter().map(Value::Text).collect());
            }
            (Type::Boolean, _) => return Err(format!("expected true or false, got {}", json.kind())),
            (Type::Integer, _) => return Err(format!("expected a whole number, got {}", json.kind())),
            (Type::Decimal, _) => return Err(format!("expected a number, got {}", json.kind())),
            _ => return Err(format!("expected a string, got {}", json.kind())),
        };
        Ok(vec![value])
    }

    fn texts(&self, text: &str) -> Result<Vec<String>, &'static str> {
        if text.len() > MAX_TEXT_BYTES {
            return Err("it is longer than 64 KiB");
        }
        if self.refused.as_ref().is_some_and(|refused| refused.is_match(text)) {
            return Err("the server would not take it for what it says; give it in its plain form");
        }
        let texts = match self.kind() {
            Type::Email => email::addresses(text)?,
            Type::Path => {
                let absolute = path::absolute(text, self.spec.base.as_deref())?;
                return Ok(vec![path::spelling(&absolute, self.spec.fold_case)]);
            }
            Type::Url => vec![web::url(text)?],
            Type::Host => vec![web::host(text)?],
            Type::Slug => repository::slug(text)?,
            Type::Ref => repository::reference(text),
            Type::File => repository::file(text)?,
            Type::Pathspec => vec![repository::pathspec(text)?],
            _ => vec![text.to_owned()],
        };
        if self.spec.fold_case {
            return Ok(texts.iter().map(|text| path::lower(text)).collect());
        }
        Ok(texts)
    }

    pub(crate) fn in_range(&self, number: i64, value: fn(i64) -> Value) -> Result<Value, String> {
        match (*self.range.start(), *self.range.end()) {
            (min, _) if number < min => Err(format!("it must be at least {}", value(min))),
            (_, max) if number > max => Err(format!("it must be at most {}", value(max))),
            _ => Ok(value(number)),
        }
    }

    /// The most atoms that one value gives.
    pub(crate) fn most_atoms(&self) -> usize {
        let text = if self.is_text() {
            1 + self.cuts.prefixes + self.cuts.suffixes + self.disclosed.len()
        } else {
            0
        };
        1 + text + usize::from(self.is_optional())
    }
}

fn anchored(pattern: &str) -> Result<Regex, regex::Error> {
    // Alone first, so that a pattern such as `a)|(b` cannot break out of the anchors.
    Regex::new(pattern)?;
    Regex::new(&format!(r"\A(?s:{pattern})\z"))
}

fn cuts(spec: &FactSpec) -> Cuts {
    let separators = match spec.kind {
        Type::Path | Type::Url | Type::Ref | Type::File | Type::Pathspec => "/",
        Type::Email => "@.",
        Type::Host => ".",
        _ => spec.separators.as_deref().unwrap_or_default(),
    };
    let [prefixes, suffixes] = match spec.depth {
        _ if separators.is_empty() => [0, 0],
        None => [8, 3],
        Some(Depth::Both(depth)) => [depth; 2],
        Some(Depth::Each(depths)) => depths,
    };
    Cuts { separators: separators.chars().collect(), prefixes: prefixes.into(), suffixes: suffixes.into() }
}

fn check_keys(spec: &FactSpec) -> Result<(), SpecError> {
    use Type::*;
    let kind = spec.kind;
    let has_cuts =
        matches!(kind, Path | Email | Url | Host | Ref | File | Pathspec) || spec.separators.is_some();
    let misplaced = [
        ("of", spec.of.is_some() && kind != Count, "only a `count` takes it"),
        ("of", spec.of.is_some() && !spec.from.is_empty(), "a `count` takes `of` or `from`, not both"),
        (
            "default",
            spec.default.is_some() && spec.optional,
            "a fact has a `default` or is `optional`, not both",
        ),
        ("default", spec.default.is_some() && kind == Count, "a `count` of nothing is 0"),
        ("optional", spec.optional && kind == Count, "a `count` of nothing is 0"),
        ("separators", spec.separators.is_some() && kind != String, "only a `string` takes it"),
        (
            "fold_case",
            spec.fold_case && !matches!(kind, String | Path | Slug | Ref | File),
            "only a `string`, `path`, `slug`, `ref` or `file` takes it",
        ),
        ("depth", spec.depth.is_some() && !has_cuts, "only a text with separators has cuts"),
        ("base", spec.base.is_some() && kind != Path, "only a `path` takes it"),
        ("list", spec.list.is_some() && spec.from.is_empty(), "only a fact with `from` takes it"),
        ("refuse", spec.refuse.is_some() && !kind.is_text(), "only a text takes it"),
        (
            "within",
            spec.within.is_some() != (kind == Pathspec),
            "a `pathspec` needs it, and no other takes it",
        ),
        ("subtree", spec.subtree && kind != Path, "only a `path` takes it"),
        (
            "pattern",
            spec.pattern.is_some() != (kind == Matches),
            "a `matches` fact needs it, and no other takes it",
        ),
        (
            "min",
            spec.min.is_some() && !matches!(kind, Integer | Decimal),
            "only an `integer` or a `decimal` takes it",
        ),
        (
            "max",
            spec.max.is_some() && !matches!(kind, Integer | Decimal),
            "only an `integer` or a `decimal` takes it",
        ),
    ];
    misplaced
        .into_iter()
        .find(|(_, wrong, _)| *wrong)
        .map_or(Ok(()), |(key, _, why)| Err(SpecError::new(why).under(&[key])))
}

/// The keys of an RFC 6901 pointer.
pub fn pointer(text: &str) -> Result<Vec<String>, SpecError> {
    let wrong = |why: &str| SpecError::new(format!("`{}` is not a JSON pointer: {why}", Shown(text)));
    let keys = text.strip_prefix('/').ok_or_else(|| wrong("it must start with `/`"))?;
    if keys.split('~').skip(1).any(|after| !after.starts_with(['0', '1'])) {
        return Err(wrong("write `~` as `~0`"));
    }
    Ok(keys.split('/').map(|key| key.replace("~1", "/").replace("~0", "~")).collect())
}
