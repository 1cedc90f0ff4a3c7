//! A gate, which all of a process's agents and servers share: opening it, its two operations, and what else it knows.

use std::{path::PathBuf, sync::Arc, time::Duration};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use zkmcp_facts::{Action, Digest, EffectKind, Method, atoms};
use zkmcp_ledger::{Accepted, Filter, History, Ledger, Location, Taint};
use zkmcp_proto::{Atoms, Case, ConsiderRequest, Knowledge, MAX_CASES};
use zkmcp_receipt::{Answer, Code, Outcome, SecretKey};

use crate::{
    approval::{Approvals, Wait, Waits, Watch},
    attempt::{Attempt, Terms},
    caller::Caller,
    cards::{Active, CardFiles, Cards},
    clock::Clock,
    context::ContextReader,
    decision::Decision,
    delegation::Delegator,
    opinion::{Advisers, bytes},
    pipeline::Pipeline,
    prover::{BatchVerifier, ProverLink},
    record::Recorder,
    refusal::{Failure, blocking},
    report::report,
    setup_error::SetupError,
    turns::{Backlog, Meters, Queue},
};

/// What a gate is made of.
pub struct GateParts {
    pub ledger: Location,
    /// It signs receipts and the ledger.
    pub key: SecretKey,
    pub cards: CardFiles,
    pub prover: ProverLink,
    pub approvals: Approvals,
    pub delegations: PathBuf,
    /// Of the calls that wait for a decision. One agent may have a quarter of them.
    pub max_queue: usize,
    pub clock: Clock,
}

pub struct Gate {
    pipeline: Pipeline,
    history: Arc<History>,
}

/// What an agent may read of one of its own decisions.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OwnDecision {
    decision_id: Digest,
    time: Timestamp,
    outcome: Outcome,
    code: Option<Code>,
    server: Option<String>,
    method: Option<String>,
    name: Option<String>,
}

impl Gate {
    pub async fn open(parts: GateParts) -> Result<Self, SetupError> {
        let public_key = parts.key.public();
        let ledger = Ledger::open(&parts.ledger, parts.key)?;
        let delegator = Delegator::new(parts.delegations);
        let prover = Arc::new(parts.prover);
        let pipeline = Pipeline {
            waits: Waits::new(Watch::Ledger(ledger.clone()), parts.approvals.max_waiting),
            cards: Cards::open(parts.cards, public_key, ledger.clone()).await?,
            queue: Queue::new(parts.max_queue, prover.capacity()),
            backlog: Backlog::default(),
            meters: Meters::new(),
            context: Arc::new(ContextReader {
                ledger: ledger.clone(),
                delegator,
                clock: parts.clock.clone(),
            }),
            advisers: Advisers::new(prover.clone()),
            prover,
            verifier: BatchVerifier::default(),
            recorder: Recorder {
                ledger,
                approvals: parts.approvals,
                clock: parts.clock,
            },
        };
        Ok(Self {
            pipeline,
            history: Arc::new(History::new(parts.ledger)),
        })
    }

    /// Returns once the decision is on disk, unless the queue or the ledger is why the call is refused.
    /// A call that is `cancelled` on the way is still recorded, as refused.
    pub async fn authorize(
        &self,
        attempt: Attempt,
        terms: &Arc<Terms>,
        cancelled: &CancellationToken,
    ) -> Decision {
        let log = report(&attempt, Some(&attempt.caller.agent));
        let decision = self.pipeline.authorize(attempt, terms, cancelled).await;
        log(&decision);
        if self.conceals_approvals() {
            decision.concealed()
        } else {
            decision
        }
    }

    /// The time for which this agent's held call may be kept waiting, which is `at_most` that long. `None` if
    /// calls do not wait here, or too many do already.
    pub fn wait(&self, agent: &str, at_most: Duration) -> Option<Wait<'_>> {
        let length = self.wait_length()?;
        self.pipeline.waits.begin(agent, length.min(at_most))
    }

    pub(crate) fn wait_length(&self) -> Option<Duration> {
        self.pipeline.recorder.approvals.wait
    }

    /// Ends every wait, now and from now on, so that none holds up a process that is stopping.
    pub fn stop_waiting(&self) {
        self.pipeline.waits.stopping.cancel();
    }

    /// Records what came of a call that any gate on this ledger permitted. [`Self::flush`] waits for the disk.
    pub fn settle(&self, decision: Digest, answer: Answer) {
        self.ledger().answer(decision, answer);
    }

    /// Before the process ends.
    pub async fn flush(&self) {
        if let Err(error) = self.ledger().flush().await {
            tracing::warn!("the last outcomes could not be recorded: {error}");
        }
        if let Some(webhook) = &self.pipeline.recorder.approvals.webhook {
            webhook.finish().await;
        }
    }

    pub fn ledger(&self) -> &Ledger {
        &self.pipeline.recorder.ledger
    }

    pub fn clock(&self) -> &Clock {
        &self.pipeline.recorder.clock
    }

    /// Whether an agent is kept from knowing that a call waits for approval.
    pub fn conceals_approvals(&self) -> bool {
        self.pipeline.recorder.approvals.conceal
    }

    /// The card in force, with its facts.
    pub async fn active(&self) -> Result<Arc<Active>, Failure> {
        Ok(self.pipeline.cards.current().await?)
    }

    /// The same, after a look at what other gateways have put in force.
    pub(crate) async fn catch_up(&self) -> Result<Arc<Active>, Failure> {
        self.pipeline.cards.catch_up().await?;
        self.active().await
    }

    /// The `last` of an agent's decisions, as it may see them.
    pub async fn decisions(
        &self,
        agent: &str,
        outcome: Option<Outcome>,
        last: u32,
    ) -> Result<Vec<OwnDecision>, Failure> {
        let filter = Filter {
            agent: Some(agent.into()),
            outcome,
            last: Some(last),
            conceal: self.conceals_approvals(),
            ..Filter::default()
        };
        let history = self.history.clone();
        blocking(move || {
            let mut decisions = Vec::new();
            let listed = history.list(&filter, |row| {
                decisions.push(OwnDecision {
                    decision_id: row.nullifier,
                    time: row.time,
                    outcome: row.outcome,
                    code: row.code,
                    server: row.server,
                    method: row.method,
                    name: row.name,
                });
            });
            listed.map_err(|error| {
                Failure::new(Code::LedgerUnavailable, "the ledger cannot be read").logging(error)
            })?;
            Ok(decisions)
        })
        .await
    }

    /// As [`History::accepted`].
    pub async fn accepted(&self, after: Option<i64>) -> Result<Accepted, Failure> {
        let history = self.history.clone();
        blocking(move || Ok(history.accepted(after)?)).await
    }

    /// Holds the configuration against the card's facts.
    pub async fn check(&self, servers: &[&str], callers: &[Caller]) -> Result<(), SetupError> {
        let active = self.pipeline.cards.current().await?;
        for server in servers {
            if active.normalizer.servers().all(|known| known != *server) {
                tracing::warn!(
                    "the card's facts do not declare the server `{server}`, so the policy allows none of its calls"
                );
            }
        }
        for caller in callers {
            active
                .normalizer
                .check_groups(&caller.agent, &caller.groups)
                .map_err(SetupError)?;
        }
        Ok(())
    }

    /// Why no decision could be recorded now, if none could.
    pub async fn check_ledger(&self) -> Result<(), &'static str> {
        self.ledger().probe().await.map_err(|error| error.told())
    }

    pub async fn can_prove(&self) -> bool {
        self.pipeline.prover.is_serving().await
    }

    /// Returns once it is on disk that this agent has read untrusted content.
    pub async fn taint(&self, caller: &Caller) -> Result<(), Failure> {
        let taint = Taint {
            holder: caller.holder.0.clone(),
            active: self.clock().now().as_second(),
        };
        self.ledger()
            .taint(caller.agent.clone(), taint)
            .await
            .map_err(Failure::untainted)
    }

    /// For each tool, whether the policy might ever let this agent call it.
    pub async fn might_allow(
        &self,
        server: &str,
        caller: &Caller,
        tools: &[String],
    ) -> Result<Vec<bool>, Failure> {
        let active = self.active().await?;
        let mut allowed = Vec::new();
        for tools in tools.chunks(MAX_CASES / EffectKind::ALL.len()) {
            let cases: Vec<_> = tools
                .iter()
                .map(|tool| cases_of(&active, server, caller, tool))
                .collect();
            let request = ConsiderRequest {
                policy_commitment: active.card.commitment().0.into(),
                checks: vec![Atoms::default()],
                cases: cases.iter().flatten().cloned().collect(),
            };
            let mut answers = self.pipeline.prover.consider(request).await?.into_iter();
            for of_tool in &cases {
                let own: Vec<_> = answers.by_ref().take(of_tool.len()).collect();
                allowed.push(own.contains(&true));
            }
        }
        Ok(allowed)
    }
}

/// What is known of any call of this tool by this agent: of its own check, or else of each kind of effect
/// that it has. There is nothing if the facts do not declare the tool.
fn cases_of(active: &Active, server: &str, caller: &Caller, tool: &str) -> Vec<Case> {
    let normalizer = &active.normalizer;
    let Some(called) = normalizer.action(server, Method::CallTool, tool) else {
        return Vec::new();
    };
    let groups = caller.groups_under(normalizer);
    let case = |action: &Action| {
        let mut known = atoms::caller(&action.key(), &caller.agent, &groups);
        let knowledge = if action.name == "*" {
            known.push(atoms::value("input.name", tool));
            Knowledge::CallerAndName
        } else {
            Knowledge::Caller
        };
        Case {
            atoms: bytes(known),
            knowledge: knowledge.into(),
        }
    };
    if called.has_own_check() {
        return vec![case(called)];
    }
    let is_its_own = |action: &&Action| {
        action.server == server && action.effect.is_some_and(|kind| called.usually_has(kind))
    };
    let effects = normalizer.effect_actions().iter();
    effects.filter(is_its_own).map(case).collect()
}
