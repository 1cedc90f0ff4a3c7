//! A witness's key and its cosignatures, as c2sp.org/tlog-cosignature defines them.

use std::{fmt, str::FromStr};

use base64::{Engine, engine::general_purpose::STANDARD};
use ed25519_dalek::VerifyingKey;
use jiff::Timestamp;
use serde::Deserialize;
use signed_note::{Signature, is_key_name_valid, key_id};

use crate::{fault::Fault, signing::PublicKey};

/// The signature types of c2sp.org/signed-note.
const ED25519: u8 = 1;
const ED25519_COSIGNATURE: u8 = 4;
const ML_DSA_COSIGNATURE: u8 = 6;

const MAX_NAME_BYTES: usize = 255;

/// It is read and written as a verifier key: `NAME+ID+KEY`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct WitnessKey {
    name: String,
    id: u32,
    public: PublicKey,
}

/// A witness's word that, at this time, a checkpoint was the latest that it had seen of its log.
pub struct Cosignature {
    pub time: Timestamp,
    /// As it stands in a note, with its newline.
    pub line: String,
}

impl WitnessKey {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What tells one witness from another. A cosignature does not sign its name, so anyone can
    /// copy it to another name for the same key.
    pub fn public(&self) -> &PublicKey {
        &self.public
    }

    /// The earliest of its own over a checkpoint's text. One that has its name and id and does not verify is a fault.
    pub(crate) fn find(
        &self,
        text: &str,
        signatures: &[Signature],
    ) -> Result<Option<Cosignature>, Fault> {
        let mut own = Vec::new();
        for signature in signatures {
            if signature.name() == self.name && signature.id() == self.id {
                let time = self.verify(text, signature.signature());
                own.push(Cosignature {
                    time: time.ok_or(Fault::Signature("witness"))?,
                    line: String::from_utf8_lossy(&signature.to_bytes()).into(),
                });
            }
        }
        Ok(own.into_iter().min_by_key(|cosignature| cosignature.time))
    }

    fn verify(&self, text: &str, timestamped: &[u8]) -> Option<Timestamp> {
        let (seconds, signature) = timestamped.split_first_chunk()?;
        // A witness must say when it signed, and zero means that it does not.
        let seconds = Some(i64::from_be_bytes(*seconds)).filter(|seconds| *seconds > 0)?;
        let message = format!("cosignature/v1\ntime {seconds}\n{text}");
        let signature = ed25519_dalek::Signature::from_slice(signature).ok()?;
        let key = &self.public.0;
        key.verify_strict(message.as_bytes(), &signature).ok()?;
        Timestamp::from_second(seconds).ok()
    }
}

impl FromStr for WitnessKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const SHAPE: &str =
            "expected a witness's verifier key: its name, `+`, 8 hex digits, `+` and base64";
        // Base64 has a `+` of its own.
        let parts: Vec<_> = text.trim().splitn(3, '+').collect();
        let [name, given_id, encoded] = parts[..] else {
            return Err(SHAPE);
        };
        let is_fit = name.len() <= MAX_NAME_BYTES && !name.contains(char::is_control);
        if !is_fit || !is_key_name_valid(name) {
            return Err("a witness's name has 1 to 255 bytes, and no space or control character");
        }
        let typed = STANDARD.decode(encoded).map_err(|_| SHAPE)?;
        let key = match typed.split_first() {
            Some((&ED25519_COSIGNATURE, key)) => VerifyingKey::try_from(key).ok(),
            Some((&ED25519, _)) => {
                return Err(
                    "this key is of type 1, as a log's is; ask the witness's keeper \
                     for its key for cosignatures, of type 4",
                );
            }
            Some((&ML_DSA_COSIGNATURE, _)) => {
                return Err("zkmcp cannot verify ML-DSA; ask the witness's keeper \
                     for its Ed25519 key, of type 4");
            }
            _ => None,
        };
        let key = key
            .filter(|key| !key.is_weak())
            .ok_or("it is not an Ed25519 key for cosignatures, of type 4")?;
        let id = key_id(name, &typed);
        if !given_id.eq_ignore_ascii_case(&format!("{id:08x}")) {
            return Err("its 8 hex digits are not those of its name and key; copy it again");
        }
        Ok(Self {
            name: name.into(),
            id,
            public: PublicKey(key),
        })
    }
}

impl TryFrom<String> for WitnessKey {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Display for WitnessKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let typed = [&[ED25519_COSIGNATURE][..], self.public.0.as_bytes()].concat();
        write!(
            f,
            "{}+{:08x}+{}",
            self.name,
            self.id,
            STANDARD.encode(typed)
        )
    }
}
