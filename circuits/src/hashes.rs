//! What is worth keeping of a statement's hashes, for the next statement about the same rule.

use std::sync::Arc;

use ark_bn254::Fr;
use ark_serialize::{CanonicalDeserialize, CanonicalSerialize, SerializationError};
use zeroize::Zeroize;

use crate::{
    builder::Builder,
    constraints,
    digest::{Digest, Element},
    poseidon::SBOX_ROWS,
    statement::{PublicInputs, Witness},
};

/// The permutations of one statement's hashes, in their order. They are as secret as its witness.
#[derive(Default)]
pub struct Hashes(Vec<Arc<Trace>>);

impl Hashes {
    /// A permutation that one of `known` has too is shared with the first such, and not computed.
    pub fn new(public: &PublicInputs, witness: &Witness, known: &[&Self]) -> Self {
        let mut tracer = Tracer {
            traces: Vec::new(),
            known,
            rows: None,
        };
        constraints::build(&mut tracer, public, witness);
        Self(tracer.traces)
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
            let (state, mut sbox_inputs, output): (_, Vec<_>, _) =
                CanonicalDeserialize::deserialize_uncompressed(&mut bytes)?;
            sbox_inputs.shrink_to_fit();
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

    /// The permutation at this place in the order, if it started from this state.
    pub(crate) fn find(&self, place: usize, state: &[Fr]) -> Option<&Arc<Trace>> {
        self.0.get(place).filter(|trace| trace.state == state)
    }
}

/// Nearly all of a permutation's work is the mixing between its S-boxes, which this saves.
pub(crate) struct Trace {
    state: Vec<Fr>,
    pub(crate) sbox_inputs: Vec<Fr>,
    pub(crate) output: Fr,
}

impl Drop for Trace {
    fn drop(&mut self) {
        self.state.zeroize();
        self.sbox_inputs.zeroize();
        self.output.zeroize();
    }
}

/// Computes values, and records only the permutations.
struct Tracer<'a> {
    traces: Vec<Arc<Trace>>,
    known: &'a [&'a Hashes],
    /// The rows of A so far, while a permutation is being computed.
    rows: Option<Vec<Fr>>,
}

impl Builder for Tracer<'_> {
    type Wire = Fr;

    fn variable(&mut self, hint: Fr) -> Fr {
        hint
    }

    fn enforce(&mut self, a: &Fr, _: &Fr, _: &Fr) {
        if let Some(rows) = &mut self.rows {
            rows.push(*a);
        }
    }

    fn permutation(&mut self, state: Vec<Fr>, apply: impl FnOnce(&mut Self, Vec<Fr>) -> Fr) -> Fr {
        let place = self.traces.len();
        let known = self
            .known
            .iter()
            .find_map(|known| known.find(place, &state));
        let trace = known.cloned().unwrap_or_else(|| {
            self.rows = Some(Vec::new());
            let output = apply(self, state.clone());
            let rows = self.rows.take().unwrap_or_default();
            Arc::new(Trace {
                state,
                sbox_inputs: rows.iter().step_by(SBOX_ROWS).copied().collect(),
                output,
            })
        });
        let output = trace.output;
        self.traces.push(trace);
        output
    }
}
