//! The versions of the rules by which arguments are read.

use serde::{Deserialize, Serialize};

/// A card commits to one with its normalizer, and its openings verify by that one for good.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub(crate) enum Version {
    /// An argument is read as it was sent.
    First = 1,
    /// It is also read in each other way that a server's SDK or its disk may read it.
    Second = 2,
}

impl Version {
    pub(crate) const LATEST: Self = Self::Second;
}

impl From<Version> for u32 {
    fn from(version: Version) -> Self {
        version as u32
    }
}

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(number: u32) -> Result<Self, String> {
        match number {
            1 => Ok(Self::First),
            2 => Ok(Self::Second),
            _ => Err(format!("format {number} is not known to this zkmcp")),
        }
    }
}
