//! A ceremony's key, and what is said of where keys came from.

use std::path::Path;

use zkmcp_circuits::Matrices;
use zkmcp_directory::{OperatorError, files};
use zkmcp_keys::{Ceremony, MAX_ZKEY_BYTES, ProvingKey};
use zkmcp_receipt::{Contribution, KeysOrigin};

use crate::terminal::output::progress;

pub(super) struct NewKeys {
    pub(super) key: ProvingKey,
    pub(super) origin: KeysOrigin,
}

pub(super) fn read_zkey(path: &Path, matrices: &Matrices) -> Result<NewKeys, OperatorError> {
    let _bar = progress("Checking every point of the key", None);
    let imported = zkmcp_keys::import(&files::read_bytes(path, MAX_ZKEY_BYTES)?, matrices);
    let Ceremony { key, contributions } =
        imported.map_err(|error| OperatorError::No(format!("{}: {error}", path.display())))?;
    let contributions =
        contributions
            .into_iter()
            .map(
                |zkmcp_keys::ZkeyContribution { hash, name, beacon }| Contribution {
                    hash,
                    name,
                    beacon,
                },
            );
    Ok(NewKeys {
        key,
        origin: KeysOrigin::Ceremony {
            contributions: contributions.collect(),
        },
    })
}

pub(super) fn origin_in_words(origin: &KeysOrigin) -> String {
    match origin {
        KeysOrigin::Local => "made by one party, who could forge proofs".into(),
        KeysOrigin::Ceremony { contributions } => {
            let lines: String = contributions
                .iter()
                .zip(1..)
                .map(|(each, number)| format!("\n  contribution {number}: {each}"))
                .collect();
            format!("from a ceremony:{lines}")
        }
    }
}
