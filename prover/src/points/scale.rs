//! Many points of G1, each times its own scalar.
//!
//! To multiply x by a cube root of unity is to multiply the point by a scalar λ. So `k = k₁ + λ·k₂`,
//! with halves of 128 bits, takes half of the doublings (Gallant, Lambert and Vanstone).

#![expect(
    clippy::indexing_slicing,
    reason = "a digit's size is at most LARGEST_DIGIT, and every list has an entry for each product"
)]

use ark_bn254::{Fq, Fr, G1Affine, g1::Config};
use ark_ec::{CurveGroup, scalar_mul::glv::GLVConfig};
use ark_ff::{BigInt, BigInteger, PrimeField};

use super::batch::{Addends, Batch, encode};
use crate::{
    lanes::{LANES, Lanes},
    sums::Point,
};

/// A point, which is multiplied in place, and its scalar.
pub(crate) type Product<'a> = (&'a mut G1Affine, Fr);

const DIGIT_BITS: usize = 4;
const LARGEST_DIGIT: i8 = 8;

pub(crate) fn scale<L: Lanes<Element = Fq>>(products: &mut [Product]) {
    let bases: Vec<_> = products
        .iter()
        .map(|(point, _)| encode::<L, Config>(point))
        .collect();
    let table = small_multiples::<L>(&bases);
    let halves: Vec<_> = products.iter().map(|(_, scalar)| split(*scalar)).collect();
    let places = halves.iter().flatten().map(|half| half.places).max();

    // A sum holds some point or other until its first digit that is not zero.
    let mut sums = Batch::<L>::new(&bases);
    let mut begun = vec![0; bases.len().div_ceil(LANES)];
    for place in (0..places.unwrap_or(0)).rev() {
        if begun.iter().any(|lanes| *lanes != 0) {
            (0..DIGIT_BITS).for_each(|_| sums.double());
        }
        for (half, stretch) in [None, Some(Config::ENDO_COEFFS[0])].into_iter().enumerate() {
            let digit = |at: usize| halves.get(at).map_or(0, |both| both[half].digit(place));
            sums.add(&look_up(&table, digit, &mut begun), stretch);
        }
    }

    let spoilt = sums.is_spoilt();
    for ((point, scalar), [x, y]) in products.iter_mut().zip(sums.points()) {
        **point = if spoilt {
            (**point * *scalar).into_affine()
        } else {
            G1Affine::new_unchecked(L::decode(x), L::decode(y))
        };
    }
}

/// All of the bases times 1, then times 2, and so on.
fn small_multiples<L: Lanes>(bases: &[Point<L>]) -> Vec<Vec<Point<L>>> {
    let mut batch = Batch::<L>::new(bases);
    batch.double();
    let once = [bases.to_vec()];
    let addends = look_up(
        &once,
        |at| i8::from(at < bases.len()),
        &mut vec![u8::MAX; bases.len().div_ceil(LANES)],
    );
    let mut table = vec![bases.to_vec(), batch.points()];
    for _ in 2..LARGEST_DIGIT {
        batch.add(&addends, None);
        table.push(batch.points());
    }
    table
}

/// Each base times its digit. `begun` says which lanes have a sum so far, and is brought up to date.
fn look_up<'a, L: Lanes>(
    table: &'a [Vec<Point<L>>],
    digit: impl Fn(usize) -> i8,
    begun: &mut [u8],
) -> Vec<Addends<'a, L>> {
    let last = table[0].len().saturating_sub(1);
    let addends = begun.iter_mut().enumerate().map(|(group, begun)| {
        let mut used = 0;
        let mut negated = 0;
        let points = std::array::from_fn(|lane| {
            let at = group * LANES + lane;
            let digit = digit(at);
            used |= u8::from(digit != 0) << lane;
            negated |= u8::from(digit < 0) << lane;
            &table[usize::from(digit.unsigned_abs().saturating_sub(1))][at.min(last)]
        });
        let before = std::mem::replace(begun, *begun | used);
        Addends {
            points,
            negated,
            added: used & before,
            copied: used & !before,
        }
    });
    addends.collect()
}

/// Half of a scalar, in signed digits.
struct Half {
    sign: i8,
    /// Its size with 8 added to every digit, so that a digit is read without the carries below it.
    raised: BigInt<4>,
    places: usize,
}

impl Half {
    fn new(value: Fr) -> Self {
        let (sign, mut size) = match value.into_bigint() {
            large if large > Fr::MODULUS_MINUS_ONE_DIV_TWO => (-1, (-value).into_bigint()),
            small => (1, small),
        };
        let places = (size.num_bits() as usize + 2).div_ceil(DIGIT_BITS);
        size.add_with_carry(&BigInt([0x8888_8888_8888_8888; 4]));
        Self {
            sign,
            raised: size,
            places,
        }
    }

    fn digit(&self, place: usize) -> i8 {
        let bit = place * DIGIT_BITS;
        let raised = (self.raised.0[bit / 64] >> (bit % 64) & 0xf) as i8;
        self.sign * (raised - LARGEST_DIGIT)
    }
}

/// Arkworks's split divides large integers, which takes longer than the multiplication that it serves.
fn split(scalar: Fr) -> [Half; 2] {
    let [_, (_, short), _, (_, long)] = Config::SCALAR_DECOMP_COEFFS;
    // `2^256·long/r` and `2^256·short/r`. They only make the halves short: any others give the same product.
    const RATIOS: [BigInt<4>; 2] = [
        ark_ff::BigInt!("782660544089080853131326142527431468389"),
        ark_ff::BigInt!("52538187511802934231"),
    ];
    let integer = scalar.into_bigint();
    let [first, second] = RATIOS.map(|ratio| Fr::from(integer.mul_high(&ratio)));
    let high = first * Fr::from(short) - second * Fr::from(long);
    [scalar - Config::LAMBDA * high, high].map(Half::new)
}
