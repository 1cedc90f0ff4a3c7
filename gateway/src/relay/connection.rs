//! A connection: its parts, and taking each of its client's messages in order.

use std::{
    pin::Pin,
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::sync::OwnedSemaphorePermit;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use zkmcp_facts::Json;
use zkmcp_gate::{Failure, lock};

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
    in_flight::InFlight,
    job::Job,
    malformed::MalformedMessages,
    old_server,
    outlet::{Arrival, Outgoing, Outlet, Room},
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
        Allowed, Era, Object, RefusalForm, Request, Response, Unguarded, explain_undecided,
        from_client::{Asked, FromClient, Rejected},
        revision::{CAPABILITIES_KEY, check_modern},
    },
};

/// In the legacy revisions a lost connection cancels nothing. But a request that nobody waits for must not keep
/// its server busy for ever.
const ABANDONED: Duration = Duration::from_secs(600);

pub(crate) struct Connection {
    route: Arc<Route>,
    room: Room,
    dispatch: Dispatch,
    server: Arc<ServerSide>,
    subscriptions: Arc<Subscriptions>,
    calls: Calls,
    others: OtherRequests,
    malformed: MalformedMessages,
    in_flight: Mutex<InFlight>,
    /// The messages that are neither sent nor refused yet.
    unsent: TaskTracker,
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
            forwarder,
        };
        let others = OtherRequests {
            route: route.clone(),
            handshake,
            subscriptions: subscriptions.clone(),
            follower,
        };
        let malformed = MalformedMessages {
            route: route.clone(),
            screen,
            questions: dispatch.questions.clone(),
        };
        let unsent = TaskTracker::new();
        unsent.close();
        let in_flight = Mutex::default();
        Arc::new(Self {
            route,
            room,
            dispatch,
            server,
            subscriptions,
            calls,
            others,
            malformed,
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
            Err(rejected) => {
                Intake::Refusal(Box::pin(self.malformed.clone().handle(rejected, arrival)))
            }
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
            own_progress: 0,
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
        lock(&self.in_flight).admit(job)?;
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
            Decider::Nobody { .. } => Response::for_operator(&failure),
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

    /// For when the client's input has ended. Ends when each message so far is refused or on its way, or the server is stuck in its handshake.
    pub(crate) async fn all_sent(&self) {
        self.dispatch.client.said_all.cancel();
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
        self.calls.forwarder.rounds.clear();
        self.dispatch.questions.clear();
        self.dispatch.roots.take_kept();
        self.subscriptions.end();
        ending
    }
}
