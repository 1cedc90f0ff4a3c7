//! An attestation is JSON Lines: a signed header, and then one line for each goal and leaf.

use serde::{Deserialize, Serialize};
use zkmcp_attestation::VerifyingKey;
use zkmcp_circuits::{Digest, Element};
use zkmcp_facts::Json;
use zkmcp_policy::Compiler;
use zkmcp_receipt::{KeysOrigin, OwnerSignature, Proof, SaltedNormalizer};

use super::{fault::AttestationFault, plan::Plan};
use crate::claim::format::{self as of_past_calls, cause, version_of};

pub(super) const FORMAT: &str = "zkmcp-attestation";

/// Whether this is the first object of an attestation, of any version.
pub fn is_attestation(text: &str) -> bool {
    version_of(FORMAT, text).is_some()
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Header {
    pub(super) format: String,
    pub(super) version: u32,
    pub(super) compiler: Compiler,
    pub(super) policy_commitment: Digest,
    /// The claim's id.
    pub(super) claim: Digest,
    pub(super) circuit: Digest,
    pub(super) verifying_key: VerifyingKey,
    pub(super) keys_origin: KeysOrigin,
    pub(super) normalizer: SaltedNormalizer,
    /// From the left of the tree. All its other leaves are 0.
    pub(super) leaves: Vec<Element>,
    pub(super) goals: Vec<Plan>,
    pub(super) signature: Option<OwnerSignature>,
}

impl Header {
    pub(super) fn parse(text: &str) -> Result<Self, AttestationFault> {
        match version_of(FORMAT, text) {
            Some(1) => {
                serde_json::from_str(text).map_err(|error| AttestationFault::Header(cause(&error)))
            }
            Some(other) => Err(AttestationFault::Version(other)),
            None if version_of(of_past_calls::FORMAT, text).is_some() => {
                Err(AttestationFault::OfPastCalls)
            }
            None => Err(AttestationFault::NoHeader),
        }
    }

    /// What the owner signs. The card commits to the normalizer, and the proofs speak for themselves.
    pub(super) fn digest(&self) -> Result<Digest, AttestationFault> {
        let damaged = |error: &dyn ToString| AttestationFault::Header(error.to_string());
        let origin = Json::canonical_of(&self.keys_origin).map_err(|error| damaged(&error))?;
        let goals = Json::canonical_of(&self.goals).map_err(|error| damaged(&error))?;
        let leaves = Vec::from_iter(self.leaves.iter().map(|leaf| leaf.to_bytes()));
        Ok(Digest::labelled(
            "attestation",
            &[
                &u64::from(self.version).to_be_bytes(),
                &u64::from(u32::from(self.compiler)).to_be_bytes(),
                &self.policy_commitment.0,
                &self.claim.0,
                &self.circuit.0,
                &self.verifying_key.fingerprint().0,
                origin.as_bytes(),
                leaves.as_flattened(),
                goals.as_bytes(),
            ],
        ))
    }
}

/// Goals and leaves count from 0.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Line {
    pub(super) goal: usize,
    pub(super) leaf: usize,
    pub(super) proof: Proof,
}
