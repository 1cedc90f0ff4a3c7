//! What the console shows. `maud` escapes all text, and `text.rs` marks what could hide or reorder some.
//!
//! The script fetches a page again and again. In each `data-live` element it replaces the children that have changed,
//! and so each of those has an `id`.

mod arguments;
pub(crate) mod budgets;
pub(crate) mod call;
pub(crate) mod charts;
pub(crate) mod decision;
pub(crate) mod decisions;
pub(crate) mod entrance;
pub(crate) mod frame;
pub(crate) mod overview;
mod text;
mod times;
