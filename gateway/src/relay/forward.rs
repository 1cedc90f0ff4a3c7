//! Sending a permitted call, and following it through however many rounds of input it takes.

use std::{sync::Arc, time::Duration};

use serde_json::json;
use zkmcp_facts::Digest;
use zkmcp_gate::{Failure, Permit};
use zkmcp_receipt::{Notice, RECEIPT_KEY};

use super::{
    catalog::Tool,
    flight::Flight,
    follow::{Followed, Follower},
    job::Job,
    old_server,
    rounds::{Leg, Rounds, SameCall, Stage},
};
use crate::{
    screen::{SCAN_KEY, Screen, Visibility},
    upstream::{Exchange, Link, ServerRequest},
    vault::Filling,
    wire::{
        Era, HEADER_MISMATCH, OPENING_KEY, Object, OwnedObject, Permitted, Request, Response,
        Stamps, capabilities, from_server, is_known_method, quoted, revision::CAPABILITIES_KEY,
        write_object,
    },
};

/// How often a modern server may ask a legacy client for more, in one call.
const MAX_ROUNDS: usize = 64;

/// Before a server that asks for nothing, and only wants to be asked again, is.
const BETWEEN_POLLS: Duration = Duration::from_millis(250);

pub(super) struct Forwarder {
    pub(super) screen: Option<Arc<Screen>>,
    pub(super) follower: Follower,
    pub(super) rounds: Arc<Rounds>,
}

/// Where one request's call goes, and what the server's list and the vault say of it.
pub(super) struct Destination<'a> {
    pub(super) link: &'a Arc<Link>,
    pub(super) same_call: SameCall,
    pub(super) tool: Tool,
    pub(super) filling: Filling,
    /// Why the list or the vault bars it, if one does.
    pub(super) barred: Option<Failure>,
}

/// How far a request has taken a call.
enum Progress {
    Done(Response),
    /// This result asks a modern client for input.
    Paused {
        asking: OwnedObject,
        leg: Leg,
    },
}

impl Forwarder {
    pub(super) async fn forward(
        &self,
        job: &mut Job,
        to: &Destination<'_>,
        permit: Permit,
    ) -> Response {
        let flight = Flight::new(&self.follower.decider, &permit);
        self.go_on(job, to, flight, Leg::First(permit)).await
    }

    pub(super) async fn go_on(
        &self,
        job: &mut Job,
        to: &Destination<'_>,
        mut flight: Flight,
        leg: Leg,
    ) -> Response {
        if let Some(failure) = &to.barred {
            // It was barred between two rounds.
            return flight.unanswered(job, failure.clone());
        }
        flight.provenance.is_untrusted |= to.tool.visibility == Visibility::Tainting;
        job.taints = flight.provenance.is_untrusted;
        if let Some(screen) = &self.screen {
            for name in to.filling.names() {
                screen
                    .reporter
                    .note(
                        Notice::SecretUsed,
                        format!("{name}, in decision {}", flight.decision),
                    )
                    .await;
            }
        }
        let (response, next) = match self.fly(job, to, leg).await {
            Ok(Progress::Done(response)) => (job.translate(to.link, response), None),
            Ok(Progress::Paused { asking, leg }) => (Response::Result(asking), Some(leg)),
            Err(failure) => return flight.unanswered(job, failure),
        };
        match (stamped(&response, &flight.provenance.stamps), next) {
            (Err(failure), _) => flight.unanswered(job, failure),
            (Ok(Response::Result(asking)), Some(leg)) => {
                let flight = Box::new(flight);
                self.rounds
                    .pause(to.link, to.same_call, Stage::Sent { flight, leg }, &asking)
            }
            (Ok(response), _) => self.land(flight, response).await,
        }
    }

    async fn land(&self, flight: Flight, response: Response) -> Response {
        if response.error_code() == Some(HEADER_MISMATCH) {
            self.follower.dispatch.catalog.forget();
        }
        self.follower
            .tasks
            .keep(&response, flight.decision, &flight.provenance)
            .await;
        let response = response.for_one_caller();
        flight.answered(&response);
        response
    }

    async fn fly(
        &self,
        job: &mut Job,
        to: &Destination<'_>,
        leg: Leg,
    ) -> Result<Progress, Failure> {
        let rest = job.asked.request.clone();
        match (leg, to.link.era()) {
            (Leg::First(permit), Era::Legacy) => {
                let exchange = self.send(job, to, &permit, &rest, self.first_stamps(&permit)?)?;
                // It is never sent again, so its arguments need not stay in memory.
                drop(permit);
                self.follow_old_server(job, exchange, Vec::new()).await
            }
            (Leg::Parked { exchange, open }, _) => {
                self.follow_old_server(job, exchange, old_server::answer_requests(open, &rest))
                    .await
            }
            (Leg::First(permit), Era::Modern) => {
                let exchange = self.send(job, to, &permit, &rest, self.first_stamps(&permit)?)?;
                self.follow_new_server(job, to, permit, exchange).await
            }
            (Leg::Again { permit, state }, Era::Modern) => {
                let exchange = self.send(
                    job,
                    to,
                    &permit,
                    &with_state(rest, state),
                    self.stamps(&permit),
                )?;
                self.follow_new_server(job, to, permit, exchange).await
            }
            // A legacy server would take the next round for a second call.
            (Leg::Again { .. }, Era::Legacy) => Err(Failure::unreachable(
                "the server has changed since the call began",
            )),
        }
    }

    /// The one place from which a call goes to a server.
    fn send(
        &self,
        job: &Job,
        to: &Destination,
        permit: &Permit,
        rest: &Request,
        stamps: Stamps,
    ) -> Result<Exchange, Failure> {
        if job.cancel.token.is_cancelled() {
            return Err(Failure::cancelled());
        }
        let rest = rest.stamped(&stamps).map_err(Failure::invalid)?;
        let rest = job.client.translate(&rest, job.asked.era, to.link.era());
        let request = to.filling.put_into(Permitted::new(permit, &rest))?;
        Ok(to.link.call(request, &to.tool.bindings))
    }

    /// What goes into the `_meta` of each request to the server.
    fn stamps(&self, permit: &Permit) -> Stamps {
        let sends_receipt = self
            .follower
            .decider
            .settings()
            .is_none_or(|settings| settings.sends_receipt);
        match permit.receipt() {
            Some(receipt) if sends_receipt => vec![(RECEIPT_KEY, json!(receipt).to_string())],
            _ => Vec::new(),
        }
    }

    /// A guard is sent the opening too, with the first round.
    fn first_stamps(&self, permit: &Permit) -> Result<Stamps, Failure> {
        let mut stamps = self.stamps(permit);
        if permit.receipt().is_some()
            && self
                .follower
                .decider
                .settings()
                .is_some_and(|settings| settings.guarded)
        {
            stamps.push((
                OPENING_KEY,
                permit.opening_for_guard().map_err(Failure::invalid)?,
            ));
        }
        Ok(stamps)
    }

    /// A request of the server's for a modern client pauses the call. `open` are those that are still unanswered.
    async fn follow_old_server(
        &self,
        job: &mut Job,
        mut exchange: Exchange,
        mut open: Vec<ServerRequest>,
    ) -> Result<Progress, Failure> {
        exchange.park(false);
        while open.is_empty() {
            let asked = match self.follower.follow(job, &mut exchange).await? {
                Followed::Answer(response) => return Ok(Progress::Done(response)),
                Followed::Request(asked) => self.follower.dispatch.roots.admit(asked).await,
            };
            let declared = job.asked.request.meta(CAPABILITIES_KEY);
            match asked {
                Some(asked) if capabilities::takes(declared, &asked.request) => open.push(asked),
                Some(asked) => old_server::decline(asked),
                None => {}
            }
        }
        exchange.park(true);
        Ok(Progress::Paused {
            asking: old_server::input_required(&open),
            leg: Leg::Parked { exchange, open },
        })
    }

    /// A modern client answers a result that wants input itself. For a legacy one we go round.
    async fn follow_new_server(
        &self,
        job: &mut Job,
        to: &Destination<'_>,
        permit: Permit,
        mut exchange: Exchange,
    ) -> Result<Progress, Failure> {
        let mut rounds = 0;
        loop {
            let response = self.follower.follow_to_answer(job, &mut exchange).await?;
            let Some(result) = response.result().filter(|result| result.wants_input()) else {
                return Ok(Progress::Done(response));
            };
            self.follower
                .dispatch
                .roots
                .admit_input_requests(result)
                .await?;
            let state = result.given("requestState").map(str::to_owned);
            if job.is_modern() {
                return Ok(Progress::Paused {
                    asking: result.clone(),
                    leg: Leg::Again { permit, state },
                });
            }
            rounds += 1;
            if rounds > MAX_ROUNDS {
                return Err(Failure::unanswered(format!(
                    "the server asked for input more than {MAX_ROUNDS} times"
                )));
            }
            let responses = self.gather_input(job, result).await?;
            let rest = with_state(
                job.asked.request.with("inputResponses", responses.text()),
                state,
            );
            exchange = self.send(job, to, &permit, &rest, self.stamps(&permit))?;
        }
    }

    /// Asks a legacy client for all that a result wants, and returns the `inputResponses`.
    async fn gather_input(
        &self,
        job: &mut Job,
        result: &Object<'_>,
    ) -> Result<OwnedObject, Failure> {
        let wanted = result.object("inputRequests").map_err(|why| unfit(&why))?;
        let mut responses = Vec::new();
        for (key, request) in wanted.members() {
            let request = self.request_for_old_client(job, request)?;
            let question = self.follower.dispatch.questions.ask(&request)?;
            job.say(question.message).await;
            match job
                .unless_cancelled(question.answer)
                .await?
                .map_err(|_| Failure::cancelled())?
            {
                Response::Result(result) => responses.push((key, result)),
                error => {
                    let why = format!(
                        "the client did not answer the server's {}: {}",
                        request.method(),
                        error.error_message()
                    );
                    return Err(Failure::unanswered(why));
                }
            }
        }
        if responses.is_empty() {
            job.unless_cancelled(tokio::time::sleep(BETWEEN_POLLS))
                .await?;
        }
        Ok(write_object(
            responses.iter().map(|(key, result)| (*key, result.text())),
        ))
    }

    /// One of a modern server's `inputRequests`, as a legacy client takes it.
    fn request_for_old_client(&self, job: &Job, request: &str) -> Result<Request, Failure> {
        let request = Object::parse(request).map_err(|why| unfit(&why))?;
        let request = from_server::read_request(&request, true, self.follower.decider.methods())
            .map_err(|refused| unfit(&refused.why))?;
        let hello = job.client.hello_of(&job.asked.request);
        if is_known_method(request.method())
            && !capabilities::takes(hello.params().given("capabilities"), &request)
        {
            return Err(unfit("the client has not declared that it takes it"));
        }
        let params = request.params();
        if params.string("mode").as_deref() == Some("url") && params.get("elicitationId").is_none()
        {
            return Ok(request.with("elicitationId", &quoted(&Digest::random().to_string())));
        }
        Ok(request)
    }
}

fn unfit(why: &str) -> Failure {
    Failure::unanswered(format!(
        "the server's request for input cannot be passed on: {why}"
    ))
}

fn with_state(request: Request, state: Option<String>) -> Request {
    match state {
        Some(state) => request.with("requestState", &state),
        None => request,
    }
}

/// With the call's stamps in its `_meta`, beside the mark that the scan may have put there.
fn stamped(response: &Response, stamps: &Stamps) -> Result<Response, Failure> {
    let mut stamps = stamps.clone();
    if let Some(mark) = response
        .result()
        .and_then(|result| result.find(&["_meta", SCAN_KEY]))
    {
        stamps.push((SCAN_KEY, mark.to_owned()));
    }
    response.stamped(&stamps).map_err(|why| {
        Failure::unanswered(format!("the server's answer cannot be passed on: {why}"))
    })
}
