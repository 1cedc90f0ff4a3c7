//! Which part of the ledger a long read is about.

use jiff::Timestamp;
use zkmcp_receipt::{Digest, Outcome};

/// Long reads go by so many positions at a time. So a slow reader holds no snapshot open against the gateways,
/// and no query grows with the ledger.
pub(crate) const PAGE: i64 = 1000;

#[derive(Clone, Default)]
pub struct Filter {
    pub nullifier: Option<Digest>,
    pub agent: Option<String>,
    pub server: Option<String>,
    pub name: Option<String>,
    pub outcome: Option<Outcome>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// Only the latest so many.
    pub last: Option<u32>,
    /// As an agent that must not know of the queue sees them: a held call is denied, and an approval is not there.
    pub conceal: bool,
}
