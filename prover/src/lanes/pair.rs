//! Lanes of `Fq2 = Fq[i] / (i² + 1)`, the field of G2's coordinates.

use std::array::from_fn;

use ark_bn254::{Fq, Fq2};

use super::{LANES, Lanes, Limbs};

#[derive(Clone, Copy)]
pub(crate) struct Pair<L>(L, L);

impl<L: Lanes<Element = Fq, Words = Limbs>> Lanes for Pair<L> {
    type Element = Fq2;
    type Words = [Limbs; 2];

    #[inline(always)]
    fn with<R>(work: impl FnOnce() -> R) -> R {
        L::with(work)
    }

    fn encode(element: Fq2) -> Self::Words {
        [element.c0, element.c1].map(L::encode)
    }

    fn decode([real, imaginary]: Self::Words) -> Fq2 {
        Fq2::new(L::decode(real), L::decode(imaginary))
    }

    #[inline(always)]
    fn load(words: [&Self::Words; LANES]) -> Self {
        Self(
            L::load(words.map(|[real, _]| real)),
            L::load(words.map(|[_, imaginary]| imaginary)),
        )
    }

    #[inline(always)]
    #[expect(clippy::indexing_slicing, reason = "`from_fn` counts the lanes")]
    fn store(&self) -> [Self::Words; LANES] {
        let real = self.0.store();
        let imaginary = self.1.store();
        from_fn(|lane| [real[lane], imaginary[lane]])
    }

    #[inline(always)]
    fn add(&self, other: &Self) -> Self {
        Self(self.0.add(&other.0), self.1.add(&other.1))
    }

    #[inline(always)]
    fn sub(&self, other: &Self) -> Self {
        Self(self.0.sub(&other.0), self.1.sub(&other.1))
    }

    /// Tight, because `mul` adds the two halves once more.
    #[inline(always)]
    fn add_loose(&self, other: &Self) -> Self {
        self.add(other)
    }

    #[inline(always)]
    fn sub_loose(&self, other: &Self) -> Self {
        Self(self.0.sub_loose(&other.0), self.1.sub_loose(&other.1))
    }

    /// Karatsuba.
    #[inline(always)]
    fn mul(&self, other: &Self) -> Self {
        let reals = self.0.mul(&other.0);
        let imaginaries = self.1.mul(&other.1);
        let sums = self.0.add_loose(&self.1).mul(&other.0.add_loose(&other.1));
        Self(reals.sub(&imaginaries), sums.sub(&reals).sub(&imaginaries))
    }

    #[inline(always)]
    fn square(&self) -> Self {
        Self(
            self.0.add_loose(&self.1).mul(&self.0.sub_loose(&self.1)),
            self.0.add_loose(&self.0).mul(&self.1),
        )
    }

    #[inline(always)]
    fn blend(&self, mask: u8, other: &Self) -> Self {
        Self(self.0.blend(mask, &other.0), self.1.blend(mask, &other.1))
    }
}
