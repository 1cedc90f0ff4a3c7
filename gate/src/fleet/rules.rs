//! What a gate's own settings say to laptops.

use std::collections::BTreeSet;

#[derive(Default)]
pub struct OfficeRules {
    pub untrusted_servers: BTreeSet<String>,
    /// A guard takes a receipt to speak of the disk that the gateway sees. No laptop gets one for these.
    pub guarded_servers: BTreeSet<String>,
    /// An agent may learn which tools the policy never lets it call.
    pub hides_tools: bool,
    /// An agent may read its own past decisions.
    pub tells_decisions: bool,
}
