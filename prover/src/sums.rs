//! Sums of many lists of curve points at once.
//!
//! Each lane owns one list, and each round adds every list's next point in affine coordinates. The
//! divisions of a round share one inversion, so an addition costs six multiplications.

#![expect(
    clippy::indexing_slicing,
    reason = "all indices come from the lengths of the lists that are made here"
)]

use std::{array::from_fn, cmp::Reverse};

use ark_ff::{AdditiveGroup, Field, Zero};

use crate::lanes::{LANES, Lanes, invert_lanes};

/// Affine `[x, y]`. It is never the point at infinity.
pub(crate) type Point<L> = [<L as Lanes>::Words; 2];

/// Set in a term, it means the negative of the point that the other bits give the index of.
pub(crate) const NEGATED: u32 = 1 << 31;

/// How many groups ahead points are fetched. A table is far larger than the cache.
const AHEAD: usize = 3;

/// Terms, grouped by a small key.
pub(crate) struct Groups {
    terms: Vec<u32>,
    ends: Vec<u32>,
}

impl Groups {
    /// A counting sort of `(key, term)`. A pair whose key is not below `keys` is left out.
    pub(crate) fn new(keys: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let mut ends = vec![0u32; keys];
        pairs.clone().for_each(|(key, _)| {
            ends.get_mut(key as usize)
                .into_iter()
                .for_each(|count| *count = count.wrapping_add(1))
        });
        let total = ends
            .iter_mut()
            .fold(0, |start, count| start + std::mem::replace(count, start));
        let mut terms = vec![0; total as usize];
        pairs.for_each(|(key, term)| {
            if let Some(end) = ends.get_mut(key as usize) {
                terms[*end as usize] = term;
                *end = end.wrapping_add(1);
            }
        });
        Self { terms, ends }
    }

    pub(crate) fn len(&self) -> usize {
        self.terms.len()
    }

    fn group(&self, key: usize) -> &[u32] {
        &self.terms[key
            .checked_sub(1)
            .map_or(0, |before| self.ends[before] as usize)
            ..self.ends[key] as usize]
    }
}

/// Points, each with a key. Several may have the same key, and a key may have none.
pub(crate) struct Keyed<L: Lanes> {
    pub(crate) keys: Vec<u32>,
    pub(crate) points: Vec<Point<L>>,
}

/// For each key, a few points whose sum is that of its group.
///
/// A group is cut into lists of at most `longest`, which bounds the number of rounds. A point that
/// equals its list's sum so far, or its negative, has no affine sum with it. It is handed on as it is.
pub(crate) fn partial_sums<L: Lanes>(
    points: &[Point<L>],
    groups: &Groups,
    longest: usize,
) -> Keyed<L> {
    let mut lists = Vec::with_capacity(2 * groups.ends.len());
    for key in 0..groups.ends.len() {
        lists.extend(
            groups
                .group(key)
                .chunks(longest)
                .map(|terms| (key as u32, terms)),
        );
    }
    // Longest first, so that the lists that are still going are always the first ones.
    lists.sort_by_key(|(_, terms)| Reverse(terms.len()));
    L::with(
        #[inline(always)]
        || Rounds::<L>::run(points, &lists),
    )
}

struct Rounds<'a, L: Lanes> {
    points: &'a [Point<L>],
    /// This round's term for each lane, and which lanes have one.
    terms: Vec<[u32; LANES]>,
    masks: Vec<u8>,
    sums: Vec<[L; 2]>,
    /// For each group of lanes: the slope in the making, and the x of the point being added.
    scratch: Vec<[L; 2]>,
    zero: L,
    one: L,
}

impl<'a, L: Lanes> Rounds<'a, L> {
    #[inline(always)]
    fn run(points: &'a [Point<L>], lists: &[(u32, &[u32])]) -> Keyed<L> {
        let groups = lists.len().div_ceil(LANES);
        let mut rounds = Self {
            points,
            terms: vec![[0; LANES]; groups + AHEAD],
            masks: Vec::with_capacity(groups),
            sums: Vec::with_capacity(groups),
            scratch: Vec::with_capacity(groups),
            zero: L::splat(L::Element::ZERO),
            one: L::splat(L::Element::ONE),
        };
        let mut out = Keyed {
            keys: Vec::with_capacity(lists.len()),
            points: Vec::with_capacity(lists.len() + LANES),
        };
        for round in 0..lists.first().map_or(0, |(_, terms)| terms.len()) {
            let going = &lists[..lists.partition_point(|(_, terms)| terms.len() > round)];
            rounds
                .terms
                .as_flattened_mut()
                .iter_mut()
                .zip(going)
                .for_each(|(term, (_, terms))| *term = terms[round]);
            rounds.masks.clear();
            rounds.masks.extend(
                going
                    .chunks(LANES)
                    .map(|lanes| u8::MAX >> (LANES - lanes.len())),
            );
            if round > 0 {
                rounds.add_round(going, &mut out);
                continue;
            }
            for group in 0..groups {
                rounds.sums.push(rounds.fetch(group));
            }
        }
        for ([x, y], lists) in rounds.sums.iter().zip(lists.chunks(LANES)) {
            out.points.extend(
                x.store()
                    .into_iter()
                    .zip(y.store())
                    .take(lists.len())
                    .map(<[_; 2]>::from),
            );
            out.keys.extend(lists.iter().map(|(key, _)| key));
        }
        out
    }

    #[inline(always)]
    fn fetch(&self, group: usize) -> [L; 2] {
        for term in self.terms[group + AHEAD] {
            L::prefetch(&self.points[(term & !NEGATED) as usize]);
        }
        let terms = &self.terms[group];
        let points: [_; LANES] = from_fn(|lane| &self.points[(terms[lane] & !NEGATED) as usize]);
        let negated = terms
            .iter()
            .enumerate()
            .fold(0, |mask, (lane, term)| mask | ((term >> 31) as u8) << lane);
        let x = L::load(from_fn(|lane| &points[lane][0]));
        let y = L::load(from_fn(|lane| &points[lane][1]));
        [x, y.blend(negated, &self.zero.sub(&y))]
    }

    #[inline(always)]
    fn add_round(&mut self, lists: &[(u32, &[u32])], out: &mut Keyed<L>) {
        let products = loop {
            let products = self.multiply_denominators().store().map(L::decode);
            if !products.iter().any(Zero::is_zero) || !self.set_aside(&products, lists, out) {
                break products;
            }
        };
        let mut inverse = L::load(invert_lanes(products).map(L::encode).each_ref());

        // Separate loops keep each one's multiplications independent, so that they overlap.
        for (([slope, x2], [x1, _]), mask) in self
            .scratch
            .iter_mut()
            .zip(&self.sums)
            .zip(&self.masks)
            .rev()
        {
            *slope = inverse.mul(slope);
            inverse = inverse.mul(&self.one.blend(*mask, &x2.sub_loose(x1)));
        }
        for ([slope, x], [x1, _]) in self.scratch.iter_mut().zip(&self.sums) {
            *x = slope.square().sub(&x1.add(x));
        }
        for (([slope, x3], [x, y]), mask) in
            self.scratch.iter().zip(&mut self.sums).zip(&self.masks)
        {
            *y = y.blend(*mask, &slope.mul(&x.sub_loose(x3)).sub(y));
            *x = x.blend(*mask, x3);
        }
    }

    /// Each lane's product of `x2 - x1`. It leaves each `y2 - y1` times the product before it.
    #[inline(always)]
    fn multiply_denominators(&mut self) -> L {
        self.scratch.clear();
        let mut product = self.one;
        for (group, (mask, [x1, y1])) in self.masks.iter().zip(&self.sums).enumerate() {
            let [x2, y2] = self.fetch(group);
            self.scratch.push([product.mul(&y2.sub_loose(y1)), x2]);
            product = product.mul(&self.one.blend(*mask, &x2.sub_loose(x1)));
        }
        product
    }

    /// Hands on the points whose x is that of their list's sum. False if there is none, which only
    /// a damaged table can bring about.
    #[inline(always)]
    fn set_aside(
        &mut self,
        products: &[L::Element; LANES],
        lists: &[(u32, &[u32])],
        out: &mut Keyed<L>,
    ) -> bool {
        let before = out.keys.len();
        for group in 0..self.masks.len() {
            let sum = self.sums[group][0].store();
            let [x, y] = self.fetch(group);
            let x = x.store();
            let y = y.store();
            for lane in (0..LANES).filter(|lane| products[*lane].is_zero()) {
                if self.masks[group] >> lane & 1 == 1 && L::decode(x[lane]) == L::decode(sum[lane])
                {
                    self.masks[group] &= !(1 << lane);
                    out.keys.push(lists[group * LANES + lane].0);
                    out.points.push([x[lane], y[lane]]);
                }
            }
        }
        out.keys.len() > before
    }
}
