//! Secrets that a model can name and never sees.

mod changes;
mod references;
mod store;

pub use changes::{NewSecret, SecretValue, remove};
pub(crate) use references::SettingReference;
pub use references::{conflict, in_words};
pub use store::{Index, KeyHome, SecretBinding, VaultStore};
