//! What stands between the relay and a server, and alone hands out permits.

mod acceptances;
mod backlog;
pub(crate) mod cards;
mod context;
mod gateway;
mod guard;
mod meters;
mod normalize;
mod permit;
mod pipeline;
mod prover;
mod proving;
mod queue;
mod ticket;
mod verifier;

use std::{collections::BTreeSet, path::PathBuf, sync::Arc};

pub use cards::{Active, CardFiles};
pub use context::meter;
pub use gateway::{Gateway, Mode, Options, Settings};
pub use guard::Guard;
pub(crate) use permit::{Permit, Stamps};
pub use prover::ProverLink;
use tokio_util::sync::CancellationToken;
use zkmcp_facts::{Call, Normalizer, Shown};
use zkmcp_ledger::Task;
use zkmcp_receipt::Code;

use crate::{
    authority::Holder,
    metrics::METRICS,
    refusal::{Failure, Refusal},
    wire::{Allowed, Object, frame::MAX_MESSAGE_BYTES, headers::trace_id},
};

pub enum Gate {
    /// Beside the agent: it has calls proved.
    Gateway(Arc<Gateway>, Arc<Settings>),
    /// Beside the server: it checks the receipts that calls come with.
    Guard(Arc<Guard>),
    /// For reading a server's lists. It lets no call through.
    Closed(String),
}

/// Who makes a request. None of it comes from the request's body.
#[derive(Clone, Default)]
pub struct Caller {
    pub agent: String,
    pub groups: BTreeSet<String>,
    /// From an issuer's token. Those that the facts do not declare are left out.
    pub claimed_groups: BTreeSet<String>,
    pub needs_delegation: bool,
    /// It has the delegation token, unless a call brings its own.
    pub token_file: Option<PathBuf>,
    /// The names of the clients through which a person may approve this agent's calls.
    pub trusted_clients: BTreeSet<String>,
    pub holder: Holder,
}

impl Caller {
    fn groups_under(&self, normalizer: &Normalizer) -> BTreeSet<String> {
        let claimed = self.claimed_groups.iter().filter(|group| normalizer.groups().contains(group));
        self.groups.iter().chain(claimed).cloned().collect()
    }
}

/// Where a call stands with asking its client's user for approval.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Prompt {
    Impossible,
    Possible,
    Approved,
    Refused(&'static str),
}

pub fn check_agent_name(name: &str) -> Result<(), &'static str> {
    let fits = (1..=256).contains(&name.len()) && name.trim() == name && !name.contains(char::is_control);
    if fits {
        Ok(())
    } else {
        Err("an agent's name is 1 to 256 bytes, with no control character and no space at either end")
    }
}

/// A guarded call as it came off the wire.
#[derive(Clone)]
pub(crate) struct Admitted {
    pub(crate) call: Call,
    pub(crate) caller: Arc<Caller>,
    /// Set if no mode may forward it. If the message is malformed, `call` only quotes it, for the record.
    pub(crate) barred: Option<Failure>,
    /// The keys of each argument that a secret goes into. Such a call needs a proof in every mode.
    pub(crate) vaulted: Vec<Vec<String>>,
    /// The text of its `_meta`, where a guard finds the receipt.
    pub(crate) meta: Option<String>,
    /// The server has been offered this client's roots.
    pub(crate) has_roots: bool,
    pub(crate) prompt: Prompt,
}

impl Gate {
    pub(crate) fn server(&self) -> &str {
        match self {
            Self::Gateway(_, settings) => &settings.server,
            Self::Guard(guard) => guard.server(),
            Self::Closed(server) => server,
        }
    }

    pub(crate) fn gateway(&self) -> Option<(&Arc<Gateway>, &Settings)> {
        if let Self::Gateway(gateway, settings) = self { Some((gateway, settings)) } else { None }
    }

    /// What a gateway sends a guard has a receipt and an opening on top of what the client sent.
    pub(crate) fn message_limit(&self) -> usize {
        MAX_MESSAGE_BYTES + if matches!(self, Self::Guard(_)) { MAX_MESSAGE_BYTES / 2 } else { 0 }
    }

    pub(crate) fn methods(&self) -> Allowed {
        self.gateway().map_or(&[], |(_, settings)| settings.defences.methods)
    }

    pub(crate) async fn allows_roots(&self) -> bool {
        let Some((gateway, settings)) = self.gateway() else { return true };
        gateway.allows_roots(&settings.server).await
    }

    /// Decides, and says so in one line of the log.
    pub(crate) async fn pass(
        &self,
        admitted: Admitted,
        cancelled: &CancellationToken,
    ) -> Result<Permit, Refusal> {
        let (server, method, caller) =
            (self.server(), admitted.call.method.as_str(), admitted.caller.clone());
        let name = format!("{:.200}", Shown(&admitted.call.name));
        let traceparent = admitted.meta.as_deref().and_then(|meta| Object::of(meta).string("traceparent"));
        let decided = match self {
            Self::Gateway(gateway, settings) => gateway.authorize(settings, &admitted, cancelled).await,
            Self::Guard(guard) => guard.clone().authorize(admitted).await,
            Self::Closed(_) => Err(Failure::denied().into()),
        };
        let (outcome, decision, failure) = match &decided {
            Ok(permit) if permit.receipt.is_some() => ("allowed", permit.decision, None),
            Ok(permit) => ("unenforced", permit.decision, permit.warning.as_ref()),
            Err(refusal) if refusal.failure.code == Code::ApprovalRequired => {
                ("held", refusal.decision, Some(&refusal.failure))
            }
            Err(refusal) => ("denied", refusal.decision, Some(&refusal.failure)),
        };
        let code = failure.map(|failure| failure.code.to_string());
        let labels = [
            ("server", server.into()),
            ("outcome", outcome.into()),
            ("code", code.clone().unwrap_or_default()),
        ];
        METRICS.decisions.get_or_create(&labels).inc();

        let agent = self.gateway().map(|_| caller.agent.as_str());
        let whose = agent.map(|agent| format!(" for {}", Shown(agent))).unwrap_or_default();
        let why = failure
            .map(|failure| format!(": {}: {}", failure.code, Shown(failure.cause())))
            .unwrap_or_default();
        let trace_id = traceparent.as_deref().and_then(trace_id);
        macro_rules! log {
            ($level:ident, $lead:literal) => {
                tracing::$level!(outcome, server, agent, method, name, %decision, code, trace_id,
                    "{outcome} {method} {server}/{name}{whose}, decision {decision}{}{why}", $lead)
            };
        }
        if decided.is_ok() && failure.is_some() {
            log!(warn, ": strict mode would refuse it");
        } else {
            log!(info, "");
        }
        let conceals = self.gateway().is_some_and(|(gateway, _)| gateway.approvals.conceal);
        decided.map_err(|refusal| if conceals { refusal.concealed() } else { refusal })
    }

    /// Returns once it is on disk that this agent reads untrusted content.
    pub(crate) async fn taint(&self, caller: &Caller) -> Result<(), Failure> {
        let Some((gateway, _)) = self.gateway() else { return Ok(()) };
        gateway.taint(caller).await
    }

    /// Keeps whose a task is, for other connections and later runs.
    pub(crate) async fn keep_task(&self, agent: &str, id: &str, Permit { decision, untrusted, .. }: &Permit) {
        if let Some((gateway, _)) = self.gateway()
            && let Err(error) = gateway.ledger.keep_task(self.task(agent, id), *decision, *untrusted).await
        {
            tracing::warn!("the task of decision {decision} will not outlast its connection: {error}");
        }
    }

    /// What goes on the result of a task, and whether that is untrusted, if the task is this agent's.
    pub(crate) async fn find_task(&self, agent: &str, id: &str) -> Result<Option<(Stamps, bool)>, Failure> {
        let Some((gateway, _)) = self.gateway() else { return Ok(None) };
        let decision = gateway.ledger.find_task(self.task(agent, id)).await.map_err(Failure::unrecorded)?;
        Ok(decision
            .map(|(decision, untrusted)| (permit::receipt_stamp(decision.receipt.as_ref()), untrusted)))
    }

    fn task(&self, agent: &str, id: &str) -> Task {
        Task { server: self.server().into(), agent: agent.into(), id: id.into() }
    }

    /// Returns once what came of each call is on disk.
    pub(crate) async fn flush(&self) {
        let Some((gateway, _)) = self.gateway() else { return };
        if let Err(error) = gateway.ledger.flush().await {
            tracing::warn!("the last outcomes could not be recorded: {error}");
        }
        if let Some(webhook) = &gateway.approvals.webhook {
            webhook.finish().await;
        }
    }
}

/// Runs a step off the async runtime. If it panics, the call is refused.
pub(crate) async fn blocking<T: Send + 'static>(
    step: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    tokio::task::spawn_blocking(step)
        .await
        .unwrap_or_else(|error| Err(Failure::new(Code::GenerationFailed, "zkMCP failed").logging(error)))
}
