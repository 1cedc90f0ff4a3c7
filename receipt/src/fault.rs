//! Why something does not verify.

use zkmcp_circuits::Digest;
use zkmcp_facts::Shown;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("it is not a well-formed {what}: {:.300}", Shown(why))]
    Malformed { what: &'static str, why: String },
    #[error(
        "it is a {what} of format version {version}, which this zkmcp does not know; upgrade zkmcp"
    )]
    Version { what: &'static str, version: u64 },
    #[error("it is for circuit {0}, which this zkmcp does not know")]
    Circuit(Digest),
    #[error("the {0}'s signature does not verify")]
    Signature(&'static str),
    #[error("the {what} of card {serial} is {found}, which is not the one that was given")]
    Pin {
        what: &'static str,
        serial: u64,
        found: Digest,
    },
    #[error("it was made under another card, whose policy commitment is {0}")]
    OtherCard(Digest),
    #[error("a receipt has 1 to 256 checks, and this one has {0}")]
    Checks(usize),
    #[error("check {check} has {found} proofs, and the card's policy has {parts} parts")]
    Parts {
        check: usize,
        found: usize,
        parts: u32,
    },
    #[error("the proof of check {check}, part {part} does not verify")]
    Proof { check: usize, part: u32 },
    #[error("the opening does not fit: {0}")]
    Opening(String),
    #[error("the call does not pass the public floor: {0}")]
    Floor(String),
    #[error("{0}")]
    Ledger(String),
}

impl Fault {
    pub(crate) fn malformed(what: &'static str, why: impl ToString) -> Self {
        Self::Malformed {
            what,
            why: why.to_string(),
        }
    }
}

/// A fault, and where in the export it is.
#[derive(Debug, thiserror::Error)]
#[error("line {line}, where entry {entry} belongs: {fault}")]
pub struct Located {
    pub line: usize,
    pub entry: u64,
    pub fault: Fault,
}
