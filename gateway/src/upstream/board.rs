//! The requests in flight on a link, and which of them each message belongs to.

use std::collections::BTreeMap;

use tokio::sync::{OwnedSemaphorePermit, mpsc::UnboundedSender};
use zkmcp_facts::Method;
use zkmcp_gate::Failure;

use super::event::{Delivery, ServerEvent};
use crate::{
    screen::MessageSubject,
    wire::{Request, Response, id_key, revision::SUBSCRIPTION_KEY},
};

pub(super) struct Board {
    /// An id is never used twice, so a late answer to a cancelled call cannot be taken for another's.
    last_id: u64,
    pending: BTreeMap<u64, Pending>,
    /// For what belongs to no request, until the link has ended.
    general: Option<UnboundedSender<Delivery>>,
}

struct Pending {
    subject: MessageSubject,
    events: UnboundedSender<Delivery>,
    progress: Option<String>,
    /// Its client has been asked for input, and nothing reads its events until the client is back.
    parked: bool,
}

impl Pending {
    fn is_subscription(&self) -> bool {
        self.subject.method() == "subscriptions/listen"
    }
}

impl Board {
    pub(super) fn new(general: UnboundedSender<Delivery>) -> Self {
        Self {
            last_id: 0,
            pending: BTreeMap::new(),
            general: Some(general),
        }
    }

    /// Returns the request's number. It gets another progress token if its own is in use.
    pub(super) fn enter(
        &mut self,
        request: &mut Request,
        events: UnboundedSender<Delivery>,
    ) -> u64 {
        self.last_id += 1;
        let number = self.last_id;
        let mut progress = request.meta("progressToken").and_then(id_key);
        // Stateless clients of one agent share a link, and each picks its tokens alone.
        if progress.is_some()
            && self
                .pending
                .values()
                .any(|pending| pending.progress == progress)
        {
            let token = format!("\"zkmcp-{number}\"");
            *request = request.with_meta("progressToken", &token);
            progress = Some(token);
        }
        let subject = MessageSubject::answer_to(request);
        self.pending.insert(
            number,
            Pending {
                subject,
                events,
                progress,
                parked: false,
            },
        );
        number
    }

    /// Returns whether the request was still unanswered.
    pub(super) fn remove(&mut self, number: u64) -> bool {
        self.pending.remove(&number).is_some()
    }

    pub(super) fn park(&mut self, number: u64, parked: bool) {
        if let Some(pending) = self.pending.get_mut(&number) {
            pending.parked = parked;
        }
    }

    pub(super) fn subject(&self, number: u64) -> Option<MessageSubject> {
        self.pending
            .get(&number)
            .map(|pending| pending.subject.clone())
    }

    pub(super) fn awaits(&self, number: u64) -> bool {
        self.pending.contains_key(&number)
    }

    pub(super) fn is_subscription(&self, number: u64) -> bool {
        self.pending
            .get(&number)
            .is_some_and(Pending::is_subscription)
    }

    /// Whether an answer is due that a client is waiting for.
    pub(super) fn has_work(&self) -> bool {
        self.pending
            .values()
            .any(|pending| !pending.parked && !pending.is_subscription())
    }

    /// Ends a request, unless it has ended.
    pub(super) fn settle(
        &mut self,
        number: u64,
        answer: Result<Response, Failure>,
        unread: Option<OwnedSemaphorePermit>,
    ) {
        if let Some(pending) = self.pending.remove(&number) {
            _ = pending.events.send(Delivery {
                event: ServerEvent::Answer(answer),
                unread,
            });
        }
    }

    /// Fails each request in flight. Nothing is delivered after this.
    pub(super) fn end(&mut self, why: &str) {
        while let Some(&number) = self.pending.keys().next() {
            self.settle(number, Err(Failure::unanswered(why)), None);
        }
        self.general = None;
    }

    /// `stream` is the request in whose response it came.
    pub(super) fn route(&self, stream: Option<u64>, delivery: Delivery) {
        let streaming = stream.and_then(|number| self.pending.get(&number));
        match streaming.or_else(|| self.owner_of(&delivery.event)) {
            Some(owner)
                if owner.parked && matches!(delivery.event, ServerEvent::Notification(_)) => {}
            Some(owner) => _ = owner.events.send(delivery),
            None => self.route_to_nobody(delivery),
        }
    }

    pub(super) fn route_to_nobody(&self, delivery: Delivery) {
        if let Some(general) = &self.general {
            _ = general.send(delivery);
        }
    }

    /// A pipe does not say which request a message belongs to. Where the message does not either, it is
    /// taken for the latest call's. All requests on a link are one agent's, so a wrong guess leaks nothing.
    fn owner_of(&self, event: &ServerEvent) -> Option<&Pending> {
        let latest_call = || {
            let calls = self
                .pending
                .values()
                .filter(|pending| Method::from_name(pending.subject.method()).is_some());
            calls.max_by_key(|pending| !pending.parked)
        };
        let ServerEvent::Notification(notification) = event else {
            return latest_call();
        };
        if let Some(subscription) = notification.meta(SUBSCRIPTION_KEY) {
            return self
                .pending
                .get(&subscription.trim_matches('"').parse().ok()?);
        }
        match notification.method() {
            "notifications/progress" => {
                let token = notification
                    .params()
                    .get("progressToken")
                    .and_then(id_key)?;
                self.pending
                    .values()
                    .find(|pending| pending.progress.as_ref() == Some(&token))
            }
            "notifications/message" | "notifications/cancelled" => latest_call(),
            _ => None,
        }
    }
}
