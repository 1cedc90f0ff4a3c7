//! MCP's messages, read strictly and kept as the text that they were sent as.

pub(crate) mod capabilities;
pub(crate) mod events;
pub(crate) mod frame;
pub(crate) mod from_client;
pub(crate) mod from_server;
pub(crate) mod headers;
mod message;
mod methods;
mod object;
mod outline;
pub(crate) mod revision;

pub(crate) use message::*;
pub use methods::is_known_method;
pub(crate) use methods::{Allowed, ELICIT};
pub(crate) use object::{Object, elements, id_key, quoted, write_object};
pub(crate) use revision::Era;
