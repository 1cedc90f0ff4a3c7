//! The three files of an open database. SQLite goes on writing to files that have been deleted or replaced,
//! where nobody will ever read it, so they are looked at in each transaction.

use std::{
    cell::Cell,
    fs,
    path::{Path, PathBuf},
};

use rusqlite::Connection;

use super::pragma::{is_sound, number};
use crate::error::LedgerError;

/// Of the database, its write-ahead log, and the log's index.
pub(super) const SUFFIXES: [&str; 3] = ["", "-wal", "-shm"];

/// A database of up to this size is read through in a moment.
const SMALL: u64 = 32 << 20;

pub(super) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Whether the file is missing, or has no bytes.
pub(crate) fn is_empty(path: &Path) -> bool {
    match fs::metadata(path) {
        Ok(file) => file.len() == 0,
        Err(error) => error.kind() == std::io::ErrorKind::NotFound,
    }
}

#[derive(Clone, Copy)]
struct Seen {
    identity: (u64, u64),
    length: u64,
}

fn see(path: &Path) -> Result<Seen, LedgerError> {
    let about = match fs::metadata(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Err(lost("deleted")),
        about => about?,
    };
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        (about.dev(), about.ino())
    };
    // Windows does not let an open file be replaced.
    #[cfg(not(unix))]
    let identity = (0, 0);
    Ok(Seen {
        identity,
        length: about.len(),
    })
}

fn see_all([database, log, index]: &[PathBuf; 3]) -> Result<[Seen; 3], LedgerError> {
    Ok([see(database)?, see(log)?, see(index)?])
}

fn lost(how: &str) -> LedgerError {
    LedgerError::Lost(format!(
        "a file of it was {how} while this process had it open"
    ))
}

pub(super) struct Files {
    paths: [PathBuf; 3],
    seen: Cell<[Seen; 3]>,
}

impl Files {
    pub(super) fn new(path: &Path) -> Result<Self, LedgerError> {
        let paths = SUFFIXES.map(|suffix| with_suffix(path, suffix));
        Ok(Self {
            seen: Cell::new(see_all(&paths)?),
            paths,
        })
    }

    pub(super) fn path(&self) -> &Path {
        &self.paths[0]
    }

    /// Fails unless their names still lead to the files that the connection has, and those are whole.
    pub(super) fn check(&self, connection: &Connection) -> Result<(), LedgerError> {
        let before = self.seen.get();
        let now = see_all(&self.paths)?;
        if before.map(|file| file.identity) != now.map(|file| file.identity) {
            return Err(lost("replaced"));
        }
        if before
            .iter()
            .zip(now)
            .any(|(before, now)| now.length < before.length)
        {
            let [database, log, _] = now;
            if is_cut_short(connection, database.length, log.length)? {
                return Err(lost("cut short"));
            }
        }
        self.seen.set(now);
        Ok(())
    }
}

/// Pruning and checkpoints also make files shorter, but leave every page in the database or in its log.
fn is_cut_short(connection: &Connection, database: u64, log: u64) -> Result<bool, LedgerError> {
    if database == 0 {
        return Ok(true);
    }
    // Pages that are in memory would hide that they are no longer on the disk.
    connection.execute_batch("PRAGMA shrink_memory")?;
    let needed = number(connection, "page_count")? * number(connection, "page_size")?;
    if needed <= database || (needed > SMALL && needed <= database + log) {
        return Ok(false);
    }
    Ok(!is_sound(connection)?)
}
