//! Bytes in JSON.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};

/// Unpadded base64url. The decoder refuses padding and stray bits, so there is one spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Base64<const N: usize>(pub(crate) [u8; N]);

impl<const N: usize> From<Base64<N>> for String {
    fn from(bytes: Base64<N>) -> Self {
        URL_SAFE_NO_PAD.encode(bytes.0)
    }
}

impl<const N: usize> TryFrom<String> for Base64<N> {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let bytes = URL_SAFE_NO_PAD
            .decode(text)
            .ok()
            .and_then(|bytes| bytes.try_into().ok());
        bytes
            .map(Self)
            .ok_or_else(|| format!("expected {N} bytes as unpadded base64url"))
    }
}

/// From 1 to `MOST` bytes, spelt in the same way.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Bytes<const MOST: usize>(pub(crate) Vec<u8>);

impl<const MOST: usize> Bytes<MOST> {
    pub(crate) fn new(bytes: Vec<u8>) -> Option<Self> {
        (1..=MOST).contains(&bytes.len()).then_some(Self(bytes))
    }
}

impl<const MOST: usize> From<Bytes<MOST>> for String {
    fn from(bytes: Bytes<MOST>) -> Self {
        URL_SAFE_NO_PAD.encode(bytes.0)
    }
}

impl<const MOST: usize> TryFrom<String> for Bytes<MOST> {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let bytes = URL_SAFE_NO_PAD.decode(text).ok().and_then(Self::new);
        bytes.ok_or_else(|| format!("expected 1 to {MOST} bytes as unpadded base64url"))
    }
}
