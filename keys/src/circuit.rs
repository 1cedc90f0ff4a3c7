//! What keys need to know of a circuit, and the call's circuit as one.

use ark_bn254::Fr;
use ark_relations::gr1cs::{self, ConstraintSynthesizer, ConstraintSystemRef, Matrix};
use rand::{Rng, rngs::OsRng};
use zkmcp_circuits::{
    Assignment, Atom, CIRCUIT_ID, Check, Digest, MAX_ATOMS, MAX_INTERVALS, MAX_SLOTS, Matrices,
    PUBLIC_INPUTS, PublicInputs, Rule, Tag, Test, Tree, VARIABLES, Witness,
};

use crate::error::KeyError;

/// Enough of a circuit to read its key's file. Every circuit has the same domain, so that one
/// powers of tau serves all.
#[derive(Clone, Copy)]
pub struct Shape {
    pub id: &'static str,
    pub public_inputs: usize,
    /// With the constant and the public inputs.
    pub variables: usize,
}

impl Shape {
    pub const CALL: Self = Self {
        id: CIRCUIT_ID,
        public_inputs: PUBLIC_INPUTS.len(),
        variables: VARIABLES,
    };

    /// The constant and the public inputs.
    pub fn instance(self) -> usize {
        1 + self.public_inputs
    }
}

/// A rank-1 constraint system `A·z ∘ B·z = C·z`. An assignment `z` is the constant 1, the public
/// inputs, and then the private variables.
pub trait Circuit {
    fn shape(&self) -> Shape;

    fn abc(&self) -> &[Matrix<Fr>; 3];

    /// The gadget that each constraint belongs to.
    fn families(&self) -> &[&'static str];

    /// Makes the constraints for key set-up, where no variable has a value.
    fn synthesize(&self, system: ConstraintSystemRef<Fr>) -> gr1cs::Result<()>;

    /// The assignment of a random true statement that fills the circuit, to try a key with.
    fn sample(&self) -> Result<Vec<Fr>, KeyError>;

    fn constraints(&self) -> usize {
        self.families().len()
    }
}

impl Circuit for Matrices {
    fn shape(&self) -> Shape {
        Shape {
            variables: self.variables(),
            ..Shape::CALL
        }
    }

    fn abc(&self) -> &[Matrix<Fr>; 3] {
        Matrices::abc(self)
    }

    fn families(&self) -> &[&'static str] {
        Matrices::families(self)
    }

    fn synthesize(&self, system: ConstraintSystemRef<Fr>) -> gr1cs::Result<()> {
        self.generate_constraints(system)
    }

    fn sample(&self) -> Result<Vec<Fr>, KeyError> {
        let random = || Digest::random().cut();
        let text = |_| Atom::text("probe", "", &Digest::random().to_string());
        let tags: [_; MAX_INTERVALS] = std::array::from_fn(|at| Tag::number(&at.to_string()));
        let atoms = tags
            .iter()
            .map(|tag| tag.atom(OsRng.r#gen()))
            .chain((MAX_INTERVALS..MAX_ATOMS).map(text));
        let clause = |slot| {
            tags.iter()
                .map(|tag| Test::Within(*tag, i64::MIN, i64::MAX))
                .chain([Test::Absent(text(slot))])
                .collect()
        };
        let rule = Rule::try_from((0..MAX_SLOTS).map(clause).collect::<Vec<_>>())
            .map_err(|_| KeyError::Probe)?;
        let check = Check::new(atoms.collect()).map_err(|_| KeyError::Probe)?;
        let facts_salt = random();
        let rule_salt = random();
        let tree = Tree::new(&[rule.leaf(1, rule_salt)], random()).map_err(|_| KeyError::Probe)?;
        let public = PublicInputs {
            root: tree.root(),
            facts_commitment: check.commitment(facts_salt),
            binding: random(),
            part: 1,
        };
        let witness = Witness {
            check,
            facts_salt,
            rule,
            rule_salt,
            path: tree.path(0),
        };
        Ok(Assignment::new(&public, &witness).variables)
    }
}
