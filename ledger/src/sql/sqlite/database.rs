//! Opening the file, and querying it.

use std::{
    fs::{self, File, TryLockError},
    path::Path,
    thread,
    time::{Duration, Instant},
};

use rusqlite::{Connection, ErrorCode, ffi, types::Value};

use super::files::{Files, is_empty, with_suffix};
use crate::{
    error::LedgerError,
    private_file::private_file,
    sql::{patience, row::Params, steps::pending},
};

pub(crate) struct Database {
    pub(in crate::sql) connection: Connection,
    pub(super) files: Files,
}

impl Database {
    pub(in crate::sql) fn open(path: &Path, steps: &[&str]) -> Result<Self, LedgerError> {
        let connection = open(path, steps)?;
        // SQLite puts its other files beside the one that a link leads to.
        Ok(Self {
            connection,
            files: Files::new(&path.canonicalize()?)?,
        })
    }

    pub(in crate::sql) fn begin_writing(&self, wait: Duration) -> Result<(), LedgerError> {
        self.connection.busy_timeout(wait)?;
        let begun = self.connection.execute_batch("BEGIN IMMEDIATE");
        self.connection.busy_timeout(patience::LONGEST)?;
        Ok(begun?)
    }

    /// Returns once every commit so far is on the disk, also those that were made without a sync.
    pub(crate) fn sync_commits(&self) -> Result<(), LedgerError> {
        // SQLite holds no lock on its write-ahead log, so closing this descriptor drops none.
        let log = with_suffix(self.files.path(), "-wal");
        Ok(File::options().write(true).open(log)?.sync_all()?)
    }

    pub(in crate::sql) fn check_files(&self) -> Result<(), LedgerError> {
        self.files.check(&self.connection)
    }

    pub(in crate::sql) fn each(
        &self,
        query: &str,
        params: Params,
        visit: &mut dyn FnMut(Vec<Value>) -> Result<(), LedgerError>,
    ) -> Result<(), LedgerError> {
        let mut statement = self.connection.prepare_cached(query)?;
        let width = statement.column_count();
        statement
            .query_map(rusqlite::params_from_iter(params), |row| {
                (0..width).map(|at| row.get(at)).collect()
            })?
            .try_for_each(|row| visit(row?))
    }
}

/// Opens the file, making it with mode 600 if need be, and brings its schema up to date.
fn open(path: &Path, steps: &[&str]) -> Result<Connection, LedgerError> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    // SQLite does not wait for a lock while it turns WAL on, so processes take turns here.
    let turn = path.with_extension("lock");
    patience::wait_for(&turn.to_string_lossy(), |wait| {
        let deadline = Instant::now() + wait;
        let _turn = lock(&turn, deadline)?;
        connect(path, steps, deadline)
    })
}

fn lock(path: &Path, deadline: Instant) -> Result<File, LedgerError> {
    let file = private_file().open(path)?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error.into()),
            Err(TryLockError::WouldBlock) if Instant::now() >= deadline => {
                return Err(patience::locked(&path.to_string_lossy()));
            }
            Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(2)),
        }
    }
}

fn connect(path: &Path, steps: &[&str], deadline: Instant) -> Result<Connection, LedgerError> {
    let is_new = is_empty(path);
    // Closing any descriptor of a file drops this process's POSIX locks on it, SQLite's among them.
    if !path.exists() {
        private_file().open(path)?;
    }
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(deadline.saturating_duration_since(Instant::now()))?;
    connection.set_prepared_statement_cache_capacity(64);
    if is_new {
        connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL")?;
    }
    // In WAL mode only FULL syncs at each commit. `fullfsync` is what makes macOS do so.
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
         PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 8388608;",
    )?;
    let version = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    for step in pending(steps, version)? {
        let transaction = connection.transaction()?;
        transaction.execute_batch(step.statements)?;
        transaction.pragma_update(None, "user_version", step.version)?;
        transaction.commit()?;
    }
    connection.busy_timeout(patience::LONGEST)?;
    Ok(connection)
}

impl From<rusqlite::Error> for LedgerError {
    fn from(error: rusqlite::Error) -> Self {
        let Some(cause) = error.sqlite_error() else {
            return Self::Unavailable(error.to_string());
        };
        match (cause.code, cause.extended_code.get()) {
            (ErrorCode::DatabaseBusy, _) => patience::locked("it"),
            (ErrorCode::DiskFull, _) => Self::Full("its disk is full".into()),
            // A quota or a limit on the size of files ends here, and so does a full disk under the log's index.
            (
                _,
                ffi::SQLITE_IOERR_WRITE | ffi::SQLITE_IOERR_SHMSIZE | ffi::SQLITE_IOERR_SHMOPEN,
            ) => Self::Full("its disk is full, or takes no writes".into()),
            (ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase, _)
            | (_, ffi::SQLITE_IOERR_SHORT_READ) => Self::Lost(format!("it is damaged ({error})")),
            _ => Self::Unavailable(error.to_string()),
        }
    }
}
