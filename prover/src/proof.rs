//! One proof, from its rule's baseline.

use ark_bn254::{Bn254, Fr, G1Projective, g2};
use ark_ec::{CurveGroup, scalar_mul::glv::GLVConfig};
use ark_ff::{Field, PrimeField, UniformRand};
use ark_groth16::Proof;
use ark_serialize::CanonicalSerialize;
use rand::rngs::OsRng;
use zkmcp_circuits::{Assignment, PublicInputs, VARIABLES, Witness};

use crate::{
    caches::{Baseline, Shortcut, changes},
    error::ProverError,
    quotient,
    tables::Tables,
};

pub type ProofBytes = [u8; 128];

/// The base of B after the variables', which is δ.
const BLINDING_BASE: usize = VARIABLES;

/// `r` and `s`, which must be fresh for each proof.
#[derive(Clone, Copy)]
pub(crate) struct Blinding {
    pub(crate) r: Fr,
    pub(crate) s: Fr,
}

impl Blinding {
    pub(crate) fn random() -> Self {
        Self {
            r: Fr::rand(&mut OsRng),
            s: Fr::rand(&mut OsRng),
        }
    }
}

pub(crate) struct Prover<'a> {
    pub(crate) tables: &'a Tables,
    pub(crate) baseline: &'a Baseline,
    pub(crate) shortcut: Option<&'a Shortcut>,
}

impl Prover<'_> {
    /// With `(A, B, C)` the proof that has no blinding, this gives `(A/r, r·(B + s·δ), C + s·A)`. That
    /// needs no copy of B in G1. `docs/prover.md` says why it is zero-knowledge.
    pub(crate) fn prove(
        &self,
        public: &PublicInputs,
        witness: &Witness,
        Blinding { r, s }: Blinding,
    ) -> Result<Proof<Bn254>, ProverError> {
        let Self {
            tables,
            baseline,
            shortcut,
        } = *self;
        let (call, blank) = rayon::join(
            || baseline.blank.assign(public, witness),
            || baseline.blank.assignment(),
        );
        let mut changes = changes(&call, Some(&blank));
        changes.push((BLINDING_BASE, s.into_bigint()));

        let a = || {
            let a = baseline.sums.a + tables.sum_a(&changes)?;
            let r_inverse = r.inverse().ok_or(ProverError::Proof)?;
            let (a, in_c) = rayon::join(|| (a * r_inverse).into_affine(), || a * s);
            Ok::<_, ProverError>((a, in_c))
        };
        let b = || {
            let b = baseline.sums.b + tables.sum_b(&changes)?;
            Ok::<_, ProverError>(g2::Config::glv_mul_projective(b, r).into_affine())
        };
        let l = || match shortcut {
            Some(shortcut) => shortcut.sum_l(tables, &changes),
            None => Ok(baseline.sums.l + tables.sum_l(&changes)?),
        };
        let h = || self.quotient(&call, &blank);

        // The longest first, so that the threads end together.
        let ((h, l), (b, a)) = rayon::join(|| rayon::join(h, l), || rayon::join(b, a));
        let (a, in_c) = a?;
        Ok(Proof {
            a,
            b: b?,
            c: (h? + l? + in_c).into_affine(),
        })
    }

    fn quotient(&self, call: &Assignment, blank: &Assignment) -> Result<G1Projective, ProverError> {
        let weights = match self.shortcut {
            None => quotient::weights(call, None),
            Some(shortcut) if shortcut.is_own(self.baseline) => {
                quotient::weights(call, Some(blank))
            }
            Some(shortcut) => quotient::weights(call, Some(&shortcut.quotient.reference())),
        };
        quotient::sum(self.tables, call, &weights)
    }
}

pub(crate) fn to_bytes(proof: &Proof<Bn254>) -> Option<ProofBytes> {
    let mut bytes = [0; 128];
    proof.serialize_compressed(bytes.as_mut_slice()).ok()?;
    Some(bytes)
}
