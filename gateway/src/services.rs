//! What all of a process's servers and agents share.

use std::{sync::Arc, time::Duration};

use zkmcp_gate::Gate;
use zkmcp_ledger::{History, Location};

use crate::{acceptances::Acceptances, vault::Vault};

pub struct Services {
    pub(crate) gate: Gate,
    pub(crate) vault: Vault,
    pub(crate) history: Arc<History>,
    pub(crate) acceptances: Acceptances,
    /// For a person to answer a dialog.
    pub(crate) prompt_timeout: Duration,
}

impl Services {
    /// `ledger` is the gate's.
    pub fn new(gate: Gate, ledger: Location, vault: Vault, prompt_timeout: Duration) -> Self {
        let history = Arc::new(History::new(ledger));
        Self {
            gate,
            vault,
            acceptances: Acceptances::new(history.clone()),
            history,
            prompt_timeout,
        }
    }
}
