//! Stock `ark-groth16`: the oracle that tests compare with, and the baseline that benchmarks do.

use ark_bn254::Bn254;
use ark_groth16::{PreparedVerifyingKey, Proof};
use ark_serialize::CanonicalDeserialize;
use rand::rngs::OsRng;
use zkmcp_circuits::{Matrices, PublicInputs, Witness};
use zkmcp_keys::{ProvingKey, Stock};

use crate::{
    error::ProverError,
    proof::{ProofBytes, to_bytes},
};

/// At its best: with threads, cached matrices, and our direct witness.
pub struct StockProver {
    key: ProvingKey,
    matrices: Matrices,
}

impl StockProver {
    pub fn new(key: ProvingKey) -> Self {
        Self {
            key,
            matrices: Matrices::build(),
        }
    }

    pub fn prove(
        &self,
        public: &PublicInputs,
        witness: &Witness,
    ) -> Result<ProofBytes, ProverError> {
        let proof = zkmcp_keys::prove(&self.key, &self.matrices, public, witness, &mut OsRng);
        proof
            .ok()
            .as_ref()
            .and_then(to_bytes)
            .ok_or(ProverError::Proof)
    }

    pub fn verifier(&self) -> StockVerifier {
        StockVerifier(self.key.vk.clone().into())
    }
}

pub struct StockVerifier(PreparedVerifyingKey<Bn254>);

impl StockVerifier {
    pub fn verify(&self, public: &PublicInputs, proof: &ProofBytes) -> bool {
        Proof::deserialize_compressed(proof.as_slice()).is_ok_and(|proof| {
            Stock::verify_proof(&self.0, &proof, &public.to_fields()) == Ok(true)
        })
    }

    /// Another proof of the same statement, which anyone can make from one that they hold.
    pub fn rerandomize(&self, proof: &ProofBytes) -> Option<ProofBytes> {
        to_bytes(&Stock::rerandomize_proof(
            &self.0.vk,
            &Proof::deserialize_compressed(proof.as_slice()).ok()?,
            &mut OsRng,
        ))
    }
}
