//! People's approvals: how a call is shown to a person, the warrants that they sign, and the desk where they do.

mod desk;
mod dialog;
mod sentence;
mod shown;
mod webhook;

pub use desk::{Desk, WaitingCall};
pub(crate) use dialog::dialog;
pub use sentence::{every_argument, sentence};
pub(crate) use shown::ShownWarrants;
pub use webhook::Webhook;

pub struct Approvals {
    /// For each agent.
    pub max_waiting: u32,
    /// A call that waits is answered as if it were denied.
    pub conceal: bool,
    pub webhook: Option<Webhook>,
}
