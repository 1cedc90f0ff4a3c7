//! The evidence that takes Cedar to check: its formats, and how to verify them offline.
//!
//! This crate must not know a ledger's database, a prover or a server. It is internal to `zkmcp`:
//! its interface is not a public API.

mod attestation;
mod claim;
mod review;

pub use attestation::{
    attesting::{Attesting, AttestingError, AttestingKeys},
    check::{Attestation, Attested},
    claim::LoweredClaim,
    fault::AttestationFault,
    format::is_attestation,
};
pub use claim::{
    changes::FactChanges,
    check::{ClaimCheck, ClaimRefusal},
    compiled::{ClaimSource, ClaimTree, CompileFault, CompiledClaim},
    findings::{Beyond, ClaimCounts, ClaimFindings, ClaimKeys, DatedCall, ProvedRun},
    format::{CallLine, CallResult, ClaimHeader, FormatFault, MAX_LINE_BYTES},
    statement::{Claimed, Failure, Target, witnesses},
};
pub use review::{Disclosure, MAX_DISCLOSURE_BYTES, ReviewFault, Reviewed};
