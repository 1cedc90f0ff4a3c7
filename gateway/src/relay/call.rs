//! The way of a call from the client to the server. [`Calls::handle`] has all of it, from top to bottom.

use std::sync::Arc;

use tokio::time::Instant;
use zkmcp_facts::{Call, Method};
use zkmcp_gate::{Attempt, Decision, Failure, Question, Refusal, Waited};
use zkmcp_receipt::Code;

use super::{
    catalog::{Lookup, Tool},
    dispatch::Dispatch,
    forward::{Destination, Forwarder},
    handshake::Handshake,
    job::Job,
    prompt,
    rounds::{SameCall, Stage},
    waiting,
};
use crate::{
    decider::Decider,
    upstream::Link,
    vault::Filling,
    wire::{Response, credentials_in, headers},
};

pub(super) struct Calls {
    pub(super) decider: Decider,
    pub(super) dispatch: Dispatch,
    pub(super) handshake: Arc<Handshake>,
    pub(super) forwarder: Forwarder,
}

impl Calls {
    /// An error is a failure from before the gate was asked, so nothing is recorded or spent.
    pub(super) async fn handle(&self, job: &mut Job, call: Call) -> Result<Response, Failure> {
        // Start and greet the server, and hold the call against its list of tools and the vault.
        let server = self.handshake.reach(job).await?;
        job.let_later_messages_pass();
        server.link.prepare().await?;
        let mut to = self.look_up(job, &server.link, &call).await?;
        // Headers that mirror arguments must agree with them, since a proxy may act on either.
        if let Some(sent) = &job.arrival.headers
            && let Err(mismatch) =
                headers::check_parameters(sent, call.arguments.get(), &to.tool.bindings)
        {
            return Ok(mismatch);
        }

        // A modern client that was asked for input makes its call again, and it goes on where it stopped.
        let rounds = &self.forwarder.rounds;
        let stage = match rounds.resume(job, to.same_call) {
            Ok(stage) => stage,
            Err(unknown_handle) => return Ok(unknown_handle),
        };
        if matches!(stage, Stage::AskedForRoots) {
            self.pass_on_roots(job, to.link).await;
        }
        let caller = job.arrival.caller.clone();
        let mut attempt = match stage {
            Stage::New | Stage::AskedForRoots => Attempt::new(call, caller),
            Stage::InDialog { dialog, deadline } => {
                let mut attempt = dialog.answered(prompt::take_answer(job, deadline));
                // The answer came in a request of its own, whose token may say less than the first did.
                attempt.caller = caller;
                attempt
            }
            Stage::Sent { flight, leg } => {
                return Ok(self.forwarder.go_on(job, &to, *flight, leg).await);
            }
        };
        // A server that waits for the client's roots gets them first, unless a person's answer would be lost.
        if job.is_modern()
            && !attempt.was_in_dialog()
            && let Some(asking) = self.dispatch.roots.wanted()
        {
            return Ok(rounds.pause(to.link, to.same_call, Stage::AskedForRoots, &asking));
        }

        // Ask the gate. Only a permit leads to the server, and only a person's answer leads to the gate again.
        let patience = self
            .decider
            .services()
            .map(|services| services.prompt_timeout)
            .unwrap_or_default();
        let mut wait = None;
        loop {
            self.add_circumstances(&mut attempt, job, &to);
            match self.authorize(job, to.link, attempt).await {
                // This adds the receipt and any secrets, sends the call, and settles it when it ends.
                Decision::Permit(permit) => {
                    drop(wait);
                    return Ok(self.forwarder.forward(job, &to, permit).await);
                }
                Decision::Refusal(refusal) => return Ok(job.explain(refusal.explain(), None)),
                Decision::Question(Question::Held(held)) => {
                    wait = wait.or_else(|| self.decider.wait(&job.arrival.caller));
                    let waited = match &mut wait {
                        Some(wait) => waiting::for_approval(job, to.link, wait, &held).await,
                        None => Waited::InVain,
                    };
                    if waited == Waited::InVain {
                        return Ok(job.explain(held.explain(), None));
                    }
                    // The tool or a secret may have changed meanwhile.
                    attempt = held.into_attempt();
                    to = self.look_up(job, to.link, &attempt.call).await?;
                }
                Decision::Question(Question::Dialog(dialog)) if job.is_modern() => {
                    let asking = prompt::ask_new_client(&dialog);
                    let stage = Stage::InDialog {
                        dialog,
                        deadline: Instant::now() + patience,
                    };
                    return Ok(rounds.pause(to.link, to.same_call, stage, &asking));
                }
                Decision::Question(Question::Dialog(dialog)) => {
                    let answer =
                        prompt::ask_old_client(job, &self.dispatch.questions, &dialog, patience)
                            .await;
                    attempt = dialog.answered(answer);
                }
            }
        }
    }

    async fn look_up<'l>(
        &self,
        job: &Job,
        link: &'l Arc<Link>,
        call: &Call,
    ) -> Result<Destination<'l>, Failure> {
        let same_call = SameCall::of(job, call)?;
        let mut to = Destination {
            link,
            same_call,
            tool: Tool::default(),
            filling: Filling::default(),
            barred: None,
        };
        if call.method == Method::CallTool {
            let has_headers = job.arrival.headers.is_some() || link.mirrors_arguments();
            let hello = job.client.hello_of(&job.asked.request);
            let asking = self
                .dispatch
                .catalog
                .look_up(link, &call.name, has_headers, &hello);
            let Some(answer) = job.cancel.token.run_until_cancelled(asking).await else {
                return Err(Failure::cancelled());
            };
            match answer? {
                Lookup::Callable(tool) => to.tool = tool,
                Lookup::Barred(failure) => {
                    return Ok(Destination {
                        barred: Some(failure),
                        ..to
                    });
                }
            }
        }
        if let Decider::Gate { services, settings } = &self.decider {
            match services.vault.resolve(call, settings.guarded).await {
                Ok(filling) => to.filling = filling,
                Err(failure) => to.barred = Some(failure),
            }
        }
        Ok(to)
    }

    /// The roots are for the server's own request, and are no part of the call.
    async fn pass_on_roots(&self, job: &mut Job, link: &Link) {
        self.dispatch
            .roots
            .answer_kept(link, &job.asked.request)
            .await;
        job.asked.request = job.asked.request.without(&["inputResponses"]);
    }

    /// What the caller shows, and what the server's list and the vault say of it, all as of now.
    fn add_circumstances(&self, attempt: &mut Attempt, job: &Job, to: &Destination) {
        let meta = &job.asked.meta;
        attempt.credentials = credentials_in(meta);
        attempt.barred.clone_from(&to.barred);
        attempt.secret_arguments = to.filling.arguments();
        attempt.has_roots = self.dispatch.roots.were_given();
        attempt.trace_id = meta
            .string("traceparent")
            .as_deref()
            .and_then(headers::trace_id)
            .map(str::to_owned);
        attempt.client = prompt::client_name(job);
        if prompt::is_possible(job, &attempt.client) {
            attempt.allow_dialog();
        }
    }

    /// Nothing is spent on a server that goes while the call is decided. That decision is still recorded.
    async fn authorize(&self, job: &Job, link: &Link, attempt: Attempt) -> Decision {
        let stop = job.cancel.token.child_token();
        let mut deciding = std::pin::pin!(self.decider.authorize(attempt, &stop));
        if let Some(decision) = link.closing().run_until_cancelled(&mut deciding).await {
            return decision;
        }
        stop.cancel();
        match deciding.await {
            Decision::Refusal(refusal) if refusal.failure.code == Code::Cancelled => {
                Decision::Refusal(Refusal::new(
                    Failure::unreachable(link.why_closed()),
                    refusal.decision,
                ))
            }
            decision => decision,
        }
    }
}
