//! The scalars of the key's H points: `A·B - C` at the odd points of a domain of twice the size.
//!
//! Each polynomial takes one transform that leaves its coefficients in bit-reversed order, and one
//! that starts from that order, so nothing is ever permuted. Both use the forward root, which
//! yields the odd points in reverse.

#![expect(
    clippy::indexing_slicing,
    reason = "every slice has DOMAIN / LANES vectors, or LANES"
)]

use std::array::from_fn;

use ark_bn254::Fr;
use ark_ff::{AdditiveGroup, BigInt, BigInteger, FftField, Field, PrimeField};
use zkmcp_circuits::DOMAIN;

use crate::lanes::{LANES, Lanes, Limbs};

const VECTORS: usize = DOMAIN / LANES;

pub(crate) struct Quotient<L> {
    /// The twiddles of the stage that pairs vectors `half` apart start at index `half`.
    twiddles: Vec<L>,
    /// The first four powers of the eighth root, for the stages inside a vector.
    eighths: [L; 4],
    /// What moves each coefficient to the odd points, in the order in which it is needed.
    shifts: Vec<L>,
    /// Undoes the scale that `load` brings in, and leaves Montgomery form.
    to_integer: L,
}

impl<L: Lanes<Element = Fr, Words = Limbs>> Quotient<L> {
    pub(crate) fn new() -> Option<Self> {
        let odd = Fr::get_root_of_unity(2 * DOMAIN as u64)?;
        let powers: Vec<_> = std::iter::successors(Some(Fr::ONE), |power| Some(*power * odd))
            .take(DOMAIN)
            .collect();
        let vector = |element: &dyn Fn(usize) -> Fr| {
            L::load(from_fn(|lane| L::encode(element(lane))).each_ref())
        };
        let twiddle = |at: usize| {
            let half = 1 << at.max(1).ilog2();
            vector(&|lane| powers[((at.max(1) - half) * LANES + lane) * (VECTORS / half)])
        };
        let scale = Fr::from(DOMAIN as u64).inverse()?;
        let shift = |at: usize| {
            vector(&|lane| {
                let place = (at / LANES * LANES + lane) * LANES + at % LANES;
                let negated_degree = place.reverse_bits() >> (usize::BITS - DOMAIN.ilog2());
                powers[(DOMAIN - negated_degree) % DOMAIN] * scale
            })
        };
        // Arkworks's limbs are loaded as they are, which scales each value by a constant.
        let loaded_one = L::decode(Fr::ONE.0.0);
        Some(Self {
            twiddles: (0..VECTORS).map(twiddle).collect(),
            eighths: from_fn(|power| L::splat(powers[power * DOMAIN / 4])),
            shifts: (0..VECTORS).map(shift).collect(),
            to_integer: L::splat(L::decode([1, 0, 0, 0]) * loaded_one.square().inverse()?),
        })
    }

    /// Each H point's index and scalar, from the rows of A·z and B·z.
    pub(crate) fn scalars(
        &self,
        a: &[Fr],
        b: &[Fr],
    ) -> impl Iterator<Item = (usize, BigInt<4>)> + use<L> {
        let values = L::with(
            #[inline(always)]
            || {
                let mut a = load::<L>(a);
                let mut b = load::<L>(b);
                // The constraints hold, so C·z is the product, and the third matrix is not needed.
                let mut c = a.clone();
                for (c, b) in c.iter_mut().zip(&b) {
                    *c = c.mul(b);
                }
                for polynomial in [&mut a, &mut b, &mut c] {
                    self.move_to_odd_points(polynomial);
                }
                let mut values = Vec::with_capacity(DOMAIN);
                for ((a, b), c) in a.iter().zip(&b).zip(&c) {
                    values.extend(a.mul(b).sub_loose(c).mul(&self.to_integer).store());
                }
                values
            },
        );
        values.into_iter().enumerate().map(|(at, limbs)| {
            let mut scalar = BigInt(limbs);
            if scalar >= Fr::MODULUS {
                scalar.sub_with_borrow(&Fr::MODULUS);
            }
            ((DOMAIN - at) % DOMAIN, scalar)
        })
    }

    #[inline(always)]
    fn move_to_odd_points(&self, values: &mut [L]) {
        for stage in (0..VECTORS.ilog2()).rev() {
            for block in values.chunks_exact_mut(2 << stage) {
                let (low, high) = block.split_at_mut(1 << stage);
                for ((x, y), twiddle) in low.iter_mut().zip(high).zip(&self.twiddles[1 << stage..])
                {
                    (*x, *y) = (x.add(y), x.sub_loose(y).mul(twiddle));
                }
            }
        }
        for (square, shifts) in values
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(self.shifts.as_chunks().0)
        {
            self.turn_inside_vectors(square, shifts);
        }
        for stage in 0..VECTORS.ilog2() {
            for block in values.chunks_exact_mut(2 << stage) {
                let (low, high) = block.split_at_mut(1 << stage);
                for ((x, y), twiddle) in low.iter_mut().zip(high).zip(&self.twiddles[1 << stage..])
                {
                    let turned = y.mul(twiddle);
                    (*x, *y) = (x.add(&turned), x.sub(&turned));
                }
            }
        }
    }

    /// The last three stages down, the shift, and the first three up. These pair lanes, so eight
    /// vectors are transposed to make them pair vectors.
    #[inline(always)]
    fn turn_inside_vectors(&self, square: &mut [L; LANES], shifts: &[L; LANES]) {
        transpose(square);
        for half in [4, 2, 1] {
            for at in (0..LANES).filter(|at| at & half == 0) {
                let x = square[at];
                let y = square[at + half];
                let power = at % half * (4 / half);
                square[at] = x.add(&y);
                square[at + half] = if power == 0 {
                    x.sub(&y)
                } else {
                    x.sub_loose(&y).mul(&self.eighths[power])
                };
            }
        }
        for (value, shift) in square.iter_mut().zip(shifts) {
            *value = value.mul(shift);
        }
        for half in [1, 2, 4] {
            for at in (0..LANES).filter(|at| at & half == 0) {
                let x = square[at];
                let y = square[at + half];
                let power = at % half * (4 / half);
                let turned = if power == 0 {
                    y
                } else {
                    y.mul(&self.eighths[power])
                };
                square[at] = x.add(&turned);
                square[at + half] = x.sub(&turned);
            }
        }
        transpose(square);
    }
}

#[inline(always)]
fn transpose<L: Lanes<Words = Limbs>>(square: &mut [L; LANES]) {
    let mut words = [[[0; 4]; LANES]; LANES];
    for (words, vector) in words.iter_mut().zip(&*square) {
        *words = vector.store();
    }
    for (column, vector) in square.iter_mut().enumerate() {
        *vector = L::load(from_fn(|row| &words[row][column]));
    }
}

/// The rows, padded with zeros to the domain.
#[inline(always)]
fn load<L: Lanes<Words = Limbs>>(rows: &[Fr]) -> Vec<L> {
    let mut vectors = Vec::with_capacity(VECTORS);
    for at in 0..VECTORS {
        vectors.push(L::load(from_fn(|lane| {
            &rows.get(at * LANES + lane).unwrap_or(&Fr::ZERO).0.0
        })));
    }
    vectors
}
