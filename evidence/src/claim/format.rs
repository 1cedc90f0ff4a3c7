//! The proof of a claim is JSON Lines: a header, and then one line for each allowed call.

use serde::{Deserialize, Serialize};
use zkmcp_circuits::Digest;
use zkmcp_facts::Shown;
use zkmcp_policy::Compiler;
use zkmcp_receipt::{Proof, SaltedNormalizer, VerifyingKey};

pub(crate) const FORMAT: &str = "zkmcp-claim-proof";

/// A call has at most 256 checks of 16 parts, which take 0.7 MiB.
pub const MAX_LINE_BYTES: usize = 1 << 20;

/// All that [`zkmcp_receipt::Documents`] takes as one object.
const MAX_HEADER_BYTES: usize = 64 << 20;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormatFault {
    #[error(
        "it is empty, as it is when `zkmcp claim prove` refuses a claim; that command says why"
    )]
    Empty,
    #[error("it does not start with the header of a claim's proof; `zkmcp claim prove` writes one")]
    NoHeader,
    #[error("it is of format version {0}, which this zkmcp does not know; upgrade zkmcp")]
    Version(u64),
    #[error("its header is damaged: {:.300}", Shown(.0))]
    Header(String),
    #[error("the facts of the ledger's cards take more than 64 MiB, which no header can hold")]
    HeaderTooLarge,
    #[error("it is a second header; write a proof with `>`, and not with `>>`")]
    SecondHeader,
    #[error("it is damaged: {:.300}", Shown(.0))]
    Line(String),
    #[error("it is larger than 1 MiB, which no call's proofs are")]
    LineTooLarge,
}

/// What says which kind of file this is, whatever its other fields are.
#[derive(Deserialize)]
struct Label {
    format: String,
    version: u64,
}

pub(crate) fn version_of(format: &str, text: &str) -> Option<u64> {
    let label: Label = serde_json::from_str(text).ok()?;
    (label.format == format).then_some(label.version)
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ClaimHeader {
    format: String,
    version: u32,
    pub compiler: Compiler,
    pub id: Digest,
    /// A signed note. There is a line for each allowed call under it.
    pub checkpoint: String,
    pub verifying_key: VerifyingKey,
    /// One for each card under the checkpoint, in order. A proof of the cards' own policies has none.
    pub normalizers: Vec<SaltedNormalizer>,
}

impl ClaimHeader {
    pub fn new(
        id: Digest,
        checkpoint: String,
        verifying_key: VerifyingKey,
        normalizers: Vec<SaltedNormalizer>,
    ) -> Self {
        Self {
            format: FORMAT.into(),
            version: 1,
            compiler: Compiler::LATEST,
            id,
            checkpoint,
            verifying_key,
            normalizers,
        }
    }

    pub fn parse(text: &str) -> Result<Self, FormatFault> {
        match version_of(FORMAT, text).ok_or(FormatFault::NoHeader)? {
            1 => serde_json::from_str(text).map_err(|error| FormatFault::Header(cause(&error))),
            other => Err(FormatFault::Version(other)),
        }
    }

    pub fn to_json(&self) -> Result<String, FormatFault> {
        let text =
            serde_json::to_string(self).map_err(|error| FormatFault::Header(cause(&error)))?;
        if text.len() > MAX_HEADER_BYTES {
            return Err(FormatFault::HeaderTooLarge);
        }
        Ok(text)
    }
}

/// What the operator says of one allowed call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "StoredLine", into = "StoredLine")]
pub struct CallLine {
    /// The index of its decision in the log.
    pub entry: u64,
    pub nullifier: Digest,
    pub result: CallResult,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CallResult {
    /// For each check, a proof for each part of the claim.
    Proved(Vec<Vec<Proof>>),
    /// Which check fails is not said: that would be more than one bit.
    Fails,
    /// Its opening was erased, so nothing can be proved of it any more.
    Pruned,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredLine {
    entry: u64,
    nullifier: Digest,
    result: ResultName,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    proofs: Option<Vec<Vec<Proof>>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ResultName {
    Proved,
    Fails,
    Pruned,
}

impl From<CallLine> for StoredLine {
    fn from(line: CallLine) -> Self {
        let (result, proofs) = match line.result {
            CallResult::Proved(proofs) => (ResultName::Proved, Some(proofs)),
            CallResult::Fails => (ResultName::Fails, None),
            CallResult::Pruned => (ResultName::Pruned, None),
        };
        Self {
            entry: line.entry,
            nullifier: line.nullifier,
            result,
            proofs,
        }
    }
}

impl TryFrom<StoredLine> for CallLine {
    type Error = &'static str;

    fn try_from(stored: StoredLine) -> Result<Self, Self::Error> {
        let result = match (stored.result, stored.proofs) {
            (ResultName::Proved, Some(proofs)) => CallResult::Proved(proofs),
            (ResultName::Fails, None) => CallResult::Fails,
            (ResultName::Pruned, None) => CallResult::Pruned,
            _ => return Err("a call that is `proved` has `proofs`, and no other has"),
        };
        Ok(Self {
            entry: stored.entry,
            nullifier: stored.nullifier,
            result,
        })
    }
}

impl CallLine {
    pub fn parse(text: &str) -> Result<Self, FormatFault> {
        if text.len() > MAX_LINE_BYTES {
            return Err(FormatFault::LineTooLarge);
        }
        serde_json::from_str(text).map_err(|error| match version_of(FORMAT, text) {
            Some(_) => FormatFault::SecondHeader,
            None => FormatFault::Line(cause(&error)),
        })
    }
}

/// Without its place, which counts from the start of the object and not of the file.
pub(crate) fn cause(error: &serde_json::Error) -> String {
    let text = error.to_string();
    let cause = text.rsplit_once(" at line ").map(|(cause, _)| cause);
    cause.unwrap_or(&text).to_owned()
}
