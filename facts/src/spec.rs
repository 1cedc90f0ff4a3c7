//! `facts.toml`, as it is written.

use std::{collections::BTreeMap, ops::Range};

use serde::{Deserialize, Serialize};
use toml::de::{DeTable, DeValue};

use zkmcp_effects::shell::Programs;

use crate::{
    approvals::MAX_APPROVER_GROUPS, effects::source::SourceSpec, fleet::FleetSpec, shown::Shown,
    types::definition::FactType,
};

/// Behind a name, or serde would try to borrow it from the input.
type Kind = &'static FactType;

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Spec {
    #[serde(skip_serializing)]
    pub(crate) version: Option<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) groups: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) approver_groups: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) time_zone: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) host: Option<Host>,
    pub(crate) servers: BTreeMap<String, ServerSpec>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) usage: BTreeMap<String, UsageSpec>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) programs: Programs,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) fleet: Option<FleetSpec>,
}

/// The server that `[host]` stands for.
pub const HOST: &str = "host";

/// `[host]`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Host {
    /// Reading in these taints no more than reading in the workspace does.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trusted_folders: Vec<String>,
    /// Clients' tools that we do not know, and that touch nothing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub harmless_tools: Vec<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ServerSpec {
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) untrusted: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) completions: Option<bool>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) tools: BTreeMap<String, ActionSpec>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) prompts: BTreeMap<String, ActionSpec>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ActionSpec {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) classes: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) facts: BTreeMap<String, FactSpec>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) effects: Vec<SourceSpec>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) free: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) untrusted: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FactSpec {
    #[serde(rename = "type")]
    pub(crate) kind: Kind,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) from: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) of: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) default: Option<serde_json::Value>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) optional: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) separators: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) fold_case: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) depth: Option<Depth>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) base: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) subtree: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) pattern: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) min: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) max: Option<serde_json::Value>,
    /// Whether the server takes a list at the end of each pointer, or one value. `None` if that is not known.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) list: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) refuse: Option<String>,
    /// The `path` fact that names a pathspec's repository.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) within: Option<String>,
}

impl FactSpec {
    pub(crate) fn of_type(kind: Kind) -> Self {
        Self {
            kind,
            from: Vec::new(),
            of: None,
            default: None,
            optional: false,
            separators: None,
            fold_case: false,
            depth: None,
            base: None,
            subtree: false,
            pattern: None,
            min: None,
            max: None,
            list: None,
            refuse: None,
            within: None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a number of cuts, or [PREFIXES, SUFFIXES]")]
pub(crate) enum Depth {
    Both(u8),
    Each([u8; 2]),
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct UsageSpec {
    pub(crate) tools: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) sum: Option<String>,
    pub(crate) window: String,
    #[serde(default)]
    pub(crate) per: Per,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Per {
    #[default]
    Agent,
    All,
}

/// A mistake in `facts.toml`.
#[derive(Debug, thiserror::Error)]
#[error("{}{}{message}", keys.join("."), if keys.is_empty() { "" } else { ": " })]
pub struct SpecError {
    keys: Vec<String>,
    message: String,
    /// Where it is in the source, if that is known.
    pub span: Option<Range<usize>>,
}

impl SpecError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self {
            keys: Vec::new(),
            message: message.into(),
            span: None,
        }
    }

    pub(crate) fn at(key: &str, message: impl ToString) -> Self {
        Self::new(message.to_string()).under(&[key])
    }

    pub(crate) fn under(mut self, keys: &[&str]) -> Self {
        self.keys
            .splice(..0, keys.iter().map(|key| (*key).to_owned()));
        self
    }

    /// Points at the deepest of its keys that `source` has.
    pub(crate) fn locate(mut self, source: &str) -> Self {
        let Ok(document) = DeTable::parse(source) else {
            return self;
        };
        let mut table = document.get_ref();
        for key in &self.keys {
            let Some((found, value)) = table.get_key_value(key.as_str()) else {
                break;
            };
            self.span = Some(found.span());
            let DeValue::Table(inner) = value.get_ref() else {
                break;
            };
            table = inner;
        }
        self
    }
}

impl From<toml::de::Error> for SpecError {
    fn from(error: toml::de::Error) -> Self {
        Self {
            span: error.span(),
            ..Self::new(error.message())
        }
    }
}

/// A name that Cedar can write after a dot.
pub(crate) fn check_identifier(name: &str) -> Result<(), SpecError> {
    const RESERVED: [&str; 9] = [
        "true", "false", "if", "then", "else", "in", "is", "like", "has",
    ];
    let letters = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !letters || name.len() > 64 {
        Err(SpecError::new(
            "a name starts with a letter, and has at most 64 letters, digits and `_`",
        ))
    } else if RESERVED.contains(&name) {
        Err(SpecError::new(format!(
            "Cedar reserves the word `{name}`; choose another name"
        )))
    } else {
        Ok(())
    }
}

/// A policy writes it after `context.approved_by.`.
pub fn check_approver_group(name: &str) -> Result<(), SpecError> {
    check_identifier(name)
        .map_err(|error| SpecError::new(format!("`{:.80}`: {error}", Shown(name))))
}

pub(crate) fn check_approver_groups(groups: &[String]) -> Result<(), SpecError> {
    if groups.len() > MAX_APPROVER_GROUPS {
        return Err(SpecError::new(format!(
            "there are at most {MAX_APPROVER_GROUPS} groups of approvers"
        )));
    }
    for group in groups {
        check_approver_group(group)?;
        if groups.iter().filter(|other| *other == group).count() > 1 {
            return Err(SpecError::new(format!("`{group}` is listed twice")));
        }
    }
    Ok(())
}

/// A server's name is also a Cedar namespace, with `_` for `-`.
pub fn check_server_name(name: &str) -> Result<(), SpecError> {
    if name == "Class" {
        return Err(SpecError::new(
            "`Class` is the namespace of classes; choose another name",
        ));
    }
    check_identifier(&name.replace('-', "_"))
}
