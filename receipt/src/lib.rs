//! Cards, receipts, openings, ledger entries and checkpoints: their formats, and how to verify
//! them offline.
//!
//! This crate must not know Cedar, a private rule, an async runtime or a database. It is internal
//! to `zkmcp`: its interface is not a public API.

mod audit;
mod base64url;
mod capped;
mod card;
mod checkpoint;
mod code;
mod cosignature;
mod documents;
mod entry;
mod fault;
mod fingerprint;
mod groth16;
mod guard_log;
mod log_kind;
mod merkle;
mod opening;
mod passkey;
mod receipt;
mod sample;
mod signing;
mod team;
#[cfg(test)]
mod team_vectors;
mod verification;
mod verifier;
mod versioned;
mod warrant;
mod witnesses;
mod words;

pub use audit::{
    export::{cosigned_export_header, export_cosigned, export_footer, export_header},
    stream::Audit,
    summary::{Dated, Found, Summary, TIME_MARGIN, UnenforcedCall},
    watcher::{Logged, Watcher},
};
pub use capped::{Capped, Faults};
pub use card::{Card, CardTerms, Contribution, KeysOrigin, MAX_CARD_BYTES, OwnerSignature, Pins};
pub use checkpoint::{Checkpoint, UnverifiedCheckpoint};
pub use code::Code;
pub use cosignature::{Cosignature, WitnessKey};
pub use documents::{Document, Documents};
pub use entry::{Answer, DecisionEntry, Entry, Event, Notice, Outcome};
pub use fault::{Fault, Located};
pub use fingerprint::Fingerprint;
pub use groth16::{Proof, VerifyingKey};
pub use guard_log::{
    audit::GuardAudit,
    event::{GuardEvent, Metering, Ran, ResultSalt, Started},
    findings::{Discrepancy, GuardFindings, RanCall, UnrecordedCall},
    reading::GuardLogError,
};
pub use log_kind::{LogEvent, LogKind};
pub use merkle::{Frontier, consistency_path, leaf_hash, node_hash};
pub use opening::{Opened, Opening, SaltedNormalizer};
pub use passkey::{
    Assertion, Enrolment, PASSKEY_ALGORITHMS, Passkey, PasskeyFault, RelyingParty,
    SoftAuthenticator,
};
pub use receipt::{Proved, Receipt, ReceiptBody, verify_proofs};
pub use sample::{Drawn, Sample};
pub use signing::{PublicKey, SecretKey};
pub use team::{MAX_APPROVALS, MAX_APPROVERS, Panel, Person, Team, Uncounted, find_need};
pub use verification::{
    findings::{Findings, OpenedDecision},
    held::{Absent, HeldReceipts, LoggedReceipts},
    ledger::{Expectations, check_ledger},
    openings::read_openings,
    receipts::{check_receipts, extract_receipt},
};
pub use verifier::Verifier;
pub use warrant::{Unfit, UnsignedWarrant, Warrant, call_digest};
pub use witnesses::{
    protocol::{add_checkpoint_body, read_cosignature},
    testimony::{Seen, Testimony, WITNESS_MARGIN, Witness},
};
pub use words::{counted, facts_in_words};
pub use zkmcp_circuits::Digest;
pub use zkmcp_facts::{Call, LONGEST_WINDOW, Need, Tally};

/// The key of a receipt in `_meta`.
pub const RECEIPT_KEY: &str = "io.zkmcp/authorization-receipt";
