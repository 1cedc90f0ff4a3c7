//! What a person sees and types.

pub(crate) mod log;
pub(crate) mod output;
pub(crate) mod passphrase;
