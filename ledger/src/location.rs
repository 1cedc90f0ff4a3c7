//! Where a ledger is, and moving one from a file to PostgreSQL.

use std::{fmt, path::PathBuf};

use crate::{
    LedgerError, Marks, Server,
    schema::{STEPS, TABLES},
    sql::{Sql, Value, params, sqlite},
    transaction::head,
};

/// The most rows, and about the most bytes, that one statement copies.
const COPY_ROWS: usize = 256;
const COPY_BYTES: usize = 4 << 20;

/// The stages of a move, in the file's `head.moved`: it takes no more writes, and the server has it all.
const CLOSED: u32 = 1;
const ARRIVED: u32 = 2;

pub(crate) const MOVED: &str = "this ledger has moved to PostgreSQL; set `ledger.url`, and start again";

#[derive(Clone)]
pub struct Location {
    /// Where it is without a server, and where it may have been before it had one.
    pub file: PathBuf,
    pub server: Option<Server>,
    pub marks: Marks,
}

impl From<PathBuf> for Location {
    fn from(file: PathBuf) -> Self {
        Self { file, server: None, marks: Marks::default() }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.server {
            Some(server) => server.fmt(f),
            None => self.file.display().fmt(f),
        }
    }
}

impl Location {
    /// Whether there is a ledger, or has been one.
    pub fn exists(&self) -> bool {
        self.server.is_some() || self.file.exists() || !self.marks.read().is_empty()
    }

    pub(crate) fn open(&self) -> Result<Sql, LedgerError> {
        self.open_marked().map_err(|error| error.at(self))
    }

    /// Fails unless the ledger has all that its marks say it had.
    pub(crate) fn open_marked(&self) -> Result<Sql, LedgerError> {
        let marks = self.marks.read();
        // To open an empty file would make a new ledger of it, and delete its write-ahead log.
        if let Some(had) = marks.iter().map(|mark| mark.position + 1).max()
            && self.server.is_none()
            && sqlite::is_empty(&self.file)
        {
            return Err(LedgerError::Lost(format!(
                "the ledger had {had} entries, and is lost: this file is missing or empty (has `state_dir` or `ledger.url` changed?)"
            )));
        }
        let sql = self.connect()?;
        for mark in marks {
            mark.require(&sql)?;
        }
        Ok(sql)
    }

    pub(crate) fn connect(&self) -> Result<Sql, LedgerError> {
        match &self.server {
            Some(server) => self.open_server(server),
            None => self.open_file(),
        }
    }

    fn open_file(&self) -> Result<Sql, LedgerError> {
        let sql = Sql::sqlite(&self.file, &STEPS)?;
        if head(&sql)?.moved == 0 { Ok(sql) } else { Err(LedgerError::Refused(MOVED.into())) }
    }

    /// To begin afresh beside an older ledger would forget what has been spent.
    fn open_server(&self, server: &Server) -> Result<Sql, LedgerError> {
        let sql = Sql::postgres(server, &STEPS)?;
        if head(&sql)?.frontier.size() > 0 || !self.file.exists() {
            return Ok(sql);
        }
        let older = head(&Sql::sqlite(&self.file, &STEPS)?)?;
        Err(LedgerError::Refused(match older.moved {
            ARRIVED if older.frontier.size() == 0 => return Ok(sql),
            ARRIVED => self.moved_elsewhere(),
            _ => format!(
                "it is empty, and {} is not; run `zkmcp ledger move`, or put that file away and run `zkmcp ledger begin-again`",
                self.file.display()
            ),
        }))
    }

    fn moved_elsewhere(&self) -> String {
        format!(
            "the database is empty, and {} has moved to another; check `ledger.url`, or put that file away and run `zkmcp ledger begin-again`",
            self.file.display()
        )
    }

    /// Copies the file's ledger to the server, whole or not at all, and closes the file to writers. Says how many
    /// entries the log has.
    pub fn move_to_server(&self) -> Result<u64, LedgerError> {
        let refused = |why: String| Err(LedgerError::Refused(why));
        let Some(server) = &self.server else {
            return refused(
                "set `ledger.url` or ZKMCP_LEDGER_URL to the database that it is to move to".into(),
            );
        };
        if !self.file.exists() {
            return refused(format!("there is no ledger to move: {} does not exist", self.file.display()));
        }
        let marks = self.marks.read();
        let file = Sql::sqlite(&self.file, &STEPS)?;
        let to = Sql::postgres(server, &STEPS).map_err(|error| error.at(self))?;
        let from = file.write()?;
        let to = to.write()?;
        for table in TABLES {
            if to.exists(&format!("SELECT 1 FROM {table} LIMIT 1"), &[])? {
                return refused(format!("{self} has a ledger already"));
            }
        }
        if head(&from)?.moved == ARRIVED {
            return refused(self.moved_elsewhere());
        }
        for mark in marks {
            mark.require(&from).map_err(|error| error.at(self.file.display()))?;
        }
        TABLES.iter().try_for_each(|table| copy(&from, &to, table))?;
        let frontier = head(&from)?.frontier;
        to.execute(
            "UPDATE head SET size = ?1, frontier = ?2",
            params![frontier.size().cast_signed(), frontier.to_bytes()],
        )?;
        // In this order the two are never both open to writers. If the second commit fails, the move can be run again.
        let mark = "UPDATE head SET moved = ?1";
        from.execute(mark, params![CLOSED])?;
        from.commit().and_then(|()| to.commit())?;
        file.write_one(mark, params![ARRIVED]).map(|_| frontier.size())
    }
}

fn copy(from: &Sql, to: &Sql, table: &str) -> Result<(), LedgerError> {
    let insert = |rows: &mut Vec<Vec<Value>>| {
        // A few sizes of statement serve for all, since each is prepared and kept.
        while let Some(count) = rows.len().checked_ilog2().map(|power| 1 << power) {
            let some = rows.split_off(rows.len() - count);
            let mut numbers = 1..;
            let marks = |row: &Vec<_>| {
                row.iter()
                    .zip(&mut numbers)
                    .map(|(_, number)| format!("?{number}"))
                    .collect::<Vec<_>>()
                    .join(",")
            };
            let statement = format!(
                "INSERT INTO {table} VALUES ({})",
                some.iter().map(marks).collect::<Vec<_>>().join("),(")
            );
            to.execute(&statement, &some.concat())?;
        }
        Ok(())
    };
    let mut rows = Vec::new();
    let mut bytes = 0;
    from.each(&format!("SELECT * FROM {table}"), &[], |row: Vec<Value>| {
        bytes +=
            row.iter().map(|value| if let Value::Text(text) = value { text.len() } else { 0 }).sum::<usize>();
        rows.push(row);
        if rows.len() < COPY_ROWS && bytes < COPY_BYTES {
            return Ok(());
        }
        bytes = 0;
        insert(&mut rows)
    })?;
    insert(&mut rows)
}
