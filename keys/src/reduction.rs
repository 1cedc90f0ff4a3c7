//! The reduction from constraints to a QAP that snarkjs uses.
//!
//! `A·B - C` vanishes on the domain, which is the even points of a domain twice its size. So its
//! values at the odd points fix it, and the key holds the Lagrange basis of those points over δ.
//! The prover never divides by the vanishing polynomial.

use ark_ff::PrimeField;
use ark_groth16::r1cs_to_qap::{LibsnarkReduction, R1CSToQAP, evaluate_constraint};
use ark_poly::EvaluationDomain;
use ark_relations::gr1cs::{ConstraintSystemRef, Matrix, SynthesisError};
use rayon::prelude::*;

pub struct SnarkjsReduction;

fn domain<F: PrimeField, D: EvaluationDomain<F>>(size: usize) -> Result<D, SynthesisError> {
    D::new(size).ok_or(SynthesisError::PolynomialDegreeTooLarge)
}

impl R1CSToQAP for SnarkjsReduction {
    fn instance_map_with_evaluation<F: PrimeField, D: EvaluationDomain<F>>(
        system: ConstraintSystemRef<F>,
        point: &F,
    ) -> Result<(Vec<F>, Vec<F>, Vec<F>, F, usize, usize), SynthesisError> {
        LibsnarkReduction::instance_map_with_evaluation::<F, D>(system, point)
    }

    fn witness_map_from_matrices<F: PrimeField, D: EvaluationDomain<F>>(
        matrices: &[Matrix<F>],
        inputs: usize,
        constraints: usize,
        variables: &[F],
    ) -> Result<Vec<F>, SynthesisError> {
        let [a, b, _] = matrices else {
            return Err(SynthesisError::Unsatisfiable);
        };
        let even: D = domain(constraints + inputs)?;
        let shift = domain::<F, D>(2 * even.size())?.group_gen();
        let odd = even
            .get_coset(shift)
            .ok_or(SynthesisError::PolynomialDegreeTooLarge)?;

        let rows = |matrix: &Matrix<F>| {
            matrix
                .par_iter()
                .map(|row| evaluate_constraint(row, variables))
                .collect()
        };
        let mut a: Vec<F> = rows(a);
        let b: Vec<F> = rows(b);
        let c = a.iter().zip(&b).map(|(a, b)| *a * b).collect();
        a.extend(variables.iter().take(inputs));
        let [a, b, c] = [a, b, c].map(|mut values| {
            even.ifft_in_place(&mut values);
            odd.fft_in_place(&mut values);
            values
        });
        Ok(a.into_par_iter()
            .zip(b)
            .zip(c)
            .map(|((a, b), c)| a * b - c)
            .collect())
    }

    fn h_query_scalars<F: PrimeField, D: EvaluationDomain<F>>(
        max_power: usize,
        point: F,
        _vanishing: F,
        delta_inverse: F,
    ) -> Result<Vec<F>, SynthesisError> {
        let basis = domain::<F, D>(2 * (max_power + 1))?.evaluate_all_lagrange_coefficients(point);
        Ok(basis
            .into_iter()
            .skip(1)
            .step_by(2)
            .map(|value| value * delta_inverse)
            .collect())
    }
}
