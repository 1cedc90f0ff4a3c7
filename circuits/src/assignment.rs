//! The circuit run on values: a witness, and the rows of A·z and B·z.

use std::sync::Arc;

use ark_bn254::Fr;
use ark_ff::Field;
use ark_serialize::{CanonicalDeserialize, CanonicalSerialize, SerializationError};
use zeroize::Zeroize;

use crate::{
    builder::Builder,
    constraints,
    digest::{Digest, Element},
    poseidon::{SBOX_ROWS, sbox},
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
        Recorder::run(public, witness, &[]).assignment
    }

    /// The same, and sooner for each block of a hash that this statement shares with `known`.
    pub fn reusing(public: &PublicInputs, witness: &Witness, known: &Hashes) -> Self {
        Recorder::run(public, witness, &[known]).assignment
    }
}

/// The permutations of one statement's hashes, in their order. They are as secret as its witness.
pub struct Hashes(Vec<Arc<Trace>>);

impl Hashes {
    /// A permutation that one of `known` has too is shared with the first such, and not computed.
    pub fn new(public: &PublicInputs, witness: &Witness, known: &[&Self]) -> Self {
        Recorder::run(public, witness, known).hashes
    }

    pub fn write(&self, out: &mut Vec<u8>) -> Result<(), SerializationError> {
        self.0.iter().try_for_each(|trace| {
            (&trace.state, &trace.sbox_inputs, trace.output).serialize_uncompressed(&mut *out)
        })
    }

    /// Nothing checks that these are permutations. Wrong ones give assignments that do not hold.
    pub fn read(mut bytes: &[u8]) -> Result<Self, SerializationError> {
        let mut traces = Vec::new();
        while !bytes.is_empty() {
            let (state, sbox_inputs, output) =
                CanonicalDeserialize::deserialize_uncompressed(&mut bytes)?;
            traces.push(Arc::new(Trace {
                state,
                sbox_inputs,
                output,
            }));
        }
        Ok(Self(traces))
    }

    /// It stands for all that was hashed: the check, the rule, its part and its path.
    pub fn digest(&self) -> Digest {
        let outputs = self.0.iter().map(|trace| Element(trace.output).to_bytes());
        Digest::labelled("hashes", &[outputs.collect::<Vec<_>>().as_flattened()])
    }
}

/// Nearly all of a permutation's work is the mixing between its S-boxes, which this saves.
struct Trace {
    state: Vec<Fr>,
    sbox_inputs: Vec<Fr>,
    output: Fr,
}

impl Drop for Trace {
    fn drop(&mut self) {
        self.state.zeroize();
        self.sbox_inputs.zeroize();
        self.output.zeroize();
    }
}

struct Recorder<'a> {
    assignment: Assignment,
    hashes: Hashes,
    known: &'a [&'a Hashes],
}

impl<'a> Recorder<'a> {
    fn run(public: &PublicInputs, witness: &Witness, known: &'a [&'a Hashes]) -> Self {
        let mut recorder = Self {
            assignment: Assignment {
                variables: Vec::with_capacity(VARIABLES),
                a: Vec::with_capacity(DOMAIN),
                b: Vec::with_capacity(DOMAIN),
            },
            hashes: Hashes(Vec::new()),
            known,
        };
        recorder.variable(Fr::ONE);
        constraints::build(&mut recorder, public, witness);
        recorder
    }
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
        let place = self.hashes.0.len();
        let mut known = self.known.iter().filter_map(|known| known.0.get(place));
        let trace = if let Some(trace) = known.find(|trace| trace.state == state) {
            for input in &trace.sbox_inputs {
                sbox(self, input);
            }
            trace.clone()
        } else {
            let first_row = self.assignment.a.len();
            let output = apply(self, state.clone());
            let rows = self.assignment.a.iter().skip(first_row);
            Arc::new(Trace {
                state,
                sbox_inputs: rows.step_by(SBOX_ROWS).copied().collect(),
                output,
            })
        };
        let output = trace.output;
        self.hashes.0.push(trace);
        output
    }
}
