//! Atoms: field elements that each say one thing about a call.
//!
//! Text atoms lie in `[2^252, 2^252 + 2^248)` and number atoms in `[2^248, 2^249)`. So no atom is
//! the padding 0, and no text atom falls in an interval.

use ark_bn254::Fr;
use ark_ff::PrimeField;
use serde::{Deserialize, Serialize};

use crate::digest::{Digest, Element};

/// A field element other than 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "Digest", into = "Digest")]
pub struct Atom([u8; 32]);

impl Atom {
    /// Says that `name` has this `value`, in the sense that `label` gives (whole, prefix, …).
    pub fn text(label: &str, name: &str, value: &str) -> Self {
        let mut bytes = Digest::labelled(
            &format!("atom/{label}"),
            &[name.as_bytes(), value.as_bytes()],
        )
        .0;
        bytes[0] = 0x10;
        Self(bytes)
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        Element::from_bytes(bytes)
            .map(Element::to_bytes)
            .filter(|bytes| *bytes != [0; 32])
            .map(Self)
    }

    pub fn to_bytes(self) -> [u8; 32] {
        self.0
    }

    pub fn field(self) -> Fr {
        Fr::from_be_bytes_mod_order(&self.0)
    }
}

impl From<Atom> for Digest {
    fn from(atom: Atom) -> Self {
        Self(atom.0)
    }
}

impl TryFrom<Digest> for Atom {
    type Error = &'static str;

    fn try_from(digest: Digest) -> Result<Self, Self::Error> {
        Self::from_bytes(&digest.0).ok_or("expected a field element other than 0")
    }
}

/// The upper 192 bits that the number atoms of one name share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Tag(Atom);

impl Tag {
    /// The tag of a number.
    pub fn number(name: &str) -> Self {
        Self::new("tag/number", name)
    }

    /// The tag of a text's [`fingerprint`].
    pub fn fingerprint(name: &str) -> Self {
        Self::new("tag/fingerprint", name)
    }

    fn new(label: &str, name: &str) -> Self {
        let mut bytes = Digest::labelled(label, &[name.as_bytes()]).0;
        bytes[0] = 0x01;
        bytes[24..].fill(0);
        Self(Atom(bytes))
    }

    /// `tag·2^64 + value + 2^63`, so that atoms sort as their values do.
    pub fn atom(self, value: i64) -> Atom {
        let mut bytes = self.0.0;
        bytes[24..].copy_from_slice(&(value.cast_unsigned() ^ (1 << 63)).to_be_bytes());
        Atom(bytes)
    }
}

/// The last 64 bits of a text atom, as a number. A deny list is the gaps between these.
pub fn fingerprint(atom: Atom) -> i64 {
    let [.., a, b, c, d, e, f, g, h] = atom.0;
    i64::from_be_bytes([a, b, c, d, e, f, g, h])
}
