//! The circuit run on values: a witness, and the rows of A·z and B·z.

use ark_bn254::Fr;
use ark_ff::Field;

use crate::{
    builder::Builder,
    constraints,
    hashes::Hashes,
    poseidon::sbox,
    size::{DOMAIN, VARIABLES},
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
        Self::reusing(public, witness, &Hashes::default())
    }

    /// The same, and sooner for each block of a hash that this statement shares with `known`.
    pub fn reusing(public: &PublicInputs, witness: &Witness, known: &Hashes) -> Self {
        let mut recorder = Recorder {
            assignment: Self {
                variables: Vec::with_capacity(VARIABLES),
                a: Vec::with_capacity(DOMAIN),
                b: Vec::with_capacity(DOMAIN),
            },
            known,
            permutations: 0,
        };
        recorder.variable(Fr::ONE);
        constraints::build(&mut recorder, public, witness);
        recorder.assignment
    }
}

struct Recorder<'a> {
    assignment: Assignment,
    known: &'a Hashes,
    /// How many there have been so far.
    permutations: usize,
}

impl Builder for Recorder<'_> {
    type Wire = Fr;

    fn variable(&mut self, hint: Fr) -> Fr {
        self.assignment.variables.push(hint);
        hint
    }

    fn enforce(&mut self, a: &Fr, b: &Fr, _: &Fr) {
        self.assignment.a.push(*a);
        self.assignment.b.push(*b);
    }

    fn permutation(&mut self, state: Vec<Fr>, apply: impl FnOnce(&mut Self, Vec<Fr>) -> Fr) -> Fr {
        let known = self.known.find(self.permutations, &state);
        self.permutations += 1;
        let Some(trace) = known else {
            return apply(self, state);
        };
        for input in &trace.sbox_inputs {
            sbox(self, input);
        }
        trace.output
    }
}
