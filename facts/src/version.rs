//! The version of a stored document, and those of the rules by which arguments are read.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// The `version` of a JSON document, whatever its other fields are. Every stored format matches on
/// this before it reads the rest, so that a later version is never taken for damage.
pub fn format_version<V: DeserializeOwned>(text: &str) -> serde_json::Result<V> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object")]
    struct Versioned<V> {
        version: V,
    }
    Ok(serde_json::from_str::<Versioned<V>>(text)?.version)
}

pub(crate) fn unknown_format(version: u32) -> String {
    format!("format {version} is not known to this zkmcp")
}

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
            _ => Err(unknown_format(number)),
        }
    }
}
