//! What a laptop asks its gate, and what it is answered. Each message is one JSON object.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use zkmcp_facts::{Call, Digest, DiskRefusal, OnDisk, Origin, Shown};
use zkmcp_ledger::{Sighting, WhichCall};
use zkmcp_receipt::{Answer, Code, Notice, Outcome, SaltedNormalizer};

use crate::{attempt::Prompt, mode::Mode, reasons::Reasons, refusal::Failure};

/// It has the protocol's version.
pub const GATE_PATH: &str = "/gate/v1";
/// Either way. It has room for the largest call beside the largest view of a disk.
pub const MAX_GATE_MESSAGE: usize = 64 << 20;

#[derive(Serialize, Deserialize)]
pub(super) struct Envelope {
    /// A repeat has the same one, and the same bytes.
    pub(super) nonce: Digest,
    pub(super) laptop: Sender,
    pub(super) ask: Ask,
}

/// For the fuzzer.
pub fn is_gate_request(bytes: &[u8]) -> bool {
    serde_json::from_slice::<Envelope>(bytes).is_ok()
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Sender {
    pub(super) id: Digest,
    pub(super) host: String,
    pub(super) version: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum Ask {
    /// For a [`Welcome`]. `serial` is that of the laptop's card, or 0.
    Hello {
        owner: Digest,
        serial: u64,
    },
    Authorize(Box<Application>),
    Report(Tidings),
    Errand(Errand),
}

/// One try at one call.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Application {
    /// The commitment of the card under which the laptop has read the call.
    pub(super) card: Digest,
    pub(super) serial: u64,
    pub(super) membership: Membership,
    /// How long the laptop waits. After that nothing must be spent.
    pub(super) patience_ms: u64,
    pub(super) call: Call,
    pub(super) disk: Result<OnDisk, DiskRefusal>,
    pub(super) client: String,
    pub(super) holder: String,
    pub(super) origin: Option<Origin>,
    pub(super) prompt: Prompt,
    pub(super) warrants: Vec<String>,
    pub(super) delegation: Option<String>,
    pub(super) trace_id: Option<String>,
    pub(super) tightening: Tightening,
}

/// What a laptop holds against its own call. None of it can let a call through.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Tightening {
    pub(super) mode: Mode,
    pub(super) barred: Option<Told>,
    pub(super) secret_arguments: Vec<Vec<String>>,
    pub(super) has_roots: bool,
    pub(super) needs_delegation: bool,
}

/// What a laptop keeps until the gate has it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum Tidings {
    Outcome {
        call: WhichCall,
        answer: Answer,
    },
    Notice {
        kind: Notice,
        server: String,
        detail: String,
    },
    Withheld {
        server: String,
        about: String,
        why: String,
        content: String,
        can_be_released: bool,
    },
}

/// What a gateway would ask of its own ledger. Each is safe to repeat.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum Errand {
    Taint {
        holder: String,
    },
    Progress {
        approval: Digest,
    },
    MightAllow {
        server: String,
        tools: Vec<String>,
    },
    Sight(Sighting),
    Accepted {
        after: Option<i64>,
    },
    IsReleased {
        digest: Digest,
    },
    KeepTask {
        server: String,
        id: String,
        decision: Digest,
        is_untrusted: bool,
    },
    FindTask {
        server: String,
        id: String,
    },
    Decisions {
        outcome: Option<Outcome>,
        last: u32,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Reply<T> {
    Done(T),
    Failed(Told),
}

/// The card in force, and what goes with it.
#[derive(Serialize, Deserialize)]
pub struct Welcome {
    /// The text of `card.json`.
    pub card: String,
    pub normalizer: SaltedNormalizer,
    pub membership: Membership,
}

/// What the gate's settings say of an agent. It is the gate's word, and no call runs on it alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Membership {
    pub agent: String,
    pub trusted_clients: BTreeSet<String>,
    /// How long a held call's caller is kept waiting, if at all.
    pub wait_ms: Option<u64>,
}

/// A failure, less what only the operator's log may have.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Told {
    pub(super) code: Code,
    told: String,
    reasons: Vec<String>,
}

impl From<&Failure> for Told {
    fn from(failure: &Failure) -> Self {
        Self {
            code: failure.code,
            told: failure.told.clone(),
            reasons: failure.reasons.texts().into(),
        }
    }
}

/// Neither end trusts the other's words to be short or plain.
impl From<Told> for Failure {
    fn from(
        Told {
            code,
            told,
            reasons,
        }: Told,
    ) -> Self {
        Self {
            reasons: Reasons::new(reasons),
            ..Self::new(code, format!("{:.1000}", Shown(&told)))
        }
    }
}
