//! Witnesses: others who cosign a ledger's checkpoints, and only if each extends the one before.

pub(crate) mod protocol;
pub(crate) mod testimony;
#[cfg(test)]
mod tests;
