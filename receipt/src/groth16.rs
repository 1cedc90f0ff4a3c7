//! Groth16 keys and proofs, as formats carry them.

use ark_bn254::{Bn254, G1Affine, G2Affine};
use ark_serialize::{CanonicalDeserialize, CanonicalSerialize};
use serde::{Deserialize, Serialize};
use zkmcp_circuits::{Digest, PUBLIC_INPUTS};

use crate::{base64url::Base64, fault::Fault};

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

    pub(crate) fn new(points: &ark_groth16::Proof<Bn254>) -> Option<Self> {
        compress(points).map(Self)
    }

    pub(crate) fn points(&self) -> Option<ark_groth16::Proof<Bn254>> {
        decompress(&self.0)
    }

    /// A and B, without the work of checking C.
    pub(crate) fn a_and_b(&self) -> Option<(G1Affine, G2Affine)> {
        decompress(&Base64::<96>(*self.0.0.first_chunk()?))
    }

    pub(crate) fn c(&self) -> Option<G1Affine> {
        decompress(&Base64::<32>(*self.0.0.last_chunk()?))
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
}
