//! The verifier's side. Of all that a proof states, only the leaf and the part come from the file.

use zkmcp_attestation::{CIRCUITS, Challenge, ProofBytes, PublicInputs, Verifier, VerifyingKey};
use zkmcp_circuits::{Digest, Tree};
use zkmcp_facts::format_version;
use zkmcp_policy::Problem;
use zkmcp_receipt::{Card, Documents, KeysOrigin};

use super::{
    claim::LoweredClaim,
    fault::AttestationFault,
    format::{Header, Line},
};
use crate::{
    claim::{compiled::ClaimSource, format::cause},
    review::listings,
};

/// So many proofs are read and verified together.
const BATCH: usize = 256;

/// An attestation whose header fits a card and a claim. Its proofs are yet to be read.
pub struct Attestation<'a> {
    header: Header,
    claim: LoweredClaim,
    facts: String,
    has_effects: bool,
    documents: Documents<'a>,
}

/// An attestation whose proofs have all verified, under keys that the caller must still judge.
pub struct Attested {
    pub id: Digest,
    pub leaves: usize,
    pub goals: usize,
    /// The fingerprint of its verifying key.
    pub keys: Digest,
    /// The owner's word.
    pub keys_origin: KeysOrigin,
    pub rests_on_the_floor: bool,
    /// The card's `facts.toml`, safe to print.
    pub facts: String,
    /// Some tool is judged by its effects, whose paths depend on the workspace.
    pub has_effects: bool,
    /// About the claim's source.
    pub warnings: Vec<Problem>,
}

/// Some proofs with their statements, and the line of each.
#[derive(Default)]
struct Batch<'g> {
    statements: Vec<(PublicInputs<'g>, ProofBytes)>,
    lines: Vec<usize>,
}

impl<'a> Attestation<'a> {
    pub fn open(
        card: &Card,
        source: &ClaimSource,
        mut documents: Documents<'a>,
    ) -> Result<Self, AttestationFault> {
        let first = documents.next().ok_or(AttestationFault::Empty)?;
        let header = Header::parse(first.map_err(AttestationFault::Unreadable)?.json.get())?;
        check_against_card(&header, card)?;
        let normalizer = header.normalizer.open(card);
        let normalizer = normalizer.map_err(|_| AttestationFault::OtherFacts)?;
        // It reads less of a call, and no card that can be attested was compiled with it.
        if matches!(format_version(header.normalizer.definition()), Ok(1u32)) {
            return Err(AttestationFault::OldFacts);
        }
        let claim = LoweredClaim::new(header.compiler, source, card, &normalizer)?;
        if claim.id != header.claim {
            return Err(AttestationFault::OtherClaim);
        }
        if header.goals.len() != claim.goals.goals.len() {
            return Err(AttestationFault::Plan);
        }
        Ok(Self {
            facts: listings::facts(&normalizer).map_err(AttestationFault::Header)?,
            has_effects: !normalizer.effect_actions().is_empty(),
            header,
            claim,
            documents,
        })
    }

    pub fn verifying_key(&self) -> &VerifyingKey {
        &self.header.verifying_key
    }

    pub fn verify(mut self) -> Result<Attested, AttestationFault> {
        let verifier = Verifier::new(self.verifying_key())
            .map_err(|error| AttestationFault::Key(error.to_string()))?;
        self.each_batch(
            &mut |batch| match verifier.first_invalid(&batch.statements) {
                Some(at) => {
                    let line = batch.lines.get(at).copied().unwrap_or_default();
                    Err(AttestationFault::InvalidProof(line))
                }
                None => Ok(()),
            },
        )?;
        Ok(Attested {
            id: self.claim.id,
            leaves: self.header.leaves.len(),
            goals: self.header.goals.len(),
            keys: self.header.verifying_key.fingerprint(),
            keys_origin: self.header.keys_origin,
            rests_on_the_floor: self.claim.goals.rests_on_the_floor,
            facts: self.facts,
            has_effects: self.has_effects,
            warnings: self.claim.goals.warnings,
        })
    }

    /// For another verifier. It verifies none of them.
    pub fn each_proof(
        mut self,
        mut take: impl FnMut(&PublicInputs, ProofBytes),
    ) -> Result<(), AttestationFault> {
        self.each_batch(&mut |batch| {
            for (public, proof) in &batch.statements {
                take(public, *proof);
            }
            Ok(())
        })
    }

    /// It demands one proof for each goal and leaf, and nothing after them.
    fn each_batch(
        &mut self,
        take: &mut dyn FnMut(&Batch) -> Result<(), AttestationFault>,
    ) -> Result<(), AttestationFault> {
        let header = &self.header;
        let challenge = Challenge::new(header.policy_commitment, self.claim.id);
        let goals = self.claim.goals.goals.iter().zip(&header.goals);
        for (number, (goal, plan)) in goals.enumerate() {
            for round in plan.rounds(goal, header.leaves.len())? {
                for leaves in round.leaves.chunks(BATCH) {
                    let mut batch = Batch::default();
                    for &leaf in leaves {
                        let public = PublicInputs {
                            leaf: *header.leaves.get(leaf).ok_or(AttestationFault::Plan)?,
                            part: plan.part,
                            challenge,
                            goal: &round.goal,
                        };
                        let (line, proof) = read_proof(&mut self.documents, number, leaf)?;
                        batch.statements.push((public, proof));
                        batch.lines.push(line);
                    }
                    take(&batch)?;
                }
            }
        }
        match self.documents.next() {
            Some(_) => Err(AttestationFault::TooLong),
            None => Ok(()),
        }
    }
}

fn check_against_card(header: &Header, card: &Card) -> Result<(), AttestationFault> {
    if header.policy_commitment != card.commitment() {
        return Err(AttestationFault::OtherCard(header.policy_commitment));
    }
    let signature = header.signature.ok_or(AttestationFault::Signature)?;
    let signed = signature.verify(card, header.digest()?);
    signed.map_err(|_| AttestationFault::Signature)?;
    if !CIRCUITS.contains(&header.circuit.to_string().as_str()) {
        return Err(AttestationFault::Circuit(header.circuit));
    }
    // Nobody knows a rule whose leaf is 0, so these are all the leaves that a call can be proved by.
    let tree = Tree::new(&header.leaves, Digest([0; 32]).cut());
    if !tree.is_ok_and(|tree| tree.root() == card.root()) {
        return Err(AttestationFault::OtherRoot);
    }
    // No call is proved for any other part, and every leaf would pass as one of another.
    let mut parts = header.goals.iter().map(|plan| plan.part);
    match parts.find(|part| !(1..=card.parts()).contains(part)) {
        Some(part) => Err(AttestationFault::NoSuchPart(part)),
        None => Ok(()),
    }
}

/// The next line's number, and its proof.
fn read_proof(
    documents: &mut Documents,
    goal: usize,
    leaf: usize,
) -> Result<(usize, ProofBytes), AttestationFault> {
    let document = documents.next();
    let document = document.ok_or(AttestationFault::CutShort { goal, leaf })?;
    let document = document.map_err(|error| AttestationFault::Line(error.to_string()))?;
    let line = document.line;
    let read: Line = serde_json::from_str(document.json.get()).map_err(|error| {
        AttestationFault::Line(format!("line {line} is damaged: {}", cause(&error)))
    })?;
    if (read.goal, read.leaf) != (goal, leaf) {
        return Err(AttestationFault::OutOfPlace { line, goal, leaf });
    }
    Ok((line, read.proof.to_bytes()))
}
