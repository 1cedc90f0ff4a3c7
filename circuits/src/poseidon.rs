//! Poseidon with circomlib's parameters, over any [`Builder`].
//!
//! A hash takes its inputs sixteen at a time. Each block is circomlib's `poseidon(block, state)`,
//! and its output is the next block's `state`: an overwrite-mode sponge with one element of
//! capacity. Each use has a fixed length, so there is no padding.

use std::sync::LazyLock;

use ark_bn254::Fr;
use ark_ff::AdditiveGroup;
use ark_serialize::CanonicalDeserialize;

use crate::builder::{Builder, Wire};

// To derive the constants takes longer than all else that a hook does for a denial, so they are stored.
// `tests/circuits/constants.rs` derives them.
static SIXTEEN: LazyLock<Permutation> =
    LazyLock::new(|| Permutation::load(include_bytes!("poseidon-16.bin")));
static EIGHT: LazyLock<Permutation> =
    LazyLock::new(|| Permutation::load(include_bytes!("poseidon-8.bin")));

/// Hashes blocks of sixteen inputs and at most one last block of eight.
pub fn hash<B: Builder>(builder: &mut B, state: B::Wire, inputs: &[B::Wire]) -> B::Wire {
    assert!(
        inputs.len().is_multiple_of(8),
        "every caller hashes a fixed multiple of eight inputs"
    );
    inputs.chunks(16).fold(state, |state, block| {
        let permutation = if block.len() == 16 { &SIXTEEN } else { &EIGHT };
        let state = std::iter::once(state).chain(block.iter().cloned());
        builder.permutation(state.collect(), |builder, state| {
            permutation.apply(builder, state)
        })
    })
}

/// `constant + Σ weights[i]·signals[i]`.
struct Affine {
    constant: Fr,
    weights: Vec<Fr>,
}

impl Affine {
    fn of<W: Wire>(&self, signals: &[W]) -> W {
        W::combine(self.constant, &self.weights, signals)
    }
}

/// The partial rounds are linear but for one S-box each. So each of those S-boxes' inputs, and the
/// state after them, is one affine function of the state before them and the S-box outputs so far.
/// That takes a third of the multiplications of mixing in every round.
struct Permutation {
    mix: Vec<Vec<Fr>>,
    first_constants: Vec<Vec<Fr>>,
    partial_inputs: Vec<Affine>,
    after_partial: Vec<Affine>,
    last_constants: Vec<Vec<Fr>>,
}

impl Permutation {
    /// Five tables, in the order of the fields. A row of an affine function starts with its constant.
    #[expect(clippy::expect_used, reason = "a test derives these very bytes")]
    fn load(bytes: &[u8]) -> Self {
        let tables = <[Vec<Vec<Fr>>; 5]>::deserialize_uncompressed(bytes);
        let [
            mix,
            first_constants,
            partial_inputs,
            after_partial,
            last_constants,
        ] = tables.expect("the constants are well formed");
        let affine = |mut weights: Vec<Fr>| Affine {
            constant: weights.remove(0),
            weights,
        };
        Self {
            mix,
            first_constants,
            partial_inputs: partial_inputs.into_iter().map(affine).collect(),
            after_partial: after_partial.into_iter().map(affine).collect(),
            last_constants,
        }
    }

    fn apply<B: Builder>(&self, builder: &mut B, state: Vec<B::Wire>) -> B::Wire {
        let mut signals = self.full_rounds(builder, state, &self.first_constants);
        for input in &self.partial_inputs {
            let output = sbox(builder, &input.of(&signals));
            signals.push(output);
        }
        let state = self
            .after_partial
            .iter()
            .map(|element| element.of(&signals))
            .collect();
        self.full_rounds(builder, state, &self.last_constants)
            .swap_remove(0)
    }

    fn full_rounds<B: Builder>(
        &self,
        builder: &mut B,
        state: Vec<B::Wire>,
        constants: &[Vec<Fr>],
    ) -> Vec<B::Wire> {
        constants.iter().fold(state, |state, constants| {
            let shifted = state
                .iter()
                .zip(constants)
                .map(|(element, constant)| element.plus(&Wire::constant(*constant)));
            let raised: Vec<_> = shifted.map(|element| sbox(builder, &element)).collect();
            self.mix
                .iter()
                .map(|row| Wire::combine(Fr::ZERO, row, &raised))
                .collect()
        })
    }
}

/// The first of an S-box's rows is the square of its input. A permutation has no other rows.
pub(crate) const SBOX_ROWS: usize = 3;

pub(crate) fn sbox<B: Builder>(builder: &mut B, x: &B::Wire) -> B::Wire {
    let square = builder.product(x, x);
    let fourth = builder.product(&square, &square);
    // `x` is on the B side already, and that side is paid for in G2.
    builder.product(&fourth, x)
}
