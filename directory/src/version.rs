//! The version that a stored file states.

use serde::{Deserialize, Serialize};

/// A file that people edit may say `version = 1`, which is also what it means by saying nothing.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(try_from = "u32", into = "u32")]
pub struct FirstVersion;

impl From<FirstVersion> for u32 {
    fn from(_: FirstVersion) -> Self {
        1
    }
}

impl TryFrom<u32> for FirstVersion {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        if version == 1 { Ok(Self) } else { Err(format!("format {version} is not known to this zkmcp")) }
    }
}
