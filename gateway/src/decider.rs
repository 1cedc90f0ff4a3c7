//! Who decides the calls to one server.

use std::{sync::Arc, time::Duration};

use tokio_util::sync::CancellationToken;
use zkmcp_facts::Digest;
use zkmcp_gate::{Attempt, Caller, Decision, Failure, Guard, Mode, Permit, Refusal, Wait};
use zkmcp_receipt::{Answer, ResultSalt};

use crate::{
    services::Services,
    settings::Settings,
    wire::{Allowed, frame::MAX_MESSAGE_BYTES},
};

#[derive(Clone)]
pub enum Decider {
    /// Beside the agent: a gate, which has calls proved.
    Gate {
        services: Arc<Services>,
        settings: Arc<Settings>,
    },
    /// Beside the server: a guard, which checks the receipts that calls come with.
    Guard { guard: Arc<Guard>, server: String },
    /// For reading a server's lists. No call goes through.
    Nobody { server: String },
}

impl Decider {
    pub(crate) async fn authorize(
        &self,
        attempt: Attempt,
        cancelled: &CancellationToken,
    ) -> Decision {
        match self {
            Self::Gate { services, settings } => {
                services
                    .gate
                    .authorize(attempt, &settings.terms, cancelled)
                    .await
            }
            Self::Guard { guard, .. } => guard.clone().authorize(attempt).await,
            Self::Nobody { .. } => {
                Decision::Refusal(Refusal::new(Failure::denied(), Digest::random()))
            }
        }
    }

    /// `None` if this caller's held call is answered at once.
    pub(crate) fn wait(&self, caller: &Caller) -> Option<Wait<'_>> {
        self.services()?.gate.wait(&caller.agent, Duration::MAX)
    }

    pub(crate) fn stop_waiting(&self) {
        if let Some(services) = self.services() {
            services.gate.stop_waiting();
        }
    }

    /// Only a guard logs a hash of what its server answers.
    pub(crate) fn result_salt(&self, permit: &Permit) -> Option<ResultSalt> {
        matches!(self, Self::Guard { .. }).then(|| permit.result_salt())
    }

    pub(crate) fn settle(&self, decision: Digest, answer: Answer, result: Option<Digest>) {
        match self {
            Self::Gate { services, .. } => services.gate.settle(decision, answer),
            Self::Guard { guard, .. } => guard.settle(decision, answer, result),
            Self::Nobody { .. } => {}
        }
    }

    pub(crate) fn server(&self) -> &str {
        match self {
            Self::Gate { settings, .. } => &settings.server,
            Self::Guard { server, .. } | Self::Nobody { server } => server,
        }
    }

    pub(crate) fn services(&self) -> Option<&Arc<Services>> {
        match self {
            Self::Gate { services, .. } => Some(services),
            Self::Guard { .. } | Self::Nobody { .. } => None,
        }
    }

    pub(crate) fn settings(&self) -> Option<&Settings> {
        match self {
            Self::Gate { settings, .. } => Some(settings),
            Self::Guard { .. } | Self::Nobody { .. } => None,
        }
    }

    /// What a gateway sends a guard has a receipt and an opening on top of what the client sent.
    pub(crate) fn message_limit(&self) -> usize {
        match self {
            Self::Guard { .. } => MAX_MESSAGE_BYTES + MAX_MESSAGE_BYTES / 2,
            Self::Gate { .. } | Self::Nobody { .. } => MAX_MESSAGE_BYTES,
        }
    }

    pub(crate) fn methods(&self) -> Allowed<'_> {
        self.settings()
            .map_or(&[], |settings| &settings.defences.methods)
    }

    /// Whether the configuration lets a method pass that is not MCP's own.
    pub(crate) fn allows_method(&self, method: &str) -> bool {
        self.methods().iter().any(|allowed| allowed == method)
    }

    /// Roots would move the base of a server's relative paths, so it gets none if its facts have one.
    pub(crate) async fn allows_roots(&self) -> bool {
        let Some(services) = self.services() else {
            return true;
        };
        let Ok(active) = services.gate.active().await else {
            return false;
        };
        active
            .normalizer
            .actions()
            .iter()
            .all(|action| action.server != self.server() || !action.uses_base())
    }

    pub(crate) async fn offers_completions(&self) -> Result<bool, Failure> {
        let Some(services) = self.services() else {
            return Ok(true);
        };
        Ok(services
            .gate
            .active()
            .await?
            .normalizer
            .offers_completions(self.server()))
    }

    /// Returns once it is on disk that this agent reads untrusted content.
    pub(crate) async fn taint(&self, caller: &Caller) -> Result<(), Failure> {
        let Some(services) = self.services() else {
            return Ok(());
        };
        services.gate.taint(caller).await
    }

    /// Whether calls are refused while there is no prover.
    pub(crate) fn needs_prover(&self) -> bool {
        self.settings()
            .is_some_and(|settings| settings.terms.mode == Mode::Strict)
    }

    /// Returns once what came of each call is on disk.
    pub(crate) async fn flush(&self) {
        match self {
            Self::Gate { services, .. } => services.gate.flush().await,
            Self::Guard { guard, .. } => guard.flush().await,
            Self::Nobody { .. } => {}
        }
    }
}
