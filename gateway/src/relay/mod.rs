//! One client's connection to one server, whatever the transport and the era at either end.
//!
//! A [`Connection`] makes a `job` of each request. A call goes to `call.rs`, which has its way from top to bottom,
//! and any other request to `pass.rs`. Each module uses only those that are listed before it here.

// What passes between the parts.
mod outlet;
mod route;

// How one era's messages are put in the other's words.
mod old_client;
mod old_server;

// The client's side, and what the server says that is no answer.
mod client;
mod job;
mod questions;
mod roots;

mod changes;

mod catalog;

mod dispatch;

// The server's side.
mod server;
mod subscriptions;
mod tasks;
mod waiting;

mod follow;

mod handshake;

// Calls, and the other requests.
mod flight;
mod history;
mod prompt;

mod rounds;

mod forward;

mod call;
mod in_flight;
mod malformed;
mod pass;

mod connection;

pub(crate) use connection::{Connection, Intake};
pub(crate) use outlet::{Arrival, Outgoing, OutgoingKind, Outlet, Room};
pub use route::Route;
