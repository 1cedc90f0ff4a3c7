//! `joined.json`: which gate a directory asks, and whose cards it takes.

use serde::{Deserialize, Serialize};
use url::Url;
use zkmcp_facts::Digest;
use zkmcp_gate::{GATE_PATH, safe_url};

use crate::{
    error::{At, OperatorError},
    files::{MAX_SMALL_FILE, Readers, read_optional, write_json},
    layout::{self, Directory},
    version::{FirstVersion, parse_json},
};

#[derive(Clone)]
pub struct Joined {
    pub url: Url,
    /// The fingerprint of the owner's key.
    pub owner: Digest,
    /// What the team's ledger knows this laptop by.
    pub id: Digest,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    version: FirstVersion,
    url: String,
    owner: Digest,
    id: Digest,
}

/// Where the gateway at `url` offers its gate.
pub fn endpoint(url: &Url) -> Url {
    let mut endpoint = url.clone();
    endpoint.set_path(GATE_PATH);
    endpoint
}

impl Joined {
    /// `None` if the directory has joined no team.
    pub fn read(directory: &Directory) -> Result<Option<Self>, OperatorError> {
        let path = directory.file(layout::JOINED);
        let Some(text) = read_optional(&path, MAX_SMALL_FILE)? else {
            return Ok(None);
        };
        let damaged = |why: String| format!("{why}; remove this file, and run `zkmcp join` again");
        let Stored { url, owner, id, .. } = parse_json(&text)
            .map_err(|error| damaged(error.to_string()))
            .at(&path)?;
        Ok(Some(Self {
            url: safe_url(&url).map_err(damaged).at(&path)?,
            owner,
            id,
        }))
    }

    pub(crate) fn write(&self, directory: &Directory) -> Result<(), OperatorError> {
        let stored = Stored {
            version: FirstVersion,
            url: self.url.to_string(),
            owner: self.owner,
            id: self.id,
        };
        write_json(&directory.file(layout::JOINED), &stored, Readers::Anyone)
    }
}
