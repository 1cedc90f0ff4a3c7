//! A guarded call: decided once, and followed through however many rounds of input it takes.

use std::sync::Arc;

use zkmcp_facts::{Call, Method};
use zkmcp_receipt::{Answer, Code, Notice};

use super::{
    Connection,
    catalog::Tool,
    history,
    job::{Followed, Job, translate},
    old_server, prompt,
    rounds::{Paused, Resume},
};
use crate::{
    gate::{Admitted, Permit, Prompt},
    refusal::{Failure, Refusal},
    screen::{SCAN_KEY, Standing},
    upstream::Link,
    vault::Filling,
    wire::{Era, HEADER_MISMATCH, Object, Request, Response, headers, quoted},
};

/// How often a modern server may ask a legacy client for more, in one call.
const MAX_ROUNDS: usize = 64;

/// A call that neither the pins nor the vault bar.
struct Cleared {
    tool: Tool,
    filling: Filling,
}

/// How far a request has taken a call.
enum Step {
    Done(Response),
    /// This result asks the client for input.
    Paused(String, Resume),
}

impl Connection {
    pub(super) async fn call(self: &Arc<Self>, job: &mut Job, call: Call) -> Result<Response, Refusal> {
        if let Some((gateway, _)) = self
            .route
            .gate
            .gateway()
            .filter(|(_, settings)| settings.decisions_tool && history::is_called(&call))
        {
            job.turn = None;
            let response = Response::Result(
                history::answer(gateway.history.clone(), self.agent.clone(), call, gateway.approvals.conceal)
                    .await?,
            );
            return Ok(if job.asked.era == Era::Modern { old_server::complete(response) } else { response });
        }
        let (link, _busy) = self.reach(job).await?;
        job.turn = None;
        link.prepare().await?;
        let cleared = self.look_up(job, &link, &call).await?;
        let bindings = cleared.as_ref().map(|cleared| cleared.tool.bindings.clone()).unwrap_or_default();
        if let Some(Err(error)) = job
            .arrival
            .headers
            .as_ref()
            .map(|sent| headers::check_parameters(sent, &job.asked.request, &bindings))
        {
            return Ok(error);
        }
        let paused = self.state().rounds.resume(&job.asked.request, &call);
        if matches!(paused, Ok(Some(Paused::ForRoots))) {
            self.answer_kept_roots_question(&job.asked.request).await;
            job.asked.request = job.asked.request.without(&["inputResponses"]);
        }
        let (mut permit, resume) = match paused {
            Err(error) => return Ok(error),
            Ok(Some(Paused::Permitted(permit, resume))) => (*permit, resume),
            Ok(Some(Paused::Prompted(deadline))) => {
                let answer = prompt::take_answer(job, deadline);
                (self.decide(job, &link, &call, &cleared, answer).await?, Resume::State(None))
            }
            Ok(None | Some(Paused::ForRoots)) => {
                if job.asked.era == Era::Modern
                    && let Some(asking) = self.roots_wanted()
                {
                    let handle = self.pause(&call, Paused::ForRoots);
                    return Ok(Response::Result(Object::of(&asking).with("requestState", &quoted(&handle))));
                }
                // A dialog's approval has no signature, and does not cover a secret.
                let has_secrets =
                    cleared.as_ref().is_ok_and(|cleared| cleared.filling.names().next().is_some());
                let prompt = if has_secrets { Prompt::Impossible } else { self.can_prompt(job) };
                let mut decided = self.decide(job, &link, &call, &cleared, prompt).await;
                if let Some(question) = decided.as_ref().err().and_then(Refusal::question) {
                    if job.asked.era == Era::Modern {
                        return Ok(self.prompt_new_client(&call, question));
                    }
                    let answer = self.prompt_old_client(job, question).await;
                    decided = self.decide(job, &link, &call, &cleared, answer).await;
                }
                (decided?, Resume::State(None))
            }
        };
        // It was barred between two rounds.
        let cleared = match cleared {
            Ok(cleared) => cleared,
            Err(failure) => return Err(permit.unanswered(failure)),
        };
        permit.untrusted |= cleared.tool.standing == Standing::Tainting;
        job.taints = permit.untrusted;
        let step = self.forward(job, &link, &mut permit, resume, &cleared).await;
        let stamp = |response: &Response| {
            let mark = response.result().and_then(|result| result.object("_meta").get(SCAN_KEY));
            let mut stamps = permit.for_client();
            stamps.extend(mark.map(|mark| (SCAN_KEY, mark.to_owned())));
            response
                .stamped(&stamps)
                .map_err(|why| Failure::unanswered(format!("the server's answer cannot be passed on: {why}")))
        };
        let step = step.and_then(|step| match step {
            Step::Done(response) => Ok((stamp(&translate(job, &link, response))?, None)),
            Step::Paused(result, resume) => Ok((stamp(&Response::Result(result))?, Some(resume))),
        });
        match step {
            Err(failure) => Err(permit.unanswered(failure)),
            Ok((response, Some(resume))) => {
                let handle = self.pause(&call, Paused::Permitted(Box::new(permit), resume));
                Ok(response.map_result(|result| Some(result.with("requestState", &quoted(&handle)))))
            }
            Ok((response, None)) => {
                if response.error_code() == Some(HEADER_MISMATCH) {
                    self.catalog.forget();
                }
                self.keep_task(&response, &permit).await;
                let failed = response.result().is_none_or(|result| result.get("isError") == Some("true"));
                permit.settle(if failed { Answer::Error } else { Answer::Result });
                Ok(response.for_one_caller())
            }
        }
    }

    async fn decide(
        &self,
        job: &Job,
        link: &Link,
        call: &Call,
        cleared: &Result<Cleared, Failure>,
        prompt: Prompt,
    ) -> Result<Permit, Refusal> {
        let (barred, vaulted) = match cleared {
            Ok(cleared) => (None, cleared.filling.arguments()),
            Err(failure) => (Some(failure.clone()), Vec::new()),
        };
        let (caller, meta, has_roots) =
            (job.arrival.caller.clone(), job.asked.meta.clone(), self.state().roots.given);
        let (admitted, stop) = (
            Admitted { call: call.clone(), caller, barred, vaulted, meta, has_roots, prompt },
            job.cancel.token.child_token(),
        );
        let mut deciding = std::pin::pin!(self.route.gate.pass(admitted, &stop));
        if let Some(decided) = link.closing.run_until_cancelled(&mut deciding).await {
            return decided;
        }
        // Nothing is spent on a server that has gone, and the decision is still recorded.
        stop.cancel();
        deciding.await.map_err(|refusal| match refusal.failure.code {
            Code::Cancelled => Refusal::new(Failure::unreachable(link.why_closed()), refusal.decision),
            _ => refusal,
        })
    }

    /// The one place from which a guarded call goes to the server.
    async fn forward(
        &self,
        job: &mut Job,
        link: &Arc<Link>,
        permit: &mut Permit,
        resume: Resume,
        Cleared { tool, filling }: &Cleared,
    ) -> Result<Step, Failure> {
        for (screen, name) in filling.names().filter_map(|name| self.screen.as_ref().zip(Some(name))) {
            screen.note(Notice::SecretUsed, format!("{name}, in decision {}", permit.decision)).await;
        }
        let (era, mut request) =
            (job.asked.era, filling.put_into(job.asked.request.without(&["requestState"])));
        let sends_receipt = self.route.gate.gateway().is_none_or(|(_, settings)| settings.sends_receipt);
        let mut stamps = move || if sends_receipt { permit.for_server() } else { Vec::new() };
        let mut send = |request: &Request, job: &Job| match job.cancel.token.is_cancelled() {
            true => Err(Failure::cancelled()),
            false => Ok(self.send(
                link,
                era,
                request.stamped(&stamps()).map_err(Failure::invalid)?,
                &tool.bindings,
            )),
        };
        let (mut exchange, mut open) = match resume {
            Resume::Parked(exchange, open) => (exchange, old_server::answer_questions(open, &request)),
            // A legacy server would take the next round for a second call.
            Resume::State(Some(_)) if link.era() == Era::Legacy => {
                return Err(Failure::unreachable("the server has changed since the call began"));
            }
            Resume::State(state) => {
                request =
                    state.flatten().map_or(request.clone(), |state| request.with("requestState", &state));
                (send(&request, job)?, Vec::new())
            }
        };
        exchange.park(false);
        let mut rounds = 0;
        while open.is_empty() {
            let response = match self.follow(job, &mut exchange).await? {
                Followed::Answer(response) => response,
                Followed::Question(question) => {
                    open.extend(self.admit_question(question, &job.asked.request).await);
                    continue;
                }
            };
            let Some(result) =
                response.result().filter(|result| link.era() == Era::Modern && result.wants_input())
            else {
                return Ok(Step::Done(response));
            };
            self.check_roots_wanted(&result).await?;
            let state = result.given("requestState").map(str::to_owned);
            if era == Era::Modern {
                return Ok(Step::Paused(result.text().into(), Resume::State(Some(state))));
            }
            rounds += 1;
            if rounds > MAX_ROUNDS {
                return Err(Failure::unanswered(format!(
                    "the server asked for input more than {MAX_ROUNDS} times"
                )));
            }
            let next = request.with("inputResponses", &self.gather_input(job, &result).await?);
            exchange = send(&state.map_or(next.clone(), |state| next.with("requestState", &state)), job)?;
        }
        exchange.park(true);
        Ok(Step::Paused(old_server::input_required(&open), Resume::Parked(exchange, open)))
    }

    /// What the server's list and the vault say of a call, or why either bars it.
    async fn look_up(
        self: &Arc<Self>,
        job: &Job,
        link: &Arc<Link>,
        call: &Call,
    ) -> Result<Result<Cleared, Failure>, Failure> {
        let mut tool = Ok(Tool::default());
        if call.method == Method::CallTool {
            let has_headers = job.arrival.headers.is_some() || link.is_http() && link.era() == Era::Modern;
            let hello = self.hello_of(&job.asked.request);
            tool = job.unless_cancelled(self.tool(link, &call.name, has_headers, &hello)).await??;
        }
        let filling = match self.route.gate.gateway() {
            Some((gateway, settings)) => gateway.vault.resolve(call, settings.guarded).await,
            None => Ok(Filling::default()),
        };
        Ok(tool.and_then(|tool| Ok(Cleared { tool, filling: filling? })))
    }
}
