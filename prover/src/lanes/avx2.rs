//! The AVX2 kernel: nine limbs of 29 bits, as in [`super::avx512`]. AVX2 multiplies only the even lanes
//! of a register, so a product is made in two halves.

#![expect(unsafe_code, reason = "vector instructions")]
#![expect(
    clippy::indexing_slicing,
    reason = "limb indices are constants once unrolled"
)]

use std::{arch::x86_64::*, array::from_fn, hint::black_box};

use ark_bn254::{FqConfig, FrConfig};
use ark_ff::MontConfig;

use super::{
    Backend,
    vector::{Radix, Vector, unrolled},
    ymm::Ymm,
};

pub(crate) struct Avx2;

type Number<C> = Vector<C, Avx2, 9>;

impl Backend for Avx2 {
    type Base = Number<FqConfig>;
    type Scalar = Number<FrConfig>;
}

impl Radix<9> for Avx2 {
    type Register = Ymm;

    const BITS: usize = 29;

    #[inline(always)]
    fn is_supported() -> bool {
        is_x86_feature_detected!("avx2")
    }

    #[target_feature(enable = "avx2")]
    unsafe fn enabled<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    #[inline(always)]
    fn product<C: MontConfig<4>>(a: &Number<C>, b: &Number<C>) -> Number<C> {
        // SAFETY: `a` exists, so the processor has the instructions.
        unsafe { montgomery::<C, false>(a, b) }
    }

    #[inline(always)]
    fn square<C: MontConfig<4>>(a: &Number<C>) -> Number<C> {
        // SAFETY: `a` exists, so the processor has the instructions.
        unsafe { montgomery::<C, true>(a, a) }
    }
}

/// `a·b/R`.
#[inline(never)]
#[target_feature(enable = "avx2")]
fn montgomery<C: MontConfig<4>, const SQUARE: bool>(a: &Number<C>, b: &Number<C>) -> Number<C> {
    let odd_lanes =
        |number: &Number<C>| from_fn(|at| Ymm(_mm256_srli_epi64::<32>(number.limbs()[at].0)));
    let even = of_even_lanes::<C, SQUARE>(a.limbs(), b.limbs());
    let odd = of_even_lanes::<C, SQUARE>(&odd_lanes(a), &odd_lanes(b));
    Number::from_limbs(from_fn(|at| {
        Ymm(_mm256_or_si256(even[at], _mm256_slli_epi64::<32>(odd[at])))
    }))
}

/// The product's limbs, in four lanes of 64 bits.
#[inline(never)]
#[target_feature(enable = "avx2")]
fn of_even_lanes<C: MontConfig<4>, const SQUARE: bool>(x: &[Ymm; 9], y: &[Ymm; 9]) -> [__m256i; 9] {
    let mask = _mm256_set1_epi64x(Number::<C>::MASK);
    let inverse = black_box(_mm256_set1_epi64x(Number::<C>::INV));
    let modulus = const { &in_each_lane(Number::<C>::P) };
    let mut wide = [_mm256_setzero_si256(); 18];
    unrolled!(row in [0 1 2 3 4 5 6 7 8] {
        // The sixteen registers hold the sums. This keeps the factors in memory, and keeps the compiler
        // from turning products by the modulus into slower shifts and adds.
        let y = black_box(y);
        let modulus = black_box(modulus);
        let twice = _mm256_add_epi32(x[row].0, x[row].0);
        unrolled!(at in [0 1 2 3 4 5 6 7 8] {
            if !SQUARE || at >= row {
                let factor = if SQUARE && at > row { twice } else { x[row].0 };
                wide[row + at] = _mm256_add_epi64(wide[row + at], _mm256_mul_epu32(factor, y[at].0));
            }
        });
        let factor = _mm256_and_si256(_mm256_mul_epu32(wide[row], inverse), mask);
        unrolled!(at in [0 1 2 3 4 5 6 7 8] {
            let product = _mm256_mul_epu32(factor, bytemuck::cast(modulus[at]));
            wide[row + at] = _mm256_add_epi64(wide[row + at], product);
        });
        wide[row + 1] = _mm256_add_epi64(wide[row + 1], _mm256_srli_epi64::<29>(wide[row]));
    });
    unrolled!(at in [9 10 11 12 13 14 15 16] {
        wide[at + 1] = _mm256_add_epi64(wide[at + 1], _mm256_srli_epi64::<29>(wide[at]));
        wide[at] = _mm256_and_si256(wide[at], mask);
    });
    from_fn(|at| wide[9 + at])
}

const fn in_each_lane(limbs: [i64; 9]) -> [[i64; 4]; 9] {
    let mut lanes = [[0; 4]; 9];
    let mut at = 0;
    while at < 9 {
        lanes[at] = [limbs[at]; 4];
        at += 1;
    }
    lanes
}
