//! The quotient's share of a proof, `H = [(A·B - C)(τ)/δ]`, from the rows that matter.
//!
//! Let `a`, `b` and `c = a∘b` be the rows' values on the domain `ω^i` of size `n`, where `Z = X^n - 1`
//! vanishes. Let `D` map the values of a polynomial `f` to its *slopes*, the values of `X·f'(X)/n`, and
//! let `G_i = [L_i(τ)·Z(τ)/δ]`. On the domain the quotient is a ratio of derivatives, so
//!
//! ```text
//! H = Σ (Da∘b + a∘Db)_i·G_i - Σ c_i·K_i                          where K = Dᵀ·G
//! ```
//!
//! The second sum is linear in the witness, so the tables fold it into the points of L. The first takes
//! four FFTs, and has no term for a row that is zero.
//!
//! Now fix the rows `a'` and `b'` of some *reference* witness. The first sum is
//!
//! ```text
//! Σ (Da∘(b - b') + (a - a')∘Db)_i·G_i + Σ a_i·U_i + Σ b_i·V_i    where U = Dᵀ(b'∘G), V = Dᵀ(a'∘G)
//! ```
//!
//! A cached quotient folds the linear sums over `U` and `V` into points of L of its own. What is left has
//! terms only for the rows that differ from the reference. Either way `H` is the same point.

use ark_bn254::{Fr, G1Projective};
use ark_ff::AdditiveGroup;
use rayon::prelude::*;
use zkmcp_circuits::Assignment;

use crate::{error::ProverError, slopes::RowWeights, tables::Tables};

/// A thread's share has its own buckets to sum, which fewer rows would not repay.
const FEWEST_ROWS_FOR_A_THREAD: usize = 1500;

/// The rows of `assignment`, less those of a `reference`, wherever that leaves anything.
pub(crate) fn weights(assignment: &Assignment, reference: Option<&Assignment>) -> Vec<RowWeights> {
    let value = |rows: &[Fr], row: usize| rows.get(row).copied().unwrap_or(Fr::ZERO);
    let (other_a, other_b) = reference.map_or((&[][..], &[][..]), |other| (&other.a, &other.b));
    let differences = (0..assignment.a.len()).map(|row| RowWeights {
        row,
        a: value(&assignment.a, row) - value(other_a, row),
        b: value(&assignment.b, row) - value(other_b, row),
    });
    let mut weights = Vec::with_capacity(differences.len());
    weights.extend(differences.filter(|weights| weights.a != Fr::ZERO || weights.b != Fr::ZERO));
    weights
}

/// `Σ (Da·weights.b + weights.a·Db)_i·G_i`, with the slopes of `assignment`.
pub(crate) fn sum(
    tables: &Tables,
    assignment: &Assignment,
    weights: &[RowWeights],
) -> Result<G1Projective, ProverError> {
    let arithmetic = &*tables.arithmetic;
    let (da, db) = rayon::join(
        || arithmetic.slopes(&assignment.a),
        || arithmetic.slopes(&assignment.b),
    );
    let shares = (weights.len() / FEWEST_ROWS_FOR_A_THREAD).clamp(1, rayon::current_num_threads());
    weights
        .par_chunks(weights.len().div_ceil(shares).max(1))
        .map(|share| tables.sum_g(&arithmetic.row_scalars([&da, &db], share)))
        .sum()
}
