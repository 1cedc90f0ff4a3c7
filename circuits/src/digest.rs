//! Labelled SHA-256, and the 32-byte values that formats carry.

use std::{fmt, str::FromStr};

use ark_bn254::Fr;
use ark_ff::{BigInteger, PrimeField};
use rand::{RngCore, rngs::OsRng};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sha2::{Digest as _, Sha256};
use zeroize::Zeroize;

/// 32 bytes, spelt `0x` and 64 lower-case hex digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    /// SHA-256 of `zkmcp/1/LABEL` and the parts, each behind its length as eight big-endian bytes.
    pub fn labelled(label: &str, parts: &[&[u8]]) -> Self {
        let label = format!("zkmcp/1/{label}");
        let mut hash = Sha256::new();
        for part in std::iter::once(&label.as_bytes()).chain(parts) {
            hash.update((part.len() as u64).to_be_bytes());
            hash.update(part);
        }
        Self(hash.finalize().into())
    }

    pub fn random() -> Self {
        let mut bytes = [0; 32];
        OsRng.fill_bytes(&mut bytes);
        Self(bytes)
    }

    /// The last 31 bytes as a field element, which needs no reduction.
    pub fn cut(mut self) -> Element {
        self.0[0] = 0;
        Element(Fr::from_be_bytes_mod_order(&self.0))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "0x{}", hex::encode(self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Digest {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut bytes = [0; 32];
        text.strip_prefix("0x")
            .filter(|digits| !digits.bytes().any(|digit| digit.is_ascii_uppercase()))
            .and_then(|digits| hex::decode_to_slice(digits, &mut bytes).ok())
            .ok_or("expected 0x and 64 lower-case hex digits")?;
        Ok(Self(bytes))
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(de::Error::custom)
    }
}

/// A field element, spelt like a [`Digest`], big-endian and below the modulus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "Digest", into = "Digest")]
pub struct Element(pub Fr);

impl Element {
    pub fn to_bytes(self) -> [u8; 32] {
        let mut bytes = [0; 32];
        bytes.copy_from_slice(&self.0.into_bigint().to_bytes_be());
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        Some(Self(Fr::from_be_bytes_mod_order(bytes))).filter(|element| element.to_bytes() == bytes)
    }
}

impl From<Element> for Digest {
    fn from(element: Element) -> Self {
        Self(element.to_bytes())
    }
}

impl TryFrom<Digest> for Element {
    type Error = &'static str;

    fn try_from(digest: Digest) -> Result<Self, Self::Error> {
        Self::from_bytes(&digest.0).ok_or("expected a number below the modulus of the field")
    }
}

/// Secret randomness that hides a commitment. It does not print, and is zeroed when dropped.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Salt(Digest);

impl Salt {
    pub fn random() -> Self {
        Self(Digest::random())
    }

    /// A salted digest of `bytes`.
    pub fn commit(&self, label: &str, bytes: &[u8]) -> Digest {
        Digest::labelled(label, &[&self.0.0, bytes])
    }

    /// The salt for item `index`. Knowing it tells nothing of this salt or of any other item's.
    pub fn derive(&self, label: &str, index: usize) -> Element {
        self.commit(label, &(index as u64).to_be_bytes()).cut()
    }
}

impl fmt::Debug for Salt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Salt(..)")
    }
}

impl Drop for Salt {
    fn drop(&mut self) {
        self.0.0.zeroize();
    }
}
