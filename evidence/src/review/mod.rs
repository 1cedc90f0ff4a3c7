//! A reviewed policy: tying what an auditor has read to a card.

mod disclosure;
pub(crate) mod listings;
mod printable;
#[cfg(test)]
mod tests;

pub use disclosure::{Disclosure, MAX_DISCLOSURE_BYTES, ReviewFault, Reviewed};
