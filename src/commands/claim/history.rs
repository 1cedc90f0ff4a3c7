//! The ledger as it stood when the proof was begun. Gateways may go on adding to it.

use zkmcp_directory::{Directory, OperatorError, keys::KeysFile, layout};
use zkmcp_ledger::{InForce, Reader};
use zkmcp_receipt::{Outcome, SaltedNormalizer, VerifyingKey};

use crate::terminal::output::note;

pub(super) struct History {
    pub(super) size: u64,
    pub(super) signed_checkpoint: String,
    /// Oldest first.
    pub(super) cards: Vec<InForce>,
    pub(super) allowed: u64,
    pub(super) unenforced: u64,
}

impl History {
    pub(super) fn read(directory: &Directory, reader: &Reader) -> Result<Self, OperatorError> {
        let key = directory.secret_key(layout::GATEWAY_KEY)?;
        let mut cards = reader.cards()?;
        // A card that came into force between the two reads may or may not be under the checkpoint.
        let checkpoint = loop {
            let checkpoint = reader.checkpoint(&key)?;
            let again = reader.cards()?;
            if again.len() == cards.len() {
                break checkpoint;
            }
            cards = again;
        };
        Ok(Self {
            size: checkpoint.size,
            signed_checkpoint: checkpoint.sign(&key).map_err(OperatorError::wrong)?,
            cards,
            allowed: reader.count_before(checkpoint.size, Outcome::Allowed)?,
            unenforced: reader.count_before(checkpoint.size, Outcome::Unenforced)?,
        })
    }

    pub(super) fn normalizers(&self) -> Vec<SaltedNormalizer> {
        let cards = self.cards.iter();
        cards.map(|each| each.normalizer.clone()).collect()
    }

    /// That of the ledger's latest card, which an auditor takes with no flag, while its proving key is here.
    pub(super) fn verifying_key(
        &self,
        directory: &Directory,
    ) -> Result<VerifyingKey, OperatorError> {
        let newest = KeysFile::read(directory)?.verifying_key;
        let Some(InForce { card, .. }) = self.cards.last() else {
            return Ok(newest);
        };
        let of_card = card.verifying_key();
        if *of_card == newest {
            return Ok(newest);
        }
        if directory.proving_key(of_card.fingerprint()).exists() {
            note(format_args!(
                "zkmcp: this proves under the keys of card {}. The directory's newer keys are used \
                 once a gateway has taken up a card that has them.",
                card.serial()
            ));
            return Ok(of_card.clone());
        }
        note(format_args!(
            "zkmcp: the keys of card {} are no longer here, so this proves under the directory's. \
             Unless the export has a card with those, the auditor must add `--keys {}`.",
            card.serial(),
            newest.fingerprint()
        ));
        Ok(newest)
    }
}
