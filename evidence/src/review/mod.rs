//! A reviewed policy: tying what an auditor has read to a card.

mod disclosure;
mod listings;
mod printable;
#[cfg(test)]
mod tests;

pub use disclosure::{Disclosure, MAX_DISCLOSURE_BYTES, ReviewFault, Reviewed};
