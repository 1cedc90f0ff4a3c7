//! An AVX2 register, as eight lanes of 32 bits.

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

/// One exists only on a processor with AVX2.
#[derive(Clone, Copy)]
pub(crate) struct Ymm(pub(super) __m256i);

impl Register for Ymm {
    const WIDTH: usize = 32;

    #[inline(always)]
    unsafe fn load(elements: [&Limbs; LANES]) -> [Self; MOST_WORDS] {
        transposed(elements.map(|element| Self(bytemuck::cast(*element))))
    }

    #[inline(always)]
    fn store(words: [Self; MOST_WORDS]) -> [Limbs; LANES] {
        transposed(words).map(|element| bytemuck::cast(element.0))
    }

    #[inline(always)]
    fn splat(self, value: i64) -> Self {
        // SAFETY: `self` exists.
        Self(unsafe { _mm256_set1_epi32(value as i32) })
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        // SAFETY: `self` exists.
        Self(unsafe { _mm256_add_epi32(self.0, other.0) })
    }

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        // SAFETY: `self` exists.
        Self(unsafe { _mm256_sub_epi32(self.0, other.0) })
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        // SAFETY: `self` exists.
        Self(unsafe { _mm256_and_si256(self.0, other.0) })
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        // SAFETY: `self` exists.
        Self(unsafe { _mm256_or_si256(self.0, other.0) })
    }

    #[inline(always)]
    fn shift_left(self, bits: usize) -> Self {
        // SAFETY: `self` exists.
        Self(unsafe { _mm256_sllv_epi32(self.0, self.splat(bits as i64).0) })
    }

    #[inline(always)]
    fn shift_right(self, bits: usize) -> Self {
        // SAFETY: `self` exists.
        Self(unsafe { _mm256_srlv_epi32(self.0, self.splat(bits as i64).0) })
    }

    #[inline(always)]
    fn shift_right_signed(self, bits: usize) -> Self {
        // SAFETY: `self` exists.
        Self(unsafe { _mm256_srav_epi32(self.0, self.splat(bits as i64).0) })
    }

    #[inline(always)]
    fn add_where_negative(self, sign: Self, other: Self) -> Self {
        self.add(other.and(sign.shift_right_signed(Self::WIDTH - 1)))
    }

    #[inline(always)]
    fn blend(self, mask: u8, other: Self) -> Self {
        // SAFETY: `self` exists.
        unsafe {
            let bits = Self(_mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128));
            let chosen = _mm256_cmpeq_epi32(self.splat(mask.into()).and(bits).0, bits.0);
            Self(_mm256_blendv_epi8(self.0, other.0, chosen))
        }
    }
}

/// Transposes 8 × 8 words: first single words, then pairs, then the registers' halves.
#[inline(always)]
fn transposed(rows: [Ymm; LANES]) -> [Ymm; LANES] {
    let mut pairs = rows;
    let mut quarters = rows;
    let mut columns = rows;
    // SAFETY: the rows exist.
    unsafe {
        for at in [0, 2, 4, 6] {
            pairs[at].0 = _mm256_unpacklo_epi32(rows[at].0, rows[at + 1].0);
            pairs[at + 1].0 = _mm256_unpackhi_epi32(rows[at].0, rows[at + 1].0);
        }
        for (to, from) in [(0, 0), (2, 1), (4, 4), (6, 5)] {
            quarters[to].0 = _mm256_unpacklo_epi64(pairs[from].0, pairs[from + 2].0);
            quarters[to + 1].0 = _mm256_unpackhi_epi64(pairs[from].0, pairs[from + 2].0);
        }
        for at in 0..4 {
            let upper = quarters[at].0;
            let lower = quarters[at + 4].0;
            columns[at].0 = _mm256_permute2x128_si256::<0x20>(upper, lower);
            columns[at + 4].0 = _mm256_permute2x128_si256::<0x31>(upper, lower);
        }
    }
    columns
}
