//! The Groth16 prover for one key, as the rest of zkMCP sees it.

use std::{path::Path, sync::Arc};

use zkmcp_circuits::{Digest, Element, PublicInputs, Witness};
use zkmcp_policy::Committed;

use crate::{
    caches::{self, Caches},
    error::ProverError,
    kernel::Kernel,
    proof::{Blinding, ProofBytes, Prover, to_bytes},
    tables::{KeySource, Progress, Tables},
};

/// How many of a policy's rules get their baselines before any call needs them.
const PREPARED_RULES: usize = 128;

/// It keeps what it learns of rules in memory, and on disk only [when told to](Self::keep_on_disk).
pub struct Engine(pub(crate) Arc<Caches>);

impl Engine {
    /// Maps the tables in `folder` for the key whose fingerprint is `key_id`. If they are not there, it
    /// asks for the `key` and builds them.
    pub fn open(
        kernel: Kernel,
        folder: &Path,
        key_id: Digest,
        key: KeySource,
        progress: Progress,
    ) -> Result<Self, ProverError> {
        let tables = Tables::open_or_build(kernel, folder, key_id, key, progress)?;
        Ok(Self(Caches::new(tables, folder)))
    }

    /// Removes the caches of other policies from `folder`, and makes the baselines of this one's first
    /// rules. Where there are no tables nothing proves, so it only removes.
    pub fn prepare(
        kernel: Kernel,
        folder: &Path,
        key_id: Digest,
        policy: &Committed,
    ) -> Result<(), ProverError> {
        let Some(tables) = Tables::open(kernel, folder, key_id) else {
            caches::remove_all(folder);
            return Ok(());
        };
        let caches = Caches::new(tables, folder);
        caches.keep_on_disk(policy.root());
        let mut witnesses = policy.blank_witnesses().take(PREPARED_RULES);
        witnesses
            .try_for_each(|(part, witness)| caches.rule(policy.root(), part, &witness).map(drop))
    }

    /// From now on the caches of this policy's rules are shared through the folder, as far as that can be
    /// written. Those of every other policy are removed.
    pub fn keep_on_disk(&self, root: Element) {
        self.0.keep_on_disk(root);
    }

    /// The proof verifies only if the statement holds. It uses the current rayon pool.
    pub fn prove(
        &self,
        public: &PublicInputs,
        witness: &Witness,
    ) -> Result<ProofBytes, ProverError> {
        self.0.load.count(|| {
            // What is kept is allocated before a proof's large blocks. Among them, each new rule would leave
            // a hole of some hundred kilobytes in the heap.
            let rule = self.0.rule(public.root, public.part, witness)?;
            let prove = |shortcut| {
                let prover = Prover {
                    tables: &self.0.tables,
                    baseline: &rule.baseline,
                    shortcut,
                };
                rayon::scope(|_| prover.prove(public, witness, Blinding::random()))
            };
            let shortcut = self.0.shortcut(&rule);
            let proof = match prove(shortcut.as_ref()) {
                // It was the cached quotient, which a proof can do without.
                Err(ProverError::Damaged) if self.is_intact() => prove(None),
                proof => proof,
            }?;
            caches::count_use(&self.0, &rule);
            to_bytes(&proof).ok_or(ProverError::Proof)
        })
    }

    /// Checks all of the tables now. Otherwise each part is checked by the first proof that reads it.
    pub fn check_tables(&self) -> Result<(), ProverError> {
        self.0.tables.file.read_all()
    }

    /// False once the tables have been found damaged, or written to; then open them again.
    pub fn is_intact(&self) -> bool {
        self.0.tables.file.is_intact()
    }
}
