//! What all of a process's servers and agents share.

use std::time::Duration;

use zkmcp_gate::AnyGate;

use crate::{acceptances::Acceptances, vault::Vault};

pub struct Services {
    pub gate: AnyGate,
    pub(crate) vault: Vault,
    pub(crate) acceptances: Acceptances,
    /// For a person to answer a dialog.
    pub(crate) prompt_timeout: Duration,
}

impl Services {
    pub fn new(gate: AnyGate, vault: Vault, prompt_timeout: Duration) -> Self {
        Self {
            acceptances: Acceptances::new(gate.clone()),
            gate,
            vault,
            prompt_timeout,
        }
    }
}
