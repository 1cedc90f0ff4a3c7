//! A rule and a goal, and what the constraints make of an assignment.

use std::{collections::BTreeSet, sync::LazyLock};

use ark_bn254::Fr;
use ark_ff::{BigInt, BigInteger};
use zkmcp_attestation::{
    Challenge, Goal, Matrices, PublicInputs, Witness,
    internals::{Hints, assign},
};
use zkmcp_circuits::{
    Atom, Digest, Element, Rule, Slot, Tag, Test,
    internals::{Plain, hash},
};
use zkmcp_keys::Circuit;

pub(crate) static MATRICES: LazyLock<Matrices> = LazyLock::new(|| Matrices::build().unwrap());

pub(crate) fn text(value: &str) -> Atom {
    Atom::text("value", "test", value)
}

pub(crate) fn within(low: i64, high: i64) -> Test {
    Test::Within(Tag::number("n"), low, high)
}

pub(crate) struct Case {
    pub(crate) witness: Witness,
    pub(crate) goal: Goal,
    /// The public one. The rule's own is 1.
    pub(crate) part: u32,
}

impl Case {
    pub(crate) fn new(clauses: Vec<Vec<Test>>, goal: &[Test]) -> Self {
        Self {
            witness: Witness {
                rule: Rule::try_from(clauses).unwrap(),
                part: 1,
                salt: Digest([7; 32]).cut(),
            },
            goal: Goal::new(goal.iter().copied()).unwrap(),
            part: 1,
        }
    }

    pub(crate) fn public(&self) -> PublicInputs<'_> {
        PublicInputs {
            leaf: self.witness.rule.leaf(self.witness.part, self.witness.salt),
            part: self.part,
            challenge: Challenge::new(Digest([1; 32]), Digest([2; 32])),
            goal: &self.goal,
        }
    }

    pub(crate) fn hints(&self) -> Hints {
        Hints::new(&self.public(), &self.witness)
    }

    pub(crate) fn assign(&self, hints: &Hints) -> Vec<Fr> {
        assign(&self.public(), hints).unwrap()
    }

    pub(crate) fn honest(&self) -> Vec<Fr> {
        self.assign(&self.hints())
    }

    /// For the leaf of these very hints, which an owner could have put in the tree.
    pub(crate) fn planted(&self, hints: &Hints) -> Vec<Fr> {
        let flags: Vec<_> = hints.slots.iter().flat_map(Slot::flags).collect();
        let mut inputs = vec![hints.salt, Fr::from(BigInt::from_bits_le(&flags))];
        inputs.extend(hints.slots.iter().map(|slot| slot.atom));
        inputs.extend(hints.bounds.as_flattened());
        let public = PublicInputs {
            leaf: Element(hash(&mut Plain, hints.part, &inputs)),
            ..self.public()
        };
        assign(&public, hints).unwrap()
    }
}

pub(crate) fn evaluate(row: &[(Fr, usize)], assignment: &[Fr]) -> Fr {
    row.iter()
        .map(|(weight, at)| assignment[*at] * weight)
        .sum()
}

/// The families of the constraints that the assignment breaks.
pub(crate) fn broken(assignment: &[Fr]) -> BTreeSet<&'static str> {
    let is_broken = |at: &usize| {
        let matrices = MATRICES.abc().each_ref();
        let [a, b, c] = matrices.map(|matrix| evaluate(&matrix[*at], assignment));
        a * b != c
    };
    let rows = (0..MATRICES.constraints()).filter(is_broken);
    rows.map(|at| MATRICES.families()[at]).collect()
}
