//! All that the prover asks of a kernel. What is above this is compiled once, and not for each kernel.

use std::sync::Arc;

use ark_bn254::{Fr, G1Affine, G1Projective, G2Affine, G2Projective};
use ark_ec::short_weierstrass::{Projective, SWCurveConfig};

use crate::{
    lanes::{Backend, Lanes, Limbs, Pair},
    msm::Table,
    points::{Product, multiples, scale},
    slopes::{Differentiator, RowWeights, Slopes, Term},
};

/// A proof changes several hundred variables, and reads from one to several thousand rows. The more
/// terms a sum has, the more buckets pay for themselves.
pub(crate) const VARIABLE_WINDOW: usize = 10;
pub(crate) const ROW_WINDOW: usize = 13;

/// The parts of a [`Table`], in the form that every kernel shares.
#[derive(Clone, Copy)]
pub(crate) struct Multiples<'a> {
    pub(crate) rows: &'a [u32],
    pub(crate) coordinates: &'a [Limbs],
}

pub(crate) trait Arithmetic: Send + Sync {
    fn sum_variables_g1(&self, table: Multiples, terms: &[Term]) -> G1Projective;
    fn sum_variables_g2(&self, table: Multiples, terms: &[Term]) -> G2Projective;
    fn sum_rows(&self, table: Multiples, terms: &[Term]) -> G1Projective;

    /// The coordinates of a table's rows, for bases that are not at infinity.
    fn multiples_g1(&self, bases: &[G1Affine], window: usize) -> Vec<Limbs>;
    fn multiples_g2(&self, bases: &[G2Affine], window: usize) -> Vec<Limbs>;
    fn decode_g1(&self, coordinates: [Limbs; 2]) -> G1Affine;

    /// Multiplies each point by its scalar. No point may be at infinity, and no scalar zero.
    fn scale(&self, products: &mut [Product]);

    fn slopes(&self, rows: &[Fr]) -> Slopes;
    fn row_scalars(&self, slopes: [&Slopes; 2], weights: &[RowWeights]) -> Vec<Term>;
}

pub(crate) fn on_lanes<B: Backend>() -> Arc<dyn Arithmetic> {
    Arc::new(OnLanes::<B>(Differentiator::new()))
}

struct OnLanes<B: Backend>(Differentiator<B::Scalar>);

impl<B: Backend> Arithmetic for OnLanes<B> {
    fn sum_variables_g1(&self, table: Multiples, terms: &[Term]) -> G1Projective {
        sum::<B::Base, _, VARIABLE_WINDOW>(table, terms)
    }

    fn sum_variables_g2(&self, table: Multiples, terms: &[Term]) -> G2Projective {
        sum::<Pair<B::Base>, _, VARIABLE_WINDOW>(table, terms)
    }

    fn sum_rows(&self, table: Multiples, terms: &[Term]) -> G1Projective {
        sum::<B::Base, _, ROW_WINDOW>(table, terms)
    }

    fn multiples_g1(&self, bases: &[G1Affine], window: usize) -> Vec<Limbs> {
        multiples::<B::Base, _>(bases, window).into_flattened()
    }

    fn multiples_g2(&self, bases: &[G2Affine], window: usize) -> Vec<Limbs> {
        let points = multiples::<Pair<B::Base>, _>(bases, window);
        points.into_flattened().into_flattened()
    }

    fn decode_g1(&self, [x, y]: [Limbs; 2]) -> G1Affine {
        G1Affine::new_unchecked(B::Base::decode(x), B::Base::decode(y))
    }

    fn scale(&self, products: &mut [Product]) {
        scale::<B::Base>(products);
    }

    fn slopes(&self, rows: &[Fr]) -> Slopes {
        self.0.slopes(rows)
    }

    fn row_scalars(&self, slopes: [&Slopes; 2], weights: &[RowWeights]) -> Vec<Term> {
        self.0.scalars(slopes, weights)
    }
}

fn sum<L: Lanes, C: SWCurveConfig<BaseField = L::Element>, const WINDOW: usize>(
    table: Multiples,
    terms: &[Term],
) -> Projective<C> {
    let table = Table::<L, WINDOW> {
        rows: table.rows,
        points: bytemuck::cast_slice(table.coordinates),
    };
    table.sum(terms.iter().copied())
}
