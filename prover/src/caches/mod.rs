//! What the prover keeps for each rule, in memory and on disk. None of it depends on any call's atoms.

mod baseline;
mod folder;
mod heavy;
mod kept;
mod shortcut;
mod stored;

pub(crate) use baseline::{Baseline, changes};
pub(crate) use folder::remove_all;
pub(crate) use heavy::count_use;
pub(crate) use kept::Caches;
pub(crate) use shortcut::Shortcut;

#[cfg(test)]
mod tests;
