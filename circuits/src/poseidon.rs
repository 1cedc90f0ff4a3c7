//! Poseidon with circomlib's parameters, over any [`Builder`].
//!
//! A hash takes its inputs sixteen at a time. Each block is circomlib's `poseidon(block, state)`,
//! and its output is the next block's `state`: an overwrite-mode sponge with one element of
//! capacity. Each use has a fixed length, so there is no padding.

use std::sync::LazyLock;

use ark_bn254::Fr;
use ark_crypto_primitives::sponge::poseidon::find_poseidon_ark_and_mds;
use ark_ff::{AdditiveGroup, Field, PrimeField};

use crate::builder::{Builder, Wire};

const HALF_FULL_ROUNDS: usize = 4;

static SIXTEEN: LazyLock<Permutation> = LazyLock::new(|| Permutation::new(16, 68));
static EIGHT: LazyLock<Permutation> = LazyLock::new(|| Permutation::new(8, 63));

/// Derives the constants now, so that the first call does not wait for them.
pub fn warm_up() {
    LazyLock::force(&SIXTEEN);
    LazyLock::force(&EIGHT);
}

/// Hashes blocks of sixteen inputs and at most one last block of eight.
pub fn hash<B: Builder>(builder: &mut B, state: B::Wire, inputs: &[B::Wire]) -> B::Wire {
    assert!(
        inputs.len().is_multiple_of(8),
        "every caller hashes a fixed multiple of eight inputs"
    );
    inputs.chunks(16).fold(state, |state, block| {
        let permutation = if block.len() == 16 { &SIXTEEN } else { &EIGHT };
        permutation.apply(
            builder,
            std::iter::once(state)
                .chain(block.iter().cloned())
                .collect(),
        )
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
    #[expect(
        clippy::indexing_slicing,
        reason = "every trace has `rounds + 1` states of `width` elements"
    )]
    fn new(inputs: usize, rounds: usize) -> Self {
        let width = inputs + 1;
        let (mut first_constants, mix) = find_poseidon_ark_and_mds::<Fr>(
            u64::from(Fr::MODULUS_BIT_SIZE),
            inputs,
            2 * HALF_FULL_ROUNDS as u64,
            rounds as u64,
            0,
        );
        let last_constants = first_constants.split_off(HALF_FULL_ROUNDS + rounds);
        let partial_constants = first_constants.split_off(HALF_FULL_ROUNDS);

        // The states before each partial round and after the last, if every S-box gave 0.
        let trace = |start: Vec<Fr>, constants: &[Vec<Fr>]| {
            let mut states = vec![start];
            for round in 0..rounds {
                for (element, constant) in states[round]
                    .iter_mut()
                    .zip(constants.get(round).into_iter().flatten())
                {
                    *element += constant;
                }
                states.push(
                    mix.iter()
                        .map(|row| Fr::combine(Fr::ZERO, &row[1..], &states[round][1..]))
                        .collect(),
                );
            }
            states
        };
        let unit = |one: usize| {
            (0..width)
                .map(|at| if at == one { Fr::ONE } else { Fr::ZERO })
                .collect()
        };
        let from_constants = trace(vec![Fr::ZERO; width], &partial_constants);
        let from_state: Vec<_> = (0..width)
            .map(|element| trace(unit(element), &[]))
            .collect();
        let from_sbox = trace(mix.iter().map(|row| row[0]).collect(), &[]);
        let affine = |round: usize, element: usize| Affine {
            constant: from_constants[round][element],
            weights: (from_state.iter().map(|states| states[round][element]))
                .chain((0..round).rev().map(|age| from_sbox[age][element]))
                .collect(),
        };
        Self {
            partial_inputs: (0..rounds).map(|round| affine(round, 0)).collect(),
            after_partial: (0..width).map(|element| affine(rounds, element)).collect(),
            mix,
            first_constants,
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

fn sbox<B: Builder>(builder: &mut B, x: &B::Wire) -> B::Wire {
    let square = builder.product(x, x);
    let fourth = builder.product(&square, &square);
    // `x` is on the B side already, and that side is paid for in G2.
    builder.product(&fourth, x)
}
