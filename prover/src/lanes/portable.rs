//! The kernel for any processor, and the safe twin of the vector ones: arkworks in each lane.

use std::array::from_fn;

use ark_bn254::{FqConfig, FrConfig};
use ark_ff::{BigInt, Field, Fp256, MontBackend, MontConfig};

use super::{Backend, LANES, Lanes, Limbs};

pub(crate) struct Portable;

impl Backend for Portable {
    type Base = Array<FqConfig>;
    type Scalar = Array<FrConfig>;
}

type Element<C> = Fp256<MontBackend<C, 4>>;

pub(crate) struct Array<C: MontConfig<4>>([Element<C>; LANES]);

impl<C: MontConfig<4>> Copy for Array<C> {}

impl<C: MontConfig<4>> Clone for Array<C> {
    fn clone(&self) -> Self {
        *self
    }
}

#[expect(clippy::indexing_slicing, reason = "`from_fn` counts the lanes")]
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
        Element::new_unchecked(BigInt(words))
    }

    fn load(words: [&Limbs; LANES]) -> Self {
        Self(words.map(|words| Self::decode(*words)))
    }

    fn store(&self) -> [Limbs; LANES] {
        self.0.map(Self::encode)
    }

    fn add(&self, other: &Self) -> Self {
        Self(from_fn(|lane| self.0[lane] + other.0[lane]))
    }

    /// Arkworks branches on the borrow, which the processor guesses wrong half of the time.
    fn sub(&self, other: &Self) -> Self {
        Self(from_fn(|lane| {
            let mut limbs = self.0[lane].0.0;
            let mut borrow = false;
            let mut carry = false;
            for (limb, other) in limbs.iter_mut().zip(other.0[lane].0.0) {
                (*limb, borrow) = limb.borrowing_sub(other, borrow);
            }
            let mask = std::hint::select_unpredictable(borrow, u64::MAX, 0);
            for (limb, modulus) in limbs.iter_mut().zip(C::MODULUS.0) {
                (*limb, carry) = limb.carrying_add(modulus & mask, carry);
            }
            Self::decode(limbs)
        }))
    }

    fn add_loose(&self, other: &Self) -> Self {
        self.add(other)
    }

    fn sub_loose(&self, other: &Self) -> Self {
        self.sub(other)
    }

    fn mul(&self, other: &Self) -> Self {
        Self(from_fn(|lane| self.0[lane] * other.0[lane]))
    }

    fn square(&self) -> Self {
        Self(self.0.map(|element| element.square()))
    }

    fn blend(&self, mask: u8, other: &Self) -> Self {
        Self(from_fn(|lane| {
            *std::hint::select_unpredictable(mask >> lane & 1 == 1, &other.0[lane], &self.0[lane])
        }))
    }
}
