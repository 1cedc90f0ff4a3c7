//! Verifying many proofs as one.
//!
//! A proof holds if `e(A, B) · e(inputs, -gamma) · e(C, -delta) · e(alpha, -beta) = 1`. Most of the work
//! is the point `inputs`, a sum of 140 multiples. A batch adds up the proofs' inputs in the field, and
//! so makes that point, and pairs with the key's points, only once.

use ark_bn254::{Bn254, Fr, G1Projective};
use ark_ec::{AffineRepr, CurveGroup, VariableBaseMSM, pairing::Pairing};
use ark_ff::{AdditiveGroup, Zero};
use ark_groth16::Proof;
use rand::Rng;
use rayon::prelude::*;

use crate::{
    error::AttestationError,
    matrices::SHAPE,
    points::{Compressed, ProofBytes, VerifyingKey},
    statement::PublicInputs,
};

type G2Prepared = <Bn254 as Pairing>::G2Prepared;

/// A batch that fails is checked again one by one, so this bounds what a bad proof costs. It also bounds memory.
const BATCH: usize = 128;

/// A verifying key whose points have been checked.
pub struct Verifier {
    key: ark_groth16::VerifyingKey<Bn254>,
    /// The negatives of gamma, delta and beta.
    prepared: [G2Prepared; 3],
}

/// A proof's terms of the equation, each raised to a weight.
struct Weighted {
    a: G1Projective,
    b: G2Prepared,
    c: G1Projective,
    /// The weight itself, and then each public input times the weight.
    inputs: Vec<Fr>,
}

impl Verifier {
    pub fn new(key: &VerifyingKey) -> Result<Self, AttestationError> {
        let key = key.points()?;
        let in_g2 = [key.gamma_g2, key.delta_g2, key.beta_g2];
        // Gamma is delta in a ceremony that nobody has contributed to.
        if key.alpha_g1.is_zero()
            || in_g2.iter().any(AffineRepr::is_zero)
            || key.gamma_g2.x == key.delta_g2.x
        {
            return Err(AttestationError::Forgeable);
        }
        Ok(Self {
            key,
            prepared: in_g2.map(|point| (-point).into()),
        })
    }

    /// The place of the first proof that does not verify, or `None` if all do.
    pub fn first_invalid(&self, statements: &[(PublicInputs, ProofBytes)]) -> Option<usize> {
        let (number, batch) = statements
            .chunks(BATCH)
            .enumerate()
            .find(|(_, batch)| !self.all_verify(batch))?;
        let within = batch.chunks(1).position(|one| !self.all_verify(one));
        Some(number * BATCH + within.unwrap_or_default())
    }

    /// The product of the proofs' equations, each raised to a random 128-bit power that is chosen
    /// after the proofs are fixed. If any is false, it holds with probability 2^-128.
    fn all_verify(&self, batch: &[(PublicInputs, ProofBytes)]) -> bool {
        let weighted: Option<Vec<_>> = batch.par_iter().map(Weighted::new).collect();
        let Some(weighted) = weighted else {
            return false;
        };
        let mut left = Vec::new();
        let mut right = Vec::new();
        let mut c = G1Projective::ZERO;
        let mut inputs = vec![Fr::ZERO; SHAPE.instance()];
        for proof in weighted {
            left.push(proof.a);
            right.push(proof.b);
            c += proof.c;
            for (sum, input) in inputs.iter_mut().zip(proof.inputs) {
                *sum += input;
            }
        }
        let total_weight = inputs.first().copied().unwrap_or_default();
        let input_point = G1Projective::msm_unchecked(&self.key.gamma_abc_g1, &inputs);
        left.extend([input_point, c, self.key.alpha_g1 * total_weight]);
        right.extend(self.prepared.clone());
        let product = Bn254::multi_miller_loop(G1Projective::normalize_batch(&left), right);
        // Arkworks writes the pairing's group additively, so its 1 is called zero.
        Bn254::final_exponentiation(product).is_some_and(|product| product.is_zero())
    }
}

impl Weighted {
    fn new((public, proof): &(PublicInputs, ProofBytes)) -> Option<Self> {
        let proof: Proof<Bn254> = Compressed(*proof).points().ok()?;
        let weight = Fr::from(rand::thread_rng().r#gen::<u128>());
        let mut inputs = vec![weight];
        inputs.extend(public.to_fields().iter().map(|input| weight * input));
        Some(Self {
            a: proof.a * weight,
            b: proof.b.into(),
            c: proof.c * weight,
            inputs,
        })
    }
}
