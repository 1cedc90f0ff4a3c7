//! Eight lanes in AVX-512 registers: N limbs of a [`Radix`]'s width, in Montgomery form with R at
//! least 2^260. A product of values below 8p is below `64p²/R + p < 2p`, so it needs no subtraction.
//!
//! # Safety
//!
//! Every `unsafe` block here needs a processor with the radix's instructions, and AVX-512 F is
//! among them. A [`Vector`] is made only by `load` or from other vectors, and `load` and `with`
//! first assert that the radix is supported.

#![expect(unsafe_code, reason = "vector instructions")]
#![expect(
    clippy::indexing_slicing,
    clippy::needless_range_loop,
    reason = "limb indices are constants once unrolled"
)]

use std::{arch::x86_64::*, marker::PhantomData};

use ark_ff::{AdditiveGroup, BigInt, BigInteger, Fp256, MontBackend, MontConfig};

use super::{LANES, Lanes, Limbs};

/// A width of limb, and the instructions that multiply such limbs.
pub(crate) trait Radix<const N: usize>: Sized + 'static {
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

pub(crate) struct Vector<C, R, const N: usize>([__m512i; N], PhantomData<fn() -> (C, R)>);

impl<C, R, const N: usize> Copy for Vector<C, R, N> {}

impl<C, R, const N: usize> Clone for Vector<C, R, N> {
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
    pub(super) fn limbs(&self) -> &[__m512i; N] {
        &self.0
    }

    /// Carries, signed, so that every limb but the top one has the radix's width.
    #[inline(always)]
    pub(super) fn carried(&self, mut limbs: [__m512i; N]) -> Self {
        // SAFETY: `self` exists, so the processor has the instructions.
        unsafe {
            for at in 0..N - 1 {
                let carry = _mm512_srav_epi64(limbs[at], _mm512_set1_epi64(R::BITS as i64));
                limbs[at + 1] = _mm512_add_epi64(limbs[at + 1], carry);
                limbs[at] = _mm512_and_si512(limbs[at], _mm512_set1_epi64(Self::MASK));
            }
        }
        Self(limbs, PhantomData)
    }

    /// `self ± other + multiple·p`, for a `multiple` that may be negative.
    #[inline(always)]
    fn combined(&self, subtract: bool, other: &Self, multiple: i64) -> Self {
        let mut limbs = self.0;
        // SAFETY: `self` exists, so the processor has the instructions.
        unsafe {
            for at in 0..N {
                let shifted =
                    _mm512_add_epi64(limbs[at], _mm512_set1_epi64(Self::P[at] * multiple));
                limbs[at] = if subtract {
                    _mm512_sub_epi64(shifted, other.0[at])
                } else {
                    _mm512_add_epi64(shifted, other.0[at])
                };
            }
        }
        self.carried(limbs)
    }

    /// From `[-2p, 2p)` to `[0, 2p)`.
    #[inline(always)]
    fn lifted(&self) -> Self {
        let mut limbs = self.0;
        // SAFETY: `self` exists, so the processor has the instructions.
        unsafe {
            let negative = _mm512_cmplt_epi64_mask(limbs[N - 1], _mm512_setzero_si512());
            for at in 0..N {
                limbs[at] = _mm512_mask_add_epi64(
                    limbs[at],
                    negative,
                    limbs[at],
                    _mm512_set1_epi64(2 * Self::P[at]),
                );
            }
        }
        self.carried(limbs)
    }
}

/// The bits of a piece that starts at bit `from`, as part of one that starts at bit `to`.
///
/// # Safety
///
/// The processor must have AVX-512 F.
#[inline(always)]
unsafe fn moved(piece: __m512i, from: usize, to: usize) -> __m512i {
    // SAFETY: the caller's promise.
    unsafe {
        let distance = _mm512_set1_epi64(from.abs_diff(to) as i64);
        if from < to {
            _mm512_srlv_epi64(piece, distance)
        } else {
            _mm512_sllv_epi64(piece, distance)
        }
    }
}

/// Transposes the 4 × 4 words in the lower halves of the rows, and likewise in the upper halves.
///
/// # Safety
///
/// The processor must have AVX-512 F.
#[inline(always)]
unsafe fn transposed([a, b, c, d]: [__m512i; 4]) -> [__m512i; 4] {
    // SAFETY: the caller's promise.
    unsafe {
        let first = _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13);
        let second = _mm512_setr_epi64(2, 3, 10, 11, 6, 7, 14, 15);
        let even_ab = _mm512_unpacklo_epi64(a, b);
        let odd_ab = _mm512_unpackhi_epi64(a, b);
        let even_cd = _mm512_unpacklo_epi64(c, d);
        let odd_cd = _mm512_unpackhi_epi64(c, d);
        [
            _mm512_permutex2var_epi64(even_ab, first, even_cd),
            _mm512_permutex2var_epi64(odd_ab, first, odd_cd),
            _mm512_permutex2var_epi64(even_ab, second, even_cd),
            _mm512_permutex2var_epi64(odd_ab, second, odd_cd),
        ]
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
    fn load(words: [&Limbs; LANES]) -> Self {
        assert!(R::is_supported());
        // SAFETY: the processor was just found to have the instructions.
        unsafe {
            let mut rows = [_mm512_setzero_si512(); 4];
            let mut limbs = [_mm512_setzero_si512(); N];
            for at in 0..4 {
                rows[at] = _mm512_inserti64x4::<1>(
                    _mm512_castsi256_si512(bytemuck::cast(*words[at])),
                    bytemuck::cast(*words[at + 4]),
                );
            }
            let rows = transposed(rows);
            unrolled!(at in [0 1 2 3 4 5 6 7 8] {
                if let Some(limb) = limbs.get_mut(at) {
                    let start = at * R::BITS;
                    let word = at * R::BITS / 64;
                    *limb = moved(rows[word], 64 * word, start);
                    if let Some(next) = rows.get(word + 1) {
                        *limb = _mm512_or_si512(*limb, moved(*next, 64 * word + 64, start));
                    }
                    *limb = _mm512_and_si512(*limb, _mm512_set1_epi64(Self::MASK));
                }
            });
            Self(limbs, PhantomData)
        }
    }

    #[inline(always)]
    fn store(&self) -> [Limbs; LANES] {
        let mut words = [[0; 4]; LANES];
        // SAFETY: `self` exists, so the processor has the instructions.
        unsafe {
            let mut rows = [_mm512_setzero_si512(); 4];
            unrolled!(word in [0 1 2 3] {
                // A shift by 64 or more gives 0, so the limbs outside this word add nothing.
                for at in 0..N {
                    rows[word] = _mm512_or_si512(rows[word], moved(self.0[at], at * R::BITS, 64 * word));
                }
            });
            let rows = transposed(rows);
            for at in 0..4 {
                words[at] = bytemuck::cast(_mm512_castsi512_si256(rows[at]));
                words[at + 4] = bytemuck::cast(_mm512_extracti64x4_epi64::<1>(rows[at]));
            }
        }
        words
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
            // SAFETY: `self` exists, so the processor has the instructions.
            limbs[at] = unsafe { _mm512_mask_blend_epi64(mask, limbs[at], other.0[at]) };
        }
        Self(limbs, PhantomData)
    }

    #[inline(always)]
    fn prefetch<T>(place: &T) {
        for line in (0..size_of::<T>()).step_by(64) {
            // SAFETY: SSE is part of x86-64, and a prefetch reads nothing.
            unsafe {
                _mm_prefetch::<_MM_HINT_T0>(
                    std::ptr::from_ref(place).cast::<i8>().wrapping_add(line),
                )
            };
        }
    }
}
