//! The first step in reading any format: each reader matches on the version, and then reads the rest.

use serde::de::DeserializeOwned;
use zkmcp_facts::format_version;

use crate::fault::Fault;

/// A JSON document of which only the version has been read.
pub(crate) struct Versioned<'a> {
    what: &'static str,
    text: &'a str,
    pub(crate) version: u64,
}

impl<'a> Versioned<'a> {
    pub(crate) fn read(what: &'static str, text: &'a str) -> Result<Self, Fault> {
        let version = format_version(text).map_err(|error| Fault::malformed(what, error))?;
        Ok(Self {
            what,
            text,
            version,
        })
    }

    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Result<T, Fault> {
        serde_json::from_str(self.text).map_err(|error| Fault::malformed(self.what, error))
    }

    pub(crate) fn unknown(&self) -> Fault {
        Fault::Version {
            what: self.what,
            version: self.version,
        }
    }
}
