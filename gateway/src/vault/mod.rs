//! Secrets that the model names and never sees. Where they are stored is for the command to know.

mod references;
mod secrets;

pub use references::{REFERENCE, is_secret_name};
pub(crate) use secrets::Filling;
pub use secrets::{Secret, Vault};
