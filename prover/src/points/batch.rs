//! Affine points that are doubled, or added to, all at once. A step's divisions share one inversion.

#![expect(
    clippy::indexing_slicing,
    reason = "a batch has as many addends and fractions as points, and LANES points in each group"
)]

use std::array::from_fn;

use ark_ec::short_weierstrass::{Affine, SWCurveConfig};
use ark_ff::{AdditiveGroup, Field, Zero};

use crate::{
    lanes::{LANES, Lanes, invert_lanes},
    msm::digits,
    sums::Point,
};

/// For each base, its multiples by every power of `2^window`. No base may be at infinity.
pub(crate) fn multiples<L: Lanes, C: SWCurveConfig<BaseField = L::Element>>(
    bases: &[Affine<C>],
    window: usize,
) -> Vec<Point<L>> {
    let count = digits(window);
    let bases: Vec<_> = bases.iter().map(encode::<L, C>).collect();
    let mut batch = Batch::<L>::new(&bases);
    let mut table: Vec<_> = bases
        .iter()
        .flat_map(|base| std::iter::repeat_n(*base, count))
        .collect();
    for place in 1..count {
        (0..window).for_each(|_| batch.double());
        for (row, point) in table.chunks_mut(count).zip(batch.points()) {
            row[place] = point;
        }
    }
    table
}

pub(super) fn encode<L: Lanes, C: SWCurveConfig<BaseField = L::Element>>(
    point: &Affine<C>,
) -> Point<L> {
    [point.x, point.y].map(L::encode)
}

/// What is added to one group of a batch. A mask has a bit for each lane.
pub(super) struct Addends<'a, L: Lanes> {
    pub(super) points: [&'a Point<L>; LANES],
    pub(super) negated: u8,
    /// The lanes that take the sum.
    pub(super) added: u8,
    /// The lanes that take the addend itself. All other lanes stay as they are.
    pub(super) copied: u8,
}

pub(super) struct Batch<L> {
    groups: Vec<[L; 2]>,
    length: usize,
    /// For each group, a slope's numerator and denominator. `divide` leaves the slope in the first.
    fractions: Vec<[L; 2]>,
    addends: Vec<[L; 2]>,
    spoilt: bool,
}

impl<L: Lanes> Batch<L> {
    /// Spare lanes of the last group repeat the last point.
    pub(super) fn new(points: &[Point<L>]) -> Self {
        let mut groups = Vec::with_capacity(points.len().div_ceil(LANES));
        L::with(
            #[inline(always)]
            || {
                for group in points.chunks(LANES) {
                    groups.push(load(from_fn(|lane| &group[lane.min(group.len() - 1)])));
                }
            },
        );
        Self {
            fractions: groups.clone(),
            addends: Vec::new(),
            groups,
            length: points.len(),
            spoilt: false,
        }
    }

    pub(super) fn points(&self) -> Vec<Point<L>> {
        let mut points = Vec::with_capacity(self.groups.len() * LANES);
        L::with(
            #[inline(always)]
            || {
                for [x, y] in &self.groups {
                    points.extend(x.store().into_iter().zip(y.store()).map(<[_; 2]>::from));
                }
            },
        );
        points.truncate(self.length);
        points
    }

    /// Whether a point was added to itself or to its negative. Then none of the points can be relied on.
    /// Doubling spoils nothing, since the groups have odd order.
    pub(super) fn is_spoilt(&self) -> bool {
        self.spoilt
    }

    pub(super) fn double(&mut self) {
        L::with(
            #[inline(always)]
            || {
                for ([x, y], fraction) in self.groups.iter().zip(&mut self.fractions) {
                    let square = x.square();
                    *fraction = [square.add(&square).add_loose(&square), y.add_loose(y)];
                }
            },
        );
        self.divide();
        L::with(
            #[inline(always)]
            || {
                for ([x, _], [slope, new_x]) in self.groups.iter().zip(&mut self.fractions) {
                    *new_x = slope.square().sub(x).sub(x);
                }
                for ([x, y], [slope, new_x]) in self.groups.iter_mut().zip(&self.fractions) {
                    *y = slope.mul(&x.sub_loose(new_x)).sub(y);
                    *x = *new_x;
                }
            },
        );
    }

    /// With a `stretch`, the x of each addend is first multiplied by it.
    pub(super) fn add(&mut self, addends: &[Addends<L>], stretch: Option<L::Element>) {
        L::with(
            #[inline(always)]
            || {
                let zero = L::splat(L::Element::ZERO);
                let one = L::splat(L::Element::ONE);
                let factor = L::splat(stretch.unwrap_or_default());
                self.addends.clear();
                for (group, addends) in addends.iter().enumerate() {
                    let [x1, y1] = &self.groups[group];
                    let [x2, y2] = load::<L>(addends.points);
                    let x2 = if stretch.is_some() {
                        x2.mul(&factor)
                    } else {
                        x2
                    };
                    let y2 = y2.blend(addends.negated, &zero.sub(&y2));
                    let run = one.blend(addends.added, &x2.sub_loose(x1));
                    self.fractions[group] = [y2.sub_loose(y1), run];
                    self.addends.push([x2, y2]);
                }
            },
        );
        self.divide();
        L::with(
            #[inline(always)]
            || {
                for (group, [slope, x3]) in self.fractions.iter_mut().enumerate() {
                    let [x1, _] = &self.groups[group];
                    let [x2, _] = &self.addends[group];
                    *x3 = slope.square().sub(x1).sub(x2);
                }
                for (group, masks) in addends.iter().enumerate() {
                    let [x, y] = &mut self.groups[group];
                    let [x2, y2] = &self.addends[group];
                    let [slope, x3] = &self.fractions[group];
                    let y3 = slope.mul(&x.sub_loose(x3)).sub(y);
                    *x = x.blend(masks.added, x3).blend(masks.copied, x2);
                    *y = y.blend(masks.added, &y3).blend(masks.copied, y2);
                }
            },
        );
    }

    /// Montgomery's trick, in each lane.
    fn divide(&mut self) {
        L::with(
            #[inline(always)]
            || {
                let mut product = L::splat(L::Element::ONE);
                for [numerator, denominator] in &mut self.fractions {
                    *numerator = numerator.mul(&product);
                    product = product.mul(denominator);
                }
                let products = product.store().map(L::decode);
                self.spoilt |= products.iter().any(Zero::is_zero);
                let mut inverse = L::load(invert_lanes(products).map(L::encode).each_ref());
                for [numerator, denominator] in self.fractions.iter_mut().rev() {
                    *numerator = numerator.mul(&inverse);
                    inverse = inverse.mul(denominator);
                }
            },
        );
    }
}

#[inline(always)]
fn load<L: Lanes>(points: [&Point<L>; LANES]) -> [L; 2] {
    [
        L::load(points.map(|[x, _]| x)),
        L::load(points.map(|[_, y]| y)),
    ]
}
