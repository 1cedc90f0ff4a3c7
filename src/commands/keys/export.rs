//! `zkmcp keys export`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::Value;
use zkmcp_circuits::{CIRCUIT_ID, Fr};
use zkmcp_directory::{
    At, Directory, OperatorError,
    attestation_keys::AttestationKeysFile,
    files::{self, Readers},
    keys::KeysFile,
    layout,
};
use zkmcp_evidence::{Attestation, AttestationFault, ClaimSource};
use zkmcp_keys::export;
use zkmcp_policy::MAX_SOURCE_BYTES;
use zkmcp_receipt::{Card, Receipt};

use super::circuit::CircuitName;
use crate::{
    commands::exit::Exit,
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
    /// An attestation, whose proofs are written in the same way
    #[arg(
        long,
        value_name = "FILE",
        requires = "claim",
        conflicts_with = "receipt"
    )]
    proof: Option<PathBuf>,
    /// The claim that the attestation is of
    #[arg(long, value_name = "CLAIM.cedar", requires = "proof")]
    claim: Option<PathBuf>,
    /// The card [default: the directory's, or that of the receipt]
    #[arg(long)]
    card: Option<PathBuf>,
}

pub(super) fn run(directory: &Directory, flags: &ExportFlags) -> Exit {
    let receipt = flags.receipt.as_deref().map(read_receipt).transpose()?;
    let card = find_card(directory, flags.card.as_deref(), receipt.as_ref())?;
    let card_for = |what: &str| {
        let advice = || OperatorError::Wrong(format!("{what} needs its card; give --card"));
        card.as_ref().ok_or_else(advice)
    };
    let mut out = Folder {
        path: &flags.out,
        proofs: 0,
    };
    if let Some(receipt) = &receipt {
        write_receipt(&mut out, receipt, card_for("a receipt")?)?;
    }
    if let (Some(proof), Some(claim)) = (&flags.proof, &flags.claim) {
        write_attestation(&mut out, proof, claim, card_for("an attestation")?)?;
    } else if let Some(keys) = AttestationKeysFile::read(directory)? {
        out.write_attestation_key(&keys.verifying_key)?;
    }
    write_call_key(&out, directory, card.as_ref())?;
    for (name, circuit) in [
        ("circuit.r1cs", CircuitName::Call),
        ("attestation.r1cs", CircuitName::Attestation),
    ] {
        out.write(name, export::r1cs(circuit.build()?.circuit()))?;
    }
    Ok(0)
}

fn read_receipt(path: &Path) -> Result<Receipt, OperatorError> {
    let file = zkmcp_verify::open(path, "Reading the receipt").map_err(OperatorError::wrong)?;
    let mut documents = file.documents;
    match (documents.next().transpose().at(path)?, documents.next()) {
        (Some(only), None) => zkmcp_receipt::extract_receipt(&only.json).at(path),
        _ => Err("it must hold exactly one receipt").at(path),
    }
}

/// The one that is given, or else the receipt's if the directory has it, or else the one in force.
fn find_card(
    directory: &Directory,
    given: Option<&Path>,
    receipt: Option<&Receipt>,
) -> Result<Option<Card>, OperatorError> {
    let kept = receipt.map(|receipt| directory.archived_card(receipt.body().policy_commitment));
    let mut own = kept.into_iter().chain([directory.file(layout::CARD)]);
    let own = own.find(|path| path.exists());
    given.or(own.as_deref()).map(files::read_card).transpose()
}

fn write_call_key(
    out: &Folder,
    directory: &Directory,
    card: Option<&Card>,
) -> Result<(), OperatorError> {
    let key = match card {
        Some(card) => card.verifying_key().clone(),
        None if directory.file(layout::VERIFYING_KEY).exists() => {
            KeysFile::read(directory)?.verifying_key
        }
        None => {
            note(
                "zkmcp: there is no card here, and so no verification_key.json; give --card for one",
            );
            return Ok(());
        }
    };
    if card.is_some_and(|card| card.circuit().to_string() != CIRCUIT_ID) {
        note("zkmcp: this card is for an earlier circuit than circuit.r1cs");
    }
    let points = key.points().map_err(OperatorError::wrong)?;
    out.write_json("verification_key.json", &export::verification_key(&points))
}

fn write_receipt(out: &mut Folder, receipt: &Receipt, card: &Card) -> Result<(), OperatorError> {
    let statements = receipt.statements(card);
    let statements =
        statements.map_err(|fault| OperatorError::No(format!("the receipt: {fault}")))?;
    for (public, proof) in statements {
        out.write_proof("the receipt", &public.to_fields(), &proof.to_bytes())?;
    }
    out.remove_older_proofs();
    Ok(())
}

/// The public inputs are derived from the claim and the card, as `verify` derives them.
fn write_attestation(
    out: &mut Folder,
    path: &Path,
    claim: &Path,
    card: &Card,
) -> Result<(), OperatorError> {
    let unfit = |fault: AttestationFault| OperatorError::No(format!("the attestation: {fault}"));
    let source = ClaimSource::new(&files::read(claim, MAX_SOURCE_BYTES)?);
    let file = zkmcp_verify::open(path, "Reading the attestation").map_err(OperatorError::wrong)?;
    let documents = file.documents;
    let attestation = Attestation::open(card, &source, documents).map_err(unfit)?;
    out.write_attestation_key(attestation.verifying_key())?;
    let mut written = Ok(());
    let read = attestation.each_proof(|public, proof| {
        if written.is_ok() {
            written = out.write_proof("the attestation", &public.to_fields(), &proof);
        }
    });
    out.remove_older_proofs();
    written.and(read.map_err(unfit))
}

struct Folder<'a> {
    path: &'a Path,
    /// How many have been written.
    proofs: usize,
}

impl Folder<'_> {
    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<(), OperatorError> {
        let path = self.path.join(name);
        files::write(&path, bytes, Readers::Anyone)?;
        say(format_args!("Wrote {}", path.display()));
        Ok(())
    }

    fn write_json(&self, name: &str, json: &Value) -> Result<(), OperatorError> {
        self.write(name, format!("{json:#}\n"))
    }

    fn write_attestation_key(
        &self,
        key: &zkmcp_attestation::VerifyingKey,
    ) -> Result<(), OperatorError> {
        let points = key.points().map_err(OperatorError::wrong)?;
        self.write_json("attestation_key.json", &export::verification_key(&points))
    }

    fn write_proof(
        &mut self,
        source: &str,
        inputs: &[Fr],
        proof: &[u8],
    ) -> Result<(), OperatorError> {
        let proof = export::proof(proof)
            .map_err(|error| OperatorError::No(format!("{source}: {error}")))?;
        self.proofs += 1;
        let number = self.proofs;
        self.write_json(&format!("proof-{number}.json"), &proof)?;
        self.write_json(
            &format!("public-{number}.json"),
            &export::public_inputs(inputs),
        )
    }

    /// Those of an earlier, longer export would pass for this one's.
    fn remove_older_proofs(&self) {
        for number in self.proofs + 1.. {
            let remove = |stem| {
                std::fs::remove_file(self.path.join(format!("{stem}-{number}.json"))).is_ok()
            };
            let had_proof = remove("proof");
            let had_inputs = remove("public");
            if !had_proof && !had_inputs {
                break;
            }
        }
    }
}
