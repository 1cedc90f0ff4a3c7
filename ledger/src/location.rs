//! Where a ledger is, and opening it there.

use std::{fmt, path::PathBuf};

use crate::{
    error::LedgerError,
    head::{MOVED, MoveStage, head},
    mark::MarkFiles,
    schema::STEPS,
    sql::{PostgresServer, Sql, open_postgres, sqlite},
};

#[derive(Clone)]
pub struct Location {
    /// Where it is without a server, and where it may have been before it had one.
    pub file: PathBuf,
    pub server: Option<PostgresServer>,
    pub marks: MarkFiles,
}

impl From<PathBuf> for Location {
    fn from(file: PathBuf) -> Self {
        Self {
            file,
            server: None,
            marks: MarkFiles::default(),
        }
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
                "the ledger had {had} entries, and is lost: this file is missing or empty \
                 (has `state_dir` or `ledger.url` changed?)"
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
        if head(&sql)?.stage == MoveStage::Here {
            Ok(sql)
        } else {
            Err(LedgerError::Refused(MOVED.into()))
        }
    }

    /// To begin afresh beside an older ledger would forget what has been spent.
    fn open_server(&self, server: &PostgresServer) -> Result<Sql, LedgerError> {
        let sql = open_postgres(server, &STEPS)?;
        if head(&sql)?.frontier.size() > 0 || !self.file.exists() {
            return Ok(sql);
        }
        let older = head(&Sql::sqlite(&self.file, &STEPS)?)?;
        if older.stage != MoveStage::Arrived {
            return Err(LedgerError::Refused(format!(
                "it is empty, and {} is not; run `zkmcp ledger move`, or put that file away and \
                 run `zkmcp ledger begin-again`",
                self.file.display()
            )));
        }
        if older.frontier.size() > 0 {
            return Err(LedgerError::Refused(self.moved_elsewhere()));
        }
        Ok(sql)
    }

    pub(crate) fn moved_elsewhere(&self) -> String {
        format!(
            "the database is empty, and {} has moved to another; check `ledger.url`, or put \
             that file away and run `zkmcp ledger begin-again`",
            self.file.display()
        )
    }
}
