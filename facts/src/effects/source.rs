//! One entry of a tool's `effects`: which arguments hold a command, a statement, a path or a URL.

use serde::{Deserialize, Serialize};
use zkmcp_effects::sql::Dialect;

use super::kind::EffectKind;
use crate::{
    call::Invalid,
    fact::pointer,
    json::Json,
    packed::{Packed, UNREADABLE},
    spec::{SpecError, is_default},
    values::ends_of,
};

/// The most texts, and the most bytes, that one entry takes from one call.
const MAX_TEXTS: usize = 10_000;
const MAX_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum SourceType {
    Shell,
    Sql,
    Read,
    Write,
    Fetch,
    Unknown,
}

/// As `facts.toml` has it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SourceSpec {
    #[serde(rename = "type")]
    pub(crate) kind: SourceType,
    from: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    cwd: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    default: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    optional: bool,
    /// The server takes a list of commands, and runs each in a shell of its own.
    #[serde(default, skip_serializing_if = "is_default")]
    list: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) dialect: Option<Dialect>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) schema: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) subtree: bool,
    /// A subtree, without what its ignore files name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) search: bool,
    /// The argument that names what is moved or copied to this path.
    #[serde(skip_serializing_if = "is_default")]
    copy_of: Option<String>,
    /// The server does not start relative paths from the workspace, so they are refused.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) absolute: bool,
}

type Keys = Vec<String>;

#[derive(Clone)]
pub(crate) struct Source {
    pub(crate) spec: SourceSpec,
    from: Vec<Keys>,
    cwd: Option<Keys>,
    copy_of: Option<Keys>,
}

/// What one call has for one source.
pub(crate) struct Given<'a> {
    pub(crate) source: &'a Source,
    pub(crate) texts: Vec<String>,
    /// The ways to read its `cwd`, with `None` for its absence.
    pub(crate) directories: Vec<Option<String>>,
    pub(crate) copies_of: Vec<String>,
    /// A list came where one text was expected.
    pub(crate) is_unexpected_list: bool,
}

/// The texts at one pointer, in every way that a server may read them.
#[derive(Default)]
struct Found {
    texts: Vec<String>,
    may_be_absent: bool,
    has_list: bool,
}

impl Source {
    pub(crate) fn new(spec: &SourceSpec) -> Result<Self, SpecError> {
        check_keys(spec)?;
        let keys = |key, text: &String| pointer(text).map_err(|error| error.under(&[key]));
        let optional_keys =
            |key, text: &Option<String>| text.as_ref().map(|text| keys(key, text)).transpose();
        let from = spec.from.iter().map(|text| keys("from", text));
        Ok(Self {
            from: from.collect::<Result<_, _>>()?,
            cwd: optional_keys("cwd", &spec.cwd)?,
            copy_of: optional_keys("copy_of", &spec.copy_of)?,
            spec: spec.clone(),
        })
    }

    /// The keys of each argument that it reads.
    pub(crate) fn pointers(&self) -> impl Iterator<Item = &Keys> {
        self.from.iter().chain(&self.cwd).chain(&self.copy_of)
    }

    /// The kinds of effect that a usual call has.
    pub(crate) fn usual_kinds(&self) -> &'static [EffectKind] {
        match self.spec.kind {
            SourceType::Shell => &[EffectKind::Run, EffectKind::Unknown],
            SourceType::Sql => &[EffectKind::Sql, EffectKind::Unknown],
            SourceType::Read => &[EffectKind::Read],
            SourceType::Write => &[EffectKind::Write],
            SourceType::Fetch => &[EffectKind::Fetch],
            SourceType::Unknown => &[EffectKind::Unknown],
        }
    }

    pub(crate) fn invalid(&self, cause: impl std::fmt::Display) -> Invalid {
        Invalid::argument(self.from.first().map_or(&[], Vec::as_slice), cause)
    }

    pub(crate) fn gather(&self, arguments: &Json) -> Result<Given<'_>, Invalid> {
        let mut texts = Vec::new();
        let mut has_list = false;
        let mut may_be_absent = false;
        for keys in &self.from {
            let found = Found::at(keys, arguments)?;
            texts.extend(found.texts);
            has_list |= found.has_list;
            may_be_absent |= found.may_be_absent;
        }
        match &self.spec.default {
            Some(default) if may_be_absent => texts.push(default.clone()),
            _ if texts.is_empty() && !self.spec.optional => {
                return Err(self.invalid("it is required, and has no value"));
            }
            _ => {}
        }
        let copies_of = match &self.copy_of {
            Some(keys) => Found::at(keys, arguments)?.texts,
            None => Vec::new(),
        };
        if texts.len() * copies_of.len().max(1) > MAX_TEXTS {
            let cause = format!("it has more than {MAX_TEXTS} values; split the call");
            return Err(self.invalid(cause));
        }
        if texts.iter().map(String::len).sum::<usize>() > MAX_BYTES {
            return Err(self.invalid("it is longer than 4 MiB; split the call"));
        }
        Ok(Given {
            source: self,
            texts,
            directories: self.directories(arguments)?,
            copies_of,
            is_unexpected_list: has_list && !self.spec.list,
        })
    }

    fn directories(&self, arguments: &Json) -> Result<Vec<Option<String>>, Invalid> {
        let Some(keys) = &self.cwd else {
            return Ok(vec![None]);
        };
        let found = Found::at(keys, arguments)?;
        if found.has_list || found.texts.len() > 1 {
            return Err(Invalid::argument(keys, "expected one folder, got a list"));
        }
        // Servers take an empty text for the argument's absence.
        let named = |text: String| Some(text).filter(|text| !text.is_empty());
        let mut directories: Vec<_> = found.texts.into_iter().map(named).collect();
        if found.may_be_absent {
            directories.push(None);
        }
        Ok(directories)
    }
}

impl Found {
    fn at(keys: &[String], arguments: &Json) -> Result<Self, Invalid> {
        let invalid = |cause| Invalid::argument(keys, cause);
        let mut found = Self::default();
        for end in ends_of(keys, arguments).map_err(invalid)? {
            let end = end.unwrap_or(&Json::Null);
            found.add(end).map_err(invalid)?;
            for item in end.items() {
                match Packed::of(item) {
                    Packed::No => {}
                    Packed::Holds(unpacked) => found.add(&unpacked).map_err(invalid)?,
                    Packed::Unreadable => return Err(invalid(UNREADABLE.into())),
                }
            }
        }
        Ok(found)
    }

    fn add(&mut self, json: &Json) -> Result<(), String> {
        let is_list = matches!(json, Json::Array(_));
        self.has_list |= is_list;
        // A server that wants one value may answer a list with its default.
        self.may_be_absent |= is_list || *json == Json::Null;
        for item in json.items() {
            let Json::String(text) = item else {
                return Err(format!("expected a string, got {}", item.kind()));
            };
            self.texts.push(text.clone());
        }
        Ok(())
    }
}

fn check_keys(spec: &SourceSpec) -> Result<(), SpecError> {
    use SourceType::{Read, Shell, Sql, Write};
    if spec.from.is_empty() {
        let why = "an effect needs an argument, as in from = [\"/command\"]";
        return Err(SpecError::at("from", why));
    }
    if spec.kind == Sql && spec.dialect.is_none() {
        let why = "a `sql` effect needs it: \"postgres\", \"sqlite\" or \"mysql\"";
        return Err(SpecError::at("dialect", why));
    }
    if spec.default.is_some() && spec.optional {
        let why = "an effect has a `default` or is `optional`, not both";
        return Err(SpecError::at("default", why));
    }
    let only = |key, is_given: bool, takers: &[SourceType], who: &str| {
        if is_given && !takers.contains(&spec.kind) {
            return Err(SpecError::at(key, format!("only {who} effect takes it")));
        }
        Ok(())
    };
    let on_disk = "a `shell`, `read` or `write`";
    only("cwd", spec.cwd.is_some(), &[Shell, Read, Write], on_disk)?;
    only("list", spec.list, &[Shell], "a `shell`")?;
    only("dialect", spec.dialect.is_some(), &[Sql], "a `sql`")?;
    only("schema", spec.schema.is_some(), &[Sql], "a `sql`")?;
    let of_path = "a `read` or `write`";
    only("subtree", spec.subtree, &[Read, Write], of_path)?;
    only("absolute", spec.absolute, &[Read, Write], of_path)?;
    only("search", spec.search, &[Read], "a `read`")?;
    only("copy_of", spec.copy_of.is_some(), &[Write], "a `write`")
}
