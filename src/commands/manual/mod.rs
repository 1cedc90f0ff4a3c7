//! The manual's reference pages list all that the code has.

mod commands;
mod names;

use std::path::{Path, PathBuf};

/// A test runs in its package's folder.
fn page(name: &str) -> PathBuf {
    Path::new("docs").join(name)
}
