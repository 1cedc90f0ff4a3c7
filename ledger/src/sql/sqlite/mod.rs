//! A SQLite file that several processes share.

mod damage;
mod database;
mod files;
mod pragma;
mod space;

pub(crate) use damage::{is_damaged, set_aside};
pub(crate) use database::Database;
pub(crate) use files::is_empty;
pub(crate) use space::release_reserve;
pub use space::{Rewrite, Space};
