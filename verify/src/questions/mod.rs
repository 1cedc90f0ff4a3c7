//! A file for each of an auditor's questions: its flags, and its answer in words.

mod attestation;
pub(super) mod claim;
pub(super) mod floor;
pub(super) mod guard;
pub(super) mod ledger;
pub(super) mod openings;
pub(super) mod policy;
pub(super) mod receipts;
pub(super) mod witnesses;
