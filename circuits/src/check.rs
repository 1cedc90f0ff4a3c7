//! A check: one set of atoms, and the commitment to it.

use std::{fmt, sync::LazyLock};

use ark_bn254::Fr;
use ark_ff::AdditiveGroup;

use crate::{
    atom::Atom,
    builder::Plain,
    digest::Element,
    poseidon,
    size::{MAX_ATOMS, TooLarge},
};

/// A set of atoms that fits the circuit.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Check(Vec<Atom>);

impl Check {
    pub fn new(mut atoms: Vec<Atom>) -> Result<Self, TooLarge> {
        atoms.sort_unstable();
        atoms.dedup();
        if atoms.len() > MAX_ATOMS {
            Err(TooLarge::Check(atoms.len()))
        } else {
            Ok(Self(atoms))
        }
    }

    /// The atoms, in ascending order.
    pub fn atoms(&self) -> &[Atom] {
        &self.0
    }

    pub fn commitment(&self, salt: Element) -> Element {
        /// The state after no, one and two blocks of nothing but padding.
        static AFTER_PADDING: LazyLock<[Fr; 3]> = LazyLock::new(|| {
            std::array::from_fn(|blocks| {
                poseidon::hash(&mut Plain, Fr::ZERO, &vec![Fr::ZERO; 16 * blocks])
            })
        });
        let blocks = (MAX_ATOMS - self.0.len()) / 16;
        let rest: Vec<_> = self
            .padded()
            .into_iter()
            .skip(16 * blocks)
            .chain([salt.0])
            .collect();
        Element(poseidon::hash(
            &mut Plain,
            AFTER_PADDING.get(blocks).copied().unwrap_or_default(),
            &rest,
        ))
    }

    pub(crate) fn contains(&self, atom: Atom) -> bool {
        self.0.binary_search(&atom).is_ok()
    }

    pub(crate) fn find_within(&self, low: Atom, high: Atom) -> Option<Atom> {
        self.0
            .get(self.0.partition_point(|atom| *atom < low))
            .copied()
            .filter(|atom| *atom <= high)
    }

    /// Padding goes first and the salt last, so that the blocks of a small check that hold only
    /// padding are the same in every proof, and the prover can keep their share of the work.
    pub(crate) fn padded(&self) -> Vec<Fr> {
        let padding = std::iter::repeat_n(Fr::ZERO, MAX_ATOMS - self.0.len());
        padding
            .chain(self.0.iter().map(|atom| atom.field()))
            .collect()
    }
}

impl fmt::Debug for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Check(..)")
    }
}
