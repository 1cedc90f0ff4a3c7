//! A verifying key whose secrets are kept, so that any statement has a proof.
//!
//! Such a proof is verified like any other and takes a hundredth of the time to make. Benchmarks fill
//! large ledgers with them, and tests play an operator who brings keys of their own.

use ark_bn254::{Bn254, Fr, G1Affine, G2Affine};
use ark_ec::{AffineRepr, CurveGroup};
use ark_ff::UniformRand;
use ark_groth16::{Proof, VerifyingKey};
use ark_serialize::CanonicalSerialize;
use rand::rngs::OsRng;
use zkmcp_circuits::{PUBLIC_INPUTS, PublicInputs};

use crate::error::KeyError;

/// The discrete logarithms of a key's points. Delta is the generator.
pub struct Trapdoor {
    alpha: Fr,
    beta: Fr,
    gamma: Fr,
    inputs: [Fr; 1 + PUBLIC_INPUTS.len()],
}

impl Trapdoor {
    pub fn random() -> Self {
        let random = || Fr::rand(&mut OsRng);
        Self {
            alpha: random(),
            beta: random(),
            gamma: random(),
            inputs: std::array::from_fn(|_| random()),
        }
    }

    pub fn verifying_key(&self) -> VerifyingKey<Bn254> {
        let in_g2 = |scalar: Fr| (G2Affine::generator() * scalar).into_affine();
        VerifyingKey {
            alpha_g1: in_g1(self.alpha),
            beta_g2: in_g2(self.beta),
            gamma_g2: in_g2(self.gamma),
            delta_g2: G2Affine::generator(),
            gamma_abc_g1: self.inputs.map(in_g1).into(),
        }
    }

    /// A and B are the generators, and C is whatever then solves the verifier's equation.
    pub fn simulate(&self, public: &PublicInputs) -> Result<[u8; 128], KeyError> {
        let one = Fr::from(1);
        let values = std::iter::once(one).chain(public.to_fields());
        let sum: Fr = values.zip(self.inputs).map(|(x, input)| x * input).sum();
        let proof = Proof::<Bn254> {
            a: G1Affine::generator(),
            b: G2Affine::generator(),
            c: in_g1(one - self.alpha * self.beta - self.gamma * sum),
        };
        let mut bytes = [0; 128];
        proof
            .serialize_compressed(bytes.as_mut_slice())
            .map_err(|_| KeyError::Damaged)?;
        Ok(bytes)
    }
}

fn in_g1(scalar: Fr) -> G1Affine {
    (G1Affine::generator().into_group() * scalar).into_affine()
}
