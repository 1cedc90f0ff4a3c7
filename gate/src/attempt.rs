//! What goes into the gate: a call, who makes it, and what came with it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use zkmcp_facts::{Call, Digest, Disk, DiskRefusal, LaptopMark, OnDisk, Origin};
use zkmcp_ledger::Request;

use crate::{caller::Caller, delegation::DelegationToken, mode::Mode, refusal::Failure};

/// One try at one call.
#[derive(Clone)]
pub struct Attempt {
    pub call: Call,
    pub caller: Arc<Caller>,
    pub credentials: Credentials,
    /// Why no mode may let it through. If its message was malformed, `call` only quotes that, for the record.
    pub barred: Option<Failure>,
    /// The keys of each argument that a secret goes into. Such a call needs a proof in every mode.
    pub secret_arguments: Vec<Vec<String>>,
    /// The server has been told of other folders to start relative paths from, so a fact's `base` may be wrong.
    pub has_roots: bool,
    /// For the log.
    pub trace_id: Option<String>,
    /// For the opening.
    pub origin: Option<Origin>,
    /// The name that its client goes by, for the team's list of laptops. It is empty if there is none.
    pub client: String,
    pub(crate) prompt: Prompt,
    pub(crate) laptop: Option<Arc<FromLaptop>>,
}

/// What a call has with it that a joined laptop has sent.
pub(crate) struct FromLaptop {
    pub(crate) mark: LaptopMark,
    pub(crate) request: Request,
    /// The commitment of the card under which the laptop has looked at its disk, and will verify the receipt.
    pub(crate) card: Digest,
    /// It takes the place of a look at our own.
    pub(crate) disk: Result<OnDisk, DiskRefusal>,
    pub(crate) is_of_known_server: bool,
}

/// What a call shows beside its arguments. None of it has been checked.
#[derive(Clone, Default)]
pub struct Credentials {
    /// Each as its token.
    pub warrants: Vec<String>,
    pub delegation: Option<DelegationToken>,
    /// For a guard, as JSON.
    pub receipt: Option<String>,
    /// For a guard, as [`Permit::opening_for_guard`](crate::Permit::opening_for_guard) wrote it.
    pub opening: Option<String>,
}

/// Where a call stands with asking the person at its client.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Prompt {
    Impossible,
    Possible,
    /// The dialog was dismissed, or the client showed none.
    Dismissed,
    Approved,
    Declined,
    TooLate,
    /// The client can be told to ask with a prompt of its own, whose answer we never learn.
    ClientCanAsk,
    /// It will be told to, if the policy allows the call then.
    ClientWillAsk,
}

/// How the calls to one server are decided.
pub struct Terms {
    pub mode: Mode,
    pub disk: Disk,
    /// What comes back from it taints the agent.
    pub untrusted: bool,
}

impl Attempt {
    pub fn new(call: Call, caller: Arc<Caller>) -> Self {
        Self {
            call,
            caller,
            credentials: Credentials::default(),
            barred: None,
            secret_arguments: Vec::new(),
            has_roots: false,
            trace_id: None,
            origin: None,
            client: String::new(),
            prompt: Prompt::Impossible,
            laptop: None,
        }
    }

    /// Says that the person at its client can be shown a [`Dialog`](crate::Dialog), if they have not been yet.
    pub fn allow_dialog(&mut self) {
        // Such an approval has no signature, and so does not cover a secret.
        if self.secret_arguments.is_empty() && !self.was_in_dialog() {
            self.prompt = Prompt::Possible;
        }
    }

    /// Says that the client will ask its user before it runs the call, if the permit says that it must.
    pub fn allow_prompt(&mut self) {
        self.prompt = Prompt::ClientCanAsk;
    }

    pub fn was_in_dialog(&self) -> bool {
        matches!(
            self.prompt,
            Prompt::Dismissed | Prompt::Approved | Prompt::Declined | Prompt::TooLate
        )
    }
}
