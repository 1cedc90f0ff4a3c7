//! Reasoning about conditions for all calls at once.
//!
//! It errs in one direction only: what it finds impossible is impossible. A test that it does not
//! understand may go either way. An attestation's verifier relies on this, with a floor and facts that
//! the owner chose.

mod assumed;
mod search;
mod texts;

pub(crate) use assumed::{Assumed, Domain, Gateway, Subject, Values};
pub(crate) use search::{Search, floor_allows};
pub(crate) use texts::is_within;
