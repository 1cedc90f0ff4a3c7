//! The gateway: MCP, and only that. It relays between a client and a server, and asks the gate about each call.
//!
//! A front (`stdio`, `http`) reads messages (`wire`) and hands them to a `relay`, which talks to the server through an
//! `upstream` link. What comes back passes the `screen`. `relay/call.rs` has the way of a call from top to bottom.
//!
//! This crate must not know how a call is decided. It is internal to `zkmcp`: its interface is not a public API.

mod acceptances;
mod activity;
mod decider;
mod http;
mod listing;
mod metrics;
mod relay;
mod screen;
mod services;
mod settings;
mod stdio;
mod upstream;
mod vault;
mod web;
mod wire;

pub use decider::Decider;
pub use http::{
    Bearer, Bearers, Front, Identity, Issuer, IssuerSettings, Limits, Listener, Names, Tls,
    serve_metrics,
};
pub use listing::{Listing, Unlisted, first_sight, list};
pub use relay::Route;

pub use services::Services;
pub use settings::{Defences, Pinning, Sampling, Scanning, Settings};
pub use stdio::{relay_stream, stop_signal};
pub use upstream::{Exchange, Link, Remote, Server, ServerCommand, Target};
pub use vault::{REFERENCE, Secret, Vault, is_secret_name};
pub use web::read_body;
pub use wire::{ERROR_KEY, Permitted, Request, Unguarded, is_known_method};
pub use zkmcp_gate::Tokens;
