//! The receipt: one call's commitments, its proofs, and the gateway's signature.

use jiff::Timestamp;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use zkmcp_circuits::{Digest, Element, MAX_CHECKS, PublicInputs};

use crate::{
    card::Card,
    fault::Fault,
    groth16::Proof,
    signing::{SecretKey, Signature},
    versioned::Versioned,
};

/// A whole second in UTC, spelt as in `2026-12-25T16:29:35Z` and no other way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Second(pub(crate) Timestamp);

impl Second {
    pub(crate) fn of(instant: Timestamp) -> Self {
        Self(Timestamp::from_second(instant.as_second()).unwrap_or(instant))
    }
}

impl From<Second> for String {
    fn from(second: Second) -> Self {
        second.0.to_string()
    }
}

impl TryFrom<String> for Second {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let second = text
            .parse()
            .ok()
            .map(Self::of)
            .filter(|second| second.0.to_string() == text);
        second.ok_or("expected a time such as 2026-12-25T16:29:35Z")
    }
}

/// Everything in a receipt but the proofs and the signature.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReceiptBody {
    pub policy_commitment: Digest,
    pub execution_commitment: Digest,
    pub nullifier: Digest,
    pub issued_at: Timestamp,
    pub facts_commitments: Vec<Element>,
}

impl ReceiptBody {
    /// What the gateway signs, and what each binding is made from.
    pub fn digest(&self) -> Digest {
        let time = String::from(Second::of(self.issued_at));
        let facts: Vec<_> = self
            .facts_commitments
            .iter()
            .map(|commitment| commitment.to_bytes())
            .collect();
        Digest::labelled(
            "receipt",
            &[
                &self.policy_commitment.0,
                &self.execution_commitment.0,
                &self.nullifier.0,
                time.as_bytes(),
                facts.as_flattened(),
            ],
        )
    }

    /// For each check, the input that makes its proofs fit that place in this receipt only.
    pub fn bindings(&self) -> impl Iterator<Item = Element> {
        let digest = self.digest();
        (1..=self.facts_commitments.len() as u64)
            .map(move |check| Digest::labelled("binding", &[&digest.0, &check.to_be_bytes()]).cut())
    }

    fn statements(
        &self,
        card: &Card,
        proofs: &[Vec<Proof>],
    ) -> Result<Vec<(PublicInputs, Proof)>, Fault> {
        if self.policy_commitment != card.commitment() {
            return Err(Fault::OtherCard(self.policy_commitment));
        }
        if !(1..=MAX_CHECKS).contains(&proofs.len()) || proofs.len() != self.facts_commitments.len()
        {
            return Err(Fault::Checks(proofs.len()));
        }
        let mut statements = Vec::new();
        for (check, ((&facts_commitment, binding), proofs)) in (1..).zip(
            self.facts_commitments
                .iter()
                .zip(self.bindings())
                .zip(proofs),
        ) {
            if proofs.len() != card.parts() as usize {
                return Err(Fault::Parts {
                    check,
                    found: proofs.len(),
                    parts: card.parts(),
                });
            }
            statements.extend((1..).zip(proofs).map(|(part, proof)| {
                (
                    PublicInputs {
                        root: card.root(),
                        facts_commitment,
                        binding,
                        part,
                    },
                    *proof,
                )
            }));
        }
        Ok(statements)
    }
}

fn first_failure(card: &Card, verdicts: &[bool]) -> Result<(), Fault> {
    let parts = card.parts() as usize;
    match verdicts.iter().position(|valid| !valid) {
        Some(at) => Err(Fault::Proof {
            check: at / parts + 1,
            part: (at % parts) as u32 + 1,
        }),
        None => Ok(()),
    }
}

/// A receipt's body whose proofs have all been verified against its card.
pub struct Proved {
    body: ReceiptBody,
    proofs: Vec<Vec<Proof>>,
}

impl Proved {
    pub fn body(&self) -> &ReceiptBody {
        &self.body
    }

    /// The ledger calls this, so that a signed receipt is never in hand before its call is recorded.
    pub fn sign(self, gateway: &SecretKey) -> Receipt {
        let Self { body, proofs } = self;
        Receipt {
            version: 1,
            signature: gateway.sign(body.digest()),
            policy_commitment: body.policy_commitment,
            execution_commitment: body.execution_commitment,
            nullifier: body.nullifier,
            issued_at: Second::of(body.issued_at),
            checks: body
                .facts_commitments
                .into_iter()
                .zip(proofs)
                .map(|(facts_commitment, proofs)| ReceiptCheck {
                    facts_commitment,
                    proofs,
                })
                .collect(),
        }
    }
}

/// A well-formed receipt, which says nothing until it is verified.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Receipt {
    version: u32,
    policy_commitment: Digest,
    execution_commitment: Digest,
    nullifier: Digest,
    issued_at: Second,
    checks: Vec<ReceiptCheck>,
    signature: Signature,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ReceiptCheck {
    facts_commitment: Element,
    proofs: Vec<Proof>,
}

impl Receipt {
    pub fn parse(text: &str) -> Result<Self, Fault> {
        let stored = Versioned::read("receipt", text)?;
        match stored.version {
            1 => stored.parse(),
            _ => Err(stored.unknown()),
        }
    }

    pub fn body(&self) -> ReceiptBody {
        ReceiptBody {
            policy_commitment: self.policy_commitment,
            execution_commitment: self.execution_commitment,
            nullifier: self.nullifier,
            issued_at: self.issued_at.0,
            facts_commitments: self
                .checks
                .iter()
                .map(|check| check.facts_commitment)
                .collect(),
        }
    }

    pub(crate) fn signature(&self) -> Signature {
        self.signature
    }

    pub fn verify(&self, card: &Card) -> Result<(), Fault> {
        first_failure(card, &card.verifier.verify(&self.statements(card)?))
    }

    /// Checks all but the proofs, and returns each with what it has to prove.
    pub fn statements(&self, card: &Card) -> Result<Vec<(PublicInputs, Proof)>, Fault> {
        // One that came inside a ledger entry has not been through `parse`.
        match self.version {
            1 => {}
            other => {
                return Err(Fault::Version {
                    what: "receipt",
                    version: other.into(),
                });
            }
        }
        let body = self.body();
        let proofs: Vec<_> = self
            .checks
            .iter()
            .map(|check| check.proofs.clone())
            .collect();
        let statements = body.statements(card, &proofs)?;
        card.gateway_key()
            .verify("gateway", body.digest(), &self.signature)?;
        Ok(statements)
    }
}

/// What [`Receipt::verify`] says of each, with the proofs verified in batches on every core.
pub(crate) fn verify_receipts(card: &Card, receipts: &[&Receipt]) -> Vec<Result<(), Fault>> {
    verify_each(
        card,
        receipts
            .par_iter()
            .map(|receipt| receipt.statements(card))
            .collect(),
    )
}

/// Verifies each body's proofs, one for each check and part. Nothing else makes a [`Proved`].
pub fn verify_proofs(
    card: &Card,
    bodies: Vec<(ReceiptBody, Vec<Vec<Proof>>)>,
) -> Vec<Result<Proved, Fault>> {
    let verdicts = verify_each(
        card,
        bodies
            .iter()
            .map(|(body, proofs)| body.statements(card, proofs))
            .collect(),
    );
    let proved = |(verdict, (body, proofs)): (Result<(), Fault>, _)| {
        verdict?;
        Ok(Proved { body, proofs })
    };
    verdicts.into_iter().zip(bodies).map(proved).collect()
}

fn verify_each(
    card: &Card,
    each: Vec<Result<Vec<(PublicInputs, Proof)>, Fault>>,
) -> Vec<Result<(), Fault>> {
    let all: Vec<_> = each.iter().flatten().flatten().copied().collect();
    let mut verdicts = card.verifier.verify(&all).into_iter();
    each.into_iter()
        .map(|statements| {
            first_failure(
                card,
                &verdicts
                    .by_ref()
                    .take(statements?.len())
                    .collect::<Vec<_>>(),
            )
        })
        .collect()
}
