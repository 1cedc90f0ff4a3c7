//! Multi-scalar multiplication over bases that never change.
//!
//! A table holds each base times every power of 2^window. So a scalar is a few signed digits, all
//! digits share one set of buckets, and no point is doubled at proving time.

use ark_bn254::Fr;
use ark_ec::short_weierstrass::{Affine, Projective, SWCurveConfig};
use ark_ff::{AdditiveGroup, BigInt, BigInteger, PrimeField};

use crate::{
    lanes::Lanes,
    sums::{Groups, Keyed, NEGATED, Point, partial_sums},
};

/// The row of a base at infinity, which has no points in the table.
pub(crate) const NO_ROW: u32 = u32::MAX;

/// The digits of a scalar below 2^254, whose top digit may take a carry.
pub(crate) const fn digits(window: usize) -> usize {
    255usize.div_ceil(window)
}

pub(crate) struct Table<'a, L: Lanes, const WINDOW: usize> {
    /// For each base, its row or [`NO_ROW`].
    pub(crate) rows: &'a [u32],
    pub(crate) points: &'a [Point<L>],
}

impl<L: Lanes, const WINDOW: usize> Table<'_, L, WINDOW> {
    const BUCKETS: usize = 1 << (WINDOW - 1);
    /// Buckets are summed by column and by row of a square, which leaves few points to weigh.
    const COLUMNS: usize = 1 << (WINDOW / 2);
    const LINES: usize = Self::COLUMNS + Self::BUCKETS / Self::COLUMNS;

    /// `Σ scalar · base`, for `(base, scalar)` with each scalar below the group's order.
    pub(crate) fn sum<C: SWCurveConfig<BaseField = L::Element>>(
        &self,
        scalars: impl Iterator<Item = (usize, BigInt<4>)>,
    ) -> Projective<C> {
        let groups = self.group_digits(scalars);
        // A little above the mean, so that few lists are cut and few rounds are nearly empty.
        let mean = groups.len() / Self::BUCKETS;
        let longest = (mean + 3 * mean.isqrt() / 2).max(6);
        let buckets = partial_sums::<L>(self.points, &groups, longest);
        // Bucket `row·COLUMNS + column` weighs `row·COLUMNS + column + 1`.
        let both = |key: u32| {
            [
                key % Self::COLUMNS as u32,
                (Self::COLUMNS as u32).wrapping_add(key / Self::COLUMNS as u32),
            ]
        };
        let pairs = buckets
            .keys
            .iter()
            .zip(0..)
            .flat_map(|(key, at)| both(*key).map(|line| (line, at)));
        Self::weigh(&partial_sums::<L>(
            &buckets.points,
            &Groups::new(Self::LINES, pairs),
            10,
        ))
    }

    fn group_digits(&self, scalars: impl Iterator<Item = (usize, BigInt<4>)>) -> Groups {
        let count = digits(WINDOW);
        let mut pairs = Vec::with_capacity(scalars.size_hint().0 * count);
        for (base, mut scalar) in scalars {
            let Some(row) = self
                .rows
                .get(base)
                .filter(|row| (**row as usize) < self.points.len() / count)
            else {
                continue;
            };
            // A small negative number is its size with the sign turned: one digit instead of all.
            let mut sign = 0;
            if scalar.0[3] == Fr::MODULUS.0[3] {
                let negative = std::mem::replace(&mut scalar, Fr::MODULUS);
                scalar.sub_with_borrow(&negative);
                sign = NEGATED;
            }
            let first = row * count as u32;
            let mut carry = 0;
            pairs.extend((0..count).map(|place| {
                let limb = place * WINDOW / 64;
                let shift = place * WINDOW % 64;
                let word = |limb: usize| u128::from(scalar.0.get(limb).copied().unwrap_or(0));
                let digit = (((word(limb) | word(limb + 1) << 64) >> shift) as u32
                    & ((1 << WINDOW) - 1))
                    + carry;
                carry = u32::from(digit > Self::BUCKETS as u32);
                let size = std::hint::select_unpredictable(
                    carry == 1,
                    (1u32 << WINDOW).wrapping_sub(digit),
                    digit,
                );
                // A digit of 0 gets a key that no bucket has.
                (
                    size.wrapping_sub(1),
                    first.wrapping_add(place as u32) | (sign ^ (carry * NEGATED)),
                )
            }));
        }
        Groups::new(Self::BUCKETS, pairs.iter().copied())
    }

    /// The last few hundred points, with arkworks's complete formulas.
    fn weigh<C: SWCurveConfig<BaseField = L::Element>>(lines: &Keyed<L>) -> Projective<C> {
        let lines = partial_sums::<L>(
            &lines.points,
            &Groups::new(Self::LINES, lines.keys.iter().copied().zip(0..)),
            8,
        );
        let mut sums = vec![Projective::<C>::ZERO; Self::LINES];
        for (key, [x, y]) in lines.keys.iter().zip(lines.points) {
            sums.get_mut(*key as usize)
                .into_iter()
                .for_each(|sum| *sum += Affine::new_unchecked(L::decode(x), L::decode(y)));
        }
        // The sum of the running sums from the top weighs the first point once, the second twice, …
        let weighted = |sums: &[Projective<C>]| {
            let running = sums.iter().rev().scan(Projective::ZERO, |running, sum| {
                *running += sum;
                Some(*running)
            });
            running.sum::<Projective<C>>()
        };
        let (columns, rows) = sums.split_at(Self::COLUMNS);
        let rows = weighted(rows.get(1..).unwrap_or_default());
        (0..Self::COLUMNS.ilog2()).fold(rows, |point, _| point.double()) + weighted(columns)
    }
}
