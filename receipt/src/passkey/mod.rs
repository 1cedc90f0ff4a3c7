//! Passkeys: WebAuthn credentials whose assertions anyone can check offline, against a card.

mod ceremony;
mod key;
mod relying_party;
mod soft;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use zkmcp_circuits::Digest;

pub use ceremony::PasskeyFault;
pub use key::PASSKEY_ALGORITHMS;
pub use relying_party::RelyingParty;
pub use soft::SoftAuthenticator;

use crate::{base64url::Bytes, fingerprint::Fingerprint};
use ceremony::Ceremony;
use key::CredentialKey;

/// WebAuthn lets no credential's id be longer.
type CredentialId = Bytes<1023>;
type ClientData = Bytes<2048>;

/// A person's passkey, with all that it takes to check its assertions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Passkey {
    id: CredentialId,
    public_key: CredentialKey,
    relying_party: RelyingParty,
}

/// What `navigator.credentials.get` gave. It says nothing until it is checked.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Assertion {
    credential: CredentialId,
    authenticator_data: Bytes<1024>,
    client_data: ClientData,
    signature: Bytes<1024>,
}

/// What `navigator.credentials.create` gave. No attestation is asked for, so nothing in it is signed.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Enrolment {
    /// From `getPublicKey()`.
    public_key: CredentialKey,
    /// From `getAuthenticatorData()`. It holds the credential's id and key.
    authenticator_data: Bytes<4096>,
    client_data: ClientData,
}

impl Assertion {
    /// The id of the passkey that it says it is from.
    pub fn credential(&self) -> &[u8] {
        &self.credential.0
    }
}

impl Passkey {
    /// The steps of WebAuthn's "Registering a New Credential", with no attestation.
    pub fn enrol(
        enrolment: &Enrolment,
        relying_party: &RelyingParty,
        challenge: Digest,
    ) -> Result<Self, PasskeyFault> {
        let data = &enrolment.authenticator_data.0;
        Ceremony::Create.check(&enrolment.client_data.0, data, relying_party, challenge)?;
        let id = ceremony::new_credential(data)?.to_vec();
        Ok(Self {
            id: Bytes::new(id).ok_or(PasskeyFault::Malformed)?,
            public_key: enrolment.public_key.clone(),
            relying_party: relying_party.clone(),
        })
    }

    /// The steps of WebAuthn's "Verifying an Authentication Assertion". The signature's counter is not looked at:
    /// synced passkeys keep it at zero, and an offline verifier has no earlier one.
    pub(crate) fn verify(
        &self,
        assertion: &Assertion,
        challenge: Digest,
    ) -> Result<(), PasskeyFault> {
        let data = &assertion.authenticator_data.0;
        let client_data = &assertion.client_data.0;
        let signed = [data.as_slice(), &Sha256::digest(client_data)].concat();
        if !self.public_key.verifies(&signed, &assertion.signature.0) {
            return Err(PasskeyFault::Signature);
        }
        Ceremony::Get.check(client_data, data, &self.relying_party, challenge)
    }

    pub(crate) fn is_named_by(&self, assertion: &Assertion) -> bool {
        self.id == assertion.credential
    }

    /// The same bytes however the key is wrapped, so that no key stands for two people.
    pub(crate) fn bare_key(&self) -> &[u8] {
        self.public_key.bare()
    }

    pub fn id(&self) -> &[u8] {
        &self.id.0
    }

    pub fn relying_party(&self) -> &RelyingParty {
        &self.relying_party
    }

    /// It covers all that the owner signs of a passkey.
    pub fn fingerprint(&self) -> Fingerprint {
        let parts = [
            self.id(),
            self.public_key.der(),
            self.relying_party.origin().as_bytes(),
            self.relying_party.id().as_bytes(),
        ];
        Fingerprint::of(Digest::labelled("passkey", &parts))
    }
}
