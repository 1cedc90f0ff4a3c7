//! The owner's side. Proofs are written as they are made, so memory does not grow with their number.

use std::io::{self, Write};

use zkmcp_attestation::{CIRCUIT_ID, Challenge, Prover, PublicInputs, Verifier, Witness};
use zkmcp_policy::{Committed, OpenLeaf};
use zkmcp_receipt::{Card, KeysOrigin, OwnerSignature, Proof, SaltedNormalizer, SecretKey};

use super::{
    claim::LoweredClaim,
    format::{FORMAT, Header, Line},
    plan::Plan,
};

/// So many proofs are verified together before they are written.
const BATCH: usize = 64;

#[derive(Debug, thiserror::Error)]
pub enum AttestingError {
    #[error(
        "this card has a secret filler in its unused leaves, which could hide a rule; \
         run `zkmcp policy compile`, and attest the new card"
    )]
    SecretFiller,
    #[error("the owner's key is not that of the card")]
    OtherOwner,
    #[error("a proof does not verify under its own keys; run `zkmcp keys check`")]
    InvalidProof,
    #[error("the attestation could not be made: {0}")]
    Failed(String),
    #[error(transparent)]
    Output(#[from] io::Error),
}

fn failed(why: impl ToString) -> AttestingError {
    AttestingError::Failed(why.to_string())
}

/// The keys that an attestation is made with.
pub struct AttestingKeys<'a> {
    pub owner: &'a SecretKey,
    pub prover: &'a Prover,
    pub origin: &'a KeysOrigin,
}

pub struct Attesting<'a> {
    pub(super) card: &'a Card,
    pub(super) claim: &'a LoweredClaim,
    pub(super) leaves: Vec<OpenLeaf<'a>>,
    pub(super) plans: Vec<Plan>,
}

impl<'a> Attesting<'a> {
    /// `parts` has, for each goal, a part whose rules all imply it.
    pub fn new(
        card: &'a Card,
        rules: &'a Committed,
        claim: &'a LoweredClaim,
        parts: &[u32],
    ) -> Result<Self, AttestingError> {
        let leaves = rules.open_leaves().ok_or(AttestingError::SecretFiller)?;
        let goals = claim.goals.goals.iter().zip(parts);
        let plans = goals.map(|(goal, part)| Plan::new(goal, *part, &leaves));
        Ok(Self {
            card,
            claim,
            plans: plans.collect(),
            leaves,
        })
    }

    pub fn leaves(&self) -> usize {
        self.leaves.len()
    }

    /// Whether some goal is too wide for one proof, so that the file says which of its tests each leaf meets.
    pub fn selects_tests(&self) -> bool {
        self.plans.iter().any(|plan| !plan.selections.is_empty())
    }

    /// `advance` is called after each proof.
    pub fn write(
        &self,
        normalizer: SaltedNormalizer,
        keys: &AttestingKeys,
        out: &mut dyn Write,
        advance: &mut dyn FnMut(),
    ) -> Result<(), AttestingError> {
        let header = self.header(normalizer, keys)?;
        writeln!(out, "{}", serde_json::to_string(&header).map_err(failed)?)?;
        let verifier = Verifier::new(keys.prover.verifying_key()).map_err(failed)?;
        let challenge = Challenge::new(self.card.commitment(), self.claim.id);
        let goals = self.claim.goals.goals.iter().zip(&self.plans);
        for (number, (goal, plan)) in goals.enumerate() {
            for round in plan.rounds(goal, self.leaves.len()).map_err(failed)? {
                for batch in round.leaves.chunks(BATCH) {
                    let mut proved = Vec::new();
                    for open in batch.iter().filter_map(|leaf| self.leaves.get(*leaf)) {
                        let public = PublicInputs {
                            leaf: open.leaf,
                            part: plan.part,
                            challenge,
                            goal: &round.goal,
                        };
                        let proof = keys.prover.prove(&public, &witness(open));
                        proved.push((public, proof.map_err(failed)?));
                        advance();
                    }
                    if verifier.first_invalid(&proved).is_some() {
                        return Err(AttestingError::InvalidProof);
                    }
                    for (leaf, (_, proof)) in batch.iter().zip(&proved) {
                        writeln!(out, "{}", line(number, *leaf, proof)?)?;
                    }
                }
            }
        }
        Ok(out.flush()?)
    }

    pub(super) fn header(
        &self,
        normalizer: SaltedNormalizer,
        keys: &AttestingKeys,
    ) -> Result<Header, AttestingError> {
        if keys.owner.public().fingerprint() != self.card.owner() {
            return Err(AttestingError::OtherOwner);
        }
        let mut header = Header {
            format: FORMAT.into(),
            version: 1,
            compiler: self.claim.compiler,
            policy_commitment: self.card.commitment(),
            claim: self.claim.id,
            circuit: CIRCUIT_ID.parse().map_err(failed)?,
            verifying_key: keys.prover.verifying_key().clone(),
            keys_origin: keys.origin.clone(),
            normalizer,
            leaves: self.leaves.iter().map(|open| open.leaf).collect(),
            goals: self.plans.clone(),
            signature: None,
        };
        let digest = header.digest().map_err(failed)?;
        header.signature = Some(OwnerSignature::new(keys.owner, digest));
        Ok(header)
    }
}

fn witness(open: &OpenLeaf) -> Witness {
    Witness {
        rule: open.rule.clone().into_owned(),
        part: open.part,
        salt: open.salt,
    }
}

fn line(goal: usize, leaf: usize, proof: &[u8]) -> Result<String, AttestingError> {
    let proof = Proof::from_bytes(proof).ok_or(AttestingError::InvalidProof)?;
    serde_json::to_string(&Line { goal, leaf, proof }).map_err(failed)
}
