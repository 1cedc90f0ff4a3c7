//! What `zkmcp verify` and the program `zkmcp-verify` do. It needs no network and no directory.
//!
//! Each file in `questions/` gives an [`answer::Answer`]. A [`report::Report`] gathers them, and
//! `text`, `page` and `json` show it.
//!
//! This crate must not know a server, a database or the prover. It is internal to `zkmcp`: its
//! interface is not a public API.

mod answer;
mod arguments;
mod cards;
mod chart;
mod documents;
mod error;
mod flags;
mod glossary;
mod inquiry;
mod json;
mod opened;
mod page;
mod question;
mod questions;
mod report;
mod shared_flags;
pub mod terminal;
mod text;
mod words;

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::Path,
};

pub use documents::{DocumentFile, open, read_checkpoint};
use error::At;
pub use error::VerifyError;
pub use flags::VerifyFlags;
use report::Verdict;
pub use shared_flags::{SampleFlags, TrustFlags, word};
use tempfile::NamedTempFile;
use terminal::say;

/// Prints the report, and gives the exit status: 1 if anything is invalid, and else 0.
pub fn run(flags: &VerifyFlags) -> Result<i32, VerifyError> {
    if let Some(path) = &flags.report {
        remove_earlier_page(path).at(path)?;
    }
    let report = inquiry::inquire(flags)?;
    if let Some(path) = &flags.report {
        write_page(path, &page::page(&report)).at(path)?;
    }
    if flags.json {
        say(serde_json::to_string_pretty(&json::document(&report))?)
    } else {
        say(text::text(&report))
    }
    Ok(i32::from(report.verdict() == Verdict::Invalid))
}

/// The page appears whole or not at all. Like any temporary file, only its owner can read it.
fn write_page(path: &Path, page: &str) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(page.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file.into_temp_path().persist(&path)?)
}

/// If this run fails or is stopped, an earlier verdict must not pass for its own. A file that is no
/// page stays until there is a page to replace it, since it may be evidence that was named by mistake.
fn remove_earlier_page(path: &Path) -> io::Result<()> {
    let mut start = Vec::new();
    if path.is_file() {
        File::open(path)?.take(1).read_to_end(&mut start)?;
    }
    if start == b"<" {
        fs::remove_file(path)?;
    }
    Ok(())
}
