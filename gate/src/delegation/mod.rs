//! Delegation tokens, which are Biscuits. Every block holds only checks, on these facts of ours:
//! `time`, `caller`, `server`, and `covered_by` for each scope that covers the call.

mod check;

use std::{collections::BTreeSet, io, path::Path};

use biscuit_auth::{
    Algorithm, Biscuit, KeyPair, UnverifiedBiscuit,
    builder::{BlockBuilder, Check, Term, string},
    error,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;
use zkmcp_facts::Digest;

use crate::{setup_error::SetupError, watch::read_text};

pub(crate) use check::Delegator;

const VERSION: u32 = 1;
const MAX_TOKEN_BYTES: usize = 16 << 10;
const MAX_BLOCKS: usize = 32;
const MAX_FILE_BYTES: u64 = 32 << 20;

/// How many dots deep a scope can be.
const MAX_DEPTH: usize = 16;
/// It does not print, and is zeroed when dropped.
#[derive(Clone)]
pub struct DelegationToken(Zeroizing<String>);

/// What a block takes away. What it leaves out, it leaves as it was.
#[derive(Default)]
pub struct Narrowing {
    pub agent: Option<String>,
    pub servers: Vec<String>,
    pub scopes: Vec<String>,
    pub expires: Option<Timestamp>,
}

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
}

/// All that a gateway needs to check tokens. None of it lets anyone make one.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Delegations {
    version: u32,
    root_key: Digest,
    pub issued: Vec<Issued>,
    pub revoked: BTreeSet<Digest>,
}

pub fn check_scope(scope: &str) -> Result<String, String> {
    let is_name = |part: &str| {
        !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-/:".contains(&byte))
    };
    if scope == "*"
        || scope.len() <= 256 && scope.split('.').count() <= MAX_DEPTH && scope.split('.').all(is_name)
    {
        return Ok(scope.into());
    }
    Err("a scope is `*`, or a tool's name or the start of one up to a dot, as in `resolve` or `resolve.entity`".into())
}

fn date(time: Timestamp) -> Term {
    Term::Date(time.as_second().try_into().unwrap_or_default())
}

fn fingerprints(revocation_ids: Vec<Vec<u8>>) -> impl DoubleEndedIterator<Item = Digest> {
    revocation_ids.into_iter().map(|id| Digest::labelled("delegation", &[&id]))
}

impl Narrowing {
    fn block(&self) -> Result<BlockBuilder, error::Token> {
        let mut block = BlockBuilder::new();
        let mut add = |source: &str, value| {
            let mut check = Check::try_from(source)?;
            check.set("it", value)?;
            block.checks.push(check);
            Ok::<_, error::Token>(())
        };
        let set =
            |names: &[String]| biscuit_auth::builder::set(names.iter().map(|name| string(name)).collect());
        self.expires.map(|expires| add("check if time($time), $time < {it}", date(expires))).transpose()?;
        self.agent.as_ref().map(|agent| add("check if caller({it})", string(agent))).transpose()?;
        if !self.servers.is_empty() {
            add("check if server($server), {it}.contains($server)", set(&self.servers))?;
        }
        if !self.scopes.is_empty() {
            add("check if covered_by($scope), {it}.contains($scope)", set(&self.scopes))?;
        }
        Ok(block)
    }
}

impl DelegationToken {
    pub fn new(text: &str) -> Self {
        Self(Zeroizing::new(text.trim().into()))
    }

    pub fn read(path: &Path) -> io::Result<Self> {
        read_text(path, 2 * MAX_TOKEN_BYTES as u64).map(|text| Self::new(&Zeroizing::new(text)))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    fn unverified(&self) -> Result<UnverifiedBiscuit, String> {
        let token = (self.0.len() <= MAX_TOKEN_BYTES)
            .then(|| UnverifiedBiscuit::from_base64(self.expose()).ok())
            .flatten();
        token
            .filter(|token| token.block_count() <= MAX_BLOCKS)
            .ok_or_else(|| format!("it is not a Biscuit of at most 16 KiB and {MAX_BLOCKS} blocks"))
    }

    /// Revoking this revokes the token and all that were narrowed from it.
    pub fn id(&self) -> Result<Digest, String> {
        fingerprints(self.unverified()?.revocation_identifiers())
            .next_back()
            .ok_or_else(|| "it has no block".into())
    }

    /// It needs no key.
    pub fn narrow(&self, narrowing: &Narrowing) -> Result<Self, String> {
        let token = self.unverified()?;
        let narrowed = narrowing.block().and_then(|block| token.append(block)?.to_base64());
        let narrowed = Self::new(&narrowed.map_err(|error| error.to_string())?);
        narrowed.unverified().map(|_| narrowed)
    }
}

fn key_pair(seed: &Digest) -> Result<KeyPair, String> {
    KeyPair::from_bytes(&seed.0, Algorithm::Ed25519.into()).map_err(|error| error.to_string())
}

impl Delegations {
    pub fn read(path: &Path) -> Result<Option<Self>, SetupError> {
        let text = match read_text(path, MAX_FILE_BYTES) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            text => text.map_err(|error| SetupError::at(path, error))?,
        };
        match serde_json::from_str::<Self>(&text).map_err(|error| SetupError::at(path, error))? {
            file @ Self { version: VERSION, .. } => Ok(Some(file)),
            Self { version, .. } => {
                Err(SetupError::at(path, format!("format {version} is not known to this zkmcp")))
            }
        }
    }

    /// Adds a token to `file`, or to a new one, and forgets those that have expired.
    pub fn issue(
        file: Option<Self>,
        root: &zkmcp_receipt::SecretKey,
        grant: Grant,
        now: Timestamp,
    ) -> Result<(Self, DelegationToken), String> {
        let root = key_pair(&Digest(*root.expose_seed()))?;
        let root_key =
            Digest(root.public().to_bytes().try_into().map_err(|_| "the root key is not Ed25519")?);
        let mut file =
            file.unwrap_or(Self { version: VERSION, root_key, issued: Vec::new(), revoked: BTreeSet::new() });
        if file.root_key != root_key {
            return Err("it is for another root key than the one here".into());
        }
        let Grant { agent, servers, scopes, expires } = grant;
        let all = Narrowing {
            agent: Some(agent.clone()),
            servers: servers.clone(),
            scopes: scopes.clone(),
            expires: Some(expires),
        };
        let token = all.block().and_then(|block| Biscuit::builder().merge(block).build(&root)?.to_base64());
        let token = DelegationToken::new(&token.map_err(|error| error.to_string())?);
        file.issued.retain(|issued| issued.expires > now);
        file.issued.push(Issued { id: token.id()?, agent, servers, scopes, expires });
        Ok((file, token))
    }
}
