//! The link to a connection's server, which is opened when one is needed.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::sync::mpsc::UnboundedReceiver;
use zkmcp_facts::Shown;
use zkmcp_gate::{Failure, lock};

use super::{dispatch::Dispatch, route::Route};
use crate::{
    activity::Busy,
    screen::Screen,
    upstream::{Delivery, Ending, Link, OpenedLink, Owner, Target},
};

pub(super) struct ServerSide {
    route: Arc<Route>,
    screen: Option<Arc<Screen>>,
    dispatch: Dispatch,
    link: Mutex<Option<Arc<Link>>>,
    /// Held while the server is started and greeted.
    pub(super) opening: tokio::sync::Mutex<()>,
}

/// A link that is not ended for being idle while this lives.
pub(super) struct InUse {
    pub(super) link: Arc<Link>,
    _busy: Busy,
}

impl ServerSide {
    pub(super) fn new(route: Arc<Route>, screen: Option<Arc<Screen>>, dispatch: Dispatch) -> Self {
        Self {
            route,
            screen,
            dispatch,
            link: Mutex::default(),
            opening: tokio::sync::Mutex::default(),
        }
    }

    fn latest_link(&self) -> Option<Arc<Link>> {
        lock(&self.link).clone()
    }

    pub(super) fn live_link(&self) -> Option<Arc<Link>> {
        self.latest_link()
            .filter(|link| !link.closing().is_cancelled())
    }

    pub(super) async fn current_or_new(self: &Arc<Self>) -> Result<InUse, Failure> {
        if let Some(link) = self.live_link()
            && let Some(busy) = link.activity.enter()
        {
            return Ok(InUse { link, _busy: busy });
        }
        match self.latest_link() {
            Some(gone) if self.dispatch.client.closed.is_cancelled() || !self.route.reopens() => {
                Err(Failure::unreachable(gone.why_closed()))
            }
            _ => self.open().await,
        }
    }

    pub(super) async fn open(self: &Arc<Self>) -> Result<InUse, Failure> {
        let Route {
            decider,
            target,
            children,
            ..
        } = &*self.route;
        let client = &self.dispatch.client;
        let owner = Owner {
            server: decider.server(),
            agent: &client.agent,
            guarded: decider.settings().is_some_and(|settings| settings.guarded),
            screen: self.screen.clone(),
        };
        let OpenedLink {
            link,
            busy,
            general,
        } = match (children, target) {
            (Some(children), Target::Command(_)) => children.start(target, &owner).await?,
            _ => target.open(&owner)?,
        };
        tokio::spawn(self.clone().attend(link.clone(), general));
        self.dispatch.catalog.forget();
        if let Some(old) = lock(&self.link).replace(link.clone()) {
            old.close(Duration::ZERO);
        }
        if client.closed.is_cancelled() {
            link.close(Duration::ZERO);
        }
        Ok(InUse { link, _busy: busy })
    }

    /// Passes on what belongs to no request, for as long as the link lives.
    async fn attend(self: Arc<Self>, link: Arc<Link>, mut general: UnboundedReceiver<Delivery>) {
        let client = &self.dispatch.client;
        while let Some(Delivery { event, unread }) = general.recv().await {
            if let Some(text) = self.dispatch.about_nothing(&link, event).await {
                client
                    .closed
                    .run_until_cancelled(client.tell(text, unread))
                    .await;
            }
        }
        // A server that died of the probe has been started again by the time that this is free.
        let _opening = self.opening.lock().await;
        if !self
            .latest_link()
            .is_some_and(|latest| Arc::ptr_eq(&latest, &link))
        {
            return;
        }
        let ending = link.ended().await;
        if !self.route.reopens() {
            client.closed.cancel();
        } else if ending.exit_code.is_some_and(|code| code != 0) && !client.closed.is_cancelled() {
            let server = self.route.decider.server();
            tracing::warn!(
                "{server} for {}: {}; the next request starts it again",
                Shown(&client.agent),
                ending.why
            );
        }
    }

    /// Ends a link that is of no use, if another can take its place.
    pub(super) fn give_up(&self, link: &Link) {
        if self.route.reopens() {
            link.close(Duration::ZERO);
        }
    }

    /// Hangs up on the server, which has `patience` to finish, and says how it ended.
    pub(super) async fn close(&self, patience: Duration) -> Option<Ending> {
        let link = self.latest_link()?;
        link.close(patience);
        Some(link.ended().await)
    }
}
