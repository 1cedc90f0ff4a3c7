//! A token, and narrowing it.

use std::{io, path::Path};

use biscuit_auth::{
    UnverifiedBiscuit,
    builder::{BlockBuilder, Check, Term, set, string},
    error,
};
use jiff::Timestamp;
use zeroize::Zeroizing;
use zkmcp_facts::Digest;

use crate::watch::read_text;

const MAX_TOKEN_BYTES: usize = 16 << 10;
const MAX_BLOCKS: usize = 32;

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

pub(super) fn date(time: Timestamp) -> Term {
    Term::Date(time.as_second().try_into().unwrap_or_default())
}

/// Of a block, from its revocation id.
pub(super) fn fingerprint(revocation_id: &[u8]) -> Digest {
    Digest::labelled("delegation", &[revocation_id])
}

impl Narrowing {
    pub(super) fn block(&self) -> Result<BlockBuilder, error::Token> {
        let mut block = BlockBuilder::new();
        let mut add = |source: &str, value| {
            let mut check = Check::try_from(source)?;
            check.set("it", value)?;
            block.checks.push(check);
            Ok::<_, error::Token>(())
        };
        let any_of = |names: &[String]| set(names.iter().map(|name| string(name)).collect());
        if let Some(expires) = self.expires {
            add("check if time($time), $time < {it}", date(expires))?;
        }
        if let Some(agent) = &self.agent {
            add("check if caller({it})", string(agent))?;
        }
        if !self.servers.is_empty() {
            add(
                "check if server($server), {it}.contains($server)",
                any_of(&self.servers),
            )?;
        }
        if !self.scopes.is_empty() {
            add(
                "check if covered_by($scope), {it}.contains($scope)",
                any_of(&self.scopes),
            )?;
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

    pub(super) fn unverified(&self) -> Result<UnverifiedBiscuit, String> {
        if self.0.len() <= MAX_TOKEN_BYTES
            && let Ok(token) = UnverifiedBiscuit::from_base64(self.expose())
            && token.block_count() <= MAX_BLOCKS
        {
            return Ok(token);
        }
        Err(format!(
            "it is not a Biscuit of at most 16 KiB and {MAX_BLOCKS} blocks"
        ))
    }

    /// Revoking this revokes the token and all that were narrowed from it.
    pub fn id(&self) -> Result<Digest, String> {
        let blocks = self.unverified()?.revocation_identifiers();
        Ok(fingerprint(blocks.last().ok_or("it has no block")?))
    }

    /// It needs no key.
    pub fn narrow(&self, narrowing: &Narrowing) -> Result<Self, String> {
        let token = self.unverified()?;
        let text = narrowing
            .block()
            .and_then(|block| token.append(block)?.to_base64());
        let narrowed = Self::new(&text.map_err(|error| error.to_string())?);
        // It may have grown past the limits.
        narrowed.unverified()?;
        Ok(narrowed)
    }
}
