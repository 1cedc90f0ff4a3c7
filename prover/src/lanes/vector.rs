//! Eight lanes in vector registers: N limbs of a [`Radix`]'s width, in Montgomery form with R at
//! least 2^260. A product of values below 8p is below `64p²/R + p < 2p`, so it needs no subtraction.
//!
//! # Safety
//!
//! A radix's multiplications need a processor with its instructions. A [`Vector`] is made only by
//! `load` or from other vectors, and `load` and `with` first assert that the radix is supported.

#![expect(unsafe_code, reason = "vector instructions")]
#![expect(
    clippy::indexing_slicing,
    clippy::needless_range_loop,
    reason = "limb indices are constants once unrolled"
)]

use std::marker::PhantomData;

use ark_ff::{AdditiveGroup, BigInt, BigInteger, Fp256, MontBackend, MontConfig};

use super::{
    LANES, Lanes, Limbs,
    register::{MOST_WORDS, Register},
};

/// A width of limb, and the instructions that multiply such limbs.
pub(crate) trait Radix<const N: usize>: Sized + 'static {
    /// A processor that supports the radix has this register's instructions.
    type Register: Register;

    const BITS: usize;

    fn is_supported() -> bool;

    /// Runs `work` with the instructions enabled.
    ///
    /// # Safety
    ///
    /// The radix must be supported.
    unsafe fn enabled<T>(work: impl FnOnce() -> T) -> T;

    fn product<C: MontConfig<4>>(
        a: &Vector<C, Self, N>,
        b: &Vector<C, Self, N>,
    ) -> Vector<C, Self, N>;
    fn square<C: MontConfig<4>>(a: &Vector<C, Self, N>) -> Vector<C, Self, N>;
}

type Element<C> = Fp256<MontBackend<C, 4>>;

pub(crate) struct Vector<C, R: Radix<N>, const N: usize>([R::Register; N], PhantomData<fn() -> C>);

impl<C, R: Radix<N>, const N: usize> Copy for Vector<C, R, N> {}

impl<C, R: Radix<N>, const N: usize> Clone for Vector<C, R, N> {
    fn clone(&self) -> Self {
        *self
    }
}

/// Repeats a block with a constant index. The compiler leaves loops of this size rolled up.
macro_rules! unrolled {
    ($index:ident in [$($value:literal)*] $body:block) => { $({ let $index: usize = $value; $body })* };
}
pub(super) use unrolled;

impl<C: MontConfig<4>, R: Radix<N>, const N: usize> Vector<C, R, N> {
    pub(super) const MASK: i64 = (1 << R::BITS) - 1;

    /// `-1/p`, modulo one limb.
    pub(super) const INV: i64 = C::INV as i64 & Self::MASK;

    pub(super) const P: [i64; N] = {
        let mut limbs = [0; N];
        let mut bit = 0;
        while bit < 256 {
            limbs[bit / R::BITS] |=
                (C::MODULUS.0[bit / 64] as i64 >> (bit % 64) & 1) << (bit % R::BITS);
            bit += 1;
        }
        limbs
    };

    #[inline(always)]
    pub(super) fn limbs(&self) -> &[R::Register; N] {
        &self.0
    }

    /// For a radix's product, in which every limb but the top one has the radix's width.
    #[inline(always)]
    pub(super) fn from_limbs(limbs: [R::Register; N]) -> Self {
        Self(limbs, PhantomData)
    }

    /// Carries, signed, so that every limb but the top one has the radix's width.
    #[inline(always)]
    pub(super) fn carried(mut limbs: [R::Register; N]) -> Self {
        let mask = limbs[0].splat(Self::MASK);
        for at in 0..N - 1 {
            limbs[at + 1] = limbs[at + 1].add(limbs[at].shift_right_signed(R::BITS));
            limbs[at] = limbs[at].and(mask);
        }
        Self::from_limbs(limbs)
    }

    /// `self ± other + multiple·p`, for a `multiple` that may be negative.
    #[inline(always)]
    fn combined(&self, subtract: bool, other: &Self, multiple: i64) -> Self {
        let mut limbs = self.0;
        for at in 0..N {
            let shifted = limbs[at].add(limbs[at].splat(Self::P[at] * multiple));
            limbs[at] = if subtract {
                shifted.sub(other.0[at])
            } else {
                shifted.add(other.0[at])
            };
        }
        Self::carried(limbs)
    }

    /// From `[-2p, 2p)` to `[0, 2p)`.
    #[inline(always)]
    fn lifted(&self) -> Self {
        let mut limbs = self.0;
        let sign = limbs[N - 1];
        for at in 0..N {
            limbs[at] = limbs[at].add_where_negative(sign, sign.splat(2 * Self::P[at]));
        }
        Self::carried(limbs)
    }
}

/// The bits of a piece that starts at bit `from`, as part of one that starts at bit `to`.
#[inline(always)]
fn moved<V: Register>(piece: V, from: usize, to: usize) -> V {
    if from < to {
        piece.shift_right(to - from)
    } else {
        piece.shift_left(from - to)
    }
}

impl<C: MontConfig<4>, R: Radix<N>, const N: usize> Lanes for Vector<C, R, N> {
    type Element = Element<C>;
    type Words = Limbs;

    #[inline(always)]
    fn with<T>(work: impl FnOnce() -> T) -> T {
        assert!(R::is_supported());
        // SAFETY: the processor was just found to have the instructions.
        unsafe { R::enabled(work) }
    }

    /// Arkworks has R = 2^256, so ours is a few doublings away.
    fn encode(element: Element<C>) -> Limbs {
        (256..N * R::BITS)
            .fold(element, |element, _| element.double())
            .0
            .0
    }

    fn decode(words: Limbs) -> Element<C> {
        let mut value = BigInt(words);
        for _ in 256..N * R::BITS {
            if value.is_odd() {
                value.add_with_carry(&C::MODULUS);
            }
            value.div2();
        }
        if value >= C::MODULUS {
            value.sub_with_borrow(&C::MODULUS);
        }
        Element::new_unchecked(value)
    }

    #[inline(always)]
    fn load(elements: [&Limbs; LANES]) -> Self {
        assert!(R::is_supported());
        // SAFETY: the processor was just found to have the instructions.
        let words = unsafe { R::Register::load(elements) };
        let width = R::Register::WIDTH;
        let mask = words[0].splat(Self::MASK);
        let mut limbs = [mask; N];
        unrolled!(at in [0 1 2 3 4 5 6 7 8] {
            if let Some(limb) = limbs.get_mut(at) {
                let start = at * R::BITS;
                let word = start / width;
                *limb = moved(words[word], width * word, start);
                if let Some(next) = words.get(word + 1) {
                    *limb = limb.or(moved(*next, width * (word + 1), start));
                }
                *limb = limb.and(mask);
            }
        });
        Self::from_limbs(limbs)
    }

    #[inline(always)]
    fn store(&self) -> [Limbs; LANES] {
        let width = R::Register::WIDTH;
        let mut words = [self.0[0].splat(0); MOST_WORDS];
        unrolled!(word in [0 1 2 3 4 5 6 7] {
            // The limbs outside this word are shifted out, and add nothing.
            for at in 0..N {
                words[word] = words[word].or(moved(self.0[at], at * R::BITS, width * word));
            }
        });
        R::Register::store(words)
    }

    #[inline(always)]
    fn add(&self, other: &Self) -> Self {
        self.combined(false, other, -2).lifted()
    }

    #[inline(always)]
    fn sub(&self, other: &Self) -> Self {
        self.combined(true, other, 0).lifted()
    }

    #[inline(always)]
    fn add_loose(&self, other: &Self) -> Self {
        self.combined(false, other, 0)
    }

    #[inline(always)]
    fn sub_loose(&self, other: &Self) -> Self {
        self.combined(true, other, 2)
    }

    #[inline(always)]
    fn mul(&self, other: &Self) -> Self {
        R::product(self, other)
    }

    #[inline(always)]
    fn square(&self) -> Self {
        R::square(self)
    }

    #[inline(always)]
    fn blend(&self, mask: u8, other: &Self) -> Self {
        let mut limbs = self.0;
        for at in 0..N {
            limbs[at] = limbs[at].blend(mask, other.0[at]);
        }
        Self::from_limbs(limbs)
    }
}
