//! Erasing what is private and old, a little at a time, so that no gateway waits long for its turn and a full
//! disk has room for each step.

use std::time::Duration;

use jiff::Timestamp;
use zkmcp_receipt::LONGEST_WINDOW;

use crate::{
    LedgerError, Location, Reader, Rewrite, Space,
    listing::PAGE,
    sql::{Params, params, sqlite},
};

/// About how many bytes of openings one transaction erases.
const STEP_BYTES: i64 = 512 << 10;

pub struct Pruned {
    pub openings: usize,
    pub space: Space,
}

impl Location {
    /// Erases the openings of decisions made before `time`, and all else that is private and as old.
    pub fn prune(&self, time: Timestamp, rewrite: Rewrite) -> Result<Pruned, LedgerError> {
        // Even opening the ledger takes some room.
        sqlite::release_reserve(&self.file);
        Reader::open(self)?.prune(time, rewrite).map_err(|error| error.at(self))
    }
}

impl Reader {
    fn prune(&self, time: Timestamp, rewrite: Rewrite) -> Result<Pruned, LedgerError> {
        if let Some(file) = self.0.file() {
            file.prepare_to_prune()?;
        }
        let openings = self.erase_openings(time.as_second())?;
        self.erase_the_rest(time)?;
        let space = match self.0.file() {
            Some(file) => file.finish_pruning(rewrite)?,
            // PostgreSQL vacuums by itself.
            None => Space::GivenBack,
        };
        Ok(Pruned { openings, space })
    }

    fn erase_openings(&self, second: i64) -> Result<usize, LedgerError> {
        const OLD: &str = "FROM openings WHERE position >= ?1 AND position < ?2 AND position IN
            (SELECT position FROM decisions WHERE position >= ?1 AND position < ?2 AND time < ?3)";
        let measuring = format!(
            "SELECT position, octet_length(arguments) + octet_length(name) + octet_length(context) {OLD} ORDER BY 1"
        );
        let erasing = format!("DELETE {OLD}");
        let mut erased = 0;
        let (first,): (Option<i64>,) = self.0.one("SELECT min(position) FROM openings", &[])?;
        for start in (first.unwrap_or(i64::MAX)..self.size()?).step_by(PAGE as usize) {
            let end = start + PAGE;
            let mut bytes = 0;
            for (position, length) in self.0.all::<(i64, i64)>(&measuring, params![start, end, second])? {
                bytes += length;
                if bytes >= STEP_BYTES {
                    erased += self.erase(&erasing, params![start, position + 1, second])?;
                    bytes = 0;
                }
            }
            if bytes > 0 {
                erased += self.erase(&erasing, params![start, end, second])?;
            }
        }
        Ok(erased)
    }

    fn erase_the_rest(&self, time: Timestamp) -> Result<(), LedgerError> {
        let second = time.as_second();
        let now = Timestamp::now();
        // A refusal that is in force stays. It has no arguments.
        let held = "DELETE FROM held WHERE turn IN
            (SELECT turn FROM held WHERE since < ?1 AND (declined = 0 OR until <= ?2) LIMIT 8)";
        while self.erase(held, params![second, now.as_second()])? > 0 {}
        let withheld =
            "DELETE FROM quarantine WHERE turn IN (SELECT turn FROM quarantine WHERE time < ?1 LIMIT 8)";
        while self.erase(withheld, params![second])? > 0 {}
        let notices = "DELETE FROM notices WHERE id IN
            (SELECT id FROM notices WHERE time < ?1 AND position IS NOT NULL ORDER BY id LIMIT ?2)";
        while self.erase(notices, params![second, PAGE])? > 0 {}

        // Of a total's rows before the longest window only the last is needed.
        let before = time.min(now - LONGEST_WINDOW).as_millisecond();
        let totals =
            "SELECT key, agent, max(time) FROM usage WHERE time < ?1 GROUP BY key, agent HAVING count(*) > 1";
        let usage = "DELETE FROM usage WHERE key = ?1 AND agent = ?2
            AND time IN (SELECT time FROM usage WHERE key = ?1 AND agent = ?2 AND time < ?3 ORDER BY time LIMIT ?4)";
        for (key, agent, last) in self.0.all::<(String, String, i64)>(totals, params![before])? {
            while self.erase(usage, params![key, agent, last, PAGE])? > 0 {}
        }
        Ok(())
    }

    fn erase(&self, statement: &str, params: Params) -> Result<usize, LedgerError> {
        let erased = self.0.write_one(statement, params)?;
        if erased > 0 {
            if let Some(file) = self.0.file() {
                file.shrink()?;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(erased)
    }
}
