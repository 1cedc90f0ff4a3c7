//! Clients' entries as settings: which ones were wrapped, and how their clients start them.

mod admin_habits;
mod env_file;
mod folders;
mod habits;
mod hook_habits;
mod known;
mod launch;
mod record;

pub use admin_habits::{AdminHabits, Lock, OtherServers};
pub use habits::{Habits, OwnTools, Syntax, Urls};
pub use hook_habits::{FailClosed, Form, HookHabits, HookTrust, Nesting, OffWhen, Switch};
pub use known::{ClientApp, KeyPath};
pub use launch::Launch;
pub use record::{MAX_CLIENT_FILE, Made, MadeHook, Touched, WrapRecord, digest};
