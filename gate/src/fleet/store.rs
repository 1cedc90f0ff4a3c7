//! What a laptop keeps between its processes.

use zkmcp_facts::Digest;

use super::{enrolled::Enrolled, protocol::Welcome};

/// Each error is a sentence for the operator.
pub trait LaptopStore: Send + Sync {
    /// What is stored, the first time and whenever it has changed.
    fn changed(&self) -> Result<Option<Welcome>, String>;

    /// Stores what was made of a welcome, unless another process has stored a later card.
    fn keep(&self, welcome: &Welcome, enrolled: &Enrolled) -> Result<(), String>;

    /// Keeps a request that the gate has yet to get.
    fn defer(&self, nonce: Digest, request: &[u8]) -> Result<(), String>;

    /// The nonce and the bytes of the one that has waited longest. It goes to the back of the line, so one that
    /// never gets through holds up no other.
    fn next_deferred(&self) -> Option<(Digest, Vec<u8>)>;

    fn forget(&self, nonce: Digest) -> Result<(), String>;
}
