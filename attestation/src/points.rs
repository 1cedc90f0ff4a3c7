//! The verifying key and proofs as formats carry them, which is as a card and a receipt do.

use ark_bn254::Bn254;
use ark_serialize::{CanonicalDeserialize, CanonicalSerialize};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};
use zkmcp_circuits::Digest;

use crate::{error::AttestationError, matrices::SHAPE};

/// The points A, B and C, compressed. Nothing about them is checked until they are verified.
pub type ProofBytes = [u8; 128];

/// Points, spelt in unpadded base64url.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Compressed<const N: usize>(pub(crate) [u8; N]);

impl<const N: usize> Compressed<N> {
    pub(crate) fn new(points: &impl CanonicalSerialize) -> Result<Self, AttestationError> {
        let mut bytes = [0; N];
        points
            .serialize_compressed(bytes.as_mut_slice())
            .map_err(|_| AttestationError::Point)?;
        Ok(Self(bytes))
    }

    /// On the curve, in the subgroup, and in their one spelling.
    pub(crate) fn points<T>(&self) -> Result<T, AttestationError>
    where
        T: CanonicalDeserialize + CanonicalSerialize,
    {
        T::deserialize_compressed(self.0.as_slice())
            .ok()
            .filter(|points| Self::new(points).is_ok_and(|again| again == *self))
            .ok_or(AttestationError::Point)
    }
}

impl<const N: usize> From<Compressed<N>> for String {
    fn from(bytes: Compressed<N>) -> Self {
        URL_SAFE_NO_PAD.encode(bytes.0)
    }
}

impl<const N: usize> TryFrom<String> for Compressed<N> {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let bytes = URL_SAFE_NO_PAD.decode(text).ok();
        bytes
            .and_then(|bytes| bytes.try_into().ok())
            .map(Self)
            .ok_or_else(|| format!("expected {N} bytes as unpadded base64url"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VerifyingKey {
    alpha: Compressed<32>,
    beta: Compressed<64>,
    gamma: Compressed<64>,
    delta: Compressed<64>,
    inputs: Vec<Compressed<32>>,
}

impl VerifyingKey {
    pub fn new(key: &ark_groth16::VerifyingKey<Bn254>) -> Result<Self, AttestationError> {
        if key.gamma_abc_g1.len() != SHAPE.instance() {
            return Err(AttestationError::Inputs);
        }
        let inputs = key.gamma_abc_g1.iter().map(Compressed::new);
        Ok(Self {
            alpha: Compressed::new(&key.alpha_g1)?,
            beta: Compressed::new(&key.beta_g2)?,
            gamma: Compressed::new(&key.gamma_g2)?,
            delta: Compressed::new(&key.delta_g2)?,
            inputs: inputs.collect::<Result<_, _>>()?,
        })
    }

    /// What `verify --keys` names.
    pub fn fingerprint(&self) -> Digest {
        let inputs: Vec<_> = self.inputs.iter().flat_map(|point| point.0).collect();
        Digest::labelled(
            "verifying-key",
            &[
                &self.alpha.0,
                &self.beta.0,
                &self.gamma.0,
                &self.delta.0,
                &inputs,
            ],
        )
    }

    pub fn points(&self) -> Result<ark_groth16::VerifyingKey<Bn254>, AttestationError> {
        if self.inputs.len() != SHAPE.instance() {
            return Err(AttestationError::Inputs);
        }
        let inputs = self.inputs.iter().map(Compressed::points);
        Ok(ark_groth16::VerifyingKey {
            alpha_g1: self.alpha.points()?,
            beta_g2: self.beta.points()?,
            gamma_g2: self.gamma.points()?,
            delta_g2: self.delta.points()?,
            gamma_abc_g1: inputs.collect::<Result<_, _>>()?,
        })
    }
}
