//! What this release pins of the circuit, and what the source gives now.

use std::error::Error;

use serde_json::{Value, json};
use zkmcp_circuits::{Atom, Digest, Element, Rule, Tag, Test};
use zkmcp_keys::{Circuit, Forgeable, manifest::constraints_by_gadget};

use crate::{
    CIRCUITS,
    goal::{Challenge, Goal, MAX_GOAL_INTERVALS, MAX_GOAL_TESTS},
    hints::Hints,
    matrices::{Matrices, assign},
    points::{Compressed, ProofBytes, VerifyingKey},
    statement::{PublicInputs, Witness, holds},
};

pub const PINNED: &str = include_str!("../manifest.json");
pub const VECTORS: &str = include_str!("../vectors.json");

pub fn describe(matrices: &Matrices) -> Value {
    json!({
        "version": 1,
        "circuitVersion": CIRCUITS.len(),
        "circuit": matrices.id(),
        "publicInputs": {
            "leaf": 1,
            "part": 1,
            "challenge": 1,
            "entries": MAX_GOAL_TESTS,
            "bounds": 2 * MAX_GOAL_INTERVALS,
        },
        "variables": matrices.shape().variables,
        "constraints": matrices.constraints(),
        "constraintsByGadget": constraints_by_gadget(matrices),
    })
}

fn seeded(name: &str) -> Digest {
    Digest::labelled("vectors", &[name.as_bytes()])
}

/// One goal, "it is no payment, or one of at most 5,000", and a proof for each kind of leaf that
/// meets it. Every secret is made from a public seed.
pub fn vectors(matrices: &Matrices) -> Result<Value, Box<dyn Error>> {
    let pay = Atom::text("value", "action", "firm/pay");
    let read = Atom::text("value", "action", "firm/read");
    let amount = |low, high| Test::Within(Tag::number("input.amount"), low, high);
    let goal = Goal::new([
        Test::Absent(pay),
        Test::Present(read),
        amount(i64::MIN, 5000),
    ])?;
    let rules = [
        (
            "a narrower interval",
            1,
            vec![vec![Test::Present(pay)], vec![amount(0, 4500)]],
        ),
        (
            "two tests of the goal",
            1,
            vec![vec![Test::Present(read), Test::Absent(pay)]],
        ),
        ("a rule that never holds", 1, vec![vec![]]),
        ("a rule of another part", 2, vec![]),
    ];
    let policy_commitment = seeded("card");
    let claim_id = seeded("claim");
    let challenge = Challenge::new(policy_commitment, claim_id);
    let mut keys = Forgeable::new(matrices)?;
    let mut cases = Vec::new();
    for (about, part, clauses) in rules {
        let witness = Witness {
            rule: Rule::try_from(clauses)?,
            part,
            salt: seeded(about).cut(),
        };
        let public = PublicInputs {
            leaf: witness.rule.leaf(part, witness.salt),
            part: 1,
            challenge,
            goal: &goal,
        };
        holds(&public, &witness)?;
        let proof = keys.prove(&assign(&public, &Hints::new(&public, &witness))?)?;
        cases.push(json!({
            "about": about,
            "rule": witness.rule,
            "rulePart": part,
            "salt": witness.salt,
            "leaf": public.leaf,
            "proof": Compressed(ProofBytes::try_from(proof.as_slice())?),
        }));
    }
    let key = VerifyingKey::new(keys.verifying_key())?;
    Ok(json!({
        "version": 1,
        "about": "Every secret behind these is public. Never trust these keys.",
        "policyCommitment": policy_commitment,
        "claimId": claim_id,
        "challenge": Element(challenge.0),
        "part": 1,
        "goal": goal.tests(),
        "entries": goal.entries(challenge).map(Element).as_slice(),
        "bounds": goal.bounds().map(|bounds| bounds.map(Element)),
        "cases": cases,
        "keys": key.fingerprint(),
        "verifyingKey": key,
    }))
}
