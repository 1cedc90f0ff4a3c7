//! An authenticator and its browser in software, for the tests of every crate that takes a passkey.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use ring::{
    rand::SystemRandom,
    signature::{ECDSA_P256_SHA256_ASN1_SIGNING as ES256, EcdsaKeyPair, KeyPair},
};
use serde_json::json;
use sha2::{Digest as _, Sha256};
use zkmcp_circuits::Digest;

use super::{
    Assertion, Enrolment, Passkey, RelyingParty,
    ceremony::{AAGUID_BYTES, Ceremony, HAS_CREDENTIAL, USER_PRESENT, USER_VERIFIED},
    key::CredentialKey,
};
use crate::base64url::Bytes;

/// The DER that comes before a point of P-256 in a SubjectPublicKeyInfo.
const BEFORE_THE_POINT: &[u8] = b"\x30\x59\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\
    \x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07\x03\x42\x00";

/// Its fields say what it reports, so that a test can make it misbehave.
#[doc(hidden)]
pub struct SoftAuthenticator {
    key: EcdsaKeyPair,
    passkey: Passkey,
    pub origin: String,
    pub relying_party_id: String,
    pub verifies_its_user: bool,
}

#[expect(
    clippy::expect_used,
    reason = "it serves tests, and fails only without randomness"
)]
impl SoftAuthenticator {
    pub fn es256(relying_party: &RelyingParty) -> Self {
        let random = SystemRandom::new();
        let key = EcdsaKeyPair::generate_pkcs8(&ES256, &random).expect("randomness");
        let key = EcdsaKeyPair::from_pkcs8(&ES256, key.as_ref(), &random).expect("a new key");
        let der = Bytes([BEFORE_THE_POINT, key.public_key().as_ref()].concat());
        Self {
            key,
            passkey: Passkey {
                id: Bytes(Digest::random().0.into()),
                public_key: CredentialKey::try_from(der).expect("a key of P-256"),
                relying_party: relying_party.clone(),
            },
            origin: relying_party.origin().into(),
            relying_party_id: relying_party.id().into(),
            verifies_its_user: true,
        }
    }

    pub fn passkey(&self) -> Passkey {
        self.passkey.clone()
    }

    /// It leaves out the key in COSE's form, which nothing here reads.
    pub fn enrol(&self, challenge: Digest) -> Enrolment {
        let id = self.passkey.id();
        let mut data = self.authenticator_data(HAS_CREDENTIAL);
        data.extend([0; AAGUID_BYTES]);
        data.extend((id.len() as u16).to_be_bytes());
        data.extend(id);
        Enrolment {
            public_key: self.passkey.public_key.clone(),
            authenticator_data: Bytes(data),
            client_data: Bytes(self.client_data(Ceremony::Create, challenge)),
        }
    }

    pub fn assert(&self, challenge: Digest) -> Assertion {
        let client_data = self.client_data(Ceremony::Get, challenge);
        self.sign(self.authenticator_data(0), client_data)
    }

    pub(super) fn sign(&self, authenticator_data: Vec<u8>, client_data: Vec<u8>) -> Assertion {
        let signed = [authenticator_data.as_slice(), &Sha256::digest(&client_data)].concat();
        let signature = self.key.sign(&SystemRandom::new(), &signed);
        Assertion {
            credential: self.passkey.id.clone(),
            authenticator_data: Bytes(authenticator_data),
            client_data: Bytes(client_data),
            signature: Bytes(signature.expect("randomness").as_ref().into()),
        }
    }

    fn authenticator_data(&self, mut flags: u8) -> Vec<u8> {
        flags |= USER_PRESENT;
        if self.verifies_its_user {
            flags |= USER_VERIFIED;
        }
        let mut data = Sha256::digest(&self.relying_party_id).to_vec();
        data.extend([flags, 0, 0, 0, 0]);
        data
    }

    fn client_data(&self, ceremony: Ceremony, challenge: Digest) -> Vec<u8> {
        let data = json!({
            "type": ceremony.name(),
            "challenge": URL_SAFE_NO_PAD.encode(challenge.0),
            "origin": self.origin,
            "crossOrigin": false,
        });
        data.to_string().into()
    }
}
