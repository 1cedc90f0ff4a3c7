//! Linear maps on thousands of points of G1, which turn a key's points into those of `quotient.rs`.

use std::collections::HashMap;

use ark_bn254::{Fr, G1Affine, G1Projective};
use ark_ec::{AffineRepr, CurveGroup};
use ark_ff::{AdditiveGroup, Field};
use rayon::prelude::*;
use zkmcp_circuits::{DOMAIN, Matrices};

use crate::{
    arithmetic::Arithmetic,
    pace::Pace,
    slopes::{bit_reversed, domain_inverse, powers, root_of_unity},
};

/// Enough points to pay for the inversion that they share, and few enough for the processor's cache.
const BATCH: usize = 512;
const STEP: usize = 4 * BATCH;

#[derive(Clone, Copy)]
pub(crate) struct Workshop<'a> {
    pub(crate) arithmetic: &'a dyn Arithmetic,
    pub(crate) pace: &'a Pace,
}

impl Workshop<'_> {
    /// `G` and `-K`, from the key's H points.
    ///
    /// Those are the Lagrange basis of the odd points `g·ω^j` of a domain of twice the size, where `Z`
    /// is -2. So their transform, times `-2·g^k`, is `τ^k·Z(τ)/δ`.
    pub(crate) fn row_points(self, h: &[G1Affine]) -> [Vec<G1Affine>; 2] {
        let n_inverse = domain_inverse();
        let shifts = powers(root_of_unity(DOMAIN.ilog2() + 1)).map(|g| -g.double() * n_inverse);
        let shifts: Vec<_> = shifts.take(DOMAIN).collect();
        let shift = |place| shifts.get(bit_reversed(place)).copied().unwrap_or_default();
        let mut g = h.to_vec();
        self.transform(&mut g);
        let mut minus_k = g.clone();
        self.scale(&mut g, shift);
        self.transform_back(&mut g);
        self.scale(&mut minus_k, |place| {
            -shift(place) * Fr::from(bit_reversed(place) as u64) * n_inverse
        });
        self.transform_back(&mut minus_k);
        [g, minus_k]
    }

    /// `Dᵀ(weights∘points)`. Rows past the end of `weights` weigh nothing.
    pub(crate) fn transposed_slopes(self, weights: &[Fr], points: &[G1Affine]) -> Vec<G1Affine> {
        let scale = domain_inverse().square();
        let mut points = points.to_vec();
        self.scale(&mut points, |row| {
            weights.get(row).map_or(Fr::ZERO, |weight| scale * weight)
        });
        self.transform(&mut points);
        self.scale(&mut points, |place| Fr::from(bit_reversed(place) as u64));
        self.transform_back(&mut points);
        points
    }

    /// Moves points from rows to variables. `rows` has a point for each row of A, of B and of C, or none.
    /// The base of each `wanted` variable gains those points, each times its entry in that row.
    pub(crate) fn fold(
        self,
        rows: [&[G1Affine]; 3],
        wanted: fn(usize) -> bool,
        bases: &[G1Affine],
    ) -> Vec<G1Affine> {
        let combinations = self.pace.step(|| combinations(rows, wanted));
        let mut entries = combinations.iter().flat_map(|(entries, point)| {
            entries
                .iter()
                .map(move |(weight, variable)| (*point, *weight, *variable))
        });
        let mut sums: Vec<_> = bases.iter().map(|base| base.into_group()).collect();
        loop {
            let step: Vec<_> = entries.by_ref().take(STEP).collect();
            if step.is_empty() {
                return self.pace.step(|| G1Projective::normalize_batch(&sums));
            }
            let mut points: Vec<_> = step.iter().map(|(point, ..)| *point).collect();
            self.scale(&mut points, |at| {
                step.get(at).map_or(Fr::ZERO, |(_, weight, _)| *weight)
            });
            self.pace.step(|| {
                for (point, (.., variable)) in points.iter().zip(&step) {
                    if let Some(sum) = sums.get_mut(*variable) {
                        *sum += point;
                    }
                }
            });
        }
    }

    /// Multiplies each point by the scalar for its index.
    pub(crate) fn scale(self, points: &mut [G1Affine], scalar: impl Fn(usize) -> Fr + Send) {
        let mut products = self.pace.step(move || {
            let mut products = Vec::new();
            for (at, point) in points.iter_mut().enumerate() {
                let scalar = scalar(at);
                if scalar == Fr::ZERO {
                    *point = G1Affine::identity();
                } else if scalar == -Fr::ONE {
                    *point = -*point;
                } else if scalar != Fr::ONE && !point.is_zero() {
                    products.push((point, scalar));
                }
            }
            products
        });
        for step in products.chunks_mut(STEP) {
            let batches = step.par_chunks_mut(BATCH);
            self.pace
                .step(|| batches.for_each(|batch| self.arithmetic.scale(batch)));
        }
    }

    /// The FFT with the root `ω`. It leaves the degrees in bit-reversed order.
    fn transform(self, points: &mut Vec<G1Affine>) {
        let twiddles = Twiddles::new(root_of_unity(DOMAIN.ilog2()));
        for stage in (0..DOMAIN.ilog2()).rev() {
            self.butterflies(points, 1 << stage);
            self.scale(points, |at| twiddles.of(at, 1 << stage));
        }
    }

    /// The FFT with the root `1/ω`, from bit-reversed order. It does not divide by the domain's size.
    fn transform_back(self, points: &mut Vec<G1Affine>) {
        let twiddles = Twiddles::new(root_of_unity(DOMAIN.ilog2()).pow([DOMAIN as u64 - 1]));
        for stage in 0..DOMAIN.ilog2() {
            self.scale(points, |at| twiddles.of(at, 1 << stage));
            self.butterflies(points, 1 << stage);
        }
    }

    /// Puts the sum and the difference in place of each two points that are `half` apart.
    fn butterflies(self, points: &mut Vec<G1Affine>, half: usize) {
        *points = self.pace.step(|| {
            let mut results = Vec::with_capacity(points.len());
            for block in points.chunks_exact(2 * half) {
                let (low, high) = block.split_at(half);
                results.extend(low.iter().zip(high).map(|(x, y)| *x + *y));
                results.extend(low.iter().zip(high).map(|(x, y)| *x - *y));
            }
            G1Projective::normalize_batch(&results)
        });
    }
}

struct Twiddles(Vec<Fr>);

impl Twiddles {
    fn new(root: Fr) -> Self {
        Self(powers(root).take(DOMAIN / 2).collect())
    }

    /// The factor of a point in the stage that pairs points `half` apart. The lower of a pair has none.
    fn of(&self, at: usize, half: usize) -> Fr {
        let power = (at % (2 * half)).saturating_sub(half) * (DOMAIN / 2 / half);
        self.0.get(power).copied().unwrap_or(Fr::ONE)
    }
}

/// Weights and their variables.
type Entries = Vec<(Fr, usize)>;

/// Each distinct row of the matrices, with the sum of the points of all rows that equal it. An S-box
/// has its long input in three rows, so this saves two thirds of the multiplications.
fn combinations(rows: [&[G1Affine]; 3], wanted: fn(usize) -> bool) -> Vec<(Entries, G1Affine)> {
    let mut sums = HashMap::<Entries, G1Projective>::new();
    let mut add = |entries: &[(Fr, usize)], point: Option<&G1Affine>| {
        if let Some(point) = point {
            let entries = entries.iter().filter(|(_, variable)| wanted(*variable));
            *sums.entry(entries.copied().collect()).or_default() += point;
        }
    };
    let mut row = 0;
    Matrices::visit(&mut |_, constraint| {
        for (entries, points) in constraint.into_iter().zip(rows) {
            add(entries, points.get(row));
        }
        row += 1;
    });
    // The reduction to a QAP gives A a further row for each input.
    let [of_a, ..] = rows;
    for input in 0..Matrices::INSTANCE {
        add(&[(Fr::ONE, input)], of_a.get(row + input));
    }
    let (entries, sums): (Vec<_>, Vec<_>) = sums.into_iter().unzip();
    entries
        .into_iter()
        .zip(G1Projective::normalize_batch(&sums))
        .collect()
}
