//! A passkey's public key, as the browser's `getPublicKey()` gives it: a SubjectPublicKeyInfo in DER.

use ring::signature::{ECDSA_P256_SHA256_ASN1, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use serde::{Deserialize, Serialize};
use spki::{
    ObjectIdentifier, SubjectPublicKeyInfoRef,
    der::{Decode, asn1::UintRef},
};

use crate::base64url::Bytes;

/// COSE's numbers for ES256, EdDSA and RS256: those whose keys every browser must be able to hand over.
pub const PASSKEY_ALGORITHMS: [i32; 3] = [-7, -8, -257];

const ELLIPTIC_CURVE: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.2.1");
const P256: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.3.1.7");
const ED25519: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.101.112");
const RSA: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.1.1");

/// An RSA key of 8,192 bits fits.
type Der = Bytes<1100>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Algorithm {
    Es256,
    EdDsa(ed25519_dalek::VerifyingKey),
    Rs256,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Der", into = "Der")]
pub(super) struct CredentialKey {
    der: Der,
    algorithm: Algorithm,
    /// What the wrapping holds.
    bare: Vec<u8>,
}

impl From<CredentialKey> for Der {
    fn from(key: CredentialKey) -> Self {
        key.der
    }
}

impl TryFrom<Der> for CredentialKey {
    type Error = &'static str;

    fn try_from(der: Der) -> Result<Self, Self::Error> {
        Self::read(der)
            .ok_or("expected a key of P-256, of Ed25519, or of RSA with 2,048 to 8,192 bits")
    }
}

impl CredentialKey {
    fn read(der: Der) -> Option<Self> {
        let info = SubjectPublicKeyInfoRef::try_from(der.0.as_slice()).ok()?;
        let bare = info.subject_public_key.as_bytes()?.to_vec();
        let algorithm = match info.algorithm.oids().ok()? {
            (ELLIPTIC_CURVE, Some(P256)) if bare.len() == 65 && bare.starts_with(&[4]) => {
                Algorithm::Es256
            }
            (ED25519, None) => Algorithm::EdDsa(bare.as_slice().try_into().ok()?),
            (RSA, None) => {
                let numbers = Vec::<UintRef>::from_der(&bare).ok()?;
                let [modulus, _exponent] = numbers.as_slice() else {
                    return None;
                };
                let is_sized = (256..=1024).contains(&modulus.as_bytes().len());
                is_sized.then_some(Algorithm::Rs256)?
            }
            _ => return None,
        };
        Some(Self {
            der,
            algorithm,
            bare,
        })
    }

    pub(super) fn der(&self) -> &[u8] {
        &self.der.0
    }

    pub(super) fn bare(&self) -> &[u8] {
        &self.bare
    }

    /// Authenticators give either of an ECDSA signature's two forms, so both verify. Nothing may be named after one.
    pub(super) fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        match self.algorithm {
            Algorithm::Es256 => UnparsedPublicKey::new(&ECDSA_P256_SHA256_ASN1, &self.bare)
                .verify(message, signature)
                .is_ok(),
            Algorithm::Rs256 => UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, &self.bare)
                .verify(message, signature)
                .is_ok(),
            Algorithm::EdDsa(key) => ed25519_dalek::Signature::from_slice(signature)
                .is_ok_and(|signature| key.verify_strict(message, &signature).is_ok()),
        }
    }
}
