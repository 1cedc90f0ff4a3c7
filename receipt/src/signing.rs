//! Ed25519 keys. What they sign is always a labelled digest, or a checkpoint.

use std::fmt;

use ed25519_dalek::{Signer, SigningKey, VerifyingKey};
use rand::rngs::OsRng;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;
use zkmcp_circuits::Digest;

use crate::{base64url::Base64, fault::Fault, fingerprint::Fingerprint};

pub(crate) type Signature = Base64<64>;

const FILE_PREFIX: &str = "zkmcp-secret-key-";

/// It does not print, and is zeroed when dropped.
#[derive(Clone)]
pub struct SecretKey(pub(crate) SigningKey);

impl SecretKey {
    pub fn generate() -> Self {
        Self(SigningKey::generate(&mut OsRng))
    }

    pub fn to_file_text(&self) -> Zeroizing<String> {
        Zeroizing::new(format!("{FILE_PREFIX}1:{}\n", Digest(self.0.to_bytes())))
    }

    pub fn from_file_text(text: &str) -> Result<Self, Fault> {
        let malformed = || {
            Fault::malformed(
                "secret key",
                format!("expected {FILE_PREFIX}1:0x and 64 hex digits"),
            )
        };
        let versioned = text
            .trim()
            .strip_prefix(FILE_PREFIX)
            .ok_or_else(malformed)?;
        let seed: Digest = match versioned.split_once(':') {
            Some(("1", seed)) => seed.parse().map_err(|_| malformed())?,
            _ => return Err(malformed()),
        };
        Ok(Self(SigningKey::from_bytes(&seed.0)))
    }

    /// For a library that wants the key in a type of its own.
    pub fn expose_seed(&self) -> &[u8; 32] {
        self.0.as_bytes()
    }

    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.verifying_key())
    }

    pub(crate) fn sign(&self, digest: Digest) -> Signature {
        Base64(self.0.sign(&digest.0).to_bytes())
    }
}

impl fmt::Debug for SecretKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SecretKey(..)")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Base64<32>", into = "Base64<32>")]
pub struct PublicKey(pub(crate) VerifyingKey);

impl PublicKey {
    pub fn fingerprint(&self) -> Digest {
        Digest::labelled("public-key", &[self.0.as_bytes()])
    }

    pub fn short_fingerprint(&self) -> Fingerprint {
        Fingerprint::of(self.fingerprint())
    }

    /// Strictly: a signature has one valid spelling, and a weak key has none.
    pub(crate) fn verify(
        &self,
        signer: &'static str,
        digest: Digest,
        signature: &Signature,
    ) -> Result<(), Fault> {
        self.0
            .verify_strict(&digest.0, &signature.0.into())
            .map_err(|_| Fault::Signature(signer))
    }
}

/// As in a card.
impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from(Base64::from(*self)))
    }
}

impl std::str::FromStr for PublicKey {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(Base64::<32>::try_from(text.trim().to_owned())?.try_into()?)
    }
}

impl From<PublicKey> for Base64<32> {
    fn from(key: PublicKey) -> Self {
        Self(key.0.to_bytes())
    }
}

impl TryFrom<Base64<32>> for PublicKey {
    type Error = &'static str;

    fn try_from(bytes: Base64<32>) -> Result<Self, Self::Error> {
        VerifyingKey::from_bytes(&bytes.0)
            .map(Self)
            .map_err(|_| "expected an Ed25519 public key")
    }
}
