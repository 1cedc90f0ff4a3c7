//! A gate that laptops ask over HTTP.
//!
//! On a laptop, a [`TeamGate`] stands where a [`Gate`](crate::Gate) would. It sends each call with its view of the
//! disk, and makes a permit only from an answer that `verification` has passed. At the gate, a [`FleetOffice`] puts
//! the call through the one pipeline. `protocol` has what passes between them.

mod allowance;
mod enrolled;
mod errands;
mod line;
mod office;
mod protocol;
mod reports;
mod rules;
mod store;
mod team_gate;
mod verdict;
mod verification;

pub use enrolled::{Distrust, Enrolled};
pub use line::{GateLine, LineParts};
pub use office::FleetOffice;
pub(crate) use protocol::{Errand, Tidings};
pub use protocol::{GATE_PATH, MAX_GATE_MESSAGE, Membership, Welcome, is_gate_request};
pub use rules::OfficeRules;
pub use store::LaptopStore;
pub use team_gate::{TeamGate, Unverified};
pub(crate) use verdict::Telling;
pub(crate) use verification::Verified;
