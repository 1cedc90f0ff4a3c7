//! Where a server is, and opening a link to it.

use std::sync::{Arc, Mutex};

use tokio::{io::DuplexStream, sync::mpsc};
use zkmcp_gate::{Failure, lock};

use super::{
    child::ServerCommand, event::Delivery, inbound::Inbound, link::Link, pipe, remote::Remote,
    streamable, transport::Transport,
};
use crate::{
    activity::{Activity, Busy},
    screen::Screen,
};

pub enum Target {
    Command(ServerCommand),
    Remote(Arc<Remote>),
    /// A server in this process. It can be opened once.
    Stream(Mutex<Option<DuplexStream>>),
}

/// Whose a link is.
pub(crate) struct Owner<'a> {
    pub(crate) server: &'a str,
    pub(crate) agent: &'a str,
    /// The server stands behind a guard, which has to keep our agents apart.
    pub(crate) guarded: bool,
    pub(crate) screen: Option<Arc<Screen>>,
}

pub(crate) struct OpenedLink {
    pub(crate) link: Arc<Link>,
    pub(crate) busy: Busy,
    /// What belongs to no request. It closes when the link has ended.
    pub(crate) general: mpsc::UnboundedReceiver<Delivery>,
}

impl Target {
    pub(crate) fn open(&self, owner: &Owner) -> Result<OpenedLink, Failure> {
        let (sender, general) = mpsc::unbounded_channel();
        let inbound = Arc::new(Inbound::new(owner.screen.clone(), sender));
        let transport: Arc<dyn Transport> = match self {
            Self::Command(command) => pipe::start(command, owner.server, owner.agent, &inbound)
                .map_err(|error| Failure::unreachable(error.to_string()))?,
            Self::Remote(remote) => {
                let caller = owner.guarded.then_some(owner.agent);
                streamable::open(remote.clone(), caller, inbound.clone())
            }
            Self::Stream(stream) => {
                let stream = lock(stream).take();
                let stream = stream.ok_or_else(|| Failure::unreachable("the server has ended"))?;
                let (output, input) = tokio::io::split(stream);
                pipe::join(output, input, None, &inbound)
            }
        };
        let (activity, busy) = Activity::new();
        Ok(OpenedLink {
            link: Arc::new(Link::new(transport, inbound, activity)),
            busy,
            general,
        })
    }
}
