//! The six kinds of effect.

use serde::{Deserialize, Serialize};

/// The id in `Effect::Action::"ID"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EffectKind {
    Read,
    Write,
    Run,
    Fetch,
    Sql,
    Unknown,
}

impl EffectKind {
    pub const ALL: [Self; 6] = [
        Self::Read,
        Self::Write,
        Self::Run,
        Self::Fetch,
        Self::Sql,
        Self::Unknown,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Run => "run",
            Self::Fetch => "fetch",
            Self::Sql => "sql",
            Self::Unknown => "unknown",
        }
    }

    pub fn has_path(self) -> bool {
        matches!(self, Self::Read | Self::Write)
    }
}
