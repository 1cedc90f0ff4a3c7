//! What the proofs of one call state, and the witnesses that an opening gives for them.

use std::collections::BTreeMap;

use zkmcp_circuits::{Digest, Element, PublicInputs, Witness};
use zkmcp_facts::{Normalizer, Value};
use zkmcp_policy::Committed;
use zkmcp_receipt::{Card, Opening, ReceiptBody};

use super::compiled::CompiledClaim;

/// What the calls are proved to satisfy.
pub enum Claimed {
    Cedar(CompiledClaim),
    /// The private policy of each call's own card. So history is proved again under other keys.
    OwnPolicy,
}

impl Claimed {
    pub fn id(&self) -> Digest {
        match self {
            Self::Cedar(claim) => claim.id,
            Self::OwnPolicy => Digest::labelled("own-policy", &[]),
        }
    }

    /// The tree for the calls under `card`, which is at `place` among the ledger's cards.
    pub fn target(&self, place: usize, card: &Card) -> Option<Target> {
        let (root, parts) = match self {
            Self::Cedar(claim) => {
                let rules = &claim.tree(place)?.rules;
                (rules.root(), rules.rules().parts())
            }
            Self::OwnPolicy => (card.root(), card.parts()),
        };
        Some(Target {
            id: self.id(),
            root,
            parts,
        })
    }
}

/// A claim's tree for the calls under one card.
#[derive(Clone, Copy)]
pub struct Target {
    id: Digest,
    root: Element,
    pub parts: u32,
}

impl Target {
    /// For each check in order, and within it for each part. The binding's label is not a receipt's,
    /// so a proof of one kind is never a proof of the other.
    pub fn inputs(&self, receipt: &ReceiptBody) -> Vec<PublicInputs> {
        let digest = receipt.digest();
        let mut inputs = Vec::new();
        for (check, &facts_commitment) in (1u64..).zip(&receipt.facts_commitments) {
            let place = check.to_be_bytes();
            let binding = Digest::labelled("claim-binding", &[&self.id.0, &digest.0, &place]).cut();
            inputs.extend((1..=self.parts).map(|part| PublicInputs {
                root: self.root,
                facts_commitment,
                binding,
                part,
            }));
        }
        inputs
    }
}

/// Why a call has no proofs. It is for the operator alone.
#[derive(Debug, PartialEq, Eq)]
pub enum Failure {
    /// The claim does not allow the check with these facts.
    Check(BTreeMap<String, Value>),
    /// The claim does not allow all that this check of a folder stands for.
    Folder(BTreeMap<String, Value>),
    /// The opening is not that of the receipt.
    Opening,
}

/// One for each of [`Target::inputs`], if the opening is the receipt's.
pub fn witnesses(
    rules: &Committed,
    normalizer: &Normalizer,
    opening: &Opening,
) -> Result<Vec<Witness>, Failure> {
    let reading = normalizer.read(&opening.call).ok().flatten();
    let reading = reading.ok_or(Failure::Opening)?;
    let checks = reading
        .checks(&opening.context)
        .map_err(|_| Failure::Opening)?;
    let mut all = Vec::new();
    for (number, facts) in (1..).zip(&checks) {
        let check = facts.atoms().map_err(|_| Failure::Opening)?;
        match rules.witnesses(&check, opening.facts_salt(number)) {
            Some(witnesses) => all.extend(witnesses),
            None if facts.folder.is_some() => return Err(Failure::Folder(facts.described())),
            None => return Err(Failure::Check(facts.described())),
        }
    }
    Ok(all)
}
