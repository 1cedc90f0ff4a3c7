//! Agents' bearer tokens. Only their hashes are kept: each has 256 random bits, so a plain hash will do.

use std::{io, path::Path};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;
use zkmcp_facts::Digest;
use zkmcp_gate::{SetupError, read_text};

const VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 32 << 20;
const MAX_BEARERS: usize = 100_000;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bearer {
    pub agent: String,
    pub digest: Digest,
    pub created: Timestamp,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bearers {
    version: u32,
    pub bearers: Vec<Bearer>,
}

pub(super) fn digest(token: &str) -> Digest {
    Digest::labelled("bearer", &[token.as_bytes()])
}

impl Bearers {
    /// With no file there are none.
    pub fn read(path: &Path) -> Result<Self, SetupError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        let text = match read_text(path, MAX_FILE_BYTES) {
            Ok(text) => text,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Ok(Self {
                    version: VERSION,
                    bearers: Vec::new(),
                });
            }
            Err(error) => return Err(SetupError::at(path, error)),
        };
        let malformed = |error| SetupError::at(path, error);
        match serde_json::from_str::<Versioned>(&text)
            .map_err(malformed)?
            .version
        {
            VERSION => serde_json::from_str(&text).map_err(malformed),
            other => Err(SetupError::at(
                path,
                format!("format {other} is not known to this zkmcp"),
            )),
        }
    }

    /// Returns the token, which cannot be had again.
    pub fn add(&mut self, agent: &str) -> Result<Zeroizing<String>, SetupError> {
        if self.bearers.len() >= MAX_BEARERS {
            return Err(SetupError(format!(
                "the limit is {MAX_BEARERS} tokens; revoke some"
            )));
        }
        let token = Zeroizing::new(Digest::random().to_string().replacen("0x", "zkmcp_", 1));
        let created = Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default();
        self.bearers.push(Bearer {
            agent: agent.into(),
            digest: digest(&token),
            created,
        });
        Ok(token)
    }
}
