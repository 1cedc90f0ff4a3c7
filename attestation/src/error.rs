//! Why a proof cannot be made, or a key cannot be taken.

use ark_relations::gr1cs::SynthesisError;
use zkmcp_keys::KeyError;

use crate::statement::Unmet;

#[derive(Debug, thiserror::Error)]
pub enum AttestationError {
    #[error(transparent)]
    Unmet(#[from] Unmet),
    #[error("the attestation's circuit could not be built: {0}")]
    Synthesis(#[from] SynthesisError),
    #[error(transparent)]
    Key(#[from] KeyError),
    #[error("the verifying key has another number of public inputs than the attestation's circuit")]
    Inputs,
    #[error("a point is not in its group")]
    Point,
    #[error(
        "anyone could forge proofs under the verifying key: a point is zero, or gamma is delta or its negative"
    )]
    Forgeable,
}
