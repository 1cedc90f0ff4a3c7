//! The short name of an approver's key or passkey, for two people to compare.

use std::{fmt, str::FromStr};

use serde::{Serialize, Serializer};
use zkmcp_circuits::Digest;

/// Finding another credential with the same 96 bits is out of reach.
const DIGITS: usize = 24;
const DIGITS_IN_A_GROUP: usize = 4;

/// It is written as six groups of four hex digits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fingerprint(String);

impl Fingerprint {
    pub(crate) fn of(digest: Digest) -> Self {
        let spelt = digest.to_string();
        Self(spelt.chars().skip("0x".len()).take(DIGITS).collect())
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let groups = self.0.as_bytes().chunks(DIGITS_IN_A_GROUP);
        let groups: Vec<_> = groups.map(String::from_utf8_lossy).collect();
        f.write_str(&groups.join("-"))
    }
}

impl Serialize for Fingerprint {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// As a person types it: in either case, and with or without anything between the groups.
impl FromStr for Fingerprint {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let digits = text.replace(['-', ':', ' '], "").trim().to_lowercase();
        if digits.len() == DIGITS && digits.chars().all(|digit| digit.is_ascii_hexdigit()) {
            Ok(Self(digits))
        } else {
            Err("a fingerprint is six groups of four hex digits, and all of them are needed")
        }
    }
}
