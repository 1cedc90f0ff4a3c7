//! What a gateway reads beside its decisions, over one connection: many agents must not use up a database's.

use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};
use zkmcp_receipt::Notice;

use crate::{
    error::LedgerError,
    filter::Filter,
    listing::Listed,
    location::Location,
    reader::Reader,
    sql::{params, word},
};

/// Its methods block while they read.
pub struct History {
    location: Location,
    /// Opened when it is first needed.
    reader: Mutex<Option<Reader>>,
}

/// The servers whose tools a person accepted in a stretch of the notices.
#[derive(Serialize, Deserialize)]
pub struct Accepted {
    pub servers: Vec<String>,
    /// The last notice of that stretch.
    pub until: i64,
}

impl History {
    pub fn new(location: Location) -> Self {
        Self {
            location,
            reader: Mutex::default(),
        }
    }

    pub fn list(&self, filter: &Filter, mut visit: impl FnMut(Listed)) -> Result<(), LedgerError> {
        self.read(|reader| {
            reader.list(filter, |row| {
                visit(row);
                Ok(())
            })
        })
    }

    /// Without a notice to start `after`, the stretch is empty and ends now.
    pub fn accepted(&self, after: Option<i64>) -> Result<Accepted, LedgerError> {
        self.read(|Reader { sql }| {
            let until = sql.one("SELECT coalesce(max(id), 0) FROM notices", &[])?;
            let servers = sql.all(
                "SELECT DISTINCT server FROM notices WHERE id > ?1 AND id <= ?2 AND kind = ?3",
                params![after.unwrap_or(until), until, word(Notice::PinsAccepted)?],
            )?;
            Ok(Accepted { servers, until })
        })
    }

    fn read<T>(
        &self,
        work: impl FnOnce(&Reader) -> Result<T, LedgerError>,
    ) -> Result<T, LedgerError> {
        let mut kept = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        let reader = match kept.take() {
            Some(reader) => reader,
            None => Reader::open(&self.location)?,
        };
        work(kept.insert(reader))
    }
}
