//! What the gate does for a laptop beside deciding its calls. The agent and the time are always the gate's own.

use serde_json::{Value, json};
use zkmcp_facts::{Digest, Shown, check_server_name};
use zkmcp_ledger::{
    LedgerError, Note, QueueProgress, Report, Request, Sighted, Sighting, Task, WhichCall, Withheld,
};
use zkmcp_receipt::Notice;

use super::{
    allowance::Allowance,
    protocol::{Errand, Tidings},
    rules::OfficeRules,
};
use crate::{
    caller::Caller,
    gate::Gate,
    holder::Holder,
    refusal::{Failure, blocking},
};

/// Of a page that is pinned, and of a list that is filtered.
const MAX_TOOLS: usize = 10_000;
/// Of a tool's name, a task's id and a server's version.
const MAX_NAME_BYTES: usize = 1024;
const MAX_DECISIONS: u32 = 200;

pub(super) struct Errands<'a> {
    pub(super) gate: &'a Gate,
    pub(super) rules: &'a OfficeRules,
    pub(super) allowance: &'a Allowance,
    pub(super) caller: &'a Caller,
    pub(super) laptop: Digest,
}

/// The others say what an operator did at the gate, or what its ledger found.
fn is_a_laptops_to_give(kind: Notice) -> bool {
    !matches!(
        kind,
        Notice::TaintReset
            | Notice::Pinned
            | Notice::PinsAccepted
            | Notice::Released
            | Notice::BegunAgain
    )
}

fn line(text: &str) -> String {
    format!("{:.2200}", Shown(text))
}

fn checked(server: String) -> Result<String, Failure> {
    check_server_name(&server).map_err(Failure::invalid)?;
    Ok(server)
}

impl Errands<'_> {
    fn charge(&self, writes: usize) -> Result<(), Failure> {
        self.allowance.charge(&self.caller.agent, writes)
    }

    pub(super) async fn report(&self, request: Request, tidings: Tidings) -> Result<(), Failure> {
        let agent = self.caller.agent.clone();
        let time = request.visit.time;
        let report = match tidings {
            Tidings::Outcome { call, answer } => {
                // A mark is searched for, and leaves a row even if no call has it.
                if matches!(call, WhichCall::Mark(_)) {
                    self.charge(1)?;
                }
                Report::Outcome(call, answer)
            }
            Tidings::Notice {
                kind,
                server,
                detail,
            } => {
                if !is_a_laptops_to_give(kind) {
                    return Err(Failure::invalid(format!(
                        "no laptop gives the notice {kind}"
                    )));
                }
                self.charge(1)?;
                Report::Note(Note {
                    time,
                    kind,
                    server: checked(server)?,
                    agent,
                    detail: line(&detail),
                })
            }
            Tidings::Withheld {
                server,
                about,
                why,
                content,
                can_be_released,
            } => {
                self.charge(1)?;
                // Both are made here, so that what a person reads is what they release.
                let withheld = Withheld {
                    id: Withheld::id_of(&server, &[&*why, &content].concat()),
                    digest: can_be_released.then(|| Withheld::digest_of(&server, &content)),
                    time,
                    server: checked(server)?,
                    agent,
                    about: line(&about),
                    why: line(&why),
                    seen: false,
                };
                Report::Withheld(withheld, content)
            }
        };
        self.gate
            .ledger()
            .report(request, report)
            .await
            .map_err(|error| match error {
                LedgerError::Refused(why) => Failure::invalid(why),
                fault => fault.into(),
            })
    }

    pub(super) async fn run(&self, errand: Errand) -> Result<Value, Failure> {
        let Self { gate, caller, .. } = *self;
        let ledger = gate.ledger().clone();
        Ok(match errand {
            Errand::Taint { holder } => {
                self.charge(1)?;
                let holder = Holder::on_laptop(self.laptop, &holder);
                json!(
                    gate.taint(&Caller {
                        holder,
                        ..caller.clone()
                    })
                    .await?
                )
            }
            Errand::Progress { .. } if gate.conceals_approvals() => json!(QueueProgress::Over),
            Errand::Progress { approval } => {
                json!(blocking(move || Ok(ledger.progress(approval)?)).await?)
            }
            Errand::MightAllow { tools, .. } if !self.rules.hides_tools => {
                json!(vec![true; tools.len()])
            }
            Errand::MightAllow { server, tools } => {
                check_names(tools.iter())?;
                self.charge(1 + tools.len() / 100)?;
                json!(gate.might_allow(&server, caller, &tools).await?)
            }
            Errand::Sight(page) => json!(self.sight(page).await?),
            Errand::Accepted { after } => json!(gate.accepted(after).await?),
            Errand::IsReleased { digest } => json!(ledger.is_released(digest).await?),
            Errand::KeepTask {
                server,
                id,
                decision,
                is_untrusted,
            } => {
                self.charge(1)?;
                json!(
                    ledger
                        .keep_task(self.task(server, id)?, decision, is_untrusted)
                        .await?
                )
            }
            Errand::FindTask { server, id } => {
                json!(ledger.find_task(self.task(server, id)?).await?)
            }
            Errand::Decisions { .. } if !self.rules.tells_decisions => {
                return Err(Failure::invalid("the team's gate has no `decisions_tool`"));
            }
            Errand::Decisions { outcome, last } => {
                self.charge(1)?;
                json!(
                    gate.decisions(&caller.agent, outcome, last.min(MAX_DECISIONS))
                        .await?
                )
            }
        })
    }

    /// A laptop's tasks are apart from those of a server that the gateway runs under the same name.
    fn task(&self, server: String, id: String) -> Result<Task, Failure> {
        check_names([&id].into_iter())?;
        Ok(Task {
            server: format!("{} on {}", checked(server)?, self.laptop),
            agent: self.caller.agent.clone(),
            id,
        })
    }

    async fn sight(&self, mut page: Sighting) -> Result<Sighted, Failure> {
        if let Some(barred) = self
            .gate
            .active()
            .await?
            .bar_on_laptops(&checked(page.server.clone())?)
        {
            return Err(barred);
        }
        check_names(page.tools.iter().map(|tool| &tool.name))?;
        self.charge(1)?;
        page.agent.clone_from(&self.caller.agent);
        page.time = self.gate.clock().now();
        page.version = format!("{:.100}", Shown(&page.version));
        if page
            .on_change
            .is_some_and(|kind| kind != Notice::ToolTaints)
        {
            page.on_change = Some(Notice::ToolHidden);
        }
        for tool in &mut page.tools {
            tool.objection = tool.objection.as_deref().map(line);
        }
        let sighted = self.gate.ledger().sight(page).await?;
        // They are written by now, so it is the next request that pays for them.
        _ = self.charge(sighted.notes.len());
        Ok(sighted)
    }
}

fn check_names<'n>(mut names: impl ExactSizeIterator<Item = &'n String>) -> Result<(), Failure> {
    if names.len() > MAX_TOOLS || names.any(|name| name.len() > MAX_NAME_BYTES) {
        return Err(Failure::invalid(format!(
            "the limit is {MAX_TOOLS} names of {MAX_NAME_BYTES} bytes"
        )));
    }
    Ok(())
}
