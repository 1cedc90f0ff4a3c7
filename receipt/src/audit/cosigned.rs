//! A checkpoint that stands among an export's entries, with witnesses' cosignatures.

use serde::Deserialize;

use crate::{
    card::Card,
    checkpoint::{Checkpoint, UnverifiedCheckpoint},
    fault::Fault,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Cosigned {
    cosigned: String,
}

impl Cosigned {
    /// It is held against the log as a kept checkpoint is. Whose cosignatures count is for a watcher to say.
    pub(super) fn check(
        &self,
        version: u64,
        log: &Checkpoint,
        in_force: Option<&Card>,
    ) -> Result<UnverifiedCheckpoint, Fault> {
        let wrong = |why: String| Err(Fault::Ledger(why));
        if version == 1 {
            return wrong("an export of version 1 has no cosigned checkpoints".into());
        }
        let note = UnverifiedCheckpoint::parse(&self.cosigned)?;
        let size = note.claimed().size;
        let Some(card) = in_force.filter(|_| size == log.size) else {
            return wrong(format!(
                "a cosigned checkpoint of {size} entries stands after {}",
                log.size
            ));
        };
        note.verify(card.gateway_key())?;
        if note.claimed() != log {
            return wrong(format!(
                "the first {size} entries are not those of the cosigned checkpoint: the ledger was forked"
            ));
        }
        Ok(note)
    }
}
