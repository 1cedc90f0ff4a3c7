//! Room on the disk. Deleting rows is itself a write, so some room is kept in reserve for pruning a full disk.

use std::{
    fs,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use super::{database::Database, pragma::number};
use crate::error::LedgerError;

/// With less than this the disk counts as full, although the write-ahead log may have room for a few more calls.
const LEAST_ROOM: u64 = 256 << 10;

/// With less than this there may be no room to write zeros over the largest call.
const AMPLE_ROOM: u64 = 64 << 20;

/// The most that is kept in reserve. It is never more than a quarter of what is free.
const RESERVE: u64 = 4 << 20;

/// Rewriting a file of up to this size keeps gateways waiting for less time than they will wait.
const QUICK_REWRITE: u64 = 256 << 20;

/// The value of `auto_vacuum` in a file that can give pages back a few at a time.
const INCREMENTAL: u64 = 2;

/// Whether a file that cannot shrink step by step is rewritten.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rewrite {
    IfQuick,
    Always,
}

/// What became of the space that pruning freed inside the ledger. What is kept is used for new entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    GivenBack,
    KeptAsTooLargeToRewrite,
    KeptForLackOfRoom,
}

/// The bytes that are free on the disk of a file. A disk that does not say counts as endless.
#[cfg_attr(not(unix), expect(unused_variables, reason = "only Unix is asked"))]
fn room(path: &Path) -> u64 {
    #[cfg(unix)]
    if let Ok(disk) = rustix::fs::statvfs(path)
        && disk.f_blocks > 0
    {
        return disk.f_bavail.saturating_mul(disk.f_frsize);
    }
    u64::MAX
}

fn reserve_beside(path: &Path) -> PathBuf {
    path.with_file_name("reserve")
}

pub(crate) fn release_reserve(path: &Path) {
    _ = fs::remove_file(reserve_beside(path));
}

impl Database {
    /// A ledger works without a reserve, so this never fails.
    #[cfg_attr(not(unix), expect(unused_variables, reason = "only Unix has one"))]
    pub(crate) fn keep_reserve(&self) {
        let bytes = RESERVE.min(room(self.files.path()) / 4);
        #[cfg(unix)]
        if bytes >= LEAST_ROOM
            && let Ok(file) =
                crate::private_file::private_file().open(reserve_beside(self.files.path()))
        {
            _ = rustix::fs::fallocate(file, rustix::fs::FallocateFlags::empty(), 0, bytes);
        }
    }

    pub(crate) fn require_room(&self) -> Result<(), LedgerError> {
        match room(self.files.path()) {
            LEAST_ROOM.. => Ok(()),
            room => Err(LedgerError::Full(format!(
                "its disk is full: {} KiB are free",
                room >> 10
            ))),
        }
    }

    fn bytes_in(&self, pages: &str) -> Result<u64, LedgerError> {
        Ok(number(&self.connection, pages)? * number(&self.connection, "page_size")?)
    }

    /// Lets the write-ahead log be used again from its start. A checkpoint that does not fit would use up what
    /// room there is and free none, so that one is left out.
    pub(crate) fn checkpoint_if_it_fits(&self) -> Result<(), LedgerError> {
        let growth = self
            .bytes_in("page_count")?
            .saturating_sub(fs::metadata(self.files.path())?.len());
        if growth <= room(self.files.path()) {
            self.connection
                .execute_batch("PRAGMA wal_checkpoint(PASSIVE)")?;
        }
        Ok(())
    }

    /// Where room is short, freed pages are not overwritten: they are about to be cut off the file.
    pub(crate) fn prepare_to_prune(&self) -> Result<(), LedgerError> {
        self.connection
            .execute_batch("PRAGMA wal_autocheckpoint = 0")?;
        if room(self.files.path()) < AMPLE_ROOM {
            self.connection
                .execute_batch("PRAGMA secure_delete = FAST")?;
        }
        self.checkpoint_if_it_fits()
    }

    /// Cuts the free pages off the file, in steps between which gateways get their turn.
    pub(crate) fn shrink(&self) -> Result<(), LedgerError> {
        if number(&self.connection, "auto_vacuum")? == INCREMENTAL {
            for _ in 0..number(&self.connection, "freelist_count")?.div_ceil(128) {
                // It frees one page for each row that is read.
                self.connection
                    .pragma(None, "incremental_vacuum", 128, |_| Ok(()))?;
                self.checkpoint_if_it_fits()?;
                thread::sleep(Duration::from_millis(2));
            }
        }
        self.checkpoint_if_it_fits()
    }

    pub(crate) fn finish_pruning(&self, rewrite: Rewrite) -> Result<Space, LedgerError> {
        // Until then the write-ahead log may still hold the old pages.
        let empty_the_log = || {
            self.connection
                .execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
        };
        self.shrink()?;
        empty_the_log()?;
        let space = self.rewrite(rewrite)?;
        empty_the_log()?;
        self.keep_reserve();
        Ok(space)
    }

    /// A file of version 0.1.0 can give space back only by being rewritten. After that it shrinks step by step.
    fn rewrite(&self, rewrite: Rewrite) -> Result<Space, LedgerError> {
        let free = self.bytes_in("freelist_count")?;
        if free == 0 || number(&self.connection, "auto_vacuum")? == INCREMENTAL {
            return Ok(Space::GivenBack);
        }
        let used = self.bytes_in("page_count")?.saturating_sub(free);
        if used + used / 8 > room(self.files.path()) {
            return Ok(Space::KeptForLackOfRoom);
        }
        if used <= QUICK_REWRITE {
            self.connection
                .execute_batch("PRAGMA temp_store = MEMORY")?;
        } else if rewrite == Rewrite::IfQuick {
            return Ok(Space::KeptAsTooLargeToRewrite);
        }
        self.connection
            .execute_batch("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")?;
        Ok(Space::GivenBack)
    }
}
