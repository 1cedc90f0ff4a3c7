//! Clients' entries as settings: which ones were wrapped, and how their clients start them.

mod env_file;
mod habits;
mod known;
mod launch;
mod record;

pub use habits::{Habits, Syntax, Urls};
pub use known::{ClientApp, KeyPath};
pub use launch::Launch;
pub use record::{MAX_CLIENT_FILE, Made, Touched, WrapRecord, digest};
