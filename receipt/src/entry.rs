//! An entry of the ledger. No type here has room for an argument, a name or a token.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use zkmcp_circuits::Digest;
use zkmcp_facts::Json;

use crate::{
    card::unsigned_digest,
    code::Code,
    fault::Fault,
    log_kind::{LogEvent, LogKind},
    merkle::{Frontier, leaf_hash},
    receipt::{Receipt, Second},
    signing::{PublicKey, SecretKey, Signature},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// Proved and forwarded.
    Allowed,
    Denied,
    /// Waiting for approval.
    Held,
    /// Approved by a person.
    Approved,
    /// Forwarded without a proof, in `warn` or `audit` mode.
    Unenforced,
}

impl Outcome {
    pub const ALL: [Self; 5] = [
        Self::Allowed,
        Self::Denied,
        Self::Held,
        Self::Approved,
        Self::Unenforced,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allowed => "allowed",
            Self::Denied => "denied",
            Self::Held => "held",
            Self::Approved => "approved",
            Self::Unenforced => "unenforced",
        }
    }
}

/// What came of a call that was let through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    Result,
    /// A JSON-RPC error, or a tool result with `isError`.
    Error,
    /// No answer came, or none that could be passed on.
    Lost,
    /// An answer came, and was kept from the agent.
    Withheld,
    Cancelled,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DecisionEntry {
    pub outcome: Outcome,
    /// It is also the `decisionId`.
    pub nullifier: Digest,
    pub policy_commitment: Digest,
    pub execution_commitment: Digest,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub receipt: Option<Receipt>,
    /// The nullifiers of the warrants that it spent, beyond the one that gave it its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also_spent: Vec<Digest>,
}

/// Something that a gateway or an operator did, other than decide a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Notice {
    TaintReset,
    Pinned,
    VersionChanged,
    ToolHidden,
    ToolTaints,
    PinsAccepted,
    Stripped,
    Masked,
    Marked,
    Withheld,
    Scrubbed,
    SamplingRefused,
    ElicitationLabelled,
    UrlMadeText,
    RootsGiven,
    InputTrimmed,
    MethodRefused,
    NotificationDropped,
    /// A server caused more notices than are kept.
    Flood,
    SecretSet,
    SecretUsed,
    SecretRemoved,
    ClientWrapped,
    ClientUnwrapped,
    /// A person let a withheld message through from now on, or took that back.
    Released,
    /// A person began this ledger again, after an earlier one was lost or cut short.
    BegunAgain,
}

impl std::fmt::Display for Notice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum Event {
    /// This card is in force from here on.
    Card(Box<RawValue>),
    Decision(Box<DecisionEntry>),
    Upstream {
        nullifier: Digest,
        answer: Answer,
    },
    Notice(Notice),
}

impl LogEvent for Event {
    const KIND: LogKind = LogKind::Ledger;
}

/// Each entry is signed with its place and the root before it, so an edit is found where it is.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry<E = Event> {
    pub index: u64,
    pub previous: Digest,
    pub(crate) time: Second,
    pub event: E,
    signature: Option<Signature>,
}

/// An entry as it was read, with the two digests of its canonical form.
pub(crate) struct ReadEntry<E = Event> {
    pub(crate) entry: Entry<E>,
    pub(crate) leaf: Digest,
    signed: Digest,
}

impl<E: LogEvent> Entry<E> {
    /// Adds an entry to the log that `frontier` stands for, and returns its canonical text.
    pub fn append(
        frontier: &mut Frontier,
        time: Timestamp,
        event: E,
        key: &SecretKey,
    ) -> Result<String, Fault> {
        let mut entry = Self {
            index: frontier.size(),
            previous: frontier.root(),
            time: Second::of(time),
            event,
            signature: None,
        };
        let unsigned = Json::parse(&serde_json::to_string(&entry).map_err(Self::malformed)?)
            .map_err(Self::malformed)?;
        entry.signature = Some(key.sign(unsigned_digest(E::KIND.entry_label(), &unsigned)));
        let text = Json::canonical_of(&entry).map_err(Self::malformed)?;
        frontier.push(leaf_hash(text.as_bytes()));
        Ok(text)
    }

    pub(crate) fn read(text: &str) -> Result<ReadEntry<E>, Fault> {
        let entry = serde_json::from_str(text).map_err(Self::malformed)?;
        let json = Json::parse(text).map_err(Self::malformed)?;
        Ok(ReadEntry {
            entry,
            leaf: leaf_hash(json.canonical().as_bytes()),
            signed: unsigned_digest(E::KIND.entry_label(), &json),
        })
    }

    fn malformed(why: impl ToString) -> Fault {
        Fault::malformed(E::KIND.entry_name(), why)
    }
}

impl<E: LogEvent> ReadEntry<E> {
    pub(crate) fn verify(&self, key: &PublicKey) -> Result<(), Fault> {
        let signer = E::KIND.signer();
        let verified = self
            .entry
            .signature
            .is_some_and(|signature| key.verify(signer, self.signed, &signature).is_ok());
        if verified {
            Ok(())
        } else {
            Err(Fault::Ledger(format!(
                "it was changed: the {signer}'s signature does not verify"
            )))
        }
    }
}
