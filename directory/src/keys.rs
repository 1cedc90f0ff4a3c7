//! The Groth16 keys in a directory.

use std::path::Path;

use serde::{Deserialize, Serialize};
use zkmcp_circuits::{CIRCUIT_ID, Digest};
use zkmcp_keys::ProvingKey;
use zkmcp_prover::{Engine, Kernel, Progress, ProverError};
use zkmcp_receipt::{KeysOrigin, VerifyingKey};

use crate::{
    config::Config,
    error::{At, OperatorError},
    files::{self, MAX_SMALL_FILE, Readers},
    layout::{self, Directory},
    narrator::{LongWork, Narrator},
    version::{FirstVersion, parse_json},
};

/// `keys/verifying.json`: what the next card says of the keys.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct KeysFile {
    version: FirstVersion,
    pub circuit: Digest,
    pub verifying_key: VerifyingKey,
    pub origin: KeysOrigin,
}

impl KeysFile {
    pub fn read(directory: &Directory) -> Result<Self, OperatorError> {
        let path = directory.existing(layout::VERIFYING_KEY)?;
        let keys: Self = parse_json(&files::read(&path, MAX_SMALL_FILE)?).at(&path)?;
        if keys.circuit.to_string() != CIRCUIT_ID {
            return Err(
                "these keys are for another circuit; run `zkmcp keys build` or `keys import`",
            )
            .at(&path);
        }
        Ok(keys)
    }
}

pub fn verifying_half(key: &ProvingKey) -> Result<VerifyingKey, OperatorError> {
    VerifyingKey::new(&key.vk)
        .ok_or_else(|| OperatorError::wrong("the key has another number of public inputs"))
}

pub fn proving_key(directory: &Directory, key_id: Digest) -> Result<ProvingKey, OperatorError> {
    let path = directory.proving_key(key_id);
    let key =
        zkmcp_keys::decode(&files::read_bytes(&path, zkmcp_keys::MAX_FILE_BYTES)?).at(&path)?;
    if verifying_half(&key)?.fingerprint() != key_id {
        return Err("it is not the proving key of the card's verifying key").at(&path);
    }
    Ok(key)
}

pub fn generate(narrator: &dyn Narrator) -> Result<ProvingKey, OperatorError> {
    let _working = narrator.begin(LongWork::MakingKeys);
    zkmcp_keys::generate().map_err(OperatorError::wrong)
}

/// The keys of the card in force stay beside these. Returns their fingerprint.
pub fn store(
    directory: &Directory,
    key: &ProvingKey,
    origin: KeysOrigin,
) -> Result<Digest, OperatorError> {
    let keys = KeysFile {
        version: FirstVersion,
        circuit: CIRCUIT_ID.parse().map_err(OperatorError::wrong)?,
        verifying_key: verifying_half(key)?,
        origin,
    };
    let key_id = keys.verifying_key.fingerprint();
    files::write(
        &directory.proving_key(key_id),
        zkmcp_keys::encode(key).map_err(OperatorError::wrong)?,
        Readers::Owner,
    )?;
    files::write_json(
        &directory.file(layout::VERIFYING_KEY),
        &keys,
        Readers::Anyone,
    )?;
    Ok(key_id)
}

pub fn build_tables(
    config: &Config,
    key_id: Digest,
    narrator: &dyn Narrator,
) -> Result<(), OperatorError> {
    let advance = narrator.begin(LongWork::BuildingTables);
    open_engine(
        &config.directory,
        &config.state_dir(),
        kernel()?,
        key_id,
        &advance,
    )?;
    Ok(())
}

/// The fastest kernel that the processor has, unless `ZKMCP_KERNEL` names another.
pub fn kernel() -> Result<Kernel, OperatorError> {
    let wanted = std::env::var("ZKMCP_KERNEL").ok();
    let available = Kernel::available();
    let found = available.iter().find(|kernel| {
        wanted
            .as_ref()
            .is_none_or(|wanted| wanted.eq_ignore_ascii_case(kernel.name()))
    });
    let names = || {
        available
            .iter()
            .map(|kernel| kernel.name())
            .collect::<Vec<_>>()
            .join(" or ")
    };
    found.copied().ok_or_else(|| {
        OperatorError::Wrong(format!("on this processor ZKMCP_KERNEL can be {}", names()))
    })
}

pub fn open_engine(
    directory: &Directory,
    state_dir: &Path,
    kernel: Kernel,
    key_id: Digest,
    progress: Progress,
) -> Result<Engine, OperatorError> {
    let mut key = || {
        proving_key(directory, key_id).map_err(|failure| ProverError::Key(failure.message().into()))
    };
    Engine::open(kernel, state_dir, key_id, &mut key, progress).map_err(OperatorError::wrong)
}
