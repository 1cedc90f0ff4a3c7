//! A call's effects as its context records them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{answers::Answers, folder::Folder, kind::EffectKind, workspace::Workspace};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Effects {
    /// The version of the readers of commands and statements.
    pub reader: u32,
    pub workspace: Workspace,
    pub(crate) disk: Answers,
    /// Each is one check, in this order. These are what was proved, whatever a later reader finds.
    pub judged: Vec<Judged>,
}

/// One effect, as a policy sees it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Judged {
    pub kind: EffectKind,
    /// The fields of `context.input`.
    pub input: BTreeMap<String, String>,
    /// If it stands for many paths. Its `path` is then one of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<Folder>,
}

impl Judged {
    pub(crate) fn new<const N: usize>(kind: EffectKind, input: [(&str, String); N]) -> Self {
        Self {
            kind,
            input: input.map(|(name, text)| (name.to_owned(), text)).into(),
            folder: None,
        }
    }

    pub(crate) fn of_path(kind: EffectKind, path: &str) -> Self {
        Self::new(kind, [("path", path.to_owned())])
    }

    pub(crate) fn unknown(reason: impl Into<String>) -> Self {
        Self::new(EffectKind::Unknown, [("reason", reason.into())])
    }

    /// It is empty if there is nothing to say.
    pub fn field(&self, name: &str) -> &str {
        self.input.get(name).map_or("", String::as_str)
    }
}

impl Effects {
    /// Why some part of the call cannot be known without running it, if that is so.
    pub fn unknown(&self) -> Option<&str> {
        self.judged
            .iter()
            .find(|effect| effect.kind == EffectKind::Unknown)
            .map(|effect| effect.field("reason"))
    }
}
