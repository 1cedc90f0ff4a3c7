//! The gate that a relay or a hook asks: its process's own, or its team's.

use std::{pin::Pin, sync::Arc, time::Duration};

use tokio_util::sync::CancellationToken;
use zkmcp_facts::Digest;
use zkmcp_ledger::{Accepted, Note, Sighted, Sighting, Task, TaskOrigin, WhichCall, Withheld};
use zkmcp_receipt::{Answer, Outcome};

use crate::{
    approval::Wait,
    attempt::{Attempt, Terms},
    caller::Caller,
    cards::Active,
    decision::Decision,
    fleet::{Errand, TeamGate, Tidings},
    gate::{Gate, OwnDecision},
    mode::Mode,
    refusal::Failure,
};

/// Each method is that of [`Gate`] or of its ledger. The team's gate takes the agent from the laptop's token.
#[derive(Clone)]
pub enum AnyGate {
    Own(Arc<Gate>),
    Team(Arc<TeamGate>),
}

type Writing = Pin<Box<dyn Future<Output = Result<(), Failure>> + Send>>;

impl AnyGate {
    pub async fn authorize(
        &self,
        attempt: Attempt,
        terms: &Arc<Terms>,
        cancelled: &CancellationToken,
    ) -> Decision {
        match self {
            Self::Own(gate) => gate.authorize(attempt, terms, cancelled).await,
            Self::Team(gate) => Box::pin(gate.authorize(attempt, terms, cancelled)).await,
        }
    }

    pub fn wait(&self, agent: &str, at_most: Duration) -> Option<Wait<'_>> {
        match self {
            Self::Own(gate) => gate.wait(agent, at_most),
            Self::Team(gate) => gate.wait(agent, at_most),
        }
    }

    pub fn stop_waiting(&self) {
        match self {
            Self::Own(gate) => gate.stop_waiting(),
            Self::Team(gate) => gate.stop_waiting(),
        }
    }

    pub fn settle(&self, decision: Digest, answer: Answer) {
        match self {
            Self::Own(gate) => gate.settle(decision, answer),
            Self::Team(gate) => gate.settle(WhichCall::Decision(decision), answer),
        }
    }

    /// Settles the agent's latest open call whose origin has this mark, if there is one.
    pub fn settle_marked(&self, agent: &str, mark: Digest, answer: Answer) -> Result<(), Failure> {
        match self {
            Self::Own(gate) => {
                if let Some(decision) = gate.ledger().unsettled(agent, mark, 0)? {
                    gate.settle(decision, answer);
                }
            }
            Self::Team(gate) => gate.settle(WhichCall::Mark(mark), answer),
        }
        Ok(())
    }

    pub async fn flush(&self) {
        match self {
            Self::Own(gate) => gate.flush().await,
            Self::Team(gate) => gate.flush().await,
        }
    }

    pub async fn active(&self) -> Result<Arc<Active>, Failure> {
        match self {
            Self::Own(gate) => gate.active().await,
            Self::Team(gate) => Ok(gate.enrolled().active.clone()),
        }
    }

    /// The one that a server's calls are decided in, where the settings say `wanted`.
    pub fn mode(&self, server: &str, wanted: Mode) -> Mode {
        match self {
            Self::Own(_) => wanted,
            Self::Team(gate) => wanted.max(gate.enrolled().active.fleet_mode(server)),
        }
    }

    pub async fn taint(&self, caller: &Caller) -> Result<(), Failure> {
        match self {
            Self::Own(gate) => gate.taint(caller).await,
            Self::Team(gate) => {
                let holder = caller.holder.0.clone();
                let tainting = gate.errand(Errand::Taint { holder });
                tainting
                    .await
                    .map_err(|failure| Failure::untainted(failure.cause()))
            }
        }
    }

    pub async fn might_allow(
        &self,
        server: &str,
        caller: &Caller,
        tools: &[String],
    ) -> Result<Vec<bool>, Failure> {
        match self {
            Self::Own(gate) => gate.might_allow(server, caller, tools).await,
            Self::Team(gate) => {
                gate.errand(Errand::MightAllow {
                    server: server.into(),
                    tools: tools.into(),
                })
                .await
            }
        }
    }

    pub async fn decisions(
        &self,
        agent: &str,
        outcome: Option<Outcome>,
        last: u32,
    ) -> Result<Vec<OwnDecision>, Failure> {
        match self {
            Self::Own(gate) => gate.decisions(agent, outcome, last).await,
            Self::Team(gate) => gate.errand(Errand::Decisions { outcome, last }).await,
        }
    }

    /// It is written whether or not the caller waits for that.
    pub fn note(&self, note: Note) -> Writing {
        match self {
            Self::Own(gate) => {
                let writing = gate.ledger().note(note);
                Box::pin(async { Ok(writing.await?) })
            }
            Self::Team(gate) => {
                let Note {
                    kind,
                    server,
                    detail,
                    ..
                } = note;
                Box::pin(gate.report(Tidings::Notice {
                    kind,
                    server,
                    detail,
                }))
            }
        }
    }

    pub async fn withhold(&self, withheld: Withheld, content: String) -> Result<(), Failure> {
        match self {
            Self::Own(gate) => Ok(gate.ledger().withhold(withheld, content).await?),
            Self::Team(gate) => {
                let Withheld {
                    server,
                    about,
                    why,
                    digest,
                    ..
                } = withheld;
                let can_be_released = digest.is_some();
                gate.report(Tidings::Withheld {
                    server,
                    about,
                    why,
                    content,
                    can_be_released,
                })
                .await
            }
        }
    }

    /// A ledger that cannot be read has released nothing.
    pub async fn is_released(&self, digest: Digest) -> bool {
        match self {
            Self::Own(gate) => gate.ledger().is_released(digest).await.unwrap_or(false),
            Self::Team(gate) => gate
                .errand(Errand::IsReleased { digest })
                .await
                .unwrap_or(false),
        }
    }

    pub async fn sight(&self, page: Sighting) -> Result<Sighted, Failure> {
        match self {
            Self::Own(gate) => Ok(gate.ledger().sight(page).await?),
            Self::Team(gate) => gate.errand(Errand::Sight(page)).await,
        }
    }

    pub async fn accepted(&self, after: Option<i64>) -> Result<Accepted, Failure> {
        match self {
            Self::Own(gate) => gate.accepted(after).await,
            Self::Team(gate) => gate.errand(Errand::Accepted { after }).await,
        }
    }

    pub async fn keep_task(
        &self,
        task: Task,
        decision: Digest,
        is_untrusted: bool,
    ) -> Result<(), Failure> {
        match self {
            Self::Own(gate) => Ok(gate
                .ledger()
                .keep_task(task, decision, is_untrusted)
                .await?),
            Self::Team(gate) => {
                let Task { server, id, .. } = task;
                gate.errand(Errand::KeepTask {
                    server,
                    id,
                    decision,
                    is_untrusted,
                })
                .await
            }
        }
    }

    pub async fn find_task(&self, task: Task) -> Result<Option<TaskOrigin>, Failure> {
        match self {
            Self::Own(gate) => Ok(gate.ledger().find_task(task).await?),
            Self::Team(gate) => {
                gate.errand(Errand::FindTask {
                    server: task.server,
                    id: task.id,
                })
                .await
            }
        }
    }
}
