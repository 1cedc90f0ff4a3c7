//! Passing on what a server says about a request, up to its answer.

use std::sync::Arc;

use zkmcp_gate::Failure;

use super::{dispatch::Dispatch, job::Job, old_server, tasks::Tasks, waiting};
use crate::{
    decider::Decider,
    upstream::{Delivery, Exchange, ServerEvent, ServerRequest},
    wire::{Era, Request, Response, revision::SUBSCRIPTION_KEY},
};

#[derive(Clone)]
pub(super) struct Follower {
    pub(super) decider: Decider,
    pub(super) dispatch: Dispatch,
    pub(super) tasks: Arc<Tasks>,
}

/// Where following a request stops.
pub(super) enum Followed {
    Answer(Response),
    /// For a modern client, which takes no requests.
    Request(ServerRequest),
}

impl Follower {
    pub(super) async fn follow(
        &self,
        job: &mut Job,
        exchange: &mut Exchange,
    ) -> Result<Followed, Failure> {
        if job.method() != "initialize" {
            job.sent();
        }
        let cancel = job.cancel.clone();
        let followed = cancel
            .token
            .run_until_cancelled(self.pass_on_events(job, exchange))
            .await;
        if let Some(notice) = cancel.notice.get() {
            exchange.cancel_with(notice);
        }
        followed.unwrap_or_else(|| Err(Failure::cancelled()))
    }

    /// As [`Self::follow`], where a modern client cannot be asked anything.
    pub(super) async fn follow_to_answer(
        &self,
        job: &mut Job,
        exchange: &mut Exchange,
    ) -> Result<Response, Failure> {
        loop {
            match self.follow(job, exchange).await? {
                Followed::Answer(response) => return Ok(response),
                Followed::Request(request) => old_server::decline(request),
            }
        }
    }

    async fn pass_on_events(
        &self,
        job: &mut Job,
        exchange: &mut Exchange,
    ) -> Result<Followed, Failure> {
        loop {
            job.unread = None;
            let Delivery { event, unread } = exchange.next().await;
            job.unread = unread;
            // Even a failure may quote the server.
            if job.taints {
                self.decider.taint(&job.arrival.caller).await?;
            }
            let text = match event {
                ServerEvent::Answer(answer) => return answer.map(Followed::Answer),
                ServerEvent::Request(request) if job.is_modern() => {
                    return Ok(Followed::Request(request));
                }
                ServerEvent::Request(request) => {
                    self.dispatch.request_for_old_client(request).await
                }
                ServerEvent::Notification(notification) => {
                    let for_client = self.for_client(job, exchange.era(), notification).await;
                    for_client.map(|notification| notification.write(None))
                }
            };
            if let Some(text) = text {
                job.say(text).await;
            }
        }
    }

    /// A notification about a request as its client gets it, if it does.
    async fn for_client(&self, job: &Job, server: Era, notification: Request) -> Option<Request> {
        match (
            notification.method(),
            job.asked.request.meta("progressToken"),
        ) {
            ("notifications/progress", Some(token)) => {
                let notification = waiting::after_our_progress(job, notification);
                Some(notification.with("progressToken", token))
            }
            ("notifications/message", _) if job.is_modern() => {
                old_server::is_wanted(&notification, &job.asked.request).then_some(notification)
            }
            ("notifications/progress" | "notifications/cancelled", _) if job.is_modern() => None,
            _ if job.method() == "subscriptions/listen" => {
                self.dispatch.notice(server, &notification);
                Some(
                    self.tasks
                        .admit(job, notification)
                        .await?
                        .with_meta(SUBSCRIPTION_KEY, &job.asked.id),
                )
            }
            (method, _) if self.decider.allows_method(method) => Some(notification),
            _ if job.is_modern() => {
                self.dispatch.notice(server, &notification);
                None
            }
            _ => self
                .dispatch
                .notification_for_old_client(server, notification),
        }
    }
}
