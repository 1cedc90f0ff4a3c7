//! The kernel for AVX-512 without IFMA: nine limbs of 29 bits. A column adds up eighteen products
//! of 58 bits, so it never carries on the way.

#![expect(unsafe_code, reason = "vector instructions")]
#![expect(
    clippy::indexing_slicing,
    reason = "limb indices are constants once unrolled"
)]

use std::arch::x86_64::*;

use ark_bn254::{FqConfig, FrConfig};
use ark_ff::MontConfig;

use super::{
    Backend,
    vector::{Radix, Vector, unrolled},
    zmm::Zmm,
};

pub(crate) struct Avx512;

type Number<C> = Vector<C, Avx512, 9>;

impl Backend for Avx512 {
    type Base = Number<FqConfig>;
    type Scalar = Number<FrConfig>;
}

impl Radix<9> for Avx512 {
    type Register = Zmm;

    const BITS: usize = 29;

    #[inline(always)]
    fn is_supported() -> bool {
        is_x86_feature_detected!("avx512f")
    }

    #[target_feature(enable = "avx512f")]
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

/// `a·b/R`. It is four hundred instructions, so copies of it would not fit the instruction cache.
#[inline(never)]
#[target_feature(enable = "avx512f")]
fn montgomery<C: MontConfig<4>, const SQUARE: bool>(a: &Number<C>, b: &Number<C>) -> Number<C> {
    let x = a.limbs();
    let y = b.limbs();
    let mut wide = [_mm512_setzero_si512(); 18];
    // Knowing the modulus, the compiler would turn some products into slower shifts and adds.
    let (modulus, inverse) = std::hint::black_box((&Number::<C>::P, Number::<C>::INV));
    unrolled!(row in [0 1 2 3 4 5 6 7 8] {
        let twice = _mm512_add_epi64(x[row].0, x[row].0);
        unrolled!(at in [0 1 2 3 4 5 6 7 8] {
            if !SQUARE || at >= row {
                let product = _mm512_mul_epu32(if SQUARE && at > row { twice } else { x[row].0 }, y[at].0);
                wide[row + at] = _mm512_add_epi64(wide[row + at], product);
            }
        });
        let factor = _mm512_mul_epu32(wide[row], _mm512_set1_epi64(inverse));
        let factor = _mm512_and_si512(factor, _mm512_set1_epi64(Number::<C>::MASK));
        unrolled!(at in [0 1 2 3 4 5 6 7 8] {
            wide[row + at] = _mm512_add_epi64(wide[row + at], _mm512_mul_epu32(factor, _mm512_set1_epi64(modulus[at])));
        });
        wide[row + 1] = _mm512_add_epi64(wide[row + 1], _mm512_srli_epi64::<29>(wide[row]));
    });
    Number::carried(std::array::from_fn(|at| Zmm(wide[9 + at])))
}
