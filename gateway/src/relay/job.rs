//! One request from a client, from its arrival to its answer.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use tokio::sync::OwnedSemaphorePermit;
use tokio_util::{sync::CancellationToken, task::task_tracker::TaskTrackerToken};

use super::{Arrival, Connection, MAX_IN_FLIGHT, Outgoing, Outlet, Turn, Work, old_client, old_server};
use crate::{
    Gate,
    refusal::{Failure, Refusal, Reply},
    upstream::{Event, Exchange, Link, Question},
    wire::{
        Era, INVALID_REQUEST, Request, Response,
        from_client::{Asked, call_in},
        headers,
        revision::{SUBSCRIPTION_KEY, check_modern},
    },
};

/// In the legacy revisions a lost connection cancels nothing. But a request that nobody waits for must not
/// keep its server busy for ever.
const ABANDONED: Duration = Duration::from_secs(600);

#[derive(Default)]
pub(super) struct Cancel {
    pub(super) token: CancellationToken,
    notice: OnceLock<Request>,
}

impl Cancel {
    pub(super) fn with(&self, notice: Request) {
        _ = self.notice.set(notice);
        self.token.cancel();
    }
}

pub(super) struct Job {
    pub(super) asked: Asked,
    pub(super) arrival: Arrival,
    pub(super) cancel: Arc<Cancel>,
    pub(super) turn: Option<Turn>,
    /// What the server says about it is untrusted.
    pub(super) taints: bool,
    unsent: Option<TaskTrackerToken>,
    /// The share of the server's latest message.
    unread: Option<OwnedSemaphorePermit>,
}

/// Where following a request stops.
pub(super) enum Followed {
    Answer(Response),
    /// For a modern client, which takes no requests.
    Question(Question),
}

impl Job {
    pub(super) fn method(&self) -> &'static str {
        self.asked.request.method
    }

    /// Later messages need no longer wait for this one.
    pub(super) fn sent(&mut self) {
        (self.turn, self.unsent) = (None, None);
    }

    pub(super) async fn unless_cancelled<T>(&self, work: impl Future<Output = T>) -> Result<T, Failure> {
        self.cancel.token.run_until_cancelled(work).await.ok_or_else(Failure::cancelled)
    }
}

impl Connection {
    pub(super) fn begin(self: &Arc<Self>, asked: Asked, arrival: Arrival) -> Result<Work, Work> {
        let (cancel, stateless) = (Arc::<Cancel>::default(), arrival.headers.is_some());
        let room = self.room.take(asked.request.size()).and_then(|room| {
            let mut state = self.state();
            if !stateless && state.cancellable.contains_key(&asked.key) {
                return Err(Failure::invalid("its id is that of a request in flight"));
            }
            if state.in_flight >= MAX_IN_FLIGHT {
                return Err(Failure::overloaded("requests in flight"));
            }
            state.in_flight += 1;
            state.cancellable.extend((!stateless).then(|| (asked.key.clone(), cancel.clone())));
            Ok(room)
        });
        let room = match room {
            Ok(room) => room,
            Err(failure) => {
                let refusal = self.answer(&asked, Err(failure.into()));
                return Err(Box::pin(async move { _ = arrival.outlet.send(refusal).await }));
            }
        };
        let (this, turn) = (self.clone(), (!stateless).then(|| self.turn()));
        let (outlet, unsent) = (arrival.outlet.clone(), Some(self.unsent.token()));
        let mut job =
            Job { asked, arrival, cancel: cancel.clone(), turn, taints: false, unsent, unread: None };
        Ok(Box::pin(async move {
            let grace = if stateless || job.method() == "initialize" { Duration::ZERO } else { ABANDONED };
            let client_left = async {
                outlet.closed().await;
                tokio::time::sleep(grace).await;
                cancel.token.cancel();
                std::future::pending().await
            };
            let response = tokio::select! {
                response = this.respond(&mut job) => response,
                never = client_left => never,
            };
            let response = match (response, &this.route.gate) {
                // No agent reads this, but whoever typed the command that lists.
                (Err(refusal), Gate::Closed(_)) => {
                    Ok(Response::error(INVALID_REQUEST, &refusal.failure.told))
                }
                (response, _) => response,
            };
            job.turn = None;
            {
                let mut state = this.state();
                state.in_flight -= 1;
                if state.cancellable.get(&job.asked.key).is_some_and(|known| Arc::ptr_eq(known, &cancel)) {
                    state.cancellable.remove(&job.asked.key);
                }
            }
            if !cancel.token.is_cancelled() {
                _ = outlet
                    .send(Outgoing { _unread: job.unread.take(), ..this.answer(&job.asked, response) })
                    .await;
            }
            drop(room);
        }))
    }

    fn answer(&self, asked: &Asked, response: Result<Response, Refusal>) -> Outgoing {
        let response = response.unwrap_or_else(|refusal| {
            // A client that asked for a task takes no other result.
            let reply = match Reply::to(asked.request.method, &self.route.gate) {
                Reply::ToolResult if asked.request.params().given("task").is_some() => Reply::Error,
                reply => reply,
            };
            let response = refusal.response(reply);
            if asked.era == Era::Modern { old_server::complete(response) } else { response }
        });
        Outgoing::answer(&asked.id, &response)
    }

    async fn respond(self: &Arc<Self>, job: &mut Job) -> Result<Response, Refusal> {
        if job.asked.era == Era::Modern
            && let Err(error) = check_modern(&job.asked.request)
        {
            return Ok(error);
        }
        if let Some(turn) = &mut job.turn {
            turn.wait().await;
        }
        self.withhold_roots(&mut job.asked).await;
        if job.method() == "initialize" {
            return Ok(self.initialize(job).await?);
        }
        if self.route.gate.gateway().is_some() {
            job.asked.take_delegation_argument();
        }
        if let Some(call) = call_in(&job.asked.request, self.route.gate.server()).map_err(Failure::invalid)? {
            return self.call(job, call).await;
        }
        if job.method() == "completion/complete"
            && let Some((gateway, settings)) = self.route.gate.gateway()
            && !gateway.offers_completions(&settings.server).await?
        {
            let nothing = Response::Result(r#"{"completion":{"values":[]}}"#.into());
            return Ok(if job.asked.era == Era::Modern { old_server::complete(nothing) } else { nothing });
        }
        let (link, _busy) = self.reach(job).await?;
        let passed = match self.pass(job, &link).await {
            // The server had gone, or had forgotten the session, before it read the request.
            Err(failure) if !failure.sent && link.closing.is_cancelled() && self.route.reopens() => {
                let (link, _busy) = self.reach(job).await?;
                self.pass(job, &link).await
            }
            passed => passed,
        };
        Ok(passed?)
    }

    /// A request that needs no proof.
    async fn pass(self: &Arc<Self>, job: &mut Job, link: &Arc<Link>) -> Result<Response, Failure> {
        let own_answer = match (job.asked.era, link.era()) {
            (Era::Legacy, Era::Modern) => self.stand_in_for_new_server(job, link).await?,
            (Era::Modern, Era::Legacy) => self.stand_in_for_old_server(job, link).await?,
            _ => None,
        };
        if let Some(response) = own_answer {
            return Ok(response);
        }
        let stamps = match self.check_tasks(job).await? {
            Ok(stamps) => stamps,
            Err(error) => return Ok(error),
        };
        let mut exchange = self.send(link, job.asked.era, job.asked.request.clone(), &[]);
        let response = match job.method() {
            "subscriptions/listen" => {
                let own_changes = self.add_own_changes(
                    job.asked.request.clone(),
                    job.asked.id.clone(),
                    job.arrival.outlet.clone(),
                );
                let following = tokio::select! {
                    following = self.closed.run_until_cancelled(self.follow_to_answer(job, &mut exchange)) => following,
                    never = own_changes => never,
                };
                old_server::end_of_listen(following.unwrap_or(Ok(Response::empty()))?, &job.asked.id)
            }
            _ => self.follow_to_answer(job, &mut exchange).await?,
        };
        let response = match job.method() {
            // What is listed here is pinned, so it must be in the server's own words.
            "tools/list" if matches!(self.route.gate, Gate::Closed(_)) => return Ok(response),
            "tools/list" => self.offered_tools(job, link, response).await?,
            "tasks/list" => self.own_tasks_in(response).await?,
            "tasks/get" | "tasks/result" => super::tasks::stamp(job.method(), response, &stamps),
            "logging/setLevel" | "resources/subscribe" | "resources/unsubscribe"
                if response.result().is_some() =>
            {
                self.remember(&job.asked.request, link)?;
                response
            }
            _ => response,
        };
        Ok(translate(job, link, response))
    }

    /// Sends a request of the client's era in the server's.
    pub(super) fn send(
        &self,
        link: &Arc<Link>,
        era: Era,
        request: Request,
        bindings: &[headers::Binding],
    ) -> Exchange {
        let request = match (era, link.era()) {
            (Era::Legacy, Era::Modern) => self.modernize(&request),
            (Era::Modern, Era::Legacy) => old_server::to_legacy(&request),
            _ => request,
        };
        let routing = (link.era() == Era::Modern).then(|| headers::routing(&request, bindings));
        link.ask(request, routing)
    }

    /// Passes on what the server says about a request, up to its answer.
    pub(super) async fn follow(&self, job: &mut Job, exchange: &mut Exchange) -> Result<Followed, Failure> {
        if job.method() != "initialize" {
            job.sent();
        }
        let cancel = job.cancel.clone();
        let following = async {
            loop {
                job.unread = None;
                let (event, unread) = exchange.next().await;
                job.unread = unread;
                if job.taints && !matches!(&event, Event::Answer(Err(failure)) if !failure.sent) {
                    self.route.gate.taint(&job.arrival.caller).await?;
                }
                let text = match event {
                    Event::Answer(answer) => return answer.map(Followed::Answer),
                    Event::Question(question) if job.asked.era == Era::Modern => {
                        return Ok(Followed::Question(question));
                    }
                    Event::Question(question) => self.for_client(question).await,
                    Event::Notification(notification) => self.about_request(job, notification).await,
                };
                if let Some(text) = text {
                    self.say(job, text).await;
                }
            }
        };
        let followed = cancel.token.run_until_cancelled(following).await;
        cancel.notice.get().into_iter().for_each(|notice| exchange.cancel_with(notice));
        followed.unwrap_or_else(|| Err(Failure::cancelled()))
    }

    pub(super) async fn follow_to_answer(
        &self,
        job: &mut Job,
        exchange: &mut Exchange,
    ) -> Result<Response, Failure> {
        loop {
            match self.follow(job, exchange).await? {
                Followed::Answer(response) => return Ok(response),
                Followed::Question(question) => old_server::decline(question),
            }
        }
    }

    async fn about_request(&self, job: &Job, notification: Request) -> Option<String> {
        let (modern, meta) = (job.asked.era == Era::Modern, job.asked.request.meta());
        let notification = match notification.method {
            "notifications/progress" if meta.get("progressToken").is_some() => {
                notification.with("progressToken", meta.get("progressToken")?)
            }
            "notifications/message" if modern => {
                Some(notification).filter(|log| old_server::is_wanted(log, &meta))?
            }
            "notifications/progress" | "notifications/cancelled" if modern => return None,
            _ if job.method() == "subscriptions/listen" => {
                self.notice(&notification);
                self.about_own_task(job, notification).await?.with_meta(SUBSCRIPTION_KEY, &job.asked.id)
            }
            method if self.methods().contains(&method) => notification,
            _ if modern => {
                self.notice(&notification);
                return None;
            }
            _ => self.for_old_client(notification)?,
        };
        Some(notification.write(None))
    }

    /// A message to the client before the answer. If its stream is gone, the session's own takes it.
    pub(super) async fn say(&self, job: &mut Job, text: String) {
        let own: Option<&Outlet> =
            Some(&job.arrival.outlet).filter(|outlet| job.arrival.streams && !outlet.is_closed());
        if let Some(outlet) = own.or(job.arrival.headers.is_none().then_some(&self.general)) {
            _ = outlet.send(Outgoing::interim(text, job.unread.take())).await;
        }
    }
}

/// The server's response, in the client's era.
pub(super) fn translate(job: &Job, link: &Link, response: Response) -> Response {
    match (job.asked.era, link.greeting()) {
        (Era::Legacy, Some(greeting)) if greeting.era == Era::Modern => {
            old_client::to_legacy(job.method(), response)
        }
        (Era::Modern, Some(greeting)) if greeting.era == Era::Legacy => {
            old_server::to_modern(job.method(), response, &greeting)
        }
        _ => response,
    }
}
