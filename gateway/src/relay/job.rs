//! One request from a client, from its arrival to its answer.

use std::sync::{Arc, OnceLock};

use tokio::sync::{OwnedSemaphorePermit, oneshot};
use tokio_util::{sync::CancellationToken, task::task_tracker::TaskTrackerToken};
use zkmcp_gate::{Explanation, Failure};
use zkmcp_receipt::Receipt;

use super::{
    client::Client,
    old_client, old_server,
    outlet::{Arrival, Outgoing},
};
use crate::{
    upstream::Link,
    wire::{Era, RefusalForm, Request, Response, from_client::Asked},
};

pub(super) struct Job {
    pub(super) asked: Asked,
    pub(super) arrival: Arrival,
    pub(super) client: Arc<Client>,
    pub(super) refusal_form: RefusalForm,
    pub(super) cancel: Arc<Cancel>,
    pub(super) turn: Option<PlaceInOrder>,
    /// What the server says about it is untrusted.
    pub(super) taints: bool,
    /// Held until it is sent or refused.
    pub(super) unsent: Option<TaskTrackerToken>,
    /// The share of the server's latest message.
    pub(super) unread: Option<OwnedSemaphorePermit>,
    /// How many notifications of progress we sent while it waited for approval.
    pub(super) own_progress: u32,
}

#[derive(Default)]
pub(super) struct Cancel {
    pub(super) token: CancellationToken,
    /// The client's own words, for the server.
    pub(super) notice: OnceLock<Request>,
}

/// Messages go to the server in the order that they came. A call gives up its place before it is decided.
pub(super) struct PlaceInOrder {
    pub(super) before: Option<oneshot::Receiver<()>>,
    pub(super) _own: oneshot::Sender<()>,
}

impl PlaceInOrder {
    pub(super) async fn wait(&mut self) {
        if let Some(before) = self.before.take() {
            _ = before.await;
        }
    }
}

impl Job {
    pub(super) fn method(&self) -> &str {
        self.asked.request.method()
    }

    pub(super) fn is_modern(&self) -> bool {
        self.asked.era == Era::Modern
    }

    pub(super) fn let_later_messages_pass(&mut self) {
        self.turn = None;
    }

    pub(super) fn sent(&mut self) {
        self.let_later_messages_pass();
        self.unsent = None;
    }

    pub(super) async fn unless_cancelled<T>(
        &self,
        work: impl Future<Output = T>,
    ) -> Result<T, Failure> {
        self.cancel
            .token
            .run_until_cancelled(work)
            .await
            .ok_or_else(Failure::cancelled)
    }

    /// A message to the client before the answer. If its stream is gone, the session's own takes it.
    pub(super) async fn say(&mut self, text: String) {
        let Arrival {
            outlet, streams, ..
        } = &self.arrival;
        if *streams && !outlet.is_closed() {
            _ = outlet
                .send(Outgoing::interim(text, self.unread.take()))
                .await;
        } else if !self.arrival.is_stateless() {
            self.client.tell(text, self.unread.take()).await;
        }
    }

    /// A result of our own making, in the client's era.
    pub(super) fn own_answer(&self, response: Response) -> Response {
        if self.is_modern() {
            old_server::complete(response)
        } else {
            response
        }
    }

    /// What the client gets in place of the server's answer.
    pub(super) fn explain(&self, explanation: Explanation, receipt: Option<&Receipt>) -> Response {
        self.own_answer(self.refusal_form.response(explanation, receipt))
    }

    /// The server's response, in the client's era.
    pub(super) fn translate(&self, link: &Link, response: Response) -> Response {
        let Some(greeting) = link.greeting() else {
            return response;
        };
        match (self.asked.era, greeting.era) {
            (Era::Legacy, Era::Modern) => old_client::to_legacy(self.method(), response),
            (Era::Modern, Era::Legacy) => old_server::to_modern(self.method(), response, &greeting),
            _ => response,
        }
    }
}
