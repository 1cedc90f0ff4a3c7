//! The two circuits: what each is pinned to, and what the source gives now.

use std::path::Path;

use clap::ValueEnum;
use serde_json::Value;
use zkmcp_directory::{
    OperatorError,
    files::{self, Readers},
};
use zkmcp_keys::Circuit;

use super::vectors;
use crate::{
    commands::exit::Exit,
    terminal::output::{progress, say},
};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum CircuitName {
    /// The circuit of receipts, and of claims over past calls
    Call,
    /// The circuit of `claim attest`
    Attestation,
}

/// A circuit as the source gives it.
pub(super) enum Built {
    Call(zkmcp_circuits::Matrices),
    Attestation(zkmcp_attestation::Matrices),
}

/// A file of the source that pins a circuit.
struct PinnedFile {
    name: &'static str,
    pinned: &'static str,
    rebuilt: Value,
}

impl CircuitName {
    pub(super) fn build(self) -> Result<Built, OperatorError> {
        match self {
            Self::Call => Ok(Built::Call(zkmcp_circuits::Matrices::build())),
            Self::Attestation => zkmcp_attestation::Matrices::build()
                .map(Built::Attestation)
                .map_err(OperatorError::wrong),
        }
    }
}

impl Built {
    pub(super) fn circuit(&self) -> &dyn Circuit {
        match self {
            Self::Call(matrices) => matrices,
            Self::Attestation(matrices) => matrices,
        }
    }

    pub(super) fn manifest(&self) -> Value {
        match self {
            Self::Call(matrices) => zkmcp_keys::manifest::describe(matrices),
            Self::Attestation(matrices) => zkmcp_attestation::manifest::describe(matrices),
        }
    }

    fn pinned_files(&self) -> Result<[PinnedFile; 2], OperatorError> {
        let _bar = progress("Rebuilding the circuit and the test vectors", None);
        let (pinned_manifest, pinned_vectors, vectors) = match self {
            Self::Call(matrices) => (
                zkmcp_keys::manifest::PINNED,
                zkmcp_keys::manifest::VECTORS,
                vectors::build(matrices),
            ),
            Self::Attestation(matrices) => (
                zkmcp_attestation::manifest::PINNED,
                zkmcp_attestation::manifest::VECTORS,
                zkmcp_attestation::manifest::vectors(matrices),
            ),
        };
        Ok([
            PinnedFile {
                name: "manifest.json",
                pinned: pinned_manifest,
                rebuilt: self.manifest(),
            },
            PinnedFile {
                name: "vectors.json",
                pinned: pinned_vectors,
                rebuilt: vectors.map_err(OperatorError::wrong)?,
            },
        ])
    }

    pub(super) fn rewrite(&self, folder: &Path) -> Exit {
        for file in self.pinned_files()? {
            let path = folder.join(file.name);
            files::write(&path, format!("{:#}\n", file.rebuilt), Readers::Anyone)?;
            say(format_args!("Wrote {}", path.display()));
        }
        Ok(0)
    }

    /// The first way in which the source differs from what is pinned.
    pub(super) fn check_pins(&self) -> Result<(), OperatorError> {
        let (id, source, folder, flag) = match self {
            Self::Call(matrices) => (matrices.id(), "circuits", "keys", ""),
            Self::Attestation(matrices) => (
                matrices.id(),
                "attestation",
                "attestation",
                " --circuit attestation",
            ),
        };
        let shape = self.circuit().shape();
        let drift = |what: String| {
            Err(OperatorError::No(format!(
                "{what}. If that is not meant, undo the change: keys, cards and proofs in use rest on what is pinned. \
                 If it is, make a new version of the circuit: add its id to the end of CIRCUITS in {source}/src/lib.rs, \
                 set VARIABLES to {}, and run `cargo run -- keys check{flag} --rewrite {folder}`. docs/circuit.md has every step.",
                shape.variables
            )))
        };
        if id.to_string() != shape.id {
            return drift(format!(
                "the source gives the circuit {id}, and {} is pinned",
                shape.id
            ));
        }
        for file in self.pinned_files()? {
            let pinned: Value = serde_json::from_str(file.pinned).unwrap_or_default();
            let mut rebuilt = file.rebuilt.as_object().into_iter().flatten();
            if let Some((key, _)) = rebuilt.find(|(key, value)| pinned.get(key) != Some(value)) {
                return drift(format!(
                    "the source no longer gives `{key}` as it is in {folder}/{}",
                    file.name
                ));
            }
        }
        Ok(())
    }
}
