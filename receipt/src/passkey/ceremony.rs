//! What the browser and the authenticator say of the occasion on which a passkey was made or used.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde::Deserialize;
use sha2::{Digest as _, Sha256};
use zkmcp_circuits::Digest;

use super::relying_party::RelyingParty;

pub(super) const USER_PRESENT: u8 = 1;
pub(super) const USER_VERIFIED: u8 = 1 << 2;
const BACKUP_ELIGIBLE: u8 = 1 << 3;
const BACKED_UP: u8 = 1 << 4;
pub(super) const HAS_CREDENTIAL: u8 = 1 << 6;

/// The hash of the relying party's id, the flags, and a counter of four bytes.
const HEAD_BYTES: usize = 37;

/// The authenticator's model, which comes before a new credential.
pub(super) const AAGUID_BYTES: usize = 16;

/// Why an assertion or an enrolment is not taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PasskeyFault {
    #[error("the passkey is not an approver's in the card")]
    Unknown,
    #[error("the passkey's answer is not well formed")]
    Malformed,
    #[error("the passkey's signature does not verify")]
    Signature,
    #[error("the passkey answered another kind of request")]
    Kind,
    #[error("the passkey answered another challenge")]
    Challenge,
    #[error("the passkey was used at another origin")]
    Origin,
    #[error("the passkey was used inside another site's page")]
    Framed,
    #[error("the passkey answered another relying party")]
    RelyingParty,
    #[error("the passkey did not find its user present")]
    Absent,
    #[error("the passkey did not verify its user, by a PIN, a fingerprint or a face")]
    Unverified,
}

#[derive(Clone, Copy)]
pub(super) enum Ceremony {
    Create,
    Get,
}

/// Browsers may add members, so unknown ones pass. A repeated one does not.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ClientData {
    #[serde(rename = "type")]
    kind: String,
    challenge: String,
    origin: String,
    #[serde(default)]
    cross_origin: bool,
    top_origin: Option<String>,
}

impl ClientData {
    fn read(bytes: &[u8]) -> Option<Self> {
        let text = str::from_utf8(bytes).ok()?;
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        // Serde would also take a list of the members' values.
        let is_object = text.trim_start().starts_with('{');
        serde_json::from_str(text).ok().filter(|_| is_object)
    }
}

impl Ceremony {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Create => "webauthn.create",
            Self::Get => "webauthn.get",
        }
    }

    pub(super) fn check(
        self,
        client_data: &[u8],
        authenticator_data: &[u8],
        relying_party: &RelyingParty,
        challenge: Digest,
    ) -> Result<(), PasskeyFault> {
        let must = |holds: bool, fault| if holds { Ok(()) } else { Err(fault) };
        let client = ClientData::read(client_data).ok_or(PasskeyFault::Malformed)?;
        must(client.kind == self.name(), PasskeyFault::Kind)?;
        let expected = URL_SAFE_NO_PAD.encode(challenge.0);
        must(client.challenge == expected, PasskeyFault::Challenge)?;
        must(
            client.origin == relying_party.origin(),
            PasskeyFault::Origin,
        )?;
        let is_framed = client.cross_origin || client.top_origin.is_some();
        must(!is_framed, PasskeyFault::Framed)?;

        let flags = flags(authenticator_data)?;
        let hash = Sha256::digest(relying_party.id());
        must(
            authenticator_data.starts_with(&hash),
            PasskeyFault::RelyingParty,
        )?;
        must(flags & USER_PRESENT != 0, PasskeyFault::Absent)?;
        must(flags & USER_VERIFIED != 0, PasskeyFault::Unverified)?;
        let backup = flags & (BACKUP_ELIGIBLE | BACKED_UP);
        must(backup != BACKED_UP, PasskeyFault::Malformed)
    }
}

fn flags(authenticator_data: &[u8]) -> Result<u8, PasskeyFault> {
    match authenticator_data.first_chunk::<HEAD_BYTES>() {
        Some([.., flags, _, _, _, _]) => Ok(*flags),
        None => Err(PasskeyFault::Malformed),
    }
}

/// The id of the credential that an authenticator has just made.
pub(super) fn new_credential(authenticator_data: &[u8]) -> Result<&[u8], PasskeyFault> {
    let has_one = flags(authenticator_data)? & HAS_CREDENTIAL != 0;
    let read = || {
        let attested = authenticator_data.get(HEAD_BYTES + AAGUID_BYTES..)?;
        let (length, rest) = attested.split_first_chunk()?;
        rest.get(..u16::from_be_bytes(*length).into())
    };
    read().filter(|_| has_one).ok_or(PasskeyFault::Malformed)
}
