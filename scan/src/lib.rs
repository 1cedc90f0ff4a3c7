//! What a server sends, read for hidden text, planted instructions and secrets. It works on JSON text,
//! in time linear in its length, and leaves alone every byte that it has no reason to change.
//!
//! This crate must not know MCP's methods, or what is done about a finding. It is internal to `zkmcp`:
//! its interface is not a public API.

mod blob;
mod cues;
mod hidden;
mod masks;
mod orders;
mod report;
mod scrub;
mod sieve;
#[cfg(test)]
mod tests;
mod view;
mod walk;

pub use cues::Suspicion;
pub use report::{Report, scan, scan_definition};
pub use scrub::{Scrubber, Unscrubbed};
pub use walk::Excess;
