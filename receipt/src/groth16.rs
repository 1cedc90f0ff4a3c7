//! Groth16 keys and proofs as formats carry them, and their verification.

use std::sync::OnceLock;

use ark_bn254::{Bn254, Fr, G1Affine, G1Projective};
use ark_ec::{AffineRepr, CurveGroup, VariableBaseMSM, pairing::Pairing};
use ark_ff::{AdditiveGroup, Field, PrimeField};
use ark_groth16::{Groth16, PreparedVerifyingKey};
use ark_serialize::{CanonicalDeserialize, CanonicalSerialize};
use rand::Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use zkmcp_circuits::{Digest, PUBLIC_INPUTS, PublicInputs};

use crate::{base64url::Base64, fault::Fault};

type Columns<A, B> = (Vec<A>, Vec<B>);

/// A batch that fails is checked again one by one, so this bounds what one bad proof costs.
const BATCH: usize = 128;

fn compress<const N: usize>(value: &impl CanonicalSerialize) -> Option<Base64<N>> {
    let mut bytes = Vec::with_capacity(N);
    value.serialize_compressed(&mut bytes).ok()?;
    bytes.try_into().ok().map(Base64)
}

/// On the curve, in the subgroup, and in its one spelling.
fn decompress<const N: usize, T: CanonicalDeserialize + CanonicalSerialize>(
    bytes: &Base64<N>,
) -> Option<T> {
    T::deserialize_compressed(bytes.0.as_slice())
        .ok()
        .filter(|value| compress(value).as_ref() == Some(bytes))
}

/// The points A, B and C, compressed. Nothing about them is checked until they are verified.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proof(Base64<128>);

impl Proof {
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        bytes.try_into().ok().map(Base64).map(Self)
    }

    pub fn to_bytes(&self) -> [u8; 128] {
        self.0.0
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VerifyingKey {
    alpha: Base64<32>,
    beta: Base64<64>,
    gamma: Base64<64>,
    delta: Base64<64>,
    inputs: [Base64<32>; 1 + PUBLIC_INPUTS.len()],
}

impl VerifyingKey {
    pub fn new(key: &ark_groth16::VerifyingKey<Bn254>) -> Option<Self> {
        Some(Self {
            alpha: compress(&key.alpha_g1)?,
            beta: compress(&key.beta_g2)?,
            gamma: compress(&key.gamma_g2)?,
            delta: compress(&key.delta_g2)?,
            inputs: key
                .gamma_abc_g1
                .iter()
                .map(compress)
                .collect::<Option<Vec<_>>>()?
                .try_into()
                .ok()?,
        })
    }

    pub fn fingerprint(&self) -> Digest {
        let inputs = self.inputs.map(|point| point.0);
        Digest::labelled(
            "verifying-key",
            &[
                &self.alpha.0,
                &self.beta.0,
                &self.gamma.0,
                &self.delta.0,
                inputs.as_flattened(),
            ],
        )
    }

    pub fn points(&self) -> Result<ark_groth16::VerifyingKey<Bn254>, Fault> {
        let points = || {
            Some(ark_groth16::VerifyingKey::<Bn254> {
                alpha_g1: decompress(&self.alpha)?,
                beta_g2: decompress(&self.beta)?,
                gamma_g2: decompress(&self.gamma)?,
                delta_g2: decompress(&self.delta)?,
                gamma_abc_g1: self.inputs.iter().map(decompress).collect::<Option<_>>()?,
            })
        };
        points().ok_or_else(|| Fault::malformed("verifying key", "a point is not in its group"))
    }

    pub(crate) fn prepare(&self) -> Result<Verifier, Fault> {
        let key = self.points()?;
        // Anyone can forge under these. Gamma is delta in a ceremony that nobody has contributed to.
        let has_zero = key.alpha_g1.is_zero()
            || [key.beta_g2, key.gamma_g2, key.delta_g2]
                .iter()
                .any(AffineRepr::is_zero);
        if has_zero || key.gamma_g2.x == key.delta_g2.x {
            return Err(Fault::malformed(
                "verifying key",
                "a point is zero, or gamma is delta or its negative",
            ));
        }
        Ok(Verifier {
            key,
            prepared: OnceLock::new(),
        })
    }
}

pub(crate) struct Verifier {
    key: ark_groth16::VerifyingKey<Bn254>,
    /// It takes a pairing, which a process that only denies a call never needs.
    prepared: OnceLock<PreparedVerifyingKey<Bn254>>,
}

impl Verifier {
    fn prepared(&self) -> &PreparedVerifyingKey<Bn254> {
        if let Some(prepared) = self.prepared.get() {
            return prepared;
        }
        // It is made outside the lock: a thread that waits for its pairing may take up another proof.
        let prepared = self.key.clone().into();
        self.prepared.get_or_init(|| prepared)
    }

    /// Whether each proof verifies.
    pub(crate) fn verify(&self, statements: &[(PublicInputs, Proof)]) -> Vec<bool> {
        if let [(public, proof)] = statements {
            return vec![self.one(public, proof)];
        }
        let batches = statements
            .par_chunks(BATCH)
            .flat_map(|batch| match self.all(batch) {
                Some(true) => vec![true; batch.len()],
                _ => batch
                    .par_iter()
                    .map(|(public, proof)| self.one(public, proof))
                    .collect(),
            });
        batches.collect()
    }

    fn one(&self, public: &PublicInputs, proof: &Proof) -> bool {
        decompress(&proof.0).is_some_and(|proof| {
            Groth16::<Bn254>::verify_proof(self.prepared(), &proof, &public.to_fields()) == Ok(true)
        })
    }

    /// The product of the proofs' equations, each raised to a random 128-bit power that is chosen
    /// after the proofs are fixed. If any is false, it holds with probability 2^-128.
    fn all(&self, batch: &[(PublicInputs, Proof)]) -> Option<bool> {
        let weighted = batch.par_iter().map(|(_, proof)| {
            let proof: ark_groth16::Proof<Bn254> = decompress(&proof.0)?;
            let weight = Fr::from(rand::thread_rng().r#gen::<u128>());
            Some((
                (
                    proof.a * weight,
                    <Bn254 as Pairing>::G2Prepared::from(proof.b),
                ),
                (proof.c, weight),
            ))
        });
        let ((mut left, mut right), (c, weights)): (Columns<_, _>, Columns<G1Affine, Fr>) =
            weighted.collect::<Option<Vec<_>>>()?.into_iter().unzip();

        let mut inputs = [Fr::ZERO; 1 + PUBLIC_INPUTS.len()];
        for ((public, _), weight) in batch.iter().zip(&weights) {
            let values = std::iter::once(Fr::ONE).chain(public.to_fields());
            for (sum, value) in inputs.iter_mut().zip(values) {
                *sum += value * weight;
            }
        }
        left.extend([
            G1Projective::msm(&self.key.gamma_abc_g1, &inputs).ok()?,
            G1Projective::msm(&c, &weights).ok()?,
        ]);
        right.extend([
            self.prepared().gamma_g2_neg_pc.clone(),
            self.prepared().delta_g2_neg_pc.clone(),
        ]);
        let product = Bn254::final_exponentiation(Bn254::multi_miller_loop(
            G1Projective::normalize_batch(&left),
            right,
        ))?;
        let [total_weight, ..] = inputs;
        Some(
            product.0
                == self
                    .prepared()
                    .alpha_g1_beta_g2
                    .pow(total_weight.into_bigint()),
        )
    }
}
