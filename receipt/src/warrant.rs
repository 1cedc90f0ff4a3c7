//! The warrant: one person's signed approval of one agent's exact call, good once and for a short time.

use std::fmt;

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;
use zkmcp_circuits::Digest;
use zkmcp_facts::{Call, Json};

use crate::{
    card::Card,
    fault::Fault,
    receipt::Second,
    signing::{PublicKey, SecretKey, Signature},
    versioned::Versioned,
};

/// A guard remembers a spent warrant for this long, so none may live longer.
const LONGEST_WARRANT: SignedDuration = SignedDuration::from_hours(24);

/// The most that one call can need, and the most warrants that it can show.
pub const MAX_APPROVALS: u32 = 8;

const TOKEN_PREFIX: &str = "zkmcp-warrant.";
const MAX_TOKEN_BYTES: usize = 4096;

/// It says nothing until it is checked. It does not print: it is a token until it is spent.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Warrant {
    version: u32,
    id: Digest,
    agent: String,
    call: Digest,
    expires: Second,
    approver: PublicKey,
    signature: Option<Signature>,
}

/// Why a warrant does not cover a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unfit {
    #[error("it is not signed by an approver of the card")]
    Forged,
    #[error("it is for another agent")]
    OtherAgent,
    #[error("it is for another call")]
    OtherCall,
    #[error("it has expired")]
    Expired,
    #[error("it would last for more than 24 hours")]
    TooLong,
}

/// Of the server, the method, the name and all arguments.
pub fn call_digest(call: &Call) -> Result<Digest, Fault> {
    let canonical = Json::canonical_of(call).map_err(|error| Fault::malformed("call", error))?;
    Ok(Digest::labelled("call", &[canonical.as_bytes()]))
}

impl Warrant {
    pub fn sign(
        approver: &SecretKey,
        agent: &str,
        call: &Call,
        expires: Timestamp,
    ) -> Result<Self, Fault> {
        Self::sign_as(Digest::random(), approver, agent, call, expires)
    }

    /// With a given id, for test vectors.
    pub fn sign_as(
        id: Digest,
        approver: &SecretKey,
        agent: &str,
        call: &Call,
        expires: Timestamp,
    ) -> Result<Self, Fault> {
        let call = call_digest(call)?;
        let expires = Second::of(expires);
        let unsigned = Self {
            version: 1,
            id,
            agent: agent.into(),
            call,
            expires,
            approver: approver.public(),
            signature: None,
        };
        Ok(Self {
            signature: Some(approver.sign(unsigned.digest())),
            ..unsigned
        })
    }

    fn digest(&self) -> Digest {
        let expires = String::from(self.expires);
        let key = self.approver.fingerprint();
        Digest::labelled(
            "warrant",
            &[
                &self.id.0,
                self.agent.as_bytes(),
                &self.call.0,
                expires.as_bytes(),
                &key.0,
            ],
        )
    }

    pub fn to_token(&self) -> Zeroizing<String> {
        Zeroizing::new(format!(
            "{TOKEN_PREFIX}{}",
            URL_SAFE_NO_PAD.encode(serde_json::json!(self).to_string())
        ))
    }

    /// It says nothing of what is wrong, which might quote the token.
    pub fn from_token(token: &str) -> Option<Self> {
        let encoded = token
            .trim()
            .strip_prefix(TOKEN_PREFIX)
            .filter(|encoded| encoded.len() <= MAX_TOKEN_BYTES)?;
        let bytes = URL_SAFE_NO_PAD.decode(encoded).ok()?;
        let stored = Versioned::read("warrant", str::from_utf8(&bytes).ok()?).ok()?;
        match stored.version {
            1 => stored.parse().ok(),
            _ => None,
        }
    }

    /// What spending it uses up. It is also the warrant's fingerprint.
    pub fn nullifier(&self) -> Digest {
        Digest::labelled(
            "warrant-nullifier",
            &[&self.approver.fingerprint().0, &self.id.0],
        )
    }

    pub fn expires(&self) -> Timestamp {
        self.expires.0
    }

    /// The approver's name, if this lets that agent make that call in that second.
    pub fn check<'c>(
        &self,
        card: &'c Card,
        agent: &str,
        call: Digest,
        unix: i64,
    ) -> Result<&'c str, Unfit> {
        // One that came inside an opening has not been through `from_token`.
        let signed = match (self.version, &self.signature) {
            (1, Some(signature)) => self
                .approver
                .verify("approver", self.digest(), signature)
                .is_ok(),
            _ => false,
        };
        if !signed {
            return Err(Unfit::Forged);
        }
        let name = card.approver(&self.approver).ok_or(Unfit::Forged)?;
        match self.expires.0.as_second().saturating_sub(unix) {
            _ if self.agent != agent => Err(Unfit::OtherAgent),
            _ if self.call != call => Err(Unfit::OtherCall),
            ..=0 => Err(Unfit::Expired),
            left if left > LONGEST_WARRANT.as_secs() => Err(Unfit::TooLong),
            _ => Ok(name),
        }
    }
}

impl fmt::Debug for Warrant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Warrant({})", self.nullifier())
    }
}
