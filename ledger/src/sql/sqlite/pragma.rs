//! What SQLite says of its own file.

use rusqlite::Connection;

use crate::error::LedgerError;

pub(super) fn number(connection: &Connection, pragma: &str) -> Result<u64, LedgerError> {
    Ok(connection
        .pragma_query_value(None, pragma, |row| row.get::<_, i64>(0))?
        .cast_unsigned())
}

/// This reads the whole database.
pub(super) fn is_sound(connection: &Connection) -> Result<bool, LedgerError> {
    let verdict = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0));
    match verdict.map_err(LedgerError::from) {
        Ok(verdict) => Ok(verdict == "ok"),
        Err(LedgerError::Lost(_)) => Ok(false),
        Err(error) => Err(error),
    }
}
