//! The versions of the compiler.
//!
//! An auditor compiles a disclosed policy or a claim again, perhaps years later, and must get the
//! very same rules. So a change that gives any policy other rules, or another order of them, is a
//! new version, and the old ones stay. `tests/versions.rs` pins each.

use std::fmt;

use serde::{Deserialize, Serialize};
use zkmcp_facts::{Action, Form, Normalizer};

use crate::problem::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub enum Compiler {
    /// That of zkMCP 0.1.0.
    First = 1,
    /// It adds effects, rules for folded checks and for folders, and the clauses that attestations rest on.
    Second = 2,
}

impl Compiler {
    pub const LATEST: Self = Self::Second;

    pub(crate) fn check_knows(self, normalizer: &Normalizer) -> Result<(), Problem> {
        if self == Self::First && !normalizer.effect_actions().is_empty() {
            return Err(Problem::new(
                "version 1 of the compiler knows no effects, and these facts have some",
                None,
            ));
        }
        Ok(())
    }

    /// The forms of an action's checks that it writes rules for.
    pub(crate) fn forms(self, action: &Action) -> Vec<Form> {
        match self {
            Self::First => vec![Form {
                caseless: false,
                folder: false,
            }],
            Self::Second => action.forms(),
        }
    }
}

impl From<Compiler> for u32 {
    fn from(compiler: Compiler) -> Self {
        compiler as u32
    }
}

impl TryFrom<u32> for Compiler {
    type Error = String;

    fn try_from(number: u32) -> Result<Self, String> {
        match number {
            1 => Ok(Self::First),
            2 => Ok(Self::Second),
            _ => Err(format!(
                "version {number} of the compiler is not known to this zkmcp"
            )),
        }
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        u32::from(*self).fmt(f)
    }
}
