//! The kernel for any processor, and the safe twin of the others: four limbs of 64 bits in each lane.
//!
//! R is 2^256, which is above 5p. So a product of values below 2p is below `4p²/R + p < 2p`, and needs no
//! subtraction. There is no room for more, so loose values are tight here.

#![expect(clippy::indexing_slicing, reason = "`from_fn` counts lanes and limbs")]

use std::{array::from_fn, hint::select_unpredictable, marker::PhantomData};

use ark_bn254::{FqConfig, FrConfig};
use ark_ff::{BigInt, BigInteger, Fp256, MontBackend, MontConfig};

use super::{Backend, LANES, Lanes, Limbs};

pub(crate) struct Portable;

impl Backend for Portable {
    type Base = Array<FqConfig>;
    type Scalar = Array<FrConfig>;
}

type Element<C> = Fp256<MontBackend<C, 4>>;

pub(crate) struct Array<C>([Limbs; LANES], PhantomData<fn() -> C>);

impl<C> Copy for Array<C> {}

impl<C> Clone for Array<C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C: MontConfig<4>> Array<C> {
    const TWICE_P: Limbs = {
        let [p0, p1, p2, p3] = C::MODULUS.0;
        [
            p0 << 1,
            p1 << 1 | p0 >> 63,
            p2 << 1 | p1 >> 63,
            p3 << 1 | p2 >> 63,
        ]
    };

    #[inline(always)]
    fn lane_by_lane(&self, other: &Self, operation: impl Fn(&Limbs, &Limbs) -> Limbs) -> Self {
        let mut lanes = [[0; 4]; LANES];
        for (at, lane) in lanes.iter_mut().enumerate() {
            *lane = operation(&self.0[at], &other.0[at]);
        }
        Self(lanes, PhantomData)
    }

    /// `a - b`, and 2p more if that is negative. A branch would be guessed wrong half of the time.
    #[inline(always)]
    fn difference(a: &Limbs, b: &Limbs) -> Limbs {
        let mut limbs = *a;
        let mut borrow = false;
        for at in 0..4 {
            (limbs[at], borrow) = limbs[at].borrowing_sub(b[at], borrow);
        }
        let mask = select_unpredictable(borrow, u64::MAX, 0);
        wrapping_sum(&limbs, &Self::TWICE_P.map(|limb| limb & mask))
    }
}

#[inline(always)]
fn wrapping_sum(a: &Limbs, b: &Limbs) -> Limbs {
    let mut limbs = *a;
    let mut carry = false;
    for at in 0..4 {
        (limbs[at], carry) = limbs[at].carrying_add(b[at], carry);
    }
    limbs
}

/// `a·b/R`, a limb of `b` at a time. The running sum stays below `a + p`, so four limbs hold it.
#[inline(always)]
fn product<C: MontConfig<4>>(a: &Limbs, b: &Limbs) -> Limbs {
    let modulus = C::MODULUS.0;
    let mut sum = [0; 4];
    for limb in b {
        let mut top = 0;
        for at in 0..4 {
            (sum[at], top) = a[at].carrying_mul_add(*limb, sum[at], top);
        }
        let factor = sum[0].wrapping_mul(C::INV);
        let (_, mut carry) = factor.carrying_mul(modulus[0], sum[0]);
        for at in 1..4 {
            (sum[at - 1], carry) = factor.carrying_mul_add(modulus[at], sum[at], carry);
        }
        sum[3] = top.wrapping_add(carry);
    }
    sum
}

impl<C: MontConfig<4>> Lanes for Array<C> {
    type Element = Element<C>;
    type Words = Limbs;

    fn with<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    fn encode(element: Element<C>) -> Limbs {
        element.0.0
    }

    fn decode(words: Limbs) -> Element<C> {
        let mut value = BigInt(words);
        if value >= C::MODULUS {
            value.sub_with_borrow(&C::MODULUS);
        }
        Element::new_unchecked(value)
    }

    #[inline(always)]
    fn load(words: [&Limbs; LANES]) -> Self {
        Self(words.map(|words| *words), PhantomData)
    }

    #[inline(always)]
    fn store(&self) -> [Limbs; LANES] {
        self.0
    }

    fn add(&self, other: &Self) -> Self {
        self.lane_by_lane(other, |a, b| {
            Self::difference(&wrapping_sum(a, b), &Self::TWICE_P)
        })
    }

    fn sub(&self, other: &Self) -> Self {
        self.lane_by_lane(other, Self::difference)
    }

    fn add_loose(&self, other: &Self) -> Self {
        self.add(other)
    }

    fn sub_loose(&self, other: &Self) -> Self {
        self.sub(other)
    }

    #[inline(never)]
    fn mul(&self, other: &Self) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(adx) = super::adx::Adx::detect() {
            return self.lane_by_lane(other, |a, b| adx.product::<C>(a, b));
        }
        self.lane_by_lane(other, product::<C>)
    }

    fn square(&self) -> Self {
        self.mul(self)
    }

    #[inline(always)]
    fn blend(&self, mask: u8, other: &Self) -> Self {
        Self::load(from_fn(|lane| {
            select_unpredictable(mask >> lane & 1 == 1, &other.0[lane], &self.0[lane])
        }))
    }
}

#[cfg(test)]
mod tests {
    use ark_ff::UniformRand;
    use rand::{SeedableRng, rngs::StdRng};

    use super::*;

    /// The kernel's other tests reach only the product that this processor takes.
    fn check_products<C: MontConfig<4>>() {
        let mut rng = StdRng::seed_from_u64(3);
        let largest = Array::<C>::difference(&[0; 4], &[1, 0, 0, 0]);
        let full_limbs = [u64::MAX, u64::MAX, u64::MAX, largest[3] - 1];
        let mut values = vec![[0; 4], [1, 0, 0, 0], C::MODULUS.0, largest, full_limbs];
        for _ in 0..20 {
            let reduced = Element::<C>::rand(&mut rng).0.0;
            values.extend([reduced, wrapping_sum(&reduced, &C::MODULUS.0)]);
        }
        let decode = Array::<C>::decode;
        for a in &values {
            for b in &values {
                let plain = product::<C>(a, b);
                assert!(BigInt(plain) < BigInt(Array::<C>::TWICE_P));
                assert_eq!(decode(plain), decode(*a) * decode(*b));
                assert_eq!(
                    Array::<C>::load([a; LANES]).mul(&Array::load([b; LANES])).0,
                    [plain; LANES]
                );
            }
        }
    }

    #[test]
    fn the_plain_product_and_the_one_in_use_agree_with_arkworks_up_to_twice_the_modulus() {
        check_products::<FqConfig>();
        check_products::<FrConfig>();
    }
}
