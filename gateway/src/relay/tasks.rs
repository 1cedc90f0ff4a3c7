//! A task belongs to the agent whose call made it, and its result carries that call's receipt.

use std::{collections::VecDeque, sync::Mutex};

use serde_json::json;
use zkmcp_facts::Digest;
use zkmcp_gate::{Failure, lock};
use zkmcp_ledger::{Task, TaskOrigin};
use zkmcp_receipt::RECEIPT_KEY;

use super::job::Job;
use crate::{
    decider::Decider,
    wire::{
        INVALID_PARAMS, MISSING_CAPABILITY, Object, OwnedObject, Request, Response, Stamps,
        revision::{CAPABILITIES_KEY, TASKS_EXTENSION},
        stamped_result, string_in,
    },
};

/// How many are kept at hand. The ledger has them all.
const KEPT: usize = 1000;
const MAX_ID_BYTES: usize = 1024;

pub(super) struct Tasks {
    decider: Decider,
    agent: String,
    at_hand: Mutex<VecDeque<(String, Provenance)>>,
}

/// What goes with the result of a call, whenever that comes.
#[derive(Clone, Default)]
pub(super) struct Provenance {
    /// For its `_meta`.
    pub(super) stamps: Stamps,
    /// It taints whoever reads it.
    pub(super) is_untrusted: bool,
}

pub(super) enum Ownership {
    /// Every task that the request names is this agent's, if it names any.
    Own(Provenance),
    /// The error for the client.
    Unknown(Response),
}

impl Tasks {
    pub(super) fn new(decider: Decider, agent: &str) -> Self {
        Self {
            decider,
            agent: agent.into(),
            at_hand: Mutex::default(),
        }
    }

    fn in_ledger(&self, id: &str) -> Task {
        Task {
            server: self.decider.server().into(),
            agent: self.agent.clone(),
            id: id.into(),
        }
    }

    /// Keeps the task that a call's response starts, if it starts one.
    pub(super) async fn keep(
        &self,
        response: &Response,
        decision: Digest,
        provenance: &Provenance,
    ) {
        let Some(result) = response.result() else {
            return;
        };
        let is_task = result.string("resultType").as_deref() == Some("task");
        let path = if is_task {
            &["taskId"][..]
        } else {
            &["task", "taskId"]
        };
        let Some(id) = result.string_at(path).filter(|id| id.len() <= MAX_ID_BYTES) else {
            return;
        };
        {
            let mut at_hand = lock(&self.at_hand);
            at_hand.push_front((id.clone(), provenance.clone()));
            at_hand.truncate(KEPT);
        }
        if let Some(services) = self.decider.services()
            && let Err(error) = services
                .gate
                .keep_task(self.in_ledger(&id), decision, provenance.is_untrusted)
                .await
        {
            tracing::warn!(
                "the task of decision {decision} will not outlast its connection: {}",
                error.cause()
            );
        }
    }

    /// Finds nothing unless the task is this agent's.
    async fn find(&self, id: Option<String>) -> Result<Option<Provenance>, Failure> {
        let Some(id) = id.filter(|id| id.len() <= MAX_ID_BYTES) else {
            return Ok(None);
        };
        if let Some((_, provenance)) = lock(&self.at_hand).iter().find(|(known, _)| *known == id) {
            return Ok(Some(provenance.clone()));
        }
        let Some(services) = self.decider.services() else {
            return Ok(None);
        };
        let found = services.gate.find_task(self.in_ledger(&id)).await?;
        Ok(found.map(
            |TaskOrigin {
                 decision,
                 is_untrusted,
             }| {
                let stamps = decision
                    .receipt
                    .iter()
                    .map(|receipt| (RECEIPT_KEY, json!(receipt).to_string()))
                    .collect();
                Provenance {
                    stamps,
                    is_untrusted,
                }
            },
        ))
    }

    pub(super) async fn check(&self, job: &Job) -> Result<Ownership, Failure> {
        let params = job.asked.request.params();
        match job.method() {
            "tasks/get" | "tasks/result" | "tasks/update" | "tasks/cancel" => {
                let found = self.find(params.string("taskId")).await?;
                return Ok(
                    found.map_or_else(|| Ownership::Unknown(unknown_task(job)), Ownership::Own)
                );
            }
            "subscriptions/listen" => {
                let wanted = params
                    .object("notifications")
                    .map_err(|_| Failure::invalid("`notifications` must be an object"))?;
                let named = wanted.list("taskIds").map_err(Failure::invalid)?;
                if named.len() > KEPT {
                    return Err(Failure::invalid(format!(
                        "the limit is {KEPT} tasks in one subscription"
                    )));
                }
                for id in named {
                    if self.find(serde_json::from_str(id).ok()).await?.is_none() {
                        return Ok(Ownership::Unknown(unknown_task(job)));
                    }
                }
            }
            _ => {}
        }
        Ok(Ownership::Own(Provenance::default()))
    }

    /// A page of `tasks/list`, less other agents' tasks: a remote server sees all agents as one.
    pub(super) async fn own_in(&self, response: Response) -> Result<Response, Failure> {
        let Some(page) = response.result() else {
            return Ok(response);
        };
        let mut own = Vec::new();
        for task in page.list("tasks").map_err(Failure::unanswered)? {
            if self.find(string_in(task, &["taskId"])).await?.is_some() {
                own.push(task);
            }
        }
        Ok(Response::Result(page.with_list("tasks", &own)))
    }

    /// A notification on a subscription, unless it is about another agent's task.
    pub(super) async fn admit(&self, job: &Job, notification: Request) -> Option<Request> {
        if notification.method() != "notifications/tasks" {
            return Some(notification);
        }
        let provenance = self
            .find(notification.params().string("taskId"))
            .await
            .ok()??;
        if provenance.is_untrusted {
            self.decider.taint(&job.arrival.caller).await.ok()?;
        }
        match stamp_within(notification.params(), &provenance.stamps) {
            Ok(task) => Some(notification.with_params(task)),
            Err(why) => {
                tracing::warn!("dropped a task's result, which cannot be read: {why}");
                None
            }
        }
    }
}

/// Puts the stamps on a task's result, wherever the method has it.
pub(super) fn stamp(
    method: &str,
    response: Response,
    stamps: &Stamps,
) -> Result<Response, Failure> {
    let stamped = match &response {
        _ if method == "tasks/result" => response.stamped(stamps),
        Response::Result(task) => stamp_within(task, stamps).map(Response::Result),
        Response::Error(_) => Ok(response),
    };
    // The parser's words may quote the server's.
    stamped.map_err(|_| Failure::unanswered("the task's result cannot be read"))
}

/// A result that cannot be read is an error: it could hold a receipt of the server's making.
fn stamp_within(task: &Object, stamps: &Stamps) -> Result<OwnedObject, String> {
    let Some(result) = task.given("result") else {
        return Ok(task.owned());
    };
    Ok(task.with(
        "result",
        stamped_result(&Object::parse(result)?, stamps)?.text(),
    ))
}

/// Another agent's task gets the same answer as one that never was.
fn unknown_task(job: &Job) -> Response {
    let declared = ["_meta", CAPABILITIES_KEY, "extensions", TASKS_EXTENSION];
    if job.is_modern() && job.asked.request.params().find(&declared).is_none() {
        let required = json!({ "requiredCapabilities": { "extensions": { TASKS_EXTENSION: {} } } });
        return Response::error_with(
            MISSING_CAPABILITY,
            "the client has not declared the tasks extension",
            required,
        );
    }
    Response::error(INVALID_PARAMS, "there is no such task")
}
