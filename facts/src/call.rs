//! A call, and what the gateway knows about it that the model cannot set.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{Timestamp, tz::TimeZone};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use zkmcp_circuits::Digest;

use crate::{approvals::Tally, effects::Effects, shown::Shown};

/// The guarded MCP methods.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Method {
    #[serde(rename = "tools/call")]
    CallTool,
    #[serde(rename = "prompts/get")]
    GetPrompt,
    #[serde(rename = "resources/read")]
    ReadResource,
}

impl Method {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::CallTool => "tools/call",
            Self::GetPrompt => "prompts/get",
            Self::ReadResource => "resources/read",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        [Self::CallTool, Self::GetPrompt, Self::ReadResource]
            .into_iter()
            .find(|method| method.as_str() == name)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    pub server: String,
    pub method: Method,
    /// The tool's or prompt's name, or the resource's URI.
    pub name: String,
    /// As they were sent; `{}` if there were none.
    pub arguments: Box<RawValue>,
}

impl Call {
    /// Whether it stands for a malformed message, and has the start of that as a string for arguments.
    pub fn is_quoted(&self) -> bool {
        self.arguments.get().starts_with('"')
    }
}

/// For each `path` or `pathspec` fact, what its links lead to and what its folders hold.
pub type Resolved = BTreeMap<String, BTreeSet<String>>;

/// Trusted context.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Context {
    pub agent: String,
    pub groups: BTreeSet<String>,
    pub approvals: u32,
    /// How many of those people count for each of `approver_groups`. A group with none is left out.
    #[serde(rename = "approvedBy")]
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub approved_by: BTreeMap<String, u32>,
    /// Its one approval came through the client, so it is the gateway's word and not a signature.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub elicited: bool,
    /// Its client is told to ask a person before it runs the call. What they answer is never known.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub prompted: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// The fingerprint of the delegation token that it was made under.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delegation: Option<Digest>,
    /// With this call included. One of decimals counts ten-thousandths.
    pub usage: BTreeMap<String, i64>,
    pub tainted: bool,
    pub time: Time,
    pub resolved: Resolved,
    /// A path is on a disk that ignores case, so each check is made again with its paths folded.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub caseless: bool,
    /// What the call does, if its tool has effects.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effects: Option<Effects>,
    /// The call came from a joined laptop. `resolved`, `caseless`, `origin`, an elicited approval, and what
    /// `effects` has from a disk are then that laptop's word, and not the gate's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub laptop: Option<LaptopMark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LaptopMark {
    /// The laptop chose it when it joined.
    pub id: Digest,
    /// It chose this for the one request, so that no earlier receipt answers that.
    pub nonce: Digest,
}

/// Where a call of a client's own tool was made. It is the gateway's word, and no policy reads it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Origin {
    pub client: String,
    pub session: String,
    pub user: String,
    pub host: String,
    /// What the client's later events about this call are known by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mark: Option<Digest>,
}

impl Context {
    /// No approvals, usage or taint, and nothing resolved yet.
    pub fn new(agent: &str, groups: BTreeSet<String>, time: Time) -> Self {
        Self {
            agent: agent.into(),
            groups,
            approvals: 0,
            approved_by: BTreeMap::new(),
            elicited: false,
            prompted: false,
            origin: None,
            delegation: None,
            usage: BTreeMap::new(),
            tainted: false,
            time,
            resolved: Resolved::new(),
            caseless: false,
            effects: None,
            laptop: None,
        }
    }

    pub fn tally(&self) -> Tally {
        Tally {
            approvals: self.approvals,
            approved_by: self.approved_by.clone(),
        }
    }

    /// The same, with these approvals in place of its own.
    pub fn with(&self, tally: &Tally) -> Self {
        Self {
            approvals: tally.approvals,
            approved_by: tally.approved_by.clone(),
            ..self.clone()
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Time {
    pub unix: i64,
    pub hour: i8,
    /// 1 is Monday.
    pub weekday: i8,
}

impl Time {
    pub(crate) fn new(instant: Timestamp, zone: &TimeZone) -> Self {
        let local = zone.to_datetime(instant);
        Self {
            unix: instant.as_second(),
            hour: local.hour(),
            weekday: local.weekday().to_monday_one_offset(),
        }
    }
}

/// Why a call cannot be normalized. It names the argument and the cause, and nothing of the policy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub(crate) String);

impl Invalid {
    pub(crate) fn argument(keys: &[String], cause: impl std::fmt::Display) -> Self {
        Self(format!(
            "argument `{:.120}`: {cause}",
            Shown(&keys.join("/"))
        ))
    }
}
