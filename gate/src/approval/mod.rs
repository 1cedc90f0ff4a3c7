//! People's approvals: how a call is shown to a person, the warrants that they sign, and the desk where they do.

mod announcement;
mod desk;
mod desk_error;
mod dialog;
mod enrolling;
mod need;
mod sentence;
mod shown;
mod wait;
mod waiting_call;
mod webhook;

use std::time::Duration;

pub(crate) use announcement::Announcement;
pub use announcement::WebhookFormat;
pub use desk::Desk;
pub use desk_error::DeskError;
pub(crate) use dialog::dialog;
pub use enrolling::Invitation;
pub(crate) use need::need;
pub use sentence::{every_argument, sentence};
pub(crate) use shown::ShownWarrants;
pub use wait::{Wait, Waited};
pub(crate) use wait::{Waits, Watch};
pub use waiting_call::WaitingCall;
pub use webhook::{Webhook, WebhookParts};

pub struct Approvals {
    /// For each agent.
    pub max_waiting: u32,
    /// A call that waits is answered as if it were denied.
    pub conceal: bool,
    /// How long a held call's caller is kept waiting for a person. `None` answers it at once.
    pub wait: Option<Duration>,
    pub webhook: Option<Webhook>,
}
