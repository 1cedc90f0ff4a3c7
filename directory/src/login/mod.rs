//! Logins to remote servers.

pub(crate) mod scopes;
mod store;
pub(crate) mod web;

pub(crate) use store::{Logins, StoredLogin};
