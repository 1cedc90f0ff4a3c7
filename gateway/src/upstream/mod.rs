//! The way to a server: a child process, a stream in this process, or Streamable HTTP.

mod child;
mod children;
mod exchange;
mod link;
mod liveness;
mod messages;
mod pipe;
mod rejection;
mod remote;
mod session;

use std::sync::{Arc, Mutex};

use tokio::io::DuplexStream;
use zkmcp_gate::{Failure, lock};

use crate::screen::Screen;

pub use child::{Server, ServerCommand};
pub(crate) use children::Children;
pub use exchange::Exchange;
pub(crate) use exchange::ServerRequest;
pub use link::Link;
pub(crate) use link::{Delivery, Ending, Event, Greeting, Opened};
pub use remote::{Remote, Tokens};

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

impl Target {
    pub(crate) fn open(&self, owner: &Owner) -> Result<Opened, Failure> {
        match self {
            Self::Command(command) => {
                pipe::start(command, owner).map_err(|error| Failure::unreachable(error.to_string()))
            }
            Self::Remote(remote) => Ok(session::open(remote.clone(), owner)),
            Self::Stream(stream) => {
                let stream =
                    lock(stream).take().ok_or_else(|| Failure::unreachable("the server has ended"))?;
                let (output, input) = tokio::io::split(stream);
                Ok(pipe::join(output, input, None, owner))
            }
        }
    }
}
