//! The bodies of `add-checkpoint` and of its answer, as c2sp.org/tlog-witness defines them.

use base64::{Engine, engine::general_purpose::STANDARD};
use signed_note::Signature;
use zkmcp_circuits::Digest;

use crate::{
    checkpoint::Checkpoint,
    cosignature::{Cosignature, WitnessKey},
    fault::Fault,
};

/// `proof` shows that the signed checkpoint `note` extends the first `old` entries.
pub fn add_checkpoint_body(old: u64, proof: &[Digest], note: &str) -> String {
    let mut body = format!("old {old}\n");
    for hash in proof {
        STANDARD.encode_string(hash.0, &mut body);
        body.push('\n');
    }
    format!("{body}\n{note}")
}

/// The witness's cosignature among the lines of its answer. Those of other keys are ignored.
pub fn read_cosignature(
    witness: &WitnessKey,
    checkpoint: &Checkpoint,
    answer: &str,
) -> Result<Option<Cosignature>, Fault> {
    let lines = answer.lines().map(str::as_bytes);
    let signatures: Vec<_> = lines.flat_map(Signature::from_bytes).collect();
    witness.find(&checkpoint.text(), &signatures)
}
