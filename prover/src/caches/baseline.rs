//! A rule's baseline: its witness on an empty check, and that witness's three sums.
//!
//! The sums are linear, so a proof pays only for the variables that its own check changes: not for the
//! rule, its path or the padding, and not for anything that another call did.

use std::sync::Arc;

use ark_bn254::{Fr, G1Projective, G2Projective};
use ark_ff::{AdditiveGroup, PrimeField};
use zeroize::Zeroize;
use zkmcp_circuits::{Assignment, Check, Digest, Element, Hashes, Matrices, PublicInputs, Witness};

use crate::{error::ProverError, slopes::Term, tables::Tables};

/// The variables of `new` that differ from those of `old`, or from zero, and by how much.
pub(crate) fn changes(new: &Assignment, old: Option<&Assignment>) -> Vec<Term> {
    let old = old.iter().flat_map(|old| &old.variables);
    let pairs = new
        .variables
        .iter()
        .zip(old.chain(std::iter::repeat(&Fr::ZERO)));
    pairs
        .enumerate()
        .filter(|(_, (new, old))| new != old)
        .map(|(variable, (new, old))| (variable, (*new - old).into_bigint()))
        .collect()
}

/// A rule's statement about an empty check. It need not hold.
pub(crate) struct Blank {
    public: PublicInputs,
    witness: Witness,
    pub(super) hashes: Hashes,
    /// It stands for the whole statement. The rule's salt is in it, so it tells nothing of the rule.
    pub(super) id: Digest,
}

impl Blank {
    /// Of the rule in `witness`. The hashes that it has in common with `known` ones are shared.
    pub(super) fn new(root: Element, part: u32, witness: &Witness, known: &[&Hashes]) -> Self {
        let zero = Element(Fr::ZERO);
        let public = PublicInputs {
            root,
            facts_commitment: zero,
            binding: zero,
            part,
        };
        let witness = Witness {
            check: Check::default(),
            facts_salt: zero,
            ..witness.clone()
        };
        let hashes = Hashes::new(&public, &witness, known);
        Self {
            id: Digest::labelled("blank", &[&root.to_bytes(), &hashes.digest().0]),
            public,
            witness,
            hashes,
        }
    }

    pub(super) fn root(&self) -> Element {
        self.public.root
    }

    pub(super) fn is_of(&self, root: Element, part: u32, witness: &Witness) -> bool {
        self.witness.rule_salt == witness.rule_salt
            && self.witness.rule == witness.rule
            && self.witness.path == witness.path
            && self.public.root == root
            && self.public.part == part
    }

    /// To keep it would take thirty times the memory of its hashes.
    pub(crate) fn assignment(&self) -> Assignment {
        self.assign(&self.public, &self.witness)
    }

    /// The assignment of a statement about the same rule, with the row of A that each input has.
    pub(crate) fn assign(&self, public: &PublicInputs, witness: &Witness) -> Assignment {
        let mut assignment = Assignment::reusing(public, witness, &self.hashes);
        let inputs = assignment.variables.iter().take(Matrices::INSTANCE);
        assignment.a.extend(inputs);
        assignment
    }
}

impl Drop for Blank {
    fn drop(&mut self) {
        self.witness.rule_salt.0.zeroize();
        self.witness.path.zeroize();
    }
}

#[derive(Default)]
pub(crate) struct Sums {
    pub(crate) a: G1Projective,
    pub(crate) b: G2Projective,
    pub(crate) l: G1Projective,
}

impl Drop for Sums {
    fn drop(&mut self) {
        self.a.zeroize();
        self.b.zeroize();
        self.l.zeroize();
    }
}

pub(crate) struct Baseline {
    pub(crate) blank: Arc<Blank>,
    pub(crate) sums: Sums,
}

impl Baseline {
    /// A `neighbour` saves the work for what two rules share: the padding, and some of the tree.
    pub(super) fn compute(
        tables: &Tables,
        blank: Arc<Blank>,
        neighbour: Option<&Self>,
    ) -> Result<Self, ProverError> {
        let (new, old) = rayon::join(
            || blank.assignment(),
            || neighbour.map(|neighbour| neighbour.blank.assignment()),
        );
        let changes = changes(&new, old.as_ref());
        let (b, (a, l)) = rayon::join(
            || tables.sum_b(&changes),
            || rayon::join(|| tables.sum_a(&changes), || tables.sum_l(&changes)),
        );
        let nothing = Sums::default();
        let old = neighbour.map_or(&nothing, |neighbour| &neighbour.sums);
        let sums = Sums {
            a: old.a + a?,
            b: old.b + b?,
            l: old.l + l?,
        };
        Ok(Self { blank, sums })
    }
}
