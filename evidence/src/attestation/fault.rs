//! Why a file does not attest a claim.

use std::io;

use zkmcp_circuits::Digest;
use zkmcp_facts::Shown;

use crate::claim::compiled::CompileFault;

#[derive(Debug, thiserror::Error)]
pub enum AttestationFault {
    /// Its start is no JSON, or could not be read.
    #[error(transparent)]
    Unreadable(io::Error),
    #[error(
        "it is empty, as it is when `zkmcp claim attest` refuses a claim; that command says why"
    )]
    Empty,
    #[error("it is a proof about past calls, which is checked against a ledger: give --ledger")]
    OfPastCalls,
    #[error("it does not start with the header of an attestation; `zkmcp claim attest` writes one")]
    NoHeader,
    #[error("it is of format version {0}, which this zkmcp does not know; upgrade zkmcp")]
    Version(u64),
    #[error("its header is damaged: {:.300}", Shown(.0))]
    Header(String),
    #[error("it is about the card {0}, and not about this one; each card needs its own")]
    OtherCard(Digest),
    #[error("the card's owner did not sign it, or its header was changed since")]
    Signature,
    #[error("it is for the circuit {0}, which this zkmcp does not know; upgrade zkmcp")]
    Circuit(Digest),
    #[error(
        "its leaves do not account for all that the card holds, so a hidden rule that allows \
         everything could not be ruled out"
    )]
    OtherRoot,
    #[error("its facts are not the card's")]
    OtherFacts,
    #[error("the card reads calls by version 1 of the normalizer, which misses some readings")]
    OldFacts,
    #[error(transparent)]
    Compile(#[from] CompileFault),
    #[error("it was made for another claim, or for another text of this one")]
    OtherClaim,
    #[error("it names part {0} of the policy, which the card does not have")]
    NoSuchPart(u32),
    #[error("its header does not put each leaf to each goal of the claim, once")]
    Plan,
    #[error("its verifying key cannot be used: {0}")]
    Key(String),
    #[error("{:.300}", Shown(.0))]
    Line(String),
    #[error("it ends before the proof for leaf {leaf} and goal {goal}: it was cut short")]
    CutShort { goal: usize, leaf: usize },
    #[error(
        "line {line} is not the proof for leaf {leaf} and goal {goal}: a line was dropped, added or moved"
    )]
    OutOfPlace {
        line: usize,
        goal: usize,
        leaf: usize,
    },
    #[error("it goes on after its last proof; write an attestation with `>`, and not with `>>`")]
    TooLong,
    #[error("the proof on line {0} does not verify")]
    InvalidProof(usize),
}
