//! One declared fact: its options, checked, and what its type makes of them.

use std::ops::RangeInclusive;

use regex::Regex;

use crate::{
    cuts::Cuts,
    json::Json,
    pattern::Pattern,
    shown::Shown,
    spec::{FactSpec, SpecError},
    types::{
        definition::{CedarType, Normalization},
        path,
    },
    value::Value,
};

#[derive(Clone)]
pub struct Fact {
    pub(crate) spec: FactSpec,
    /// Each pointer's keys. A fact with no pointer and no `of` is the call's name.
    pub(crate) pointers: Vec<Vec<String>>,
    pub(crate) default: Option<Json>,
    pub(crate) normalization: Normalization,
    pub cuts: Cuts,
    /// Each of these is one atom, present when any of its patterns matches.
    pub(crate) disclosed: Vec<Vec<Pattern>>,
}

impl Fact {
    pub(crate) fn new(spec: FactSpec) -> Result<Self, SpecError> {
        check_keys(&spec)?;
        if let Some(base) = &spec.base {
            path::absolute(base, None).map_err(|cause| SpecError::at("base", cause))?;
        }
        let pointers: Result<_, _> = spec.from.iter().map(|text| pointer(text)).collect();
        let pointers = pointers.map_err(|error| error.under(&["from"]))?;
        let normalization = normalization(&spec)?;
        let mut default = None;
        if let Some(written) = &spec.default {
            if read_constant(&normalization, "default", written)?.is_empty() {
                return Err(SpecError::at(
                    "default",
                    "it has no value; use `optional = true`",
                ));
            }
            default = Some(to_json("default", written)?);
        }
        Ok(Self {
            cuts: Cuts::new(&spec),
            spec,
            pointers,
            default,
            normalization,
            disclosed: Vec::new(),
        })
    }

    /// As `type` has it in `facts.toml`.
    pub fn type_name(&self) -> &'static str {
        self.spec.kind.name
    }

    pub fn cedar_type(&self) -> CedarType {
        self.spec.kind.cedar
    }

    /// The types of JSON Schema that it takes, or none if it takes anything.
    pub fn json_types(&self) -> &'static [&'static str] {
        self.spec.kind.json_types
    }

    /// A comparison with it for the draft of a policy, such as `<= 100`.
    pub fn example(&self) -> Option<&'static str> {
        (self.spec.kind.example)(&self.normalization)
    }

    /// The values that a number can have.
    pub fn range(&self) -> RangeInclusive<i64> {
        self.normalization.range.clone()
    }

    pub fn is_optional(&self) -> bool {
        self.spec.optional
    }

    pub(crate) fn may_be_absent(&self) -> bool {
        self.is_optional() || self.default.is_some()
    }

    pub(crate) fn is_text(&self) -> bool {
        self.cedar_type() == CedarType::String
    }

    /// Whether it names files on the server's disk, which may ignore case.
    pub(crate) fn is_on_disk(&self) -> bool {
        self.spec.kind.is_on_disk
    }

    /// Whether no value has an upper-case letter.
    pub(crate) fn is_lower_case(&self) -> bool {
        self.spec.fold_case || self.spec.kind.is_lower_case
    }

    pub fn pointers(&self) -> &[Vec<String>] {
        &self.pointers
    }

    /// The normalized values of one JSON value. An address list has one for each address, and a
    /// `ref` or a `file` one for each way to read it.
    pub(crate) fn values(&self, json: &Json) -> Result<Vec<Value>, String> {
        self.normalization.read(json)
    }

    /// What else a server's SDK may make of a whole argument.
    pub(crate) fn misreadings(&self, json: &Json) -> Result<Vec<Value>, String> {
        (self.spec.kind.misread)(&self.normalization, json)
    }

    /// Fails if no value is this text of a policy. In a `forbid`, such a typo would forbid nothing.
    pub fn check_literal(&self, literal: &str) -> Result<(), String> {
        (self.spec.kind.check_literal)(&self.normalization, literal)
    }

    /// Finds the usual mistakes. It never refuses a pattern that some value matches.
    pub fn check_pattern(&self, pattern: &Pattern) -> Result<(), String> {
        if pattern.0.len() < 2 {
            return Ok(());
        }
        let letters = pattern.letters();
        if self.is_lower_case() && letters.to_lowercase() != letters {
            return Err("its values are in lower case".into());
        }
        (self.spec.kind.check_pattern)(&self.normalization, pattern)
    }

    /// The most atoms that one value gives.
    pub(crate) fn most_atoms(&self) -> usize {
        let mut most = 1 + usize::from(self.is_optional());
        if self.is_text() {
            most += 1 + self.cuts.prefixes + self.cuts.suffixes + self.disclosed.len();
        }
        most
    }
}

fn normalization(spec: &FactSpec) -> Result<Normalization, SpecError> {
    let regex = |key, written: &Option<String>| match written {
        Some(pattern) => anchored(pattern)
            .map(Some)
            .map_err(|error| SpecError::at(key, error)),
        None => Ok(None),
    };
    let lowest = if spec.kind.is_count { 0 } else { i64::MIN };
    let unbounded = Normalization {
        kind: spec.kind,
        is_optional: spec.optional,
        has_default: spec.default.is_some(),
        fold_case: spec.fold_case,
        base: spec.base.clone(),
        pattern: regex("pattern", &spec.pattern)?,
        refused: regex("refuse", &spec.refuse)?,
        range: lowest..=i64::MAX,
    };
    let bound = |key, written: &Option<serde_json::Value>, otherwise| -> Result<i64, SpecError> {
        let Some(written) = written else {
            return Ok(otherwise);
        };
        match read_constant(&unbounded, key, written)?.as_slice() {
            [Value::Long(bound) | Value::Decimal(bound)] => Ok(*bound),
            _ => Ok(otherwise),
        }
    };
    let range = bound("min", &spec.min, lowest)?..=bound("max", &spec.max, i64::MAX)?;
    if range.is_empty() {
        return Err(SpecError::at("max", "it is below `min`"));
    }
    Ok(Normalization { range, ..unbounded })
}

fn to_json(key: &str, written: &serde_json::Value) -> Result<Json, SpecError> {
    Json::parse(&written.to_string()).map_err(|error| SpecError::at(key, error))
}

fn read_constant(
    normalization: &Normalization,
    key: &str,
    written: &serde_json::Value,
) -> Result<Vec<Value>, SpecError> {
    normalization
        .read(&to_json(key, written)?)
        .map_err(|cause| SpecError::at(key, cause))
}

pub(crate) fn anchored(pattern: &str) -> Result<Regex, regex::Error> {
    // Alone first, so that a pattern such as `a)|(b` cannot break out of the anchors.
    Regex::new(pattern)?;
    Regex::new(&format!(r"\A(?s:{pattern})\z"))
}

fn check_keys(spec: &FactSpec) -> Result<(), SpecError> {
    let kind = spec.kind;
    let refuse = |key, wrong, why: &str| {
        if wrong {
            Err(SpecError::at(key, why))
        } else {
            Ok(())
        }
    };
    let only = |key, given: bool, who: &str| {
        refuse(
            key,
            given && !kind.options.contains(&key),
            &format!("only {who} takes it"),
        )
    };
    let needed = |key, given: bool, who: &str| {
        refuse(
            key,
            given != kind.options.contains(&key),
            &format!("{who} needs it, and no other takes it"),
        )
    };
    let has_from = !spec.from.is_empty();
    let has_default = spec.default.is_some();
    let has_cuts = !kind.separators.is_empty() || spec.separators.is_some();
    let is_text = kind.cedar == CedarType::String;

    only("of", spec.of.is_some(), "a `count`")?;
    refuse(
        "of",
        spec.of.is_some() && has_from,
        "a `count` takes `of` or `from`, not both",
    )?;
    refuse(
        "default",
        has_default && spec.optional,
        "a fact has a `default` or is `optional`, not both",
    )?;
    refuse(
        "default",
        has_default && kind.is_count,
        "a `count` of nothing is 0",
    )?;
    refuse(
        "optional",
        spec.optional && kind.is_count,
        "a `count` of nothing is 0",
    )?;
    only("separators", spec.separators.is_some(), "a `string`")?;
    only(
        "fold_case",
        spec.fold_case,
        "a `string`, `path`, `slug`, `ref` or `file`",
    )?;
    refuse(
        "depth",
        spec.depth.is_some() && !has_cuts,
        "only a text with separators has cuts",
    )?;
    only("base", spec.base.is_some(), "a `path`")?;
    refuse(
        "list",
        spec.list.is_some() && !has_from,
        "only a fact with `from` takes it",
    )?;
    refuse(
        "refuse",
        spec.refuse.is_some() && !is_text,
        "only a text takes it",
    )?;
    needed("within", spec.within.is_some(), "a `pathspec`")?;
    only("subtree", spec.subtree, "a `path`")?;
    needed("pattern", spec.pattern.is_some(), "a `matches` fact")?;
    only("min", spec.min.is_some(), "an `integer` or a `decimal`")?;
    only("max", spec.max.is_some(), "an `integer` or a `decimal`")
}

/// The keys of an RFC 6901 pointer.
pub fn pointer(text: &str) -> Result<Vec<String>, SpecError> {
    let wrong =
        |why: &str| SpecError::new(format!("`{}` is not a JSON pointer: {why}", Shown(text)));
    let keys = text
        .strip_prefix('/')
        .ok_or_else(|| wrong("it must start with `/`"))?;
    if keys
        .split('~')
        .skip(1)
        .any(|after| !after.starts_with(['0', '1']))
    {
        return Err(wrong("write `~` as `~0`"));
    }
    Ok(keys
        .split('/')
        .map(|key| key.replace("~1", "/").replace("~0", "~"))
        .collect())
}
