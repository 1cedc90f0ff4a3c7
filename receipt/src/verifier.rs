//! Verifying Groth16 proofs with arkworks' pairing: one on two threads, or many as a batch.
//!
//! A proof holds if `e(A, B) · e(inputs, -gamma) · e(C, -delta) · e(alpha, -beta) = 1`.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ark_bn254::{Bn254, Fq12, Fr, G1Projective};
use ark_ec::{
    AffineRepr, CurveGroup,
    pairing::{MillerLoopOutput, Pairing},
};
use ark_ff::{AdditiveGroup, Field, Zero};
use ark_groth16::Groth16;
use rand::{Rng, rngs::OsRng};
use rayon::prelude::*;
use zkmcp_circuits::{PUBLIC_INPUTS, PublicInputs};

use crate::{
    fault::Fault,
    groth16::{Proof, VerifyingKey},
};

type G2Prepared = <Bn254 as Pairing>::G2Prepared;

/// A batch that fails is checked again one by one, so this bounds what one bad proof costs.
const BATCH: usize = 128;

/// Checking a key's points takes most of the time of reading a card, and a process reads many cards with one key.
static LATEST: Mutex<Option<Verifier>> = Mutex::new(None);

/// A verifying key whose points have been checked.
#[derive(Clone)]
pub struct Verifier(Arc<CheckedKey>);

struct CheckedKey {
    stored: VerifyingKey,
    points: ark_groth16::VerifyingKey<Bn254>,
    /// A process that only denies a call never needs these.
    prepared: OnceLock<Prepared>,
    /// The Miller loop of `e(alpha, -beta)`.
    alpha_beta: OnceLock<Fq12>,
}

struct Prepared {
    minus_beta: G2Prepared,
    minus_gamma: G2Prepared,
    minus_delta: G2Prepared,
}

/// A proof's terms of the equation, each raised to a weight.
struct Weighted {
    a: G1Projective,
    b: G2Prepared,
    c: G1Projective,
    /// Of each point of the key's `inputs`. The first is the weight itself.
    inputs: [Fr; 1 + PUBLIC_INPUTS.len()],
}

impl Verifier {
    pub fn new(key: &VerifyingKey) -> Result<Self, Fault> {
        let latest = || LATEST.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = latest().as_ref().filter(|known| known.0.stored == *key) {
            return Ok(known.clone());
        }
        let points = key.points()?;
        // Anyone can forge under these. Gamma is delta in a ceremony that nobody has contributed to.
        let has_zero = points.alpha_g1.is_zero()
            || [points.beta_g2, points.gamma_g2, points.delta_g2]
                .iter()
                .any(AffineRepr::is_zero);
        if has_zero || points.gamma_g2.x == points.delta_g2.x {
            return Err(Fault::malformed(
                "verifying key",
                "a point is zero, or gamma is delta or its negative",
            ));
        }
        let verifier = Self(Arc::new(CheckedKey {
            stored: key.clone(),
            points,
            prepared: OnceLock::new(),
            alpha_beta: OnceLock::new(),
        }));
        *latest() = Some(verifier.clone());
        Ok(verifier)
    }

    /// Whether each proof verifies.
    pub fn verify(&self, statements: &[(PublicInputs, Proof)]) -> Vec<bool> {
        let one = |(public, proof): &(PublicInputs, Proof)| self.0.one(public, proof) == Some(true);
        if let [statement] = statements {
            return vec![one(statement)];
        }
        let batches = statements
            .par_chunks(BATCH)
            .flat_map(|batch| match self.0.all(batch) {
                Some(true) => vec![true; batch.len()],
                _ => batch.par_iter().map(one).collect(),
            });
        batches.collect()
    }

    /// A proof of the same statement that keeps nothing of this one's randomness. `None` if this one's points are malformed.
    pub fn rerandomize(&self, proof: &Proof) -> Option<Proof> {
        let fresh =
            Groth16::<Bn254>::rerandomize_proof(&self.0.points, &proof.points()?, &mut OsRng);
        Proof::new(&fresh)
    }
}

impl CheckedKey {
    fn prepared(&self) -> &Prepared {
        self.prepared.get_or_init(|| Prepared {
            minus_beta: (-self.points.beta_g2).into(),
            minus_gamma: (-self.points.gamma_g2).into(),
            minus_delta: (-self.points.delta_g2).into(),
        })
    }

    fn alpha_beta(&self) -> Fq12 {
        if let Some(known) = self.alpha_beta.get() {
            return *known;
        }
        // It is made outside the lock: a thread that waits for its loop may take up another proof.
        let minus_beta = self.prepared().minus_beta.clone();
        let made = Bn254::miller_loop(self.points.alpha_g1, minus_beta).0;
        *self.alpha_beta.get_or_init(|| made)
    }

    /// Arkworks' multi-scalar multiplication starts threads, which takes longer than these five products.
    fn input_point(&self, inputs: impl IntoIterator<Item = Fr>) -> G1Projective {
        let terms = self.points.gamma_abc_g1.iter().zip(inputs);
        terms.map(|(point, input)| point.into_group() * input).sum()
    }

    /// The two halves take about as long as each other, since checking B is in the first.
    fn one(&self, public: &PublicInputs, proof: &Proof) -> Option<bool> {
        let of_the_proof = || {
            let (a, b) = proof.a_and_b()?;
            Some(Bn254::miller_loop(a, b).0 * self.alpha_beta())
        };
        let of_the_key = || {
            let inputs = self.input_point(std::iter::once(Fr::ONE).chain(public.to_fields()));
            let prepared = self.prepared();
            let left = [inputs.into_affine(), proof.c()?];
            let right = [prepared.minus_gamma.clone(), prepared.minus_delta.clone()];
            Some(Bn254::multi_miller_loop(left, right).0)
        };
        let (first, second) = rayon::join(of_the_proof, of_the_key);
        is_one(MillerLoopOutput(first? * second?))
    }

    /// The product of the proofs' equations, each raised to a random 128-bit power that is chosen
    /// after the proofs are fixed. If any is false, it holds with probability 2^-128.
    fn all(&self, batch: &[(PublicInputs, Proof)]) -> Option<bool> {
        let weighted: Option<Vec<_>> = batch.par_iter().map(Weighted::new).collect();
        let mut left = Vec::new();
        let mut right = Vec::new();
        let mut c = G1Projective::ZERO;
        let mut inputs = [Fr::ZERO; 1 + PUBLIC_INPUTS.len()];
        for proof in weighted? {
            left.push(proof.a);
            right.push(proof.b);
            c += proof.c;
            for (sum, input) in inputs.iter_mut().zip(proof.inputs) {
                *sum += input;
            }
        }
        let [total_weight, ..] = inputs;
        let alpha = self.points.alpha_g1.into_group() * total_weight;
        let prepared = self.prepared();
        left.extend([self.input_point(inputs), c, alpha]);
        right.extend(
            [
                &prepared.minus_gamma,
                &prepared.minus_delta,
                &prepared.minus_beta,
            ]
            .map(Clone::clone),
        );
        is_one(Bn254::multi_miller_loop(
            G1Projective::normalize_batch(&left),
            right,
        ))
    }
}

impl Weighted {
    fn new((public, proof): &(PublicInputs, Proof)) -> Option<Self> {
        let proof = proof.points()?;
        let weight = Fr::from(rand::thread_rng().r#gen::<u128>());
        let mut inputs = [weight; 1 + PUBLIC_INPUTS.len()];
        for (input, value) in inputs.iter_mut().skip(1).zip(public.to_fields()) {
            *input *= value;
        }
        Some(Self {
            a: proof.a * weight,
            b: proof.b.into(),
            c: proof.c * weight,
            inputs,
        })
    }
}

/// Arkworks writes the pairing's group additively, so its 1 is called zero.
fn is_one(product: MillerLoopOutput<Bn254>) -> Option<bool> {
    Some(Bn254::final_exponentiation(product)?.is_zero())
}
