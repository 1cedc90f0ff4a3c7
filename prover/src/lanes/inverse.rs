//! Inversion by the division steps of Bernstein and Yang, which is several times faster than arkworks's.
//!
//! It starts from `f = p` and `g = x`, and keeps `f = d·x` and `g = e·x` in the field. Each step halves `g`,
//! so that it ends as 0, with `f` as ±1. Sixty steps depend only on the lowest sixty bits, so they are
//! taken on single words, and then applied to the whole numbers at once.

use ark_bn254::Fq2;
use ark_ff::{AdditiveGroup, BigInt, Field, Fp256, MontBackend, MontConfig, PrimeField};

use super::LANES;

const STEPS: u32 = 60;
const LOW_BITS: i64 = (1 << STEPS) - 1;

type Element<C> = Fp256<MontBackend<C, 4>>;

/// Limbs of [`STEPS`] bits, the lowest first. The last has the sign.
type Integer = [i64; 5];

pub(crate) trait Invert: Field {
    /// Zero gives zero.
    fn inverted(self) -> Self;
}

/// With one inversion. If any of the values is zero, so are all of the results.
pub(crate) fn invert_lanes<F: Invert>(values: [F; LANES]) -> [F; LANES] {
    let mut product = F::ONE;
    let mut inverses = values.map(|value| {
        let before = product;
        product *= value;
        before
    });
    let mut inverse = product.inverted();
    for (before, value) in inverses.iter_mut().zip(values).rev() {
        *before *= inverse;
        inverse *= value;
    }
    inverses
}

impl Invert for Fq2 {
    fn inverted(self) -> Self {
        let factor = self.norm().inverted();
        Self::new(self.c0 * factor, -self.c1 * factor)
    }
}

impl<C: MontConfig<4>> Invert for Element<C> {
    fn inverted(self) -> Self {
        let mut f = integer(C::MODULUS);
        let mut g = integer(self.into_bigint());
        let mut d = Self::ZERO;
        let mut e = Self::ONE;
        let mut delta = 1;
        // No number of 256 bits takes more than 13 rounds, so this fits.
        let mut excess = 1u64;
        while g != [0; 5] {
            let rows = division_steps(&mut delta, f[0], g[0]);
            [f, g] = rows.map(|row| combined(row, &f, &g));
            [d, e] = rows.map(|row| Self::sum_of_products(&row.map(over_a_word), &[d, e]));
            excess <<= u64::BITS - STEPS;
        }
        let inverse = d * Self::from(excess);
        if f[4] < 0 { -inverse } else { inverse }
    }
}

fn integer(BigInt([a, b, c, d]): BigInt<4>) -> Integer {
    let limbs = [
        a,
        a >> 60 | b << 4,
        b >> 56 | c << 8,
        c >> 52 | d << 12,
        d >> 48,
    ];
    limbs.map(|limb| limb as i64 & LOW_BITS)
}

/// `weight / 2^64`, which in Montgomery form is just the weight in the top limb.
fn over_a_word<C: MontConfig<4>>(weight: i64) -> Element<C> {
    let size = Element::new_unchecked(BigInt([0, 0, 0, weight.unsigned_abs()]));
    if weight < 0 { -size } else { size }
}

/// The weights of the old `f` and `g` in the new `f`, and in the new `g`, both times `2^STEPS`.
fn division_steps(delta: &mut i64, mut f: i64, mut g: i64) -> [[i64; 2]; 2] {
    let mut in_f = [1i64, 0];
    let mut in_g = [0i64, 1];
    let mut left = STEPS;
    loop {
        let halvings = g.trailing_zeros().min(left);
        g >>= halvings;
        in_f = in_f.map(|weight| weight << halvings);
        *delta += i64::from(halvings);
        left -= halvings;
        if left == 0 {
            return [in_f, in_g];
        }
        if *delta > 0 {
            *delta = -*delta;
            (f, g) = (g, -f);
            (in_f, in_g) = (in_g, in_f.map(|weight| -weight));
        }
        g += f;
        in_g = [in_g[0] + in_f[0], in_g[1] + in_f[1]];
    }
}

/// `(u·f + v·g) / 2^STEPS`, which is whole.
fn combined([u, v]: [i64; 2], f: &Integer, g: &Integer) -> Integer {
    let mut carry = 0;
    let mut limbs = [0; 5];
    for ((limb, f), g) in limbs.iter_mut().zip(f).zip(g) {
        carry += i128::from(u) * i128::from(*f) + i128::from(v) * i128::from(*g);
        *limb = carry as i64 & LOW_BITS;
        carry >>= STEPS;
    }
    let [_, a, b, c, d] = limbs;
    [a, b, c, d, carry as i64]
}
