//! A connection: its parts, and taking each of its client's messages in order.

use std::{
    collections::HashMap,
    pin::Pin,
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::sync::{OwnedSemaphorePermit, oneshot};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use zkmcp_facts::{Call, Json, Method};
use zkmcp_gate::{Attempt, Decision, Failure, lock};

use super::{
    call::Calls,
    catalog::Catalog,
    changes::Changes,
    client::Client,
    dispatch::Dispatch,
    follow::Follower,
    forward::Forwarder,
    handshake::Handshake,
    history,
    job::{Cancel, Job, PlaceInOrder},
    old_server,
    outlet::{Arrival, MAX_IN_FLIGHT, Outgoing, Outlet, Room},
    pass::OtherRequests,
    roots::Roots,
    route::Route,
    server::ServerSide,
    subscriptions::Subscriptions,
    tasks::Tasks,
};
use crate::{
    decider::Decider,
    screen::Screen,
    upstream::Ending,
    wire::{
        Allowed, Era, INVALID_REQUEST, METHOD_NOT_FOUND, Object, RefusalForm, Request, Response,
        Unguarded, explain_undecided,
        from_client::{Asked, FromClient, Rejected},
        id_key,
        revision::{CAPABILITIES_KEY, check_modern},
    },
};

/// In the legacy revisions a lost connection cancels nothing. But a request that nobody waits for must not keep
/// its server busy for ever.
const ABANDONED: Duration = Duration::from_secs(600);

pub(crate) struct Connection {
    route: Arc<Route>,
    screen: Option<Arc<Screen>>,
    room: Room,
    dispatch: Dispatch,
    server: Arc<ServerSide>,
    subscriptions: Arc<Subscriptions>,
    calls: Calls,
    others: OtherRequests,
    in_flight: Mutex<InFlight>,
    /// The messages that are neither sent nor refused yet.
    unsent: TaskTracker,
}

#[derive(Default)]
struct InFlight {
    requests: usize,
    cancellable: HashMap<String, Arc<Cancel>>,
    /// Closes when the latest message has had its turn.
    last_in_order: Option<oneshot::Receiver<()>>,
}

type Work = Pin<Box<dyn Future<Output = ()> + Send>>;

/// What a front has left to do for a message.
pub(crate) enum Intake {
    Nothing,
    /// To run beside other messages.
    Work(Work),
    /// To run before more is read, so that a client which reads no refusals can cause no more of them.
    Refusal(Work),
}

impl Intake {
    pub(crate) fn into_work(self) -> Option<Work> {
        match self {
            Self::Nothing => None,
            Self::Work(work) | Self::Refusal(work) => Some(work),
        }
    }
}

impl Connection {
    pub(crate) fn new(route: Arc<Route>, agent: &str, room: Room, general: Outlet) -> Arc<Self> {
        let decider = &route.decider;
        let screen = Screen::of(decider, agent);
        let client = Arc::new(Client::new(agent, general));
        let changes = Arc::new(Changes::new(decider.clone(), client.clone()));
        let dispatch = Dispatch {
            client: client.clone(),
            questions: Arc::default(),
            roots: Arc::new(Roots::new(decider.clone(), screen.clone())),
            catalog: Arc::new(Catalog::new(screen.clone(), changes.clone())),
            changes: changes.clone(),
        };
        let server = Arc::new(ServerSide::new(
            route.clone(),
            screen.clone(),
            dispatch.clone(),
        ));
        let subscriptions = Arc::new(Subscriptions::new(dispatch.clone()));
        let tasks = Arc::new(Tasks::new(decider.clone(), agent));
        let follower = Follower {
            decider: decider.clone(),
            dispatch: dispatch.clone(),
            tasks,
        };
        let handshake = Arc::new(Handshake {
            route: route.clone(),
            client,
            changes,
            server: server.clone(),
            subscriptions: subscriptions.clone(),
            follower: follower.clone(),
        });
        let forwarder = Forwarder {
            screen: screen.clone(),
            follower: follower.clone(),
            rounds: Arc::default(),
        };
        let calls = Calls {
            decider: decider.clone(),
            dispatch: dispatch.clone(),
            handshake: handshake.clone(),
            rounds: forwarder.rounds.clone(),
            forwarder,
        };
        let others = OtherRequests {
            route: route.clone(),
            handshake,
            subscriptions: subscriptions.clone(),
            follower,
        };
        let unsent = TaskTracker::new();
        unsent.close();
        let in_flight = Mutex::default();
        Arc::new(Self {
            route,
            screen,
            room,
            dispatch,
            server,
            subscriptions,
            calls,
            others,
            in_flight,
            unsent,
        })
    }

    /// Takes a message in its order.
    pub(crate) fn take(
        self: &Arc<Self>,
        message: Result<FromClient, Rejected>,
        arrival: Arrival,
    ) -> Intake {
        match message {
            Ok(FromClient::Request(asked)) => self.take_request(asked, arrival),
            Ok(FromClient::Notification(notification)) => self.take_notification(notification),
            Ok(FromClient::Response { key, response }) => {
                self.take_response(&key, &response);
                Intake::Nothing
            }
            Err(rejected) => Intake::Refusal(Box::pin(self.clone().reject(rejected, arrival))),
        }
    }

    fn take_request(self: &Arc<Self>, asked: Asked, arrival: Arrival) -> Intake {
        let refusal_form = match self.route.refusal_form(asked.request.method()) {
            // A client that asked for a task takes no other result.
            RefusalForm::ToolResult if asked.request.params().given("task").is_some() => {
                RefusalForm::Error
            }
            form => form,
        };
        let mut job = Job {
            asked,
            arrival,
            client: self.dispatch.client.clone(),
            refusal_form,
            cancel: Arc::default(),
            turn: None,
            taints: false,
            unsent: None,
            unread: None,
        };
        match self.admit(&mut job) {
            Ok(room) => Intake::Work(Box::pin(self.clone().run(job, room))),
            Err(failure) => Intake::Refusal(Box::pin(async move {
                let response = job.explain(explain_undecided(failure), None);
                _ = job
                    .arrival
                    .outlet
                    .send(Outgoing::answer(&job.asked.id, &response, None))
                    .await;
            })),
        }
    }

    fn admit(&self, job: &mut Job) -> Result<OwnedSemaphorePermit, Failure> {
        let room = self.room.take(job.asked.size())?;
        let mut in_flight = lock(&self.in_flight);
        let has_own_id = job.arrival.is_stateless();
        if !has_own_id && in_flight.cancellable.contains_key(&job.asked.key) {
            return Err(Failure::invalid("its id is that of a request in flight"));
        }
        if in_flight.requests >= MAX_IN_FLIGHT {
            return Err(Failure::overloaded("requests in flight"));
        }
        in_flight.requests += 1;
        if !has_own_id {
            in_flight
                .cancellable
                .insert(job.asked.key.clone(), job.cancel.clone());
            job.turn = Some(in_flight.next_place());
        }
        job.unsent = Some(self.unsent.token());
        Ok(room)
    }

    async fn run(self: Arc<Self>, mut job: Job, _room: OwnedSemaphorePermit) {
        let outlet = job.arrival.outlet.clone();
        let cancel = job.cancel.clone();
        let ends_with_outlet = job.arrival.is_stateless() || job.method() == "initialize";
        let client_left = async {
            outlet.closed().await;
            tokio::time::sleep(if ends_with_outlet {
                Duration::ZERO
            } else {
                ABANDONED
            })
            .await;
            cancel.token.cancel();
            std::future::pending().await
        };
        let response = tokio::select! {
            response = self.respond(&mut job) => response,
            never = client_left => never,
        };
        let response = response.unwrap_or_else(|failure| match self.route.decider {
            // No agent reads this, but whoever typed the command that lists.
            Decider::Nobody { .. } => Response::error(INVALID_REQUEST, &failure.told),
            _ => job.explain(explain_undecided(failure), None),
        });
        job.let_later_messages_pass();
        lock(&self.in_flight).finish(&job);
        if !cancel.token.is_cancelled() {
            _ = outlet
                .send(Outgoing::answer(
                    &job.asked.id,
                    &response,
                    job.unread.take(),
                ))
                .await;
        }
    }

    async fn respond(&self, job: &mut Job) -> Result<Response, Failure> {
        if job.is_modern()
            && let Err(error) = check_modern(&job.asked.request)
        {
            return Ok(error);
        }
        if let Some(turn) = &mut job.turn {
            turn.wait().await;
        }
        self.dispatch.roots.vet(&mut job.asked.request).await;
        if let Some(request) = Unguarded::check(&job.asked.request) {
            return self.others.handle(job, request).await;
        }
        if self.route.decider.services().is_some() {
            job.asked
                .take_delegation_argument()
                .map_err(Failure::invalid)?;
        }
        let call = job
            .asked
            .take_call(self.route.decider.server())
            .map_err(Failure::invalid)?;
        if let Decider::Gate { services, settings } = &self.route.decider
            && settings.decisions_tool
            && history::is_called(&call)
        {
            job.let_later_messages_pass();
            let result = history::answer(services, &job.client.agent, &call).await?;
            return Ok(job.own_answer(Response::Result(result)));
        }
        self.calls.handle(job, call).await
    }

    fn take_notification(self: &Arc<Self>, notification: Request) -> Intake {
        if notification.method() == "notifications/cancelled" {
            lock(&self.in_flight).cancel(notification);
            return Intake::Nothing;
        }
        let Some(notification) = Unguarded::check(&notification) else {
            return Intake::Nothing;
        };
        let room = match self.room.take(notification.size()) {
            Ok(room) => room,
            Err(failure) => {
                tracing::warn!("dropped a notification from the client: {}", failure.told);
                return Intake::Nothing;
            }
        };
        let mut place = lock(&self.in_flight).next_place();
        let unsent = self.unsent.token();
        let connection = self.clone();
        Intake::Work(Box::pin(async move {
            place.wait().await;
            connection.notify(notification).await;
            drop((room, unsent));
        }))
    }

    async fn notify(&self, notification: Unguarded) {
        let Some(link) = self.server.live_link() else {
            return;
        };
        let is_initialized = notification.method() == "notifications/initialized";
        if is_initialized && std::mem::take(&mut self.dispatch.client.profile().server_is_ahead) {
            return self.dispatch.pass_on_kept_request().await;
        }
        match (link.era(), notification.method()) {
            (Era::Modern, _) if is_initialized => {
                _ = self.subscriptions.listen_for_old_client(&link).await
            }
            (Era::Modern, method) if !self.route.decider.allows_method(method) => {}
            (_, "notifications/roots/list_changed") if self.dispatch.roots.are_withheld() => {}
            _ => link.tell(notification).await,
        }
    }

    fn take_response(&self, key: &str, response: &Response) {
        let Some(asker) = self.dispatch.questions.take(key) else {
            return tracing::warn!(
                "dropped an answer from the client to no request of the server's"
            );
        };
        if let Some(result) = response.result() {
            self.dispatch.roots.note(result);
        }
        asker.answer(response);
    }

    /// Deals with a message that cannot be passed on.
    async fn reject(self: Arc<Self>, rejected: Rejected, arrival: Arrival) {
        let Rejected {
            id,
            method,
            number,
            why,
            ..
        } = &rejected;
        if let (Some(screen), Some(method), METHOD_NOT_FOUND) = (&self.screen, method, *number) {
            screen
                .reporter
                .unknown("client", method, id.is_some())
                .await;
        }
        if method.is_none()
            && let Some(key) = id.as_deref().and_then(id_key)
            && let Some(asker) = self.dispatch.questions.take(&key)
        {
            asker.answer(&Response::error(
                INVALID_REQUEST,
                &format!("zkMCP dropped the client's answer: {why}"),
            ));
            return tracing::warn!("dropped the client's answer to the server: {why}");
        }
        let response = match method.as_deref().and_then(Method::from_name) {
            Some(guarded) => {
                self.refuse_malformed_call(guarded, &rejected, &arrival)
                    .await
            }
            None if method.is_some() && id.is_none() => {
                return tracing::warn!("dropped a notification from the client: {why}");
            }
            None => RefusalForm::ErrorNumbered(*number)
                .response(explain_undecided(Failure::invalid(why)), None),
        };
        _ = arrival
            .outlet
            .send(Outgoing::answer(
                id.as_deref().unwrap_or("null"),
                &response,
                None,
            ))
            .await;
    }

    /// It is a decision like any other, so it is recorded, with the start of the message for its arguments.
    async fn refuse_malformed_call(
        &self,
        method: Method,
        rejected: &Rejected,
        arrival: &Arrival,
    ) -> Response {
        let arguments = serde_json::value::to_raw_value(&rejected.quoted).unwrap_or_default();
        let call = Call {
            server: self.route.decider.server().into(),
            method,
            name: String::new(),
            arguments,
        };
        let mut attempt = Attempt::new(call, arrival.caller.clone());
        attempt.barred = Some(Failure::invalid(&rejected.why));
        let explanation = match self
            .route
            .decider
            .authorize(attempt, &CancellationToken::new())
            .await
        {
            Decision::Refusal(refusal) => refusal.explain(),
            // What is barred is always refused.
            Decision::Permit(_) | Decision::Question(_) => {
                explain_undecided(Failure::invalid(&rejected.why))
            }
        };
        let form = match rejected.id {
            Some(_) => self.route.refusal_form(method.as_str()),
            None => RefusalForm::ErrorNumbered(rejected.number),
        };
        // Its era may not be known, and a legacy client takes no notice of this.
        old_server::complete(form.response(explanation, None))
    }

    /// Starts a server that is to run for as long as the connection does.
    pub(crate) async fn start(&self) -> Result<(), Failure> {
        self.server.open().await.map(drop)
    }

    /// It is cancelled when the client has left, or the server has and cannot be opened again.
    pub(crate) fn closed(&self) -> &CancellationToken {
        &self.dispatch.client.closed
    }

    pub(crate) fn methods(&self) -> Allowed<'_> {
        self.route.decider.methods()
    }

    pub(crate) fn server_era(&self) -> Era {
        self.server
            .live_link()
            .map_or(Era::Legacy, |link| link.era())
    }

    /// A legacy server learns a client's capabilities once, so a request with others needs another connection.
    /// These are the request's, if it does.
    pub(crate) fn other_capabilities(&self, request: &Request) -> Option<String> {
        self.server.live_link()?.greeting()?;
        let told = self.dispatch.client.profile().capabilities_told.clone()?;
        let mut asked = old_server::without_tasks(request.meta(CAPABILITIES_KEY));
        if self.dispatch.roots.are_withheld()
            && let Ok(declared) = Object::parse(&asked)
        {
            asked = declared.without(&["roots"]).into_text();
        }
        let canonical = |text: &str| Json::parse(text).ok().map(|json| json.canonical());
        canonical(&asked).filter(|asked| Some(asked) != canonical(&told).as_ref())
    }

    /// Ends when each message so far is refused or on its way, or the server is stuck in its handshake.
    pub(crate) async fn all_sent(&self) {
        while tokio::time::timeout(Duration::from_secs(10), self.unsent.wait())
            .await
            .is_err()
        {
            if self.server.opening.try_lock().is_err() {
                return;
            }
        }
    }

    /// Hangs up on the server, which has `patience` to finish, and says how it ended.
    pub(crate) async fn close(&self, patience: Duration) -> Option<Ending> {
        self.closed().cancel();
        let ending = self.server.close(patience).await;
        self.calls.rounds.clear();
        self.dispatch.questions.clear();
        self.dispatch.roots.take_kept();
        self.subscriptions.end();
        ending
    }
}

impl InFlight {
    fn next_place(&mut self) -> PlaceInOrder {
        let (own, next) = oneshot::channel();
        PlaceInOrder {
            before: self.last_in_order.replace(next),
            _own: own,
        }
    }

    fn cancel(&mut self, notice: Request) {
        if let Some(key) = notice.params().get("requestId").and_then(id_key)
            && let Some(cancel) = self.cancellable.remove(&key)
        {
            _ = cancel.notice.set(notice);
            cancel.token.cancel();
        }
    }

    fn finish(&mut self, job: &Job) {
        self.requests -= 1;
        // Once it is cancelled, its id may be another request's.
        if self
            .cancellable
            .get(&job.asked.key)
            .is_some_and(|known| Arc::ptr_eq(known, &job.cancel))
        {
            self.cancellable.remove(&job.asked.key);
        }
    }
}
