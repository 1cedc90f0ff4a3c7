//! Clients' entries as settings: which ones were wrapped, and how their clients start them.

mod env_file;
mod known;
mod launch;
mod record;

pub(crate) use launch::Launch;
pub(crate) use record::{Keys, MAX_CLIENT_FILE, Made, Record, Touched, digest};
