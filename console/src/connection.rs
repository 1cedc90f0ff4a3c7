//! The one connection through which the console reads the ledger.

use std::sync::Mutex;

use zkmcp_gate::lock;
use zkmcp_ledger::{Location, Reader};

use crate::rebuff::Rebuff;

pub(crate) struct LedgerConnection {
    location: Location,
    reader: Mutex<Option<Reader>>,
}

impl LedgerConnection {
    pub(crate) fn new(location: Location) -> Self {
        Self {
            location,
            reader: Mutex::default(),
        }
    }

    /// If the ledger fails, the next request opens it anew.
    pub(crate) fn with<T, E: Into<Rebuff>>(
        &self,
        work: impl FnOnce(&Reader) -> Result<T, E>,
    ) -> Result<T, Rebuff> {
        let mut kept = lock(&self.reader);
        let reader = kept
            .take()
            .map_or_else(|| Reader::open(&self.location), Ok)?;
        reader.check_files()?;
        let outcome = work(&reader).map_err(Into::into);
        if !matches!(outcome, Err(Rebuff::Unavailable(_))) {
            *kept = Some(reader);
        }
        outcome
    }
}
