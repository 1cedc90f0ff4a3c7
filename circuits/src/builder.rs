//! What the circuit is written against.
//!
//! The circuit is written once and run two ways: on linear combinations, to make the matrices, and
//! on plain values, to make a witness and its rows with no constraint system in between.

use ark_bn254::Fr;
use ark_ff::{AdditiveGroup, Field};

/// An affine function of the variables, or its value.
pub trait Wire: Clone {
    fn constant(value: Fr) -> Self;
    /// The value, where one is known. It feeds hints only: no constraint may depend on it.
    fn value(&self) -> Fr;
    fn plus(&self, other: &Self) -> Self;
    fn minus(&self, other: &Self) -> Self;
    /// `constant + Σ weights[i]·wires[i]`, for slices of one length.
    fn combine(constant: Fr, weights: &[Fr], wires: &[Self]) -> Self;

    fn zero() -> Self {
        Self::constant(Fr::ZERO)
    }

    fn one() -> Self {
        Self::constant(Fr::ONE)
    }
}

pub trait Builder {
    type Wire: Wire;

    /// A new variable, which an honest prover sets to `hint`.
    fn variable(&mut self, hint: Fr) -> Self::Wire;
    /// The constraint `a·b = c`.
    fn enforce(&mut self, a: &Self::Wire, b: &Self::Wire, c: &Self::Wire);
    /// Names the family of the constraints that follow.
    fn family(&mut self, _name: &'static str) {}

    /// One permutation of a hash. `apply` makes its constraints and gives its output, and a builder
    /// that has seen this state before may repeat what it did then.
    fn permutation(
        &mut self,
        state: Vec<Self::Wire>,
        apply: impl FnOnce(&mut Self, Vec<Self::Wire>) -> Self::Wire,
    ) -> Self::Wire {
        apply(self, state)
    }

    fn product(&mut self, a: &Self::Wire, b: &Self::Wire) -> Self::Wire {
        let product = self.variable(a.value() * b.value());
        self.enforce(a, b, &product);
        product
    }

    fn bit(&mut self, hint: bool) -> Self::Wire {
        let bit = self.variable(if hint { Fr::ONE } else { Fr::ZERO });
        self.enforce(&bit, &bit, &bit);
        bit
    }

    fn equal(&mut self, a: &Self::Wire, b: &Self::Wire) {
        self.enforce(a, &Self::Wire::one(), b);
    }
}

impl Wire for Fr {
    fn constant(value: Fr) -> Self {
        value
    }

    fn value(&self) -> Fr {
        *self
    }

    fn plus(&self, other: &Self) -> Self {
        self + other
    }

    fn minus(&self, other: &Self) -> Self {
        self - other
    }

    fn combine(constant: Fr, weights: &[Fr], wires: &[Self]) -> Self {
        // Three products of this field share one reduction.
        let (weights, last_weights) = weights.as_chunks::<3>();
        let (wires, last_wires) = wires.as_chunks::<3>();
        let triples: Fr = weights
            .iter()
            .zip(wires)
            .map(|(a, b)| Fr::sum_of_products(a, b))
            .sum();
        constant
            + triples
            + last_weights
                .iter()
                .zip(last_wires)
                .map(|(a, b)| a * b)
                .sum::<Fr>()
    }
}

/// Computes values and records nothing.
pub struct Plain;

impl Builder for Plain {
    type Wire = Fr;

    fn variable(&mut self, hint: Fr) -> Fr {
        hint
    }

    fn enforce(&mut self, _: &Fr, _: &Fr, _: &Fr) {}
}
