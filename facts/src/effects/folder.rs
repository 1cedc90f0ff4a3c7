//! A check that stands for many paths.
//!
//! It lacks the atoms of the paths themselves, so it has an action of its own, whose rules hold only
//! if the policy allows every path that fits the description here. The names below are those of the
//! facts that such rules test.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{cuts::Cuts, letters::fold};

/// The name of the one fact of a `read` or a `write`.
pub const PATH: &str = "input.path";

/// A text: [`deep`] or [`shallow`] of the folder's prefix.
pub const SCOPE: &str = "folder.scope";

/// True if the endings are not listed.
pub const ANY_ENDING: &str = "folder.any_ending";

/// An ending that is longer counts as any other long one.
const MAX_ENDING_BYTES: usize = 16;

/// Every path that starts with `prefix`, is as deep as `deep` allows, has one of the `endings`, and
/// matches the same disclosed patterns and tests of the floor as the check's own `path`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Folder {
    /// It ends in a slash.
    pub prefix: String,
    /// Whether a path may lie in a folder below.
    pub deep: bool,
    /// They show that a name which the policy hides, such as `.env`, is not among the paths.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub endings: Option<BTreeSet<String>>,
    /// How many there were on the disk.
    pub paths: u32,
}

/// The scope of all that is below a prefix.
pub fn deep(prefix: &str) -> String {
    format!("{prefix}**")
}

/// The scope of what lies directly in a prefix.
pub fn shallow(prefix: &str) -> String {
    format!("{prefix}*")
}

/// The name of a fact that is true if every path starts with this prefix.
pub fn under(prefix: &str) -> String {
    format!("folder.under {prefix}")
}

/// The name of a fact that is true if the ending of this path is listed.
pub fn ending_of(path: &str) -> String {
    listed(&ending(path))
}

fn listed(ending: &str) -> String {
    format!("folder.ending {ending}")
}

/// A name from its last dot on, or its first letter if it has no dot. It is the same in any case.
pub(crate) fn ending(path: &str) -> String {
    let name = fold(path.rsplit('/').next().unwrap_or(path));
    let ending = match name.rfind('.') {
        Some(dot) => name.get(dot..),
        None => name.get(..1),
    };
    ending
        .filter(|ending| ending.is_ascii() && ending.len() <= MAX_ENDING_BYTES)
        .unwrap_or_default()
        .to_owned()
}

impl Folder {
    /// The narrowest that holds these paths, which have at least their first slash in common.
    pub(crate) fn around(paths: &[&str]) -> Self {
        let mut prefix = paths.first().map_or("", |first| parent(first));
        for path in paths {
            while !path.starts_with(prefix) {
                prefix = parent(prefix.strip_suffix('/').unwrap_or_default());
            }
        }
        Self {
            prefix: prefix.into(),
            deep: paths.iter().any(|path| parent(path) != prefix),
            endings: None,
            paths: paths.len() as u32,
        }
    }

    /// Patterns aside.
    pub(crate) fn holds(&self, path: &str) -> bool {
        let is_listed = |endings: &BTreeSet<String>| endings.contains(&ending(path));
        self.prefix.ends_with('/')
            && path.starts_with(&self.prefix)
            && (self.deep || parent(path) == self.prefix)
            && self.endings.as_ref().is_none_or(is_listed)
    }

    pub(crate) fn folded(&self) -> Self {
        Self {
            prefix: fold(&self.prefix),
            ..self.clone()
        }
    }

    pub(crate) fn scope(&self) -> String {
        if self.deep {
            deep(&self.prefix)
        } else {
            shallow(&self.prefix)
        }
    }

    /// The names of the facts that are true of it.
    pub(crate) fn flags(&self, cuts: &Cuts) -> Vec<String> {
        let mut flags: Vec<_> = cuts.prefixes_of(&self.prefix).map(under).collect();
        match &self.endings {
            Some(endings) => flags.extend(endings.iter().map(|ending| listed(ending))),
            None => flags.push(ANY_ENDING.into()),
        }
        flags
    }
}

/// Up to and with the last slash.
pub fn parent(path: &str) -> &str {
    path.trim_end_matches(|letter| letter != '/')
}
