//! What a sound log of a guard shows.

use std::collections::BTreeSet;

use jiff::Timestamp;
use zkmcp_circuits::Digest;

use crate::capped::Capped;

/// Beyond this many, the calls of one kind are only counted.
const MOST_LISTED: usize = 100;

/// A call in a guard's log.
#[derive(Clone, Copy, Debug)]
pub struct RanCall {
    pub entry: u64,
    pub nullifier: Digest,
    /// By the guard's clock.
    pub time: Timestamp,
}

/// Why a call that a guard ran is not one that the ledger accounts for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Discrepancy {
    /// The gateway signed its receipt, and the ledger has no allowed call with its nullifier.
    Absent,
    /// The gateway signed its receipt, and the ledger has another call under its nullifier.
    Replaced,
    /// Its receipt names a card that the auditor has not seen, so its signature cannot be checked.
    UnknownCard,
    /// The gateway did not sign what the guard wrote down.
    Unsigned,
    /// The ledger has it once, and it ran more often.
    RanAgain,
}

#[derive(Debug)]
pub struct UnrecordedCall {
    pub call: RanCall,
    pub discrepancy: Discrepancy,
}

#[derive(Debug)]
pub struct GuardFindings {
    /// The fingerprint of the guard's key.
    pub guard: Digest,
    pub servers: BTreeSet<String>,
    pub entries: u64,
    pub began: Timestamp,
    pub ended: Timestamp,
    /// The largest that a process of the guard was started with, in seconds.
    pub max_age: u64,
    /// Some process of the guard took the gateway's word for an approval.
    pub allowed_elicited: bool,
    /// The calls that it ran and the ledger has.
    pub recorded: u64,
    /// Those of `recorded` of which it does not say what came of them.
    pub unanswered: u64,
    pub unrecorded: Capped<UnrecordedCall, MOST_LISTED>,
    /// Those of `unrecorded` that an export of the ledger would lack if it was taken before the guard's.
    pub after_ledger: u64,
    /// The calls that added to a usage.
    pub metered: u64,
    /// Those of `metered` at which the guard had counted more than the gateway said.
    pub understated: Capped<RanCall, MOST_LISTED>,
}

impl GuardFindings {
    pub(super) fn new(guard: Digest) -> Self {
        Self {
            guard,
            servers: BTreeSet::new(),
            entries: 0,
            began: Timestamp::MAX,
            ended: Timestamp::MIN,
            max_age: 0,
            allowed_elicited: false,
            recorded: 0,
            unanswered: 0,
            unrecorded: Capped::default(),
            after_ledger: 0,
            metered: 0,
            understated: Capped::default(),
        }
    }

    pub fn ran(&self) -> u64 {
        self.recorded + self.unrecorded.count()
    }
}
