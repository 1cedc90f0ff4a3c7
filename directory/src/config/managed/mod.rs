//! The managed settings: a file that only an administrator can write, and that nobody else can loosen.

mod custody;
mod file;
mod imposing;
#[cfg(test)]
#[cfg(unix)]
mod tests;

pub use file::{HookDemands, MANAGED_FILE, Managed, ManagedServer, RequiredGate};
