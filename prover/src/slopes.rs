//! The map `D` of `quotient.rs` on field elements, and the scalars that are made with it.
//!
//! A polynomial takes one transform that leaves its coefficients in bit-reversed order, and one that
//! starts from that order, so nothing is ever permuted. Both use the forward root, which yields the
//! rows in reverse.

#![expect(
    clippy::indexing_slicing,
    reason = "every slice has DOMAIN elements, DOMAIN / LANES vectors, or LANES"
)]

use std::array::from_fn;

use ark_bn254::Fr;
use ark_ff::{AdditiveGroup, BigInt, BigInteger, FftField, Field, PrimeField};
use zkmcp_circuits::DOMAIN;

use crate::lanes::{LANES, Lanes, Limbs};

const VECTORS: usize = DOMAIN / LANES;

/// A base's index, and its scalar.
pub(crate) type Term = (usize, BigInt<4>);

/// `D` of some rows, in an order and a scale that only this module knows.
pub(crate) struct Slopes(Vec<Limbs>);

/// What the slopes are multiplied by in one row: that of B by `a`, and that of A by `b`.
pub(crate) struct RowWeights {
    pub(crate) row: usize,
    pub(crate) a: Fr,
    pub(crate) b: Fr,
}

/// A primitive root of unity whose order is `2^log`.
pub(crate) fn root_of_unity(log: u32) -> Fr {
    Fr::TWO_ADIC_ROOT_OF_UNITY.pow([1 << (Fr::TWO_ADICITY - log)])
}

pub(crate) fn powers(base: Fr) -> impl Iterator<Item = Fr> {
    std::iter::successors(Some(Fr::ONE), move |power| Some(*power * base))
}

pub(crate) fn bit_reversed(place: usize) -> usize {
    place.reverse_bits() >> (usize::BITS - DOMAIN.ilog2())
}

/// `1/n`, for the domain's size `n`.
pub(crate) fn domain_inverse() -> Fr {
    Fr::from(DOMAIN as u64).inverse().unwrap_or_default()
}

pub(crate) struct Differentiator<L> {
    /// The twiddles of the stage that pairs vectors `half` apart start at index `half`.
    twiddles: Vec<L>,
    /// The first four powers of the eighth root, for the stages inside a vector.
    eighths: [L; 4],
    /// Each coefficient's degree, in the order in which it is needed.
    degrees: Vec<L>,
    /// Undoes every scale on the way, and leaves Montgomery form.
    to_integer: L,
}

impl<L: Lanes<Element = Fr, Words = Limbs>> Differentiator<L> {
    pub(crate) fn new() -> Self {
        let powers = powers(root_of_unity(DOMAIN.ilog2())).take(DOMAIN / 2);
        let powers: Vec<_> = powers.map(L::encode).collect();
        let mut twiddles = Vec::with_capacity(VECTORS);
        let mut degrees = Vec::with_capacity(VECTORS);
        L::with(
            #[inline(always)]
            || {
                for at in 0..VECTORS {
                    let half = 1 << at.max(1).ilog2();
                    let first = (at.max(1) - half) * LANES;
                    let step = VECTORS / half / 2;
                    twiddles.push(L::load(from_fn(|lane| &powers[(first + lane) * step])));
                    let integers: [Limbs; LANES] = from_fn(|lane| {
                        let place = (at / LANES * LANES + lane) * LANES + at % LANES;
                        [((DOMAIN - bit_reversed(place)) % DOMAIN) as u64, 0, 0, 0]
                    });
                    degrees.push(L::load(integers.each_ref()));
                }
            },
        );
        // Arkworks's limbs are loaded as they are, which scales each value by a constant. The degrees are
        // loaded as integers, which scales them by just the constant that leaves Montgomery form.
        let scale = L::decode(Fr::ONE.0.0) * Fr::from(DOMAIN as u64);
        Self {
            twiddles,
            eighths: from_fn(|power| L::load([&powers[power * DOMAIN / 8]; LANES])),
            degrees,
            to_integer: L::splat(scale.square().inverse().unwrap_or_default()),
        }
    }

    pub(crate) fn slopes(&self, rows: &[Fr]) -> Slopes {
        L::with(
            #[inline(always)]
            || {
                let mut vectors = load::<L>(rows);
                self.differentiate(&mut vectors);
                let mut slopes = Vec::with_capacity(DOMAIN);
                for vector in &vectors {
                    slopes.extend(vector.store());
                }
                Slopes(slopes)
            },
        )
    }

    /// `Da·b + a·Db` in each row of `weights`, from the slopes `Da` and `Db`.
    pub(crate) fn scalars(&self, [da, db]: [&Slopes; 2], weights: &[RowWeights]) -> Vec<Term> {
        let mut terms = Vec::with_capacity(weights.len());
        L::with(
            #[inline(always)]
            || {
                for group in weights.chunks(LANES) {
                    let rows: [_; LANES] = from_fn(|lane| &group[lane.min(group.len() - 1)]);
                    let places = rows.map(|weights| (DOMAIN - weights.row) % DOMAIN);
                    let da = L::load(places.map(|place| &da.0[place]));
                    let db = L::load(places.map(|place| &db.0[place]));
                    let a = L::load(rows.map(|weights| &weights.a.0.0));
                    let b = L::load(rows.map(|weights| &weights.b.0.0));
                    let scalars = da.mul(&b).add_loose(&a.mul(&db)).mul(&self.to_integer);
                    for (weights, limbs) in group.iter().zip(scalars.store()) {
                        let mut scalar = BigInt(limbs);
                        if scalar >= Fr::MODULUS {
                            scalar.sub_with_borrow(&Fr::MODULUS);
                        }
                        terms.push((weights.row, scalar));
                    }
                }
            },
        );
        terms
    }

    #[inline(always)]
    fn differentiate(&self, values: &mut [L]) {
        for stage in (0..VECTORS.ilog2()).rev() {
            for block in values.chunks_exact_mut(2 << stage) {
                let (low, high) = block.split_at_mut(1 << stage);
                for ((x, y), twiddle) in low.iter_mut().zip(high).zip(&self.twiddles[1 << stage..])
                {
                    (*x, *y) = (x.add(y), x.sub_loose(y).mul(twiddle));
                }
            }
        }
        for (square, degrees) in values
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(self.degrees.as_chunks().0)
        {
            self.turn_inside_vectors(square, degrees);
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

    /// The last three stages down, the product with the degrees, and the first three up. These pair lanes, so eight
    /// vectors are transposed to make them pair vectors.
    #[inline(always)]
    fn turn_inside_vectors(&self, square: &mut [L; LANES], degrees: &[L; LANES]) {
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
        for (value, degree) in square.iter_mut().zip(degrees) {
            *value = value.mul(degree);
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
