//! A local page for the people who approve. It reads the ledger that the gateways write.
//!
//! This crate must not know the command line, and prints nothing. It does not listen either: its
//! caller serves [`Console::router`] on loopback. It is internal to `zkmcp`: its interface is not a
//! public API.

mod access;
mod budgets;
mod charts;
mod page;
mod routes;
mod view;

pub use routes::Console;
