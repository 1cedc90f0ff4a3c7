//! Whether a policy permits or forbids.

use serde::{Deserialize, Serialize};

/// What Cedar calls a policy's effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stance {
    Permit,
    Forbid,
}
