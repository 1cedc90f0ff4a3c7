//! The AVX-512 IFMA kernel: five limbs of 52 bits.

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

pub(crate) struct Ifma;

type Number<C> = Vector<C, Ifma, 5>;

impl Backend for Ifma {
    type Base = Number<FqConfig>;
    type Scalar = Number<FrConfig>;
}

impl Radix<5> for Ifma {
    type Register = Zmm;

    const BITS: usize = 52;

    #[inline(always)]
    fn is_supported() -> bool {
        is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512ifma")
    }

    #[target_feature(enable = "avx512f,avx512ifma")]
    unsafe fn enabled<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    #[inline(always)]
    fn product<C: MontConfig<4>>(a: &Number<C>, b: &Number<C>) -> Number<C> {
        let x = a.limbs();
        let y = b.limbs();
        // SAFETY: `a` exists, so the processor has the instructions.
        unsafe {
            let mut wide = [_mm512_setzero_si512(); 10];
            unrolled!(row in [0 1 2 3 4] {
                unrolled!(at in [0 1 2 3 4] {
                    wide[row + at] = _mm512_madd52lo_epu64(wide[row + at], x[row].0, y[at].0);
                    wide[row + at + 1] = _mm512_madd52hi_epu64(wide[row + at + 1], x[row].0, y[at].0);
                });
            });
            reduced(a, wide)
        }
    }

    #[inline(always)]
    fn square<C: MontConfig<4>>(a: &Number<C>) -> Number<C> {
        let x = a.limbs();
        // SAFETY: `a` exists, so the processor has the instructions.
        unsafe {
            let mut wide = [_mm512_setzero_si512(); 10];
            unrolled!(row in [0 1 2 3] {
                for at in row + 1..5 {
                    wide[row + at] = _mm512_madd52lo_epu64(wide[row + at], x[row].0, x[at].0);
                    wide[row + at + 1] = _mm512_madd52hi_epu64(wide[row + at + 1], x[row].0, x[at].0);
                }
            });
            unrolled!(at in [0 1 2 3 4] {
                let low = wide[2 * at];
                let high = wide[2 * at + 1];
                wide[2 * at] = _mm512_madd52lo_epu64(_mm512_add_epi64(low, low), x[at].0, x[at].0);
                wide[2 * at + 1] = _mm512_madd52hi_epu64(_mm512_add_epi64(high, high), x[at].0, x[at].0);
            });
            reduced(a, wide)
        }
    }
}

/// Divides a product of ten limbs by R.
#[inline(always)]
fn reduced<C: MontConfig<4>>(_any: &Number<C>, mut wide: [__m512i; 10]) -> Number<C> {
    // SAFETY: `_any` exists, so the processor has the instructions.
    unsafe {
        unrolled!(row in [0 1 2 3 4] {
            let factor = _mm512_madd52lo_epu64(_mm512_setzero_si512(), wide[row], _mm512_set1_epi64(Number::<C>::INV));
            unrolled!(at in [0 1 2 3 4] {
                let limb = _mm512_set1_epi64(Number::<C>::P[at]);
                wide[row + at] = _mm512_madd52lo_epu64(wide[row + at], factor, limb);
                wide[row + at + 1] = _mm512_madd52hi_epu64(wide[row + at + 1], factor, limb);
            });
            wide[row + 1] = _mm512_add_epi64(wide[row + 1], _mm512_srli_epi64::<52>(wide[row]));
        });
    }
    Number::carried([wide[5], wide[6], wide[7], wide[8], wide[9]].map(Zmm))
}
