//! People's approvals: how a call is shown to a person, the warrants that they sign, and the desk where they do.

mod desk;
mod desk_error;
mod dialog;
mod enrolling;
mod need;
mod sentence;
mod shown;
mod waiting_call;
mod webhook;

pub use desk::Desk;
pub use desk_error::DeskError;
pub(crate) use dialog::dialog;
pub use enrolling::Invitation;
pub(crate) use need::need;
pub use sentence::{every_argument, sentence};
pub(crate) use shown::ShownWarrants;
pub use waiting_call::WaitingCall;
pub use webhook::Webhook;

pub struct Approvals {
    /// For each agent.
    pub max_waiting: u32,
    /// A call that waits is answered as if it were denied.
    pub conceal: bool,
    pub webhook: Option<Webhook>,
}
