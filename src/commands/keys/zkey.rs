//! A ceremony's key, and what is said of where keys came from.

use std::path::Path;

use zkmcp_directory::{OperatorError, files};
use zkmcp_keys::{Ceremony, MAX_ZKEY_BYTES, ProvingKey, ZkeyContribution};
use zkmcp_receipt::{Contribution, KeysOrigin};

use super::circuit::{Built, CircuitName};
use crate::terminal::output::progress;

pub(super) struct NewKeys {
    pub(super) key: ProvingKey,
    pub(super) origin: KeysOrigin,
}

/// A file of which nothing is checked yet.
pub(super) struct Zkey<'a> {
    path: &'a Path,
    bytes: Vec<u8>,
}

impl<'a> Zkey<'a> {
    pub(super) fn read(path: &'a Path) -> Result<Self, OperatorError> {
        let bytes = files::read_bytes(path, MAX_ZKEY_BYTES)?;
        Ok(Self { path, bytes })
    }

    /// A file that is for neither is taken for the call's, and then refused with its cause.
    pub(super) fn circuit(&self) -> CircuitName {
        if zkmcp_keys::zkey_is_for(&self.bytes, zkmcp_attestation::SHAPE) {
            CircuitName::Attestation
        } else {
            CircuitName::Call
        }
    }

    pub(super) fn check(&self, built: &Built) -> Result<NewKeys, OperatorError> {
        let _bar = progress("Checking every point of the key", None);
        let Ceremony { key, contributions } = zkmcp_keys::import(&self.bytes, built.circuit())
            .map_err(|error| OperatorError::No(format!("{}: {error}", self.path.display())))?;
        let as_recorded =
            |ZkeyContribution { hash, name, beacon }| Contribution { hash, name, beacon };
        Ok(NewKeys {
            key,
            origin: KeysOrigin::Ceremony {
                contributions: contributions.into_iter().map(as_recorded).collect(),
            },
        })
    }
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
