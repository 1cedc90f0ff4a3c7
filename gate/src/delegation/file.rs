//! The file of delegations, and issuing a token into it.

use std::{collections::BTreeSet, io, path::Path};

use biscuit_auth::{Algorithm, Biscuit, KeyPair};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zkmcp_facts::Digest;
use zkmcp_receipt::SecretKey;

use super::token::{DelegationToken, Narrowing};
use crate::{setup_error::SetupError, watch::read_text};

const MAX_FILE_BYTES: u64 = 32 << 20;

pub struct Grant {
    pub agent: String,
    pub servers: Vec<String>,
    pub scopes: Vec<String>,
    pub expires: Timestamp,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Issued {
    pub id: Digest,
    pub agent: String,
    pub servers: Vec<String>,
    pub scopes: Vec<String>,
    pub expires: Timestamp,
    /// It confines its agent's calls by itself, wherever they need no token.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub standing: bool,
}

/// All that a gateway needs to check tokens. None of it lets anyone make one.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Delegations {
    version: u32,
    pub(super) root_key: Digest,
    pub issued: Vec<Issued>,
    pub revoked: BTreeSet<Digest>,
}

impl Delegations {
    /// `None` if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>, SetupError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let text = match read_text(path, MAX_FILE_BYTES) {
            Ok(text) => text,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(SetupError::at(path, error)),
        };
        let malformed = |error| SetupError::at(path, error);
        match serde_json::from_str::<Versioned>(&text)
            .map_err(malformed)?
            .version
        {
            1 => Ok(Some(serde_json::from_str(&text).map_err(malformed)?)),
            other => Err(SetupError::at(
                path,
                format!("format {other} is not known to this zkmcp"),
            )),
        }
    }

    /// Adds a token to `file`, or to a new one, and forgets those that have expired.
    pub fn issue(
        file: Option<Self>,
        root: &SecretKey,
        grant: Grant,
        now: Timestamp,
    ) -> Result<(Self, DelegationToken), String> {
        let root = KeyPair::from_bytes(root.expose_seed(), Algorithm::Ed25519.into());
        let root = root.map_err(|error| error.to_string())?;
        let root_key = root.public().to_bytes().try_into();
        let root_key = Digest(root_key.map_err(|_| "the root key is not Ed25519")?);
        let empty = Self {
            version: 1,
            root_key,
            issued: Vec::new(),
            revoked: BTreeSet::new(),
        };
        let mut file = file.unwrap_or(empty);
        if file.root_key != root_key {
            return Err("it is for another root key than the one here".into());
        }
        let Grant {
            agent,
            servers,
            scopes,
            expires,
        } = grant;
        let all = Narrowing {
            agent: Some(agent.clone()),
            servers: servers.clone(),
            scopes: scopes.clone(),
            expires: Some(expires),
        };
        let token = all
            .block()
            .and_then(|block| Biscuit::builder().merge(block).build(&root)?.to_base64());
        let token = DelegationToken::new(&token.map_err(|error| error.to_string())?);
        file.issued.retain(|issued| issued.expires > now);
        file.issued.push(Issued {
            id: token.id()?,
            agent,
            servers,
            scopes,
            expires,
            standing: false,
        });
        Ok((file, token))
    }

    /// The latest standing grant of this agent's that is in force.
    pub(super) fn standing(&self, agent: &str, now: Timestamp) -> Option<&Issued> {
        self.issued.iter().rfind(|issued| {
            issued.standing
                && issued.agent == agent
                && issued.expires > now
                && !self.revoked.contains(&issued.id)
        })
    }
}
