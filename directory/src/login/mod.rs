//! Logins to remote servers.

pub mod scopes;
mod store;
pub mod web;

pub use store::{Logins, StoredLogin};
