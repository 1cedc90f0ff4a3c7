//! The gate: a call goes in, and a decision comes out.
//!
//! [`Gate::authorize`] takes an [`Attempt`] and gives a [`Decision`]: a [`Permit`], a [`Question`] for a person, or a
//! [`Refusal`]. [`Gate::settle`] records what came of a permitted call, by its decision's id, from any process.
//! `pipeline.rs` has the way from the one to the other. A [`Guard`] decides at the server, from receipts alone, and a
//! [`Desk`] is where a person answers questions. On a joined laptop a [`TeamGate`] asks a gate elsewhere.
//!
//! This crate must not know MCP, an HTTP server, a private policy or how a proof is made: it reaches a prover only
//! through the gRPC contract. It is internal to `zkmcp`: its interface is not a public API.

mod any_gate;
mod approval;
mod attempt;
mod caller;
mod cards;
mod clock;
mod context;
mod decision;
mod delegation;
mod fleet;
mod gate;
mod guard;
mod holder;
mod metrics;
mod mode;
mod normalize;
mod opinion;
mod permit;
mod pipeline;
mod prover;
mod reasons;
mod record;
mod refusal;
mod report;
mod setup_error;
mod telling;
mod turns;
mod watch;
mod web;

pub use any_gate::AnyGate;
pub use approval::{
    Approvals, Desk, DeskError, Invitation, Wait, Waited, WaitingCall, Webhook, WebhookFormat,
    WebhookParts, every_argument, sentence,
};
pub use attempt::{Attempt, Credentials, Terms};
pub use caller::{Caller, check_agent_name};
pub use cards::{Active, CardFiles};
pub use clock::Clock;
pub use context::meter;
pub use decision::{Decision, Dialog, DialogAnswer, Held, Question};
pub use delegation::{
    DelegationToken, Delegations, Grant, Issued, Narrowing, check_scope, names_effects,
};
pub use fleet::{
    Distrust, Enrolled, FleetOffice, GATE_PATH, GateLine, LaptopStore, LineParts, MAX_GATE_MESSAGE,
    Membership, OfficeRules, TeamGate, Unverified, Welcome, is_gate_request,
};
pub use gate::{Gate, GateParts, OwnDecision};
pub use guard::{Guard, GuardParts};
pub use holder::{Holder, Launcher, host_name, is_over};
pub use metrics::{Counted, measure_witness, register_metrics};
pub use mode::Mode;
pub use permit::Permit;
pub use prover::ProverLink;
pub use reasons::Reasons;
pub use refusal::{Explanation, Failure, Refusal, blocking};
pub use setup_error::SetupError;
pub use watch::{Watched, read_bytes, read_text};
pub use web::{
    Tokens, crypto_provider, gate_client, http_client, is_loopback, root_cause, safe_url,
};

/// No code panics while it holds one of our locks, and what they guard stays whole if some did.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
