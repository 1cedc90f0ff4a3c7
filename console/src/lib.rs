//! The pages on which people approve calls and see what happened. They read the ledger that the gateways write.
//!
//! The console has two doors. [`Console::local`] lets in the one browser that opens its link, and approves with a
//! passphrase. [`Console::public`] lets in the people of the card, who sign in and approve with their passkeys.
//! `routes/` has what is done for each request, and `pages/` what is shown.
//!
//! This crate must not know the command line, and prints nothing. It does not listen either: its
//! caller serves [`Console::router`]. It is internal to `zkmcp`: its interface is not a public API.

mod access;
mod budgets;
mod connection;
mod console;
mod form;
mod paced;
mod pages;
mod rebuff;
mod routes;
mod sights;

pub use access::PublicSettings;
pub use console::Console;
