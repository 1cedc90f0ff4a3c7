//! The circuit run on linear combinations: its three matrices.

use ark_bn254::Fr;
use ark_ff::{AdditiveGroup, Field};
use ark_relations::gr1cs::{
    self, ConstraintSynthesizer, ConstraintSystemRef, LinearCombination, Variable,
};

use crate::{
    builder::{Builder, Wire},
    check::Check,
    constraints,
    digest::{Digest, Element},
    rule::Rule,
    statement::{PUBLIC_INPUTS, PublicInputs, Witness},
};

/// Coefficients and their variables, in ascending order of variable. Variable 0 is the constant 1.
type Row = Vec<(Fr, usize)>;

/// It is given a constraint's family, and its rows of A, B and C.
type Visitor<'a> = &'a mut dyn FnMut(&'static str, [&Row; 3]);

/// The rank-1 constraint system `A·z ∘ B·z = C·z`.
pub struct Matrices {
    abc: [Vec<Row>; 3],
    families: Vec<&'static str>,
    variables: usize,
}

impl Matrices {
    /// The constant and the public inputs.
    pub const INSTANCE: usize = 1 + PUBLIC_INPUTS.len();

    pub fn build() -> Self {
        let mut abc: [Vec<Row>; 3] = Default::default();
        let mut families = Vec::new();
        let variables = Self::visit(&mut |family, rows| {
            for (matrix, row) in abc.iter_mut().zip(rows) {
                matrix.push(row.clone());
            }
            families.push(family);
        });
        Self {
            abc,
            families,
            variables,
        }
    }

    /// Shows each constraint to `visitor` in turn, and keeps none. Returns the number of variables.
    pub fn visit(visitor: Visitor) -> usize {
        let zero = Element(Fr::ZERO);
        let public = PublicInputs {
            root: zero,
            facts_commitment: zero,
            binding: zero,
            part: 0,
        };
        let witness = Witness {
            check: Check::default(),
            facts_salt: zero,
            rule: Rule::default(),
            rule_salt: zero,
            path: Default::default(),
        };
        let mut visit = Visit {
            visitor,
            family: "",
            variables: 1,
        };
        constraints::build(&mut visit, &public, &witness);
        visit.variables
    }

    pub fn abc(&self) -> &[Vec<Row>; 3] {
        &self.abc
    }

    pub fn constraints(&self) -> usize {
        self.families.len()
    }

    pub fn variables(&self) -> usize {
        self.variables
    }

    /// The family of each constraint.
    pub fn families(&self) -> &[&'static str] {
        &self.families
    }

    pub fn holds(&self, constraint: usize, variables: &[Fr]) -> bool {
        let value = |matrix: &Vec<Row>| {
            matrix
                .get(constraint)?
                .iter()
                .map(|(weight, at)| Some(weight * variables.get(*at)?))
                .sum::<Option<Fr>>()
        };
        matches!(self.abc.each_ref().map(value), [Some(a), Some(b), Some(c)] if a * b == c)
    }

    /// The family of each constraint that `variables` break, in their order.
    pub fn broken(&self, variables: &[Fr]) -> impl Iterator<Item = &'static str> {
        self.families
            .iter()
            .enumerate()
            .filter(|(at, _)| !self.holds(*at, variables))
            .map(|(_, family)| *family)
    }

    /// The hash of the matrices, which [`crate::CIRCUIT_ID`] pins.
    pub fn id(&self) -> Digest {
        let mut bytes = Vec::new();
        for row in self.abc.iter().flatten() {
            bytes.extend((row.len() as u64).to_be_bytes());
            for (weight, variable) in row {
                bytes.extend((*variable as u64).to_be_bytes());
                bytes.extend(Element(*weight).to_bytes());
            }
        }
        let sizes = [Self::INSTANCE, self.variables, self.constraints()]
            .map(|size| (size as u64).to_be_bytes());
        Digest::labelled("circuit", &[sizes.as_flattened(), &bytes])
    }
}

struct Visit<'a> {
    visitor: Visitor<'a>,
    family: &'static str,
    variables: usize,
}

impl Builder for Visit<'_> {
    type Wire = Row;

    fn variable(&mut self, _: Fr) -> Row {
        self.variables += 1;
        vec![(Fr::ONE, self.variables - 1)]
    }

    fn enforce(&mut self, a: &Row, b: &Row, c: &Row) {
        (self.visitor)(self.family, [a, b, c]);
    }

    fn family(&mut self, name: &'static str) {
        self.family = name;
    }
}

impl Wire for Row {
    fn constant(value: Fr) -> Self {
        Self::combine(value, &[], &[])
    }

    fn value(&self) -> Fr {
        Fr::ZERO
    }

    fn plus(&self, other: &Self) -> Self {
        Self::combine(
            Fr::ZERO,
            &[Fr::ONE, Fr::ONE],
            &[self.clone(), other.clone()],
        )
    }

    fn minus(&self, other: &Self) -> Self {
        Self::combine(
            Fr::ZERO,
            &[Fr::ONE, -Fr::ONE],
            &[self.clone(), other.clone()],
        )
    }

    fn combine(constant: Fr, weights: &[Fr], wires: &[Self]) -> Self {
        let scaled = weights
            .iter()
            .zip(wires)
            .flat_map(|(by, row)| row.iter().map(move |(weight, at)| (weight * by, *at)));
        let mut terms: Row = scaled.chain([(constant, 0)]).collect();
        terms.sort_by_key(|(_, at)| *at);
        terms.dedup_by(|next, kept| {
            if next.1 == kept.1 {
                kept.0 += next.0;
            }
            next.1 == kept.1
        });
        terms.retain(|(weight, _)| *weight != Fr::ZERO);
        terms
    }
}

/// For key set-up only: no variable has a value.
impl ConstraintSynthesizer<Fr> for &Matrices {
    fn generate_constraints(self, system: ConstraintSystemRef<Fr>) -> gr1cs::Result<()> {
        let missing = || Err(gr1cs::SynthesisError::AssignmentMissing);
        let mut variables = vec![Variable::One];
        for at in 1..self.variables {
            let public = at < Matrices::INSTANCE;
            variables.push(if public {
                system.new_input_variable(missing)
            } else {
                system.new_witness_variable(missing)
            }?);
        }
        let combination = |row: &Row| {
            LinearCombination(
                row.iter()
                    .filter_map(|(weight, at)| Some((*weight, *variables.get(*at)?)))
                    .collect(),
            )
        };
        let [a, b, c] = &self.abc;
        for ((a, b), c) in a.iter().zip(b).zip(c) {
            system.enforce_r1cs_constraint(
                || combination(a),
                || combination(b),
                || combination(c),
            )?;
        }
        Ok(())
    }
}
