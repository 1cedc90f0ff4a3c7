//! The Groth16 keys of the attestation's circuit. A directory has none until it first needs them.

use std::fs;

use serde::{Deserialize, Serialize};
use zkmcp_attestation::{CIRCUIT_ID, Matrices, Prover, SHAPE, VerifyingKey};
use zkmcp_circuits::Digest;
use zkmcp_keys::ProvingKey;
use zkmcp_receipt::KeysOrigin;

use crate::{
    error::{At, OperatorError},
    files::{self, MAX_SMALL_FILE, Readers},
    layout::{self, Directory},
    narrator::{LongWork, Narrator},
    version::{FirstVersion, parse_json},
};

const TO_REPLACE: &str =
    "`zkmcp keys build --circuit attestation` makes new keys, and `keys import` takes a ceremony's";

/// `keys/attestation.json`. It is written last, so keys are in force only once they are whole.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AttestationKeysFile {
    version: FirstVersion,
    circuit: Digest,
    pub verifying_key: VerifyingKey,
    pub origin: KeysOrigin,
}

impl AttestationKeysFile {
    /// `None` if the directory has no such keys yet.
    pub fn read(directory: &Directory) -> Result<Option<Self>, OperatorError> {
        let path = directory.file(layout::ATTESTATION_KEY);
        let Some(text) = files::read_optional(&path, MAX_SMALL_FILE)? else {
            return Ok(None);
        };
        parse_json(&text).map(Some).at(&path)
    }

    pub fn proving_key(&self, directory: &Directory) -> Result<ProvingKey, OperatorError> {
        if self.circuit.to_string() != CIRCUIT_ID {
            return Err(format!("these keys are for another circuit; {TO_REPLACE}"))
                .at(&directory.file(layout::ATTESTATION_KEY));
        }
        let path = directory.attestation_proving_key(self.verifying_key.fingerprint());
        let advise = |why: &dyn std::fmt::Display| format!("{why}; {TO_REPLACE}");
        let bytes = zkmcp_gate::read_bytes(&path, zkmcp_keys::MAX_FILE_BYTES);
        let bytes = bytes.map_err(|error| advise(&error)).at(&path)?;
        let key = SHAPE
            .decode(&bytes)
            .map_err(|error| advise(&error))
            .at(&path)?;
        if VerifyingKey::new(&key.vk).at(&path)? != self.verifying_key {
            return Err(advise(
                &"it is not the proving key of keys/attestation.json",
            ))
            .at(&path);
        }
        Ok(key)
    }
}

pub struct AttestationKeys {
    pub prover: Prover,
    pub origin: KeysOrigin,
}

/// Loads the keys, or makes them if there are none. Damaged keys are never replaced unasked, since a
/// verifier may have pinned them.
pub fn open(
    directory: &Directory,
    narrator: &dyn Narrator,
) -> Result<AttestationKeys, OperatorError> {
    let file = match AttestationKeysFile::read(directory)? {
        Some(file) => file,
        None => make_first(directory, narrator)?,
    };
    Ok(AttestationKeys {
        prover: Prover::new(file.proving_key(directory)?).map_err(OperatorError::wrong)?,
        origin: file.origin,
    })
}

/// Of two processes that find no keys, the second takes those of the first.
fn make_first(
    directory: &Directory,
    narrator: &dyn Narrator,
) -> Result<AttestationKeysFile, OperatorError> {
    let _lock = lock(directory)?;
    if let Some(file) = AttestationKeysFile::read(directory)? {
        return Ok(file);
    }
    let file = store(directory, &generate(narrator)?, KeysOrigin::Local)?;
    narrator.say(format_args!(
        "Made the keys for attestations, {}, on this machine alone.",
        file.verifying_key.fingerprint()
    ));
    Ok(file)
}

pub fn generate(narrator: &dyn Narrator) -> Result<ProvingKey, OperatorError> {
    let _working = narrator.begin(LongWork::MakingKeys);
    let matrices = Matrices::build().map_err(OperatorError::wrong)?;
    zkmcp_keys::generate_for(&matrices).map_err(OperatorError::wrong)
}

/// Puts these keys in force, and removes the proving key that was. Returns their fingerprint.
pub fn replace(
    directory: &Directory,
    key: &ProvingKey,
    origin: KeysOrigin,
) -> Result<Digest, OperatorError> {
    let _lock = lock(directory)?;
    let old = AttestationKeysFile::read(directory).ok().flatten();
    let key_id = store(directory, key, origin)?.verifying_key.fingerprint();
    if let Some(old_id) = old.map(|old| old.verifying_key.fingerprint())
        && old_id != key_id
    {
        _ = fs::remove_file(directory.attestation_proving_key(old_id));
    }
    Ok(key_id)
}

fn store(
    directory: &Directory,
    key: &ProvingKey,
    origin: KeysOrigin,
) -> Result<AttestationKeysFile, OperatorError> {
    let file = AttestationKeysFile {
        version: FirstVersion,
        circuit: CIRCUIT_ID.parse().map_err(OperatorError::wrong)?,
        verifying_key: VerifyingKey::new(&key.vk).map_err(OperatorError::wrong)?,
        origin,
    };
    files::write(
        &directory.attestation_proving_key(file.verifying_key.fingerprint()),
        SHAPE.encode(key).map_err(OperatorError::wrong)?,
        Readers::Owner,
    )?;
    let path = directory.file(layout::ATTESTATION_KEY);
    files::write_json(&path, &file, Readers::Anyone)?;
    Ok(file)
}

/// It is not the directory's own lock, so that making keys holds up no `policy compile`.
fn lock(directory: &Directory) -> Result<fs::File, OperatorError> {
    files::lock(&directory.file("keys/.attestation.lock"))
}
