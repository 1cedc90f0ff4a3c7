//! The warrant: one person's signed approval of one agent's exact call, good once and for a short time.

use std::fmt;

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;
use zkmcp_circuits::Digest;
use zkmcp_facts::{Call, Json};

use crate::{
    base64url::Base64,
    card::Card,
    fault::Fault,
    passkey::{Assertion, PasskeyFault},
    receipt::Second,
    signing::{PublicKey, SecretKey, Signature},
};

/// A guard remembers a spent warrant for this long, so none may live longer.
const LONGEST_WARRANT: SignedDuration = SignedDuration::from_hours(24);

const TOKEN_PREFIX: &str = "zkmcp-warrant.";

/// The largest assertion fits.
const MAX_TOKEN_BYTES: usize = 16 << 10;

/// It says nothing until it is checked. It does not print: it is a token until it is spent.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Warrant {
    grant: Grant,
    seal: Seal,
}

/// What a warrant allows.
#[derive(Clone)]
struct Grant {
    id: Digest,
    agent: String,
    call: Digest,
    expires: Second,
}

#[derive(Clone)]
enum Seal {
    /// Version 1.
    Key {
        key: Box<PublicKey>,
        signature: Signature,
    },
    /// Version 2. It names the person and not the passkey, since a browser lets them choose one after the challenge
    /// is made.
    Passkey {
        person: String,
        assertion: Assertion,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    version: u32,
    id: Digest,
    agent: String,
    call: Digest,
    expires: Second,
    /// A key in version 1, and a name in version 2.
    approver: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    signature: Option<Signature>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    assertion: Option<Assertion>,
}

/// A warrant that a person's passkey is about to sign.
pub struct UnsignedWarrant {
    grant: Grant,
    person: String,
}

/// Why a warrant does not cover a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unfit {
    #[error("it is not signed by an approver of the card")]
    Forged,
    #[error("{0}")]
    Passkey(PasskeyFault),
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

impl Grant {
    fn new(id: Digest, agent: &str, call: &Call, expires: Timestamp) -> Result<Self, Fault> {
        Ok(Self {
            id,
            agent: agent.into(),
            call: call_digest(call)?,
            expires: Second::of(expires),
        })
    }

    fn digest(&self, label: &str, signer: &[u8]) -> Digest {
        let expires = String::from(self.expires);
        let parts = [
            &self.id.0,
            self.agent.as_bytes(),
            &self.call.0,
            expires.as_bytes(),
            signer,
        ];
        Digest::labelled(label, &parts)
    }

    fn for_key(&self, key: &PublicKey) -> Digest {
        self.digest("warrant", &key.fingerprint().0)
    }

    fn for_passkey(&self, person: &str) -> Digest {
        self.digest("passkey-warrant", person.as_bytes())
    }
}

impl UnsignedWarrant {
    /// The same parts give the same challenge, so only `id` and `expires` need to go to a browser and back.
    pub fn new(
        id: Digest,
        person: &str,
        agent: &str,
        call: &Call,
        expires: Timestamp,
    ) -> Result<Self, Fault> {
        Ok(Self {
            grant: Grant::new(id, agent, call, expires)?,
            person: person.into(),
        })
    }

    pub fn challenge(&self) -> Digest {
        self.grant.for_passkey(&self.person)
    }

    pub fn signed(self, assertion: Assertion) -> Warrant {
        let Self { grant, person } = self;
        let seal = Seal::Passkey { person, assertion };
        Warrant { grant, seal }
    }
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
        let grant = Grant::new(id, agent, call, expires)?;
        let key = approver.public();
        let seal = Seal::Key {
            signature: approver.sign(grant.for_key(&key)),
            key: key.into(),
        };
        Ok(Self { grant, seal })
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
        serde_json::from_slice(&bytes).ok()
    }

    /// What spending it uses up. It is also the warrant's fingerprint. Only what is signed goes into it: anyone can
    /// turn an ECDSA signature into a second one.
    pub fn nullifier(&self) -> Digest {
        let id = &self.grant.id.0;
        match &self.seal {
            Seal::Key { key, .. } => {
                Digest::labelled("warrant-nullifier", &[&key.fingerprint().0, id])
            }
            Seal::Passkey { person, .. } => {
                Digest::labelled("passkey-warrant-nullifier", &[person.as_bytes(), id])
            }
        }
    }

    pub fn expires(&self) -> Timestamp {
        self.grant.expires.0
    }

    /// The agent that it says it is for.
    pub fn agent(&self) -> &str {
        &self.grant.agent
    }

    /// The digest of the call that it says it is for.
    pub fn call(&self) -> Digest {
        self.grant.call
    }

    /// The approver's name, if this lets that agent make that call in that second.
    pub fn check<'c>(
        &self,
        card: &'c Card,
        agent: &str,
        call: Digest,
        unix: i64,
    ) -> Result<&'c str, Unfit> {
        let name = self.signer(card)?;
        match self.expires().as_second().saturating_sub(unix) {
            _ if self.agent() != agent => Err(Unfit::OtherAgent),
            _ if self.call() != call => Err(Unfit::OtherCall),
            ..=0 => Err(Unfit::Expired),
            left if left > LONGEST_WARRANT.as_secs() => Err(Unfit::TooLong),
            _ => Ok(name),
        }
    }

    fn signer<'c>(&self, card: &'c Card) -> Result<&'c str, Unfit> {
        match &self.seal {
            Seal::Key { key, signature } => {
                key.verify("approver", self.grant.for_key(key), signature)
                    .map_err(|_| Unfit::Forged)?;
                card.team().holder_of(key).ok_or(Unfit::Forged)
            }
            Seal::Passkey { person, assertion } => {
                let challenge = self.grant.for_passkey(person);
                match card.team().identify(assertion, challenge) {
                    Ok((name, _)) if name == person => Ok(name),
                    Ok(_) | Err(PasskeyFault::Unknown) => Err(Unfit::Forged),
                    Err(fault) => Err(Unfit::Passkey(fault)),
                }
            }
        }
    }
}

impl TryFrom<Stored> for Warrant {
    type Error = String;

    fn try_from(stored: Stored) -> Result<Self, String> {
        let seal = match (stored.version, stored.signature, stored.assertion) {
            (1, Some(signature), None) => Seal::Key {
                key: Box::new(Base64::<32>::try_from(stored.approver)?.try_into()?),
                signature,
            },
            (2, None, Some(assertion)) => Seal::Passkey {
                person: stored.approver,
                assertion,
            },
            (1 | 2, ..) => {
                return Err(
                    "a warrant has a `signature` in version 1, and an `assertion` in version 2"
                        .into(),
                );
            }
            (version, ..) => {
                let what = "warrant";
                let version = version.into();
                return Err(Fault::Version { what, version }.to_string());
            }
        };
        let grant = Grant {
            id: stored.id,
            agent: stored.agent,
            call: stored.call,
            expires: stored.expires,
        };
        Ok(Self { grant, seal })
    }
}

impl From<Warrant> for Stored {
    fn from(Warrant { grant, seal }: Warrant) -> Self {
        let unsealed = |version, approver| Self {
            version,
            id: grant.id,
            agent: grant.agent,
            call: grant.call,
            expires: grant.expires,
            approver,
            signature: None,
            assertion: None,
        };
        match seal {
            Seal::Key { key, signature } => Self {
                signature: Some(signature),
                ..unsealed(1, key.to_string())
            },
            Seal::Passkey { person, assertion } => Self {
                assertion: Some(assertion),
                ..unsealed(2, person)
            },
        }
    }
}

impl fmt::Debug for Warrant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Warrant({})", self.nullifier())
    }
}
