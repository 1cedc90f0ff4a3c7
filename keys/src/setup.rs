//! Making keys, and trying them, with stock `ark-groth16`.

use ark_bn254::{Bn254, Fr, G1Projective, G2Projective};
use ark_ec::PrimeGroup;
use ark_ff::UniformRand;
use ark_groth16::{Groth16, Proof};
use ark_relations::gr1cs::{self, ConstraintSynthesizer, ConstraintSystemRef};
use ark_serialize::CanonicalSerialize;
use rand::{Rng, RngCore, SeedableRng, rngs::OsRng};
use rand_chacha::ChaCha20Rng;
use zkmcp_circuits::{Assignment, Digest, Matrices, PublicInputs, Witness};

use crate::{circuit::Circuit, error::KeyError, reduction::SnarkjsReduction};

pub type ProvingKey = ark_groth16::ProvingKey<Bn254>;

/// Stock `ark-groth16`, with the key layout of snarkjs.
pub type Stock = Groth16<Bn254, SnarkjsReduction>;

impl ConstraintSynthesizer<Fr> for &dyn Circuit {
    fn generate_constraints(self, system: ConstraintSystemRef<Fr>) -> gr1cs::Result<()> {
        self.synthesize(system)
    }
}

fn generate_from(circuit: &dyn Circuit, mut rng: &mut dyn RngCore) -> Result<ProvingKey, KeyError> {
    let [alpha, beta, gamma, delta] = [(); 4].map(|()| Fr::rand(rng));
    let g1 = G1Projective::generator();
    let g2 = G2Projective::generator();
    Ok(Stock::generate_parameters_with_qap(
        circuit, alpha, beta, gamma, delta, g1, g2, &mut rng,
    )?)
}

/// Makes keys from the system's randomness, and forgets that randomness. Whoever kept it could forge proofs.
pub fn generate_for(circuit: &dyn Circuit) -> Result<ProvingKey, KeyError> {
    generate_from(circuit, &mut OsRng)
}

/// Keys for the call's circuit.
pub fn generate() -> Result<ProvingKey, KeyError> {
    generate_for(&Matrices::build())
}

/// It verifies only if the assignment satisfies the circuit.
pub fn prove_assignment(
    key: &ProvingKey,
    circuit: &dyn Circuit,
    assignment: &[Fr],
    rng: &mut dyn RngCore,
) -> Result<Proof<Bn254>, KeyError> {
    let [r, s] = [(); 2].map(|()| Fr::rand(rng));
    Ok(Stock::create_proof_with_reduction_and_matrices(
        key,
        r,
        s,
        circuit.abc(),
        circuit.shape().instance(),
        circuit.constraints(),
        assignment,
    )?)
}

/// A proof of the call's circuit. It verifies only if the statement holds.
pub fn prove(
    key: &ProvingKey,
    matrices: &Matrices,
    public: &PublicInputs,
    witness: &Witness,
    rng: &mut impl Rng,
) -> Result<Proof<Bn254>, KeyError> {
    let assignment = Assignment::new(public, witness).variables;
    prove_assignment(key, matrices, &assignment, rng)
}

/// Proves a random statement that fills the circuit, and verifies that with the key's own verifying half.
pub fn probe(key: &ProvingKey, circuit: &dyn Circuit) -> Result<(), KeyError> {
    let assignment = circuit.sample()?;
    let public = assignment
        .get(1..circuit.shape().instance())
        .ok_or(KeyError::Probe)?;
    let proof = prove_assignment(key, circuit, &assignment, &mut OsRng)?;
    let verifies = Stock::verify_proof(&key.vk.clone().into(), &proof, public)?;
    if verifies {
        Ok(())
    } else {
        Err(KeyError::Probe)
    }
}

/// The keys of the test vectors, whose seed is public. The proving key cannot be taken out of this, and so
/// cannot be stored.
pub struct Forgeable<'a> {
    key: ProvingKey,
    circuit: &'a dyn Circuit,
    rng: ChaCha20Rng,
}

impl<'a> Forgeable<'a> {
    pub fn new(circuit: &'a dyn Circuit) -> Result<Self, KeyError> {
        let mut rng = ChaCha20Rng::from_seed(Digest::labelled("vectors", &[b"keys"]).0);
        Ok(Self {
            key: generate_from(circuit, &mut rng)?,
            circuit,
            rng,
        })
    }

    pub fn verifying_key(&self) -> &ark_groth16::VerifyingKey<Bn254> {
        &self.key.vk
    }

    pub fn prove(&mut self, assignment: &[Fr]) -> Result<Vec<u8>, KeyError> {
        let proof = prove_assignment(&self.key, self.circuit, assignment, &mut self.rng)?;
        let mut bytes = Vec::new();
        proof
            .serialize_compressed(&mut bytes)
            .map_err(|_| KeyError::Damaged)?;
        Ok(bytes)
    }
}
