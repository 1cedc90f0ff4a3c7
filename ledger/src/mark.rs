//! How far the log has come, kept apart from the ledger, so that a ledger that has lost its end is noticed.
//!
//! A mark is written after the commit that it speaks of, and is never synced. So a crash can leave it behind
//! the ledger, or unreadable, but never ahead: a crash raises no alarm.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use zkmcp_receipt::Digest;

use crate::{
    error::LedgerError,
    private_file::private_file,
    sql::{Sql, params},
};

const VERSION_1: &str = "zkmcp-mark-1";

/// One entry of the log. Each entry holds the root of all before it, so this stands for them too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mark {
    pub(crate) position: i64,
    entry: Digest,
}

impl Mark {
    pub(crate) fn new(position: i64, entry: &str) -> Self {
        Self {
            position,
            entry: Digest::labelled("marked-entry", &[entry.as_bytes()]),
        }
    }

    /// `None` if the log has no entry there.
    pub(crate) fn at(sql: &Sql, position: i64) -> Result<Option<Self>, LedgerError> {
        let query = "SELECT entry FROM entries WHERE position = ?1";
        let entry: Option<String> = sql.optional(query, params![position])?;
        Ok(entry.map(|entry| Self::new(position, &entry)))
    }

    pub(crate) fn require(self, sql: &Sql) -> Result<(), LedgerError> {
        let had = self.position + 1;
        match Self::at(sql, self.position)? {
            Some(found) if found == self => Ok(()),
            Some(_) => Err(LedgerError::Lost(format!(
                "it has lost its {had} entries, and has others instead"
            ))),
            None => Err(LedgerError::Lost(format!(
                "it had {had} entries, and has lost some or all of them"
            ))),
        }
    }

    /// Every line is as long as every other, so one overwrites another in place, also on a full disk.
    fn to_line(self) -> String {
        let fields = format!("{VERSION_1} {:020} {}", self.position, self.entry);
        let checksum = Digest::labelled("mark", &[fields.as_bytes()]);
        format!("{fields} {checksum}\n")
    }

    fn from_line(line: &str) -> Option<Self> {
        let mut fields = line.split(' ');
        if fields.next()? != VERSION_1 {
            return None;
        }
        let mark = Self {
            position: fields.next()?.parse().ok()?,
            entry: fields.next()?.parse().ok()?,
        };
        (mark.to_line() == line).then_some(mark)
    }

    fn read(path: &Path) -> Option<Self> {
        let mut bytes = [0; 256];
        let length = File::open(path).ok()?.read(&mut bytes).ok()?;
        Self::from_line(str::from_utf8(bytes.get(..length)?).ok()?)
    }

    fn write(self, path: &Path) -> io::Result<()> {
        private_file()
            .open(path)?
            .write_all(self.to_line().as_bytes())
    }
}

/// The files that each hold a ledger's mark.
#[derive(Clone, Default)]
pub struct MarkFiles(pub Vec<PathBuf>);

impl MarkFiles {
    /// Read them before the ledger that they are held against: another process may be moving both on.
    pub(crate) fn read(&self) -> Vec<Mark> {
        let mut marks: Vec<_> = self.0.iter().filter_map(|path| Mark::read(path)).collect();
        marks.dedup();
        marks
    }

    /// The entry is on disk whatever comes of this, so a file that cannot be written fails no call.
    pub(crate) fn advance(&self, mark: Mark) {
        for path in &self.0 {
            if Mark::read(path).is_none_or(|old| old.position < mark.position) {
                _ = mark.write(path);
            }
        }
    }

    pub(crate) fn erase(&self) -> Result<(), LedgerError> {
        for path in self.0.iter().filter(|path| path.exists()) {
            fs::remove_file(path).map_err(|error| LedgerError::from(error).at(path.display()))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_a_crash_cut_or_mixed_with_the_one_before_is_no_mark() {
        let old = Mark::new(99, "old");
        let new = Mark::new(100, "new");
        let [old_line, new_line] = [old, new].map(Mark::to_line);
        assert_eq!(Mark::from_line(&new_line), Some(new));
        for cut in 0..new_line.len() {
            assert_eq!(Mark::from_line(&new_line[..cut]), None);
            let mixed = Mark::from_line(&format!("{}{}", &new_line[..cut], &old_line[cut..]));
            assert!([None, Some(old), Some(new)].contains(&mixed));
        }
    }
}
