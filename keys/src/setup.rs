//! Making keys, and trying them, with stock `ark-groth16`.

use ark_bn254::{Bn254, Fr, G1Projective, G2Projective};
use ark_ec::PrimeGroup;
use ark_ff::UniformRand;
use ark_groth16::{Groth16, Proof};
use ark_serialize::CanonicalSerialize;
use rand::{Rng, SeedableRng, rngs::OsRng};
use rand_chacha::ChaCha20Rng;
use zkmcp_circuits::{
    Assignment, Atom, Check, Digest, MAX_ATOMS, MAX_INTERVALS, MAX_SLOTS, Matrices, PublicInputs,
    Rule, Tag, Test, Tree, Witness,
};

use crate::{error::KeyError, reduction::SnarkjsReduction};

pub type ProvingKey = ark_groth16::ProvingKey<Bn254>;

/// Stock `ark-groth16`, with the key layout of snarkjs.
pub type Stock = Groth16<Bn254, SnarkjsReduction>;

fn generate_from(matrices: &Matrices, rng: &mut impl Rng) -> Result<ProvingKey, KeyError> {
    let [alpha, beta, gamma, delta] = [(); 4].map(|()| Fr::rand(rng));
    let g1 = G1Projective::generator();
    let g2 = G2Projective::generator();
    Ok(Stock::generate_parameters_with_qap(
        matrices, alpha, beta, gamma, delta, g1, g2, rng,
    )?)
}

/// Makes keys from the system's randomness, and forgets that randomness. Whoever kept it could forge proofs.
pub fn generate() -> Result<ProvingKey, KeyError> {
    generate_from(&Matrices::build(), &mut OsRng)
}

/// It verifies only if the statement holds.
pub fn prove(
    key: &ProvingKey,
    matrices: &Matrices,
    public: &PublicInputs,
    witness: &Witness,
    rng: &mut impl Rng,
) -> Result<Proof<Bn254>, KeyError> {
    let [r, s] = [(); 2].map(|()| Fr::rand(rng));
    let variables = Assignment::new(public, witness).variables;
    Ok(Stock::create_proof_with_reduction_and_matrices(
        key,
        r,
        s,
        matrices.abc(),
        Matrices::INSTANCE,
        matrices.constraints(),
        &variables,
    )?)
}

/// Proves a random statement that fills the circuit, and verifies that with the key's own verifying half.
pub fn probe(key: &ProvingKey, matrices: &Matrices) -> Result<(), KeyError> {
    let random = || Digest::random().cut();
    let text = |_| Atom::text("probe", "", &Digest::random().to_string());
    let tags: [_; MAX_INTERVALS] = std::array::from_fn(|at| Tag::number(&at.to_string()));
    let atoms = tags
        .iter()
        .map(|tag| tag.atom(OsRng.r#gen()))
        .chain((MAX_INTERVALS..MAX_ATOMS).map(text));
    let clause = |slot| {
        tags.iter()
            .map(|tag| Test::Within(*tag, i64::MIN, i64::MAX))
            .chain([Test::Absent(text(slot))])
            .collect()
    };
    let rule = Rule::try_from((0..MAX_SLOTS).map(clause).collect::<Vec<_>>())
        .map_err(|_| KeyError::Probe)?;
    let check = Check::new(atoms.collect()).map_err(|_| KeyError::Probe)?;
    let facts_salt = random();
    let rule_salt = random();
    let tree = Tree::new(&[rule.leaf(1, rule_salt)], random()).map_err(|_| KeyError::Probe)?;
    let public = PublicInputs {
        root: tree.root(),
        facts_commitment: check.commitment(facts_salt),
        binding: random(),
        part: 1,
    };
    let witness = Witness {
        check,
        facts_salt,
        rule,
        rule_salt,
        path: tree.path(0),
    };
    let proof = prove(key, matrices, &public, &witness, &mut OsRng)?;
    let verifies = Stock::verify_proof(&key.vk.clone().into(), &proof, &public.to_fields())?;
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
    matrices: &'a Matrices,
    rng: ChaCha20Rng,
}

impl<'a> Forgeable<'a> {
    pub fn new(matrices: &'a Matrices) -> Result<Self, KeyError> {
        let mut rng = ChaCha20Rng::from_seed(Digest::labelled("vectors", &[b"keys"]).0);
        Ok(Self {
            key: generate_from(matrices, &mut rng)?,
            matrices,
            rng,
        })
    }

    pub fn verifying_key(&self) -> &ark_groth16::VerifyingKey<Bn254> {
        &self.key.vk
    }

    pub fn prove(&mut self, public: &PublicInputs, witness: &Witness) -> Result<Vec<u8>, KeyError> {
        let proof = prove(&self.key, self.matrices, public, witness, &mut self.rng)?;
        let mut bytes = Vec::new();
        proof
            .serialize_compressed(&mut bytes)
            .map_err(|_| KeyError::Damaged)?;
        Ok(bytes)
    }
}
