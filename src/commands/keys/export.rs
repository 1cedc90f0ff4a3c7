//! `zkmcp keys export`.

use std::path::{Path, PathBuf};

use clap::Args;
use zkmcp_circuits::CIRCUIT_ID;
use zkmcp_directory::{
    At, Directory, OperatorError,
    attestation_keys::AttestationKeysFile,
    files::{self, Readers},
    keys::KeysFile,
    layout,
};
use zkmcp_keys::export;
use zkmcp_receipt::Receipt;

use super::circuit::CircuitName;
use crate::{
    commands::{exit::Exit, verify},
    terminal::output::{note, say},
};

#[derive(Args)]
pub(crate) struct ExportFlags {
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A receipt, or an MCP result with one, whose proofs become proof-N.json and public-N.json
    #[arg(long, value_name = "FILE")]
    receipt: Option<PathBuf>,
    /// The card [default: the directory's, or that of the receipt]
    #[arg(long)]
    card: Option<PathBuf>,
}

fn read_receipt(path: &Path) -> Result<Receipt, OperatorError> {
    let mut documents = verify::open(path, "Reading the receipt")?.documents;
    match (documents.next().transpose().at(path)?, documents.next()) {
        (Some(only), None) => zkmcp_receipt::extract_receipt(&only.json).at(path),
        _ => Err("it must hold exactly one receipt").at(path),
    }
}

pub(super) fn run(directory: &Directory, ExportFlags { out, receipt, card }: &ExportFlags) -> Exit {
    let receipt = receipt.as_deref().map(read_receipt).transpose()?;
    let kept = receipt
        .as_ref()
        .map(|receipt| directory.archived_card(receipt.body().policy_commitment));
    let own = || {
        kept.into_iter()
            .chain([directory.file(layout::CARD)])
            .find(|path| path.exists())
    };
    let card = card
        .clone()
        .or_else(own)
        .as_deref()
        .map(files::read_card)
        .transpose()?;
    let mut files = Vec::new();
    if let Some(receipt) = receipt {
        let card = card
            .as_ref()
            .ok_or_else(|| OperatorError::wrong("a receipt needs its card; give --card"))?;
        let unfit = |why: &dyn std::fmt::Display| OperatorError::No(format!("the receipt: {why}"));
        for ((public, proof), number) in receipt
            .statements(card)
            .map_err(|fault| unfit(&fault))?
            .iter()
            .zip(1..)
        {
            files.push((
                format!("proof-{number}.json"),
                export::proof(&proof.to_bytes()).map_err(|error| unfit(&error))?,
            ));
            files.push((
                format!("public-{number}.json"),
                export::public_inputs(&public.to_fields()),
            ));
        }
        remove_proofs(out, files.len() / 2 + 1);
    }
    let key = match &card {
        Some(card) => Some(card.verifying_key().clone()),
        None if directory.file(layout::VERIFYING_KEY).exists() => {
            Some(KeysFile::read(directory)?.verifying_key)
        }
        None => None,
    };
    match key {
        Some(key) => files.insert(
            0,
            (
                "verification_key.json".into(),
                export::verification_key(&key.points().map_err(OperatorError::wrong)?),
            ),
        ),
        None => note(
            "zkmcp: there is no card here, and so no verification_key.json; give --card for one",
        ),
    }
    if card.is_some_and(|card| card.circuit().to_string() != CIRCUIT_ID) {
        note("zkmcp: this card is for an earlier circuit than circuit.r1cs");
    }
    if let Some(keys) = AttestationKeysFile::read(directory)? {
        let key = keys.verifying_key.points().map_err(OperatorError::wrong)?;
        files.push((
            "attestation_key.json".into(),
            export::verification_key(&key),
        ));
    }
    let texts = files
        .into_iter()
        .map(|(name, json)| (name, format!("{json:#}\n").into_bytes()));
    let r1cs = |name: CircuitName| name.build().map(|built| export::r1cs(built.circuit()));
    for (name, bytes) in [
        ("circuit.r1cs".into(), r1cs(CircuitName::Call)?),
        ("attestation.r1cs".into(), r1cs(CircuitName::Attestation)?),
    ]
    .into_iter()
    .chain(texts)
    {
        files::write(&out.join(&name), bytes, Readers::Anyone)?;
        say(format_args!("Wrote {}", out.join(name).display()));
    }
    Ok(0)
}

/// Those of an earlier, longer receipt would pass for this one's.
fn remove_proofs(folder: &Path, first: usize) {
    for number in first.. {
        let remove =
            |stem| std::fs::remove_file(folder.join(format!("{stem}-{number}.json"))).is_ok();
        let had_proof = remove("proof");
        let had_inputs = remove("public");
        if !had_proof && !had_inputs {
            break;
        }
    }
}
