//! The Streamable HTTP front: many agents, and each server at `/mcp/NAME`.

mod bearers;
mod challenge;
mod endpoint;
mod front;
mod gate;
mod identity;
mod issuer;
mod listener;
mod names;
mod post;
mod reply;
mod router;
mod sessions;
mod visit;

pub use bearers::{Bearer, Bearers};
pub use front::{Front, Limits};
pub use identity::Identity;
pub use issuer::{Issuer, IssuerSettings};
pub use listener::{Listener, Tls};
pub use names::Names;
pub use router::serve_metrics;
