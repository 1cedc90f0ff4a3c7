//! Proving with stock `ark-groth16`.

use rand::rngs::OsRng;
use zkmcp_keys::ProvingKey;

use crate::{
    error::AttestationError,
    hints::Hints,
    matrices::{Matrices, assign},
    points::{Compressed, ProofBytes, VerifyingKey},
    statement::{PublicInputs, Witness, holds},
};

/// It keeps the matrices, so that a proof runs the constraints on values alone.
pub struct Prover {
    key: ProvingKey,
    verifying_key: VerifyingKey,
    matrices: Matrices,
}

impl Prover {
    pub fn new(key: ProvingKey) -> Result<Self, AttestationError> {
        Self::with(key, Matrices::build()?)
    }

    /// Under keys that are stored nowhere, for tests and benchmarks.
    pub fn with_fresh_keys() -> Result<Self, AttestationError> {
        let matrices = Matrices::build()?;
        Self::with(zkmcp_keys::generate_for(&matrices)?, matrices)
    }

    fn with(key: ProvingKey, matrices: Matrices) -> Result<Self, AttestationError> {
        Ok(Self {
            verifying_key: VerifyingKey::new(&key.vk)?,
            key,
            matrices,
        })
    }

    pub fn verifying_key(&self) -> &VerifyingKey {
        &self.verifying_key
    }

    /// One proof uses every core.
    pub fn prove(
        &self,
        public: &PublicInputs,
        witness: &Witness,
    ) -> Result<ProofBytes, AttestationError> {
        holds(public, witness)?;
        let assignment = assign(public, &Hints::new(public, witness))?;
        let proof =
            zkmcp_keys::prove_assignment(&self.key, &self.matrices, &assignment, &mut OsRng)?;
        Ok(Compressed::new(&proof)?.0)
    }
}
