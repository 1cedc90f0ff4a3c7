//! The version that a stored file states.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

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
        match version {
            1 => Ok(Self),
            other => Err(unknown(other)),
        }
    }
}

/// Reads a JSON file that we wrote. Its version comes first, since another version may have other keys.
pub(crate) fn parse_json<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    match serde_json::from_str::<Versioned>(text)?.version {
        1 => serde_json::from_str(text),
        other => Err(serde::de::Error::custom(unknown(other))),
    }
}

fn unknown(version: u32) -> String {
    format!("format {version} is not known to this zkmcp")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_format_is_refused_by_its_version_whatever_its_keys() {
        #[derive(Debug, Deserialize)]
        #[serde(deny_unknown_fields)]
        struct NoKeys {}
        let error = parse_json::<NoKeys>(r#"{ "new": true, "version": 2 }"#).unwrap_err();
        assert_eq!(error.to_string(), "format 2 is not known to this zkmcp");
    }
}
