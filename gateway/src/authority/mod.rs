//! Authority that the model cannot mint: people's approvals, delegation tokens, and taint.

mod delegation;
mod desk;
mod dialog;
mod holder;
mod sentence;
mod webhook;

use std::time::Duration;

pub use delegation::{Delegations, Grant, Issued, Narrowing, Token, check_scope};
pub(crate) use delegation::{Delegator, TOKEN_KEY as DELEGATION_KEY};
pub use desk::{Desk, Request};
pub(crate) use dialog::dialog;
pub use holder::{Holder, is_over};
pub use sentence::{every_argument, sentence};
pub use webhook::Webhook;

/// Where in `_meta` a warrant, or a list of them, travels with its call.
pub(crate) const WARRANT_KEY: &str = "io.zkmcp/approval-token";

pub struct Approvals {
    /// For each agent.
    pub max_waiting: u32,
    /// A call that waits is answered as if it were denied.
    pub conceal: bool,
    /// For a person to answer through their client.
    pub prompt_timeout: Duration,
    pub webhook: Option<Webhook>,
}
