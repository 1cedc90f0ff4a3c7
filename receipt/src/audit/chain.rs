//! What ties the entries of a log to each other and to its checkpoints, whatever they hold.

use zkmcp_circuits::Digest;

use crate::{
    checkpoint::{Checkpoint, UnverifiedCheckpoint, origin},
    entry::ReadEntry,
    fault::Fault,
    log_kind::LogKind,
    merkle::Frontier,
    signing::PublicKey,
};

/// A log, as far as it has been read.
pub(crate) struct Chain {
    kind: LogKind,
    origin: String,
    frontier: Frontier,
    /// The frontier's root, which takes a hash for each of its subtrees.
    root: Digest,
}

impl Chain {
    pub(crate) fn new(kind: LogKind) -> Self {
        Self {
            kind,
            origin: String::new(),
            frontier: Frontier::default(),
            root: Frontier::default().root(),
        }
    }

    pub(crate) fn size(&self) -> u64 {
        self.frontier.size()
    }

    /// It is empty until there is a first entry.
    pub(crate) fn origin(&self) -> &str {
        &self.origin
    }

    pub(crate) fn root(&self) -> Digest {
        self.root
    }

    pub(crate) fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            origin: self.origin.clone(),
            size: self.size(),
            root: self.root(),
        }
    }

    pub(crate) fn check_next<E>(&self, read: &ReadEntry<E>) -> Result<(), Fault> {
        let index = read.entry.index;
        if index != self.size() {
            let what = if index < self.size() {
                "repeated or moved"
            } else {
                "dropped or moved"
            };
            return Err(Fault::Ledger(format!(
                "entry {index} stands here: an entry was {what}"
            )));
        }
        if read.entry.previous != self.root() {
            return Err(Fault::Ledger(
                "it does not follow from the entries before it: it was changed, or is from another history"
                    .into(),
            ));
        }
        Ok(())
    }

    pub(crate) fn push(&mut self, leaf: Digest) {
        if self.size() == 0 {
            self.origin = origin(self.kind, leaf);
        }
        self.frontier.push(leaf);
        self.root = self.frontier.root();
    }

    /// The checkpoint that ends an export. A log with no entries has no `signer`.
    pub(crate) fn check_final(
        &self,
        note: &str,
        signer: Option<&PublicKey>,
    ) -> Result<UnverifiedCheckpoint, Fault> {
        let checkpoint = UnverifiedCheckpoint::parse(note)?;
        let claimed = checkpoint.claimed();
        if claimed.size != self.size() {
            return Err(Fault::Ledger(format!(
                "the final checkpoint covers {} entries, and the export has {}",
                claimed.size,
                self.size()
            )));
        }
        let Some(signer) = signer else {
            return Err(Fault::Ledger("the ledger is empty".into()));
        };
        checkpoint.verify(signer)?;
        if *claimed != self.checkpoint() {
            return Err(Fault::Ledger(
                "the final checkpoint is of other entries than these".into(),
            ));
        }
        Ok(checkpoint)
    }
}
