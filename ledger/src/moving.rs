//! Moving a ledger from a file to PostgreSQL.

use crate::{
    error::LedgerError,
    head::{self, MoveStage, head},
    location::Location,
    schema::{STEPS, TABLES},
    sql::{Sql, Value, open_postgres, params},
};

/// The most rows, and about the most bytes, that one statement copies.
const COPY_ROWS: usize = 256;
const COPY_BYTES: usize = 4 << 20;

impl Location {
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
            return refused(format!(
                "there is no ledger to move: {} does not exist",
                self.file.display()
            ));
        }
        let marks = self.marks.read();
        let file = Sql::sqlite(&self.file, &STEPS)?;
        let to = open_postgres(server, &STEPS).map_err(|error| error.at(self))?;
        let from = file.write()?;
        let to = to.write()?;
        for table in TABLES {
            if to.exists(&format!("SELECT 1 FROM {table} LIMIT 1"), &[])? {
                return refused(format!("{self} has a ledger already"));
            }
        }
        if head(&from)?.stage == MoveStage::Arrived {
            return refused(self.moved_elsewhere());
        }
        for mark in marks {
            mark.require(&from)
                .map_err(|error| error.at(self.file.display()))?;
        }
        for table in TABLES {
            copy(&from, &to, table)?;
        }
        let frontier = head(&from)?.frontier;
        head::advance(&to, &frontier)?;

        // In this order the two are never both open to writers. If the second commit fails, the
        // move can be run again.
        let set_stage = "UPDATE head SET moved = ?1";
        from.execute(set_stage, params![MoveStage::Closed as u32])?;
        from.commit()?;
        to.commit()?;
        file.write_one(set_stage, params![MoveStage::Arrived as u32])?;
        Ok(frontier.size())
    }
}

fn copy(file: &Sql, to: &Sql, table: &str) -> Result<(), LedgerError> {
    let names: Vec<String> = file.all("SELECT name FROM pragma_table_info(?1)", params![table])?;
    let columns = names.join(", ");
    let mut rows = Vec::new();
    let mut bytes = 0;
    file.each(
        &format!("SELECT {columns} FROM {table}"),
        &[],
        |row: Vec<Value>| {
            for value in &row {
                if let Value::Text(text) = value {
                    bytes += text.len();
                }
            }
            rows.push(row);
            if rows.len() >= COPY_ROWS || bytes >= COPY_BYTES {
                insert(to, table, &names, std::mem::take(&mut rows))?;
                bytes = 0;
            }
            Ok(())
        },
    )?;
    insert(to, table, &names, rows)
}

fn insert(
    to: &Sql,
    table: &str,
    names: &[String],
    mut rows: Vec<Vec<Value>>,
) -> Result<(), LedgerError> {
    let columns = names.join(", ");
    // A few sizes of statement serve for all, since each is prepared and kept.
    while let Some(power) = rows.len().checked_ilog2() {
        let values = rows.split_off(rows.len() - (1 << power)).concat();
        let marks: Vec<_> = (1..=values.len())
            .map(|number| format!("?{number}"))
            .collect();
        let tuples: Vec<_> = marks.chunks(names.len()).map(|row| row.join(",")).collect();
        let tuples = tuples.join("),(");
        to.execute(
            &format!("INSERT INTO {table} ({columns}) VALUES ({tuples})"),
            &values,
        )?;
    }
    Ok(())
}
