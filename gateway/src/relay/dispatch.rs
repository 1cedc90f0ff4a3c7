//! What a server says that is no answer: what it means to us, and what the client hears of it.

use std::sync::Arc;

use super::{
    catalog::Catalog,
    changes::{Changes, TOOLS_CHANGED},
    client::Client,
    old_server,
    questions::Questions,
    roots::{LIST_ROOTS, Roots},
};
use crate::{
    upstream::{Link, ServerEvent, ServerRequest},
    wire::{Era, Request, find_in},
};

/// A larger notification is not kept for subscribers.
const MAX_CHANGE_BYTES: usize = 64 << 10;

#[derive(Clone)]
pub(super) struct Dispatch {
    pub(super) client: Arc<Client>,
    pub(super) questions: Arc<Questions>,
    pub(super) roots: Arc<Roots>,
    pub(super) changes: Arc<Changes>,
    pub(super) catalog: Arc<Catalog>,
}

impl Dispatch {
    /// The message that puts a server's request to a legacy client, unless it is refused.
    pub(super) async fn request_for_old_client(&self, request: ServerRequest) -> Option<String> {
        self.questions.pass_on(self.roots.admit(request).await?)
    }

    /// A server's notification as a legacy client gets it, if it does.
    pub(super) fn notification_for_old_client(
        &self,
        server: Era,
        notification: Request,
    ) -> Option<Request> {
        self.notice(server, &notification);
        if notification.method() == "notifications/cancelled" {
            return self.questions.withdraw(&notification);
        }
        Some(notification)
    }

    /// What a notification means to us, whoever else gets it.
    pub(super) fn notice(&self, server: Era, notification: &Request) {
        if notification.method() == TOOLS_CHANGED {
            self.catalog.forget();
        }
        let is_change = notification.method().ends_with("/list_changed")
            || notification.method() == "notifications/resources/updated";
        if is_change && notification.size() < MAX_CHANGE_BYTES && server == Era::Legacy {
            self.changes.publish(notification.clone());
        }
    }

    /// What the client is told of a message that belongs to no request.
    pub(super) async fn about_nothing(&self, link: &Link, event: ServerEvent) -> Option<String> {
        let is_legacy_client = {
            let profile = self.client.profile();
            profile.hello.is_some()
                || link.greeting().is_none() && profile.capabilities_told.is_none()
        };
        match event {
            ServerEvent::Request(request) if is_legacy_client => {
                return self.request_for_old_client(request).await;
            }
            ServerEvent::Notification(notification) if is_legacy_client => {
                return Some(
                    self.notification_for_old_client(link.era(), notification)?
                        .write(None),
                );
            }
            ServerEvent::Request(request) => self.keep_or_decline(self.roots.admit(request).await?),
            ServerEvent::Notification(notification) => self.notice(link.era(), &notification),
            ServerEvent::Answer(_) => {}
        }
        None
    }

    /// A modern client takes no request outside a call.
    fn keep_or_decline(&self, asked: ServerRequest) {
        let told = self.client.profile().capabilities_told.clone();
        let has_roots = told.is_some_and(|told| find_in(&told, &["roots"]).is_some());
        if asked.request.method() == LIST_ROOTS && has_roots {
            self.roots.keep(asked);
        } else {
            old_server::decline(asked);
        }
    }

    /// For a client that has fallen back to `initialize`, and so takes requests after all.
    pub(super) async fn pass_on_kept_request(&self) {
        if let Some(request) = self.roots.take_kept()
            && let Some(text) = self.request_for_old_client(request).await
        {
            self.client.tell(text, None).await;
        }
    }
}
