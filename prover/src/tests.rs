//! Each kernel against arkworks.
//!
//! The kernels are generic, so these tests would compile their own copies wherever they stood.

#[path = "../tests/engine/statement.rs"]
pub(crate) mod statement;

use std::array::from_fn;

use ark_bn254::{Fq, Fq2, Fr, g1, g2};
use ark_ec::{
    AffineRepr, CurveGroup, VariableBaseMSM,
    scalar_mul::glv::GLVConfig,
    short_weierstrass::{Affine, Projective, SWCurveConfig},
};
use ark_ff::{AdditiveGroup, BigInt, BigInteger, Field, PrimeField, UniformRand};
use ark_poly::{EvaluationDomain, Radix2EvaluationDomain};
use rand::{Rng, SeedableRng, rngs::StdRng, seq::SliceRandom};
use zkmcp_circuits::DOMAIN;

use crate::{
    lanes::{Backend, Invert, Lanes, Limbs, Pair},
    msm::{NO_ROW, Table},
    points::{multiples, scale},
    slopes::{Differentiator, RowWeights},
};

/// Makes a test of `$test` for each kernel. `build.rs` says which of them this machine can run.
macro_rules! for_each_kernel {
    ($test:ident) => {
        mod $test {
            #[test]
            fn on_the_portable_kernel() {
                super::$test::<crate::lanes::portable::Portable>();
            }

            #[test]
            #[cfg(target_arch = "x86_64")]
            #[cfg_attr(not(host_has_avx2), ignore = "this processor lacks AVX2")]
            fn on_the_avx2_kernel() {
                super::$test::<crate::lanes::avx2::Avx2>();
            }

            #[test]
            #[cfg(target_arch = "x86_64")]
            #[cfg_attr(not(host_has_avx512), ignore = "this processor lacks AVX-512")]
            fn on_the_avx512_kernel() {
                super::$test::<crate::lanes::avx512::Avx512>();
            }

            #[test]
            #[cfg(target_arch = "x86_64")]
            #[cfg_attr(not(host_has_ifma), ignore = "this processor lacks AVX-512 IFMA")]
            fn on_the_ifma_kernel() {
                super::$test::<crate::lanes::ifma::Ifma>();
            }
        }
    };
}

/// Small values, values next to the modulus, and those whose stored limbs are all ones.
fn edges<L: Lanes<Words = Limbs, Element: PrimeField<BigInt = BigInt<4>>>>() -> Vec<L::Element> {
    let mut largest = L::Element::MODULUS;
    largest.sub_with_borrow(&BigInt::one());
    let stored = [
        largest.0,
        [u64::MAX, u64::MAX, u64::MAX, largest.0[3] - 1],
        [u64::MAX, 0, 0, 0],
        [1, 0, 0, 0],
    ];
    let values = [0u64, 1, 2]
        .map(L::Element::from)
        .into_iter()
        .chain(stored.map(L::decode));
    values.flat_map(|value| [value, -value]).collect()
}

fn check_lanes<L: Lanes>(edges: &[L::Element]) {
    let mut rng = StdRng::seed_from_u64(1);
    for _ in 0..3000 {
        let mut pick = || -> [_; 8] {
            from_fn(|_| {
                if rng.r#gen() {
                    *edges.choose(&mut rng).unwrap()
                } else {
                    L::Element::rand(&mut rng)
                }
            })
        };
        let a = pick();
        let b = pick();
        let mask = rng.r#gen::<u8>();
        let x = L::load(a.map(L::encode).each_ref());
        let y = L::load(b.map(L::encode).each_ref());
        // Results are fed back in, so that values between p and 2p, and loose ones, occur too.
        let sum = x.add(&y);
        let difference = x.sub(&y);
        let results = [
            sum,
            difference,
            sum.add(&sum).sub(&difference.sub(&sum)),
            sum.square(),
            sum.add_loose(&sum).mul(&difference.sub_loose(&sum)),
            x.blend(mask, &y),
        ];
        for lane in 0..8 {
            let sum = a[lane] + b[lane];
            let difference = a[lane] - b[lane];
            let blended = if mask >> lane & 1 == 1 {
                b[lane]
            } else {
                a[lane]
            };
            let expected = [
                sum,
                difference,
                sum.double() - difference + sum,
                sum.square(),
                sum.double() * (difference - sum),
                blended,
            ];
            assert_eq!(
                results.map(|result| L::decode(result.store()[lane])),
                expected
            );
        }
    }
}

for_each_kernel!(field_arithmetic_agrees_with_arkworks);
fn field_arithmetic_agrees_with_arkworks<B: Backend>() {
    let base: Vec<Fq> = edges::<B::Base>();
    check_lanes::<B::Base>(&base);
    check_lanes::<B::Scalar>(&edges::<B::Scalar>());
    check_lanes::<Pair<B::Base>>(
        &base
            .iter()
            .flat_map(|a| base.iter().map(|b| Fq2::new(*a, *b)))
            .collect::<Vec<_>>(),
    );
}

#[test]
fn inverses_agree_with_arkworks() {
    fn check<F: Invert>() {
        let mut rng = StdRng::seed_from_u64(5);
        let powers = std::iter::successors(Some(F::ONE), |power| Some(power.double()));
        let edges = powers.take(260).flat_map(|power| [power, power - F::ONE]);
        for value in edges.chain((0..5000).map(|_| F::rand(&mut rng))) {
            let inverse = value.inverse().unwrap_or_default();
            assert_eq!(
                [value, -value, inverse].map(F::inverted),
                [inverse, -inverse, value]
            );
        }
    }
    check::<Fq>();
    check::<Fr>();
    check::<Fq2>();
}

fn check_msm<
    L: Lanes,
    C: SWCurveConfig<BaseField = L::Element, ScalarField = Fr>,
    const WINDOW: usize,
>() {
    let mut rng = StdRng::seed_from_u64(2);
    let [p, q] = [(); 2].map(|()| Affine::<C>::rand(&mut rng));
    let special = [
        Affine::identity(),
        p,
        -p,
        (p + p).into_affine(),
        (p * Fr::from(1u64 << WINDOW)).into_affine(),
        q,
        -q,
    ];
    let bases: Vec<_> = (0..200)
        .map(|at| {
            if at < 120 {
                *special.choose(&mut rng).unwrap()
            } else {
                Affine::rand(&mut rng)
            }
        })
        .collect();
    let mut next = 0..;
    let rows: Vec<_> = bases
        .iter()
        .map(|base| {
            if base.is_zero() {
                NO_ROW
            } else {
                next.next().unwrap()
            }
        })
        .collect();
    let points = multiples::<L, C>(
        &bases
            .iter()
            .filter(|base| !base.is_zero())
            .copied()
            .collect::<Vec<_>>(),
        WINDOW,
    );
    let table = Table::<L, WINDOW> {
        rows: &rows,
        points: &points,
    };

    let half = 1u64 << (WINDOW - 1);
    let all_ones = Fr::from(BigInt([u64::MAX, u64::MAX, u64::MAX, (1 << 61) - 1]));
    let edges = [0, 1, 2, half, half + 1, 2 * half - 1, 2 * half, u64::MAX].map(Fr::from);
    let edges: Vec<_> = edges
        .into_iter()
        .chain([all_ones, Fr::rand(&mut rng)])
        .flat_map(|edge| [edge, -edge])
        .collect();
    let mut cases: Vec<Vec<Fr>> = edges.iter().map(|edge| vec![*edge; bases.len()]).collect();
    for length in [0, 1, 2, 9, 120, 200, 200] {
        cases.push(
            (0..length)
                .map(|_| *edges.choose(&mut rng).unwrap())
                .collect(),
        );
        cases.push((0..length).map(|_| Fr::rand(&mut rng)).collect());
    }
    for scalars in cases {
        let ours: Projective<C> = table.sum(
            scalars
                .iter()
                .map(|scalar| scalar.into_bigint())
                .enumerate(),
        );
        assert_eq!(
            ours,
            Projective::msm(&bases[..scalars.len()], &scalars).unwrap()
        );
    }
}

for_each_kernel!(sums_agree_with_arkworks_on_equal_opposite_and_infinite_points);
fn sums_agree_with_arkworks_on_equal_opposite_and_infinite_points<B: Backend>() {
    check_msm::<B::Base, g1::Config, 13>();
    check_msm::<B::Base, g1::Config, 10>();
    check_msm::<Pair<B::Base>, g2::Config, 10>();
}

for_each_kernel!(products_of_points_and_scalars_agree_with_arkworks);
fn products_of_points_and_scalars_agree_with_arkworks<B: Backend>() {
    let mut rng = StdRng::seed_from_u64(3);
    let lambda = g1::Config::LAMBDA;
    let small = [1, 2, 7, 8, 9, 15, 16, 136, 8191, u64::MAX].map(Fr::from);
    let edges: Vec<_> = small
        .into_iter()
        .flat_map(|edge| [edge, edge * lambda, edge + lambda, edge * lambda.square()])
        .flat_map(|edge| [edge, -edge])
        .collect();
    let random: Vec<_> = (0..61).map(|_| Fr::rand(&mut rng)).collect();
    for scalars in edges.chunks(1).chain([&edges[..], &random[..], &small[..]]) {
        let bases: Vec<_> = scalars.iter().map(|_| Affine::rand(&mut rng)).collect();
        let mut ours = bases.clone();
        scale::<B::Base>(&mut ours.iter_mut().zip(scalars.to_vec()).collect::<Vec<_>>());
        for ((ours, base), scalar) in ours.iter().zip(bases).zip(scalars) {
            assert_eq!(*ours, base * scalar);
        }
    }
}

for_each_kernel!(slopes_agree_with_arkworks);
fn slopes_agree_with_arkworks<B: Backend>() {
    let mut rng = StdRng::seed_from_u64(4);
    let [a, b] = [8105, 8100].map(|rows| (0..rows).map(|_| Fr::rand(&mut rng)).collect::<Vec<_>>());
    let domain = Radix2EvaluationDomain::<Fr>::new(DOMAIN).unwrap();
    let [da, db] = [&a, &b].map(|rows| {
        let terms = (0u64..).zip(domain.ifft(rows));
        let derived = terms.map(|(degree, term)| term * Fr::from(degree) * domain.size_inv);
        domain.fft(&derived.collect::<Vec<_>>())
    });
    let weights: Vec<_> = (0..DOMAIN)
        .step_by(3)
        .map(|row| RowWeights {
            row,
            a: Fr::rand(&mut rng),
            b: Fr::rand(&mut rng),
        })
        .collect();
    let expected = weights.iter().map(|RowWeights { row, a, b }| {
        let scalar = da[*row] * b + db[*row] * a;
        (*row, scalar.into_bigint())
    });
    let ours = Differentiator::<B::Scalar>::new();
    let terms = ours.scalars([&ours.slopes(&a), &ours.slopes(&b)], &weights);
    assert!(terms.into_iter().eq(expected));
}
