//! A client's own tools, put to the gate through the client's hooks.
//!
//! [`Hook::answer`] takes one event and gives a [`Reply`]. A client's row in `dialect/` turns the event into
//! a call of the server `host`, `tampering/` bars what would turn zkMCP off, and the gate decides the rest.
//!
//! This crate must not know the command line or a policy, and prints nothing. It is internal to `zkmcp`:
//! its interface is not a public API.

mod deeds;
mod dialect;
mod event;
mod hook;
mod origin;
mod passed;
mod paths;
mod reading;
mod reply;
mod results;
mod rewrite;
mod servers;
mod tampering;
mod visit;
mod waiting;

pub use hook::Hook;
pub use origin::user;
pub use reply::Reply;
