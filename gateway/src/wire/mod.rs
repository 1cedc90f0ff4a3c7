//! MCP's messages, read strictly and kept as the text that they were sent as.

pub(crate) mod capabilities;
pub(crate) mod events;
pub(crate) mod frame;
pub(crate) mod from_client;
pub(crate) mod from_server;
pub(crate) mod headers;
mod keys;
mod message;
mod methods;
mod object;
mod outbound;
mod outline;
mod refusal;
pub(crate) mod revision;

pub(crate) use keys::{OPENING_KEY, Stamps, WARNING_KEY, credentials_in};
pub use message::Request;
pub(crate) use message::*;
pub use methods::is_known_method;
pub(crate) use methods::{Allowed, ELICIT};
pub(crate) use object::{
    EMPTY, Object, OwnedObject, elements, find_in, id_key, object_of, quoted, string_in,
    write_object,
};
pub(crate) use outbound::OwnMethod;
pub use outbound::{Permitted, Unguarded};
pub use refusal::ERROR_KEY;
pub(crate) use refusal::{RefusalForm, explain_undecided};
pub(crate) use revision::Era;
