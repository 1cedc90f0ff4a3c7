//! A baseline's file: the id of its statement, its sums, its hashes, and a seal on all of those.

use ark_serialize::{CanonicalDeserialize, CanonicalSerialize};
use zeroize::Zeroizing;
use zkmcp_circuits::{CIRCUIT_ID, Digest, Hashes, Witness};

use super::{
    baseline::{Baseline, Sums},
    folder::Folder,
};
use crate::tables::FORMAT;

/// A little more than every such file has.
const MAX_BYTES: usize = 64 << 10;

pub(super) struct Stored {
    /// The sums are of use only for the statement with this id.
    pub(super) id: Digest,
    pub(super) sums: Sums,
    pub(super) hashes: Hashes,
}

pub(super) struct BaselineFile {
    folder: Folder,
    name: Digest,
    key_id: Digest,
}

impl BaselineFile {
    /// A rule's salt is its own, and tells nothing of it.
    pub(super) fn new(folder: Folder, key_id: Digest, witness: &Witness) -> Self {
        Self {
            folder,
            name: Digest::labelled("baseline-name", &[&witness.rule_salt.to_bytes()]),
            key_id,
        }
    }

    /// `None` unless the file is whole, and of this format and key.
    pub(super) fn load(&self) -> Option<Stored> {
        let bytes = self.folder.read_baseline(self.name, MAX_BYTES).ok()?;
        let (sealed, seal) = bytes.split_last_chunk()?;
        if self.seal(sealed).0 != *seal {
            return None;
        }
        let (id, mut rest) = sealed.split_first_chunk()?;
        let (a, b, l) = CanonicalDeserialize::deserialize_uncompressed_unchecked(&mut rest).ok()?;
        Some(Stored {
            id: Digest(*id),
            sums: Sums { a, b, l },
            hashes: Hashes::read(rest).ok()?,
        })
    }

    /// A baseline that cannot be saved is only computed again.
    pub(super) fn save(&self, baseline: &Baseline) {
        let mut bytes = Zeroizing::new(Vec::with_capacity(MAX_BYTES));
        bytes.extend(baseline.blank.id.0);
        let Sums { a, b, l } = baseline.sums;
        let written = (a, b, l)
            .serialize_uncompressed(&mut *bytes)
            .and_then(|()| baseline.blank.hashes.write(&mut bytes));
        if written.is_ok() {
            let seal = self.seal(&bytes);
            bytes.extend(seal.0);
            _ = self.folder.write_baseline(self.name, &bytes);
        }
    }

    fn seal(&self, bytes: &[u8]) -> Digest {
        let format = FORMAT.to_be_bytes();
        Digest::labelled(
            "baseline",
            &[CIRCUIT_ID.as_bytes(), &format, &self.key_id.0, bytes],
        )
    }
}
