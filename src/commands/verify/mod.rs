//! `zkmcp verify`. It needs no network and no directory.
//!
//! Each file in `questions/` gives an [`answer::Answer`]. A [`report::Report`] gathers them, and
//! `text`, `page` and `json` show it.

mod answer;
mod arguments;
mod cards;
mod chart;
mod documents;
mod flags;
mod glossary;
mod inquiry;
mod json;
mod opened;
mod page;
mod question;
mod questions;
mod report;
mod text;
mod words;

use std::{
    fs::{self, File},
    io::{self, Read},
    path::Path,
};

use report::Verdict;
use zkmcp_directory::{
    At,
    files::{self, Readers},
};

use crate::{
    commands::exit::{Exit, answer},
    terminal::output::{say, say_json},
};

pub(crate) use documents::{open, read_checkpoint};
pub(crate) use flags::VerifyFlags;

pub(crate) fn run(flags: &VerifyFlags) -> Exit {
    if let Some(path) = &flags.report {
        remove_earlier_page(path).at(path)?;
    }
    let report = inquiry::inquire(flags)?;
    if let Some(path) = &flags.report {
        files::write(path, page::page(&report), Readers::Owner)?;
    }
    if flags.format.json {
        say_json(&json::document(&report))?
    } else {
        say(text::text(&report))
    }
    answer(report.verdict() != Verdict::Invalid)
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
