//! The same operation on hundreds of curve points at once, in a kernel's lanes. Tables are made with it.

mod batch;
mod scale;

pub(crate) use batch::multiples;
pub(crate) use scale::{Product, scale};
