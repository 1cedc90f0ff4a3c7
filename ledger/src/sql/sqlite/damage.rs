//! Files that cannot be gone on with.

use std::{
    fs,
    path::{Path, PathBuf},
};

use rusqlite::Connection;

use super::{
    files::{SUFFIXES, is_empty, with_suffix},
    pragma::is_sound,
};
use crate::error::LedgerError;

pub(crate) fn is_damaged(path: &Path) -> Result<bool, LedgerError> {
    if is_empty(path) {
        return Ok(!is_empty(&with_suffix(path, "-wal")));
    }
    Ok(!is_sound(&Connection::open(path)?)?)
}

/// Renames a database's files, so that something may yet be saved from them. Returns its new name.
pub(crate) fn set_aside(path: &Path) -> Result<PathBuf, LedgerError> {
    let aside = path.with_file_name(format!(
        "damaged-{}.sqlite",
        jiff::Timestamp::now().as_millisecond()
    ));
    for suffix in SUFFIXES {
        let file = with_suffix(path, suffix);
        if file.exists() {
            fs::rename(file, with_suffix(&aside, suffix))?;
        }
    }
    Ok(aside)
}
