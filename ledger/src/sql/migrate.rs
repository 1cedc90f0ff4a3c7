//! Opening a PostgreSQL database, and bringing its schema up to date.

use super::{connection::Sql, postgres::PostgresServer, row::params, steps::pending};
use crate::error::LedgerError;

/// Replicas that start together take turns. The lock's number spells our name.
const TAKE_TURN: &str =
    "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(x'7a6b6d6370'::bigint)";

pub(crate) fn open_postgres(server: &PostgresServer, steps: &[&str]) -> Result<Sql, LedgerError> {
    let sql = Sql::postgres(server);
    if pending(steps, version(&sql)?)?.is_empty() {
        return Ok(sql);
    }
    let open = sql.begin("", TAKE_TURN)?;
    for step in pending(steps, version(&open)?)? {
        if step.version == 1 {
            open.batch(
                "",
                "CREATE TABLE zkmcp_schema AS SELECT 0::bigint AS version",
            )?;
        }
        open.batch("", &in_its_words(step.statements))?;
        open.execute(
            "UPDATE zkmcp_schema SET version = ?1",
            params![step.version],
        )?;
    }
    open.commit()?;
    Ok(sql)
}

fn version(sql: &Sql) -> Result<u32, LedgerError> {
    let has_schema = sql.one(
        "SELECT count(*) FROM pg_tables
         WHERE schemaname = current_schema() AND tablename = 'zkmcp_schema'",
        &[],
    )?;
    if has_schema {
        sql.one("SELECT version FROM zkmcp_schema", &[])
    } else {
        Ok(0)
    }
}

/// A step is written with SQLite's types. Text compares by its bytes in both.
fn in_its_words(step: &str) -> String {
    let words = [
        (", WITHOUT ROWID", ""),
        (" STRICT", ""),
        (" INTEGER", " BIGINT"),
        (" BLOB", " BYTEA"),
        (" TEXT", " TEXT COLLATE \"C\""),
        ("x''", "''"),
    ];
    words
        .into_iter()
        .fold(step.into(), |step, (sqlite, postgres)| {
            step.replace(sqlite, postgres)
        })
}
