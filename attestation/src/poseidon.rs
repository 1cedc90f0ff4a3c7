//! The Poseidon of the call's circuit, on `FpVar`s.
//!
//! The sponge of arkworks absorbs differently, and would give other leaves. So the rounds and
//! constants are those of `zkmcp-circuits`, which runs them on anything that can add and multiply.

use ark_bn254::Fr;
use ark_r1cs_std::{GR1CSVar, fields::FieldVar};
use ark_relations::gr1cs::Result;
use zkmcp_circuits::internals::{self, Builder, Wire};

use crate::variables::{System, Var};

pub(crate) fn hash(system: &System, state: &Var, inputs: &[Var]) -> Result<Var> {
    let mut hasher = Hasher {
        system,
        outcome: Ok(()),
    };
    let inputs: Vec<_> = inputs.iter().cloned().map(Signal).collect();
    let Signal(hash) = internals::hash(&mut hasher, Signal(state.clone()), &inputs);
    hasher.outcome.map(|()| hash)
}

#[derive(Clone)]
struct Signal(Var);

impl Wire for Signal {
    fn constant(value: Fr) -> Self {
        Self(Var::constant(value))
    }

    fn value(&self) -> Fr {
        self.0.value().unwrap_or_default()
    }

    fn plus(&self, other: &Self) -> Self {
        Self(&self.0 + &other.0)
    }

    fn minus(&self, other: &Self) -> Self {
        Self(&self.0 - &other.0)
    }

    fn combine(constant: Fr, weights: &[Fr], wires: &[Self]) -> Self {
        let terms = wires.iter().zip(weights);
        Self(terms.map(|(wire, weight)| &wire.0 * *weight).sum::<Var>() + constant)
    }
}

/// A `Builder` cannot fail, so this keeps an error until the hash is done.
struct Hasher<'a> {
    system: &'a System,
    outcome: Result<()>,
}

impl Builder for Hasher<'_> {
    type Wire = Signal;

    fn variable(&mut self, hint: Fr) -> Signal {
        Signal(self.system.witness(hint).unwrap_or_else(|error| {
            self.outcome = Err(error);
            Var::zero()
        }))
    }

    fn enforce(&mut self, a: &Signal, b: &Signal, c: &Signal) {
        if let Err(error) = a.0.mul_equals(&b.0, &c.0) {
            self.outcome = Err(error);
        }
    }
}
