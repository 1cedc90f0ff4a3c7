//! An AVX-512 register, as eight lanes of 64 bits.

#![expect(unsafe_code, reason = "vector instructions")]
#![expect(
    clippy::indexing_slicing,
    reason = "lane indices are constants once unrolled"
)]

use std::arch::x86_64::*;

use super::{
    LANES, Limbs,
    register::{MOST_WORDS, Register},
};

/// One exists only on a processor with AVX-512 F.
#[derive(Clone, Copy)]
pub(crate) struct Zmm(pub(super) __m512i);

impl Register for Zmm {
    const WIDTH: usize = 64;

    #[inline(always)]
    unsafe fn load(elements: [&Limbs; LANES]) -> [Self; MOST_WORDS] {
        // SAFETY: the caller's promise.
        unsafe {
            let zero = Self(_mm512_setzero_si512());
            let mut rows = [zero; 4];
            for at in 0..4 {
                rows[at].0 = _mm512_inserti64x4::<1>(
                    _mm512_castsi256_si512(bytemuck::cast(*elements[at])),
                    bytemuck::cast(*elements[at + 4]),
                );
            }
            let [a, b, c, d] = transposed(rows);
            [a, b, c, d, zero, zero, zero, zero]
        }
    }

    #[inline(always)]
    fn store([a, b, c, d, ..]: [Self; MOST_WORDS]) -> [Limbs; LANES] {
        let rows = transposed([a, b, c, d]);
        let mut elements = [[0; 4]; LANES];
        for at in 0..4 {
            // SAFETY: a register exists.
            unsafe {
                elements[at] = bytemuck::cast(_mm512_castsi512_si256(rows[at].0));
                elements[at + 4] = bytemuck::cast(_mm512_extracti64x4_epi64::<1>(rows[at].0));
            }
        }
        elements
    }

    #[inline(always)]
    fn splat(self, value: i64) -> Self {
        // SAFETY: `self` exists.
        Self(unsafe { _mm512_set1_epi64(value) })
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        // SAFETY: `self` exists.
        Self(unsafe { _mm512_add_epi64(self.0, other.0) })
    }

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        // SAFETY: `self` exists.
        Self(unsafe { _mm512_sub_epi64(self.0, other.0) })
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        // SAFETY: `self` exists.
        Self(unsafe { _mm512_and_si512(self.0, other.0) })
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        // SAFETY: `self` exists.
        Self(unsafe { _mm512_or_si512(self.0, other.0) })
    }

    #[inline(always)]
    fn shift_left(self, bits: usize) -> Self {
        // SAFETY: `self` exists.
        Self(unsafe { _mm512_sllv_epi64(self.0, self.splat(bits as i64).0) })
    }

    #[inline(always)]
    fn shift_right(self, bits: usize) -> Self {
        // SAFETY: `self` exists.
        Self(unsafe { _mm512_srlv_epi64(self.0, self.splat(bits as i64).0) })
    }

    #[inline(always)]
    fn shift_right_signed(self, bits: usize) -> Self {
        // SAFETY: `self` exists.
        Self(unsafe { _mm512_srav_epi64(self.0, self.splat(bits as i64).0) })
    }

    #[inline(always)]
    fn add_where_negative(self, sign: Self, other: Self) -> Self {
        // SAFETY: `self` exists.
        unsafe {
            let negative = _mm512_cmplt_epi64_mask(sign.0, _mm512_setzero_si512());
            Self(_mm512_mask_add_epi64(self.0, negative, self.0, other.0))
        }
    }

    #[inline(always)]
    fn blend(self, mask: u8, other: Self) -> Self {
        // SAFETY: `self` exists.
        Self(unsafe { _mm512_mask_blend_epi64(mask, self.0, other.0) })
    }
}

/// Transposes the 4 × 4 words in the lower halves of the rows, and likewise in the upper halves.
#[inline(always)]
fn transposed([a, b, c, d]: [Zmm; 4]) -> [Zmm; 4] {
    // SAFETY: `a` exists.
    unsafe {
        let first = _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13);
        let second = _mm512_setr_epi64(2, 3, 10, 11, 6, 7, 14, 15);
        let even_ab = _mm512_unpacklo_epi64(a.0, b.0);
        let odd_ab = _mm512_unpackhi_epi64(a.0, b.0);
        let even_cd = _mm512_unpacklo_epi64(c.0, d.0);
        let odd_cd = _mm512_unpackhi_epi64(c.0, d.0);
        [
            Zmm(_mm512_permutex2var_epi64(even_ab, first, even_cd)),
            Zmm(_mm512_permutex2var_epi64(odd_ab, first, odd_cd)),
            Zmm(_mm512_permutex2var_epi64(even_ab, second, even_cd)),
            Zmm(_mm512_permutex2var_epi64(odd_ab, second, odd_cd)),
        ]
    }
}
