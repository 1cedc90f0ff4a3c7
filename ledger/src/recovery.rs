//! Going on after a ledger, or its end, was lost.

use std::path::PathBuf;

use jiff::Timestamp;
use zkmcp_receipt::{Notice, SecretKey};

use crate::{
    error::LedgerError,
    location::Location,
    notices::{self, Note},
    sql::sqlite,
    transaction::Transaction,
};

pub struct BegunAgain {
    /// What was wrong, as the notice has it.
    pub loss: String,
    /// Where a file that could not be used was put.
    pub set_aside: Option<PathBuf>,
}

impl Location {
    /// Accepts the ledger as it is now, and notes in it what was lost. A file that is damaged is set aside, and
    /// a new one is begun.
    pub fn begin_again(&self, key: &SecretKey) -> Result<BegunAgain, LedgerError> {
        let is_damaged = self.server.is_none() && sqlite::is_damaged(&self.file)?;
        let loss = match self.open_marked() {
            Err(LedgerError::Lost(loss)) => loss,
            Err(error) => return Err(error.at(self)),
            Ok(_) if is_damaged => "it is damaged".into(),
            Ok(_) => {
                let why = "nothing is known to be lost from it, so there is no need to begin again";
                return Err(LedgerError::Refused(why.into()).at(self));
            }
        };
        let set_aside = if is_damaged {
            Some(sqlite::set_aside(&self.file)?)
        } else {
            None
        };

        let sql = self.connect()?;
        let mut transaction = Transaction::begin(&sql, key, &[])?;
        notices::note(
            &mut transaction,
            &Note {
                time: Timestamp::now(),
                kind: Notice::BegunAgain,
                server: String::new(),
                agent: String::new(),
                detail: loss.clone(),
            },
        )?;
        let last = transaction.commit()?;
        // The old marks go only now, so that no crash lets a gateway start without the notice.
        self.marks.erase()?;
        if let Some(last) = last {
            self.marks.advance(last);
        }
        Ok(BegunAgain { loss, set_aside })
    }
}
