//! A connection to either database, and its transactions.

use std::{cell::Cell, path::Path, time::Duration};

use rusqlite::types::Value;

use super::{
    patience,
    postgres::{PostgresServer, PostgresSession},
    row::{FromRow, Params, SqlRow},
    sqlite::Database,
};
use crate::error::LedgerError;

enum Backend {
    Sqlite(Database),
    Postgres(PostgresSession),
}

pub(crate) struct Sql {
    backend: Backend,
    /// Which ledger it is, for a person.
    name: String,
    /// While it is, a lost connection must not be made again: the rest would be done outside the transaction.
    in_transaction: Cell<bool>,
}

/// An open transaction. It is rolled back unless it is committed.
pub(crate) struct Open<'a>(&'a Sql);

impl Sql {
    fn new(backend: Backend, name: String) -> Self {
        Self {
            backend,
            name,
            in_transaction: Cell::new(false),
        }
    }

    pub(crate) fn sqlite(path: &Path, steps: &[&str]) -> Result<Self, LedgerError> {
        Ok(Self::new(
            Backend::Sqlite(Database::open(path, steps)?),
            path.display().to_string(),
        ))
    }

    pub(super) fn postgres(server: &PostgresServer) -> Self {
        Self::new(
            Backend::Postgres(PostgresSession::new(server)),
            server.to_string(),
        )
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// `None` with PostgreSQL.
    pub(crate) fn file(&self) -> Option<&Database> {
        match &self.backend {
            Backend::Sqlite(file) => Some(file),
            Backend::Postgres(_) => None,
        }
    }

    /// With PostgreSQL all the rows are in memory at once, so a query that may have many is made in pages.
    pub(crate) fn each<T: FromRow>(
        &self,
        query: &str,
        params: Params,
        mut visit: impl FnMut(T) -> Result<(), LedgerError>,
    ) -> Result<(), LedgerError> {
        let mut visit = |row| visit(T::from_row(SqlRow::new(row))?);
        match &self.backend {
            Backend::Sqlite(file) => file.each(query, params, &mut visit),
            Backend::Postgres(session) => session
                .query(query, params, self.in_transaction.get())?
                .into_iter()
                .try_for_each(visit),
        }
    }

    pub(crate) fn all<T: FromRow>(
        &self,
        query: &str,
        params: Params,
    ) -> Result<Vec<T>, LedgerError> {
        let mut rows = Vec::new();
        self.each(query, params, |row| {
            rows.push(row);
            Ok(())
        })?;
        Ok(rows)
    }

    pub(crate) fn optional<T: FromRow>(
        &self,
        query: &str,
        params: Params,
    ) -> Result<Option<T>, LedgerError> {
        Ok(self.all(query, params)?.pop())
    }

    pub(crate) fn one<T: FromRow>(&self, query: &str, params: Params) -> Result<T, LedgerError> {
        self.optional(query, params)?
            .ok_or_else(|| LedgerError::Unavailable("a stored record is missing".into()))
    }

    pub(crate) fn exists(&self, query: &str, params: Params) -> Result<bool, LedgerError> {
        Ok(self.optional::<Vec<Value>>(query, params)?.is_some())
    }

    /// Says how many rows it changed.
    pub(crate) fn execute(&self, query: &str, params: Params) -> Result<usize, LedgerError> {
        match &self.backend {
            Backend::Sqlite(file) => Ok(file
                .connection
                .prepare_cached(query)?
                .execute(rusqlite::params_from_iter(params))?),
            Backend::Postgres(session) => session.execute(query, params, self.in_transaction.get()),
        }
    }

    /// Statements with no parameters: those for SQLite, or those for PostgreSQL.
    pub(crate) fn batch(&self, sqlite: &str, postgres: &str) -> Result<(), LedgerError> {
        match &self.backend {
            Backend::Sqlite(file) => Ok(file.connection.execute_batch(sqlite)?),
            Backend::Postgres(session) => session.batch(postgres, self.in_transaction.get()),
        }
    }

    pub(super) fn begin(&self, sqlite: &str, postgres: &str) -> Result<Open<'_>, LedgerError> {
        let open = Open(self);
        let begun = self.batch(sqlite, postgres);
        self.in_transaction.set(true);
        begun?;
        Ok(open)
    }

    /// Takes the ledger's one write lock at once, so that what is read here still holds at the commit. Under
    /// READ COMMITTED each statement after the lock sees all that the lock's earlier holders wrote.
    pub(crate) fn write(&self) -> Result<Open<'_>, LedgerError> {
        // Of files that are gone SQLite may say anything, or nothing.
        let begun = patience::wait_for(&self.name, |wait| self.lock(wait));
        self.check_files()?;
        begun
    }

    fn lock(&self, wait: Duration) -> Result<Open<'_>, LedgerError> {
        let Some(file) = self.file() else {
            // To PostgreSQL, 0 means no limit.
            let millis = wait.as_millis().max(1);
            let postgres = format!(
                "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {millis};
                 SELECT 1 FROM head FOR UPDATE; SET LOCAL lock_timeout = {}",
                patience::LONGEST.as_millis()
            );
            return self.begin("", &postgres);
        };
        file.begin_writing(wait)?;
        self.in_transaction.set(true);
        Ok(Open(self))
    }

    /// Whether the last wait for the write lock, on any connection of this process, ran out.
    pub(crate) fn was_locked_out(&self) -> bool {
        patience::has_run_out(&self.name)
    }

    pub(crate) fn check_files(&self) -> Result<(), LedgerError> {
        self.file().map_or(Ok(()), Database::check_files)
    }

    /// One statement, under the write lock.
    pub(crate) fn write_one(&self, query: &str, params: Params) -> Result<usize, LedgerError> {
        let open = self.write()?;
        let changed = open.execute(query, params)?;
        open.commit()?;
        Ok(changed)
    }

    /// All that is read through it is of one moment.
    pub(crate) fn snapshot(&self) -> Result<Open<'_>, LedgerError> {
        self.begin("BEGIN", "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
    }
}

impl Open<'_> {
    pub(crate) fn commit(self) -> Result<(), LedgerError> {
        // PostgreSQL answers the COMMIT of a failed transaction with a rollback, and no error. It refuses the SELECT.
        self.batch("COMMIT", "SELECT; COMMIT")?;
        self.in_transaction.set(false);
        self.check_files()
    }
}

impl std::ops::Deref for Open<'_> {
    type Target = Sql;

    fn deref(&self) -> &Sql {
        self.0
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        if self.in_transaction.get() {
            _ = self.batch("ROLLBACK", "ROLLBACK");
            self.in_transaction.set(false);
        }
    }
}
