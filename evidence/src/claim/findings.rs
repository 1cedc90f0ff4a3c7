//! What checking a claim's proof against an export found.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Serialize;
use zkmcp_circuits::Digest;
use zkmcp_policy::Problem;
use zkmcp_receipt::{Capped, Faults, KeysOrigin};

use super::changes::FactChanges;

/// Each call of the export that was forwarded is counted in exactly one of these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ClaimCounts {
    pub proved: u64,
    /// The operator says that they fail the claim.
    pub failing: u64,
    /// The operator says that their openings were erased.
    pub pruned: u64,
    /// They ran without a receipt, so nothing can be proved of them.
    pub unenforced: u64,
    /// Their line is missing, or does not prove what it should.
    pub unproved: u64,
    /// They were allowed after the proof's checkpoint.
    pub later: u64,
}

impl ClaimCounts {
    pub fn total(&self) -> u64 {
        self.proved + self.failing + self.pruned + self.unenforced + self.unproved + self.later
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct DatedCall {
    pub id: Digest,
    pub time: Timestamp,
}

/// The calls after the last one that is not proved, up to the proof's checkpoint.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct ProvedRun {
    /// The time of the first of them.
    pub since: Timestamp,
    pub calls: u64,
}

/// What a proof says of a longer ledger than the export. None of it can be checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Beyond {
    pub entries: u64,
    pub calls: u64,
    /// Of those calls, the ones that it says fail the claim or were pruned.
    pub not_proved: u64,
}

/// What is known of the keys that the proofs are under.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ClaimKeys {
    pub fingerprint: Digest,
    /// The auditor gave it.
    pub is_pinned: bool,
    /// What the first card in the export that has them says of them.
    pub origin: Option<KeysOrigin>,
    /// Some later card has others, perhaps because these could be forged under.
    pub is_replaced: bool,
}

pub struct ClaimFindings {
    pub id: Digest,
    /// The size of the proof's checkpoint.
    pub entries: u64,
    pub keys: ClaimKeys,
    pub counts: ClaimCounts,
    pub failing: Capped<DatedCall, 100>,
    pub last_run: Option<ProvedRun>,
    pub beyond: Option<Beyond>,
    pub faults: Faults,
    /// About the claim's source.
    pub warnings: Vec<Problem>,
    /// What some cards' normalizers cannot settle, each with the serials of those cards.
    pub gaps: BTreeMap<String, BTreeSet<u64>>,
    pub fact_changes: FactChanges,
}

impl ClaimFindings {
    /// Whether every call that the export shows to have run is proved, and the proof admits of no other.
    pub fn holds(&self) -> bool {
        self.faults.is_empty()
            && self.counts.proved == self.counts.total()
            && self.beyond.is_none_or(|beyond| beyond.not_proved == 0)
    }
}
