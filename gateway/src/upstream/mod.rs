//! The way to a server: a child process, a stream in this process, or Streamable HTTP.
//!
//! A `target` opens a `link`, which sends through a `transport`: a `pipe`, or `streamable`. The transport
//! hands what comes back to `inbound`, and the `board` takes that to the `exchange` that it belongs to.

mod board;
mod child;
mod children;
mod event;
mod exchange;
mod inbound;
mod lifetime;
mod link;
mod liveness;
mod messages;
mod pipe;
mod rejection;
mod remote;
mod session;
mod streamable;
mod target;
mod transport;

pub use child::{Server, ServerCommand};
pub(crate) use children::Children;
pub(crate) use event::{Delivery, ServerEvent, ServerRequest};
pub use exchange::Exchange;
pub(crate) use lifetime::Ending;
pub use link::Link;
pub use remote::Remote;
pub use target::Target;
pub(crate) use target::{OpenedLink, Owner};
