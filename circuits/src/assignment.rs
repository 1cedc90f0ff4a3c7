//! The circuit run on values: a witness, and the rows of A·z and B·z.

use ark_bn254::Fr;
use ark_ff::Field;

use crate::{
    builder::Builder,
    constraints,
    size::DOMAIN,
    statement::{PublicInputs, Witness},
};

/// The value of every variable and of both factors of every constraint.
pub struct Assignment {
    /// The constant 1, the public inputs, then the private variables.
    pub variables: Vec<Fr>,
    pub a: Vec<Fr>,
    pub b: Vec<Fr>,
}

impl Assignment {
    /// The honest assignment. It satisfies the constraints exactly when the statement holds.
    pub fn new(public: &PublicInputs, witness: &Witness) -> Self {
        let row = || Vec::with_capacity(DOMAIN);
        let mut assignment = Self {
            variables: row(),
            a: row(),
            b: row(),
        };
        assignment.variables.push(Fr::ONE);
        constraints::build(&mut assignment, public, witness);
        assignment
    }
}

impl Builder for Assignment {
    type Wire = Fr;

    fn variable(&mut self, hint: Fr) -> Fr {
        self.variables.push(hint);
        hint
    }

    fn enforce(&mut self, a: &Fr, b: &Fr, _: &Fr) {
        self.a.push(*a);
        self.b.push(*b);
    }
}
