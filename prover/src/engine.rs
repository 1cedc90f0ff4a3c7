//! The Groth16 prover. `docs/performance.md` says why it is fast, and why it is zero-knowledge.

use std::{
    collections::VecDeque,
    path::Path,
    sync::{Arc, Mutex, PoisonError},
};

use ark_bn254::{Bn254, Fr, G1Projective, G2Projective, g2};
use ark_ec::{CurveGroup, scalar_mul::glv::GLVConfig};
use ark_ff::{AdditiveGroup, Field, PrimeField, UniformRand};
use ark_serialize::CanonicalSerialize;
use rand::rngs::OsRng;
use zeroize::Zeroize;
use zkmcp_circuits::{Assignment, CIRCUIT_ID, Digest, Element, Matrices, PublicInputs, Witness};
use zkmcp_keys::ProvingKey;

use crate::{
    error::ProverError,
    lanes::{Backend, portable::Portable},
    quotient::Quotient,
    tables::{BASES, Progress, Tables},
    turn::{BUILDERS_PATIENCE, turn_to_build},
};

#[cfg(target_arch = "x86_64")]
use crate::lanes::{avx2::Avx2, avx512::Avx512, ifma::Ifma, vector::Radix};

/// How many rules' last witnesses are kept, at a quarter of a megabyte each.
const KEPT_RULES: usize = 16;

/// It is not generic, or the kernels would be compiled in the calling crate, at its level of optimization.
type KeySource<'a> = &'a mut dyn FnMut() -> Result<ProvingKey, ProverError>;

pub type ProofBytes = [u8; 128];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "x86_64")]
    Ifma,
}

impl Kernel {
    /// The kernels that this processor can run, the fastest first.
    pub fn available() -> Vec<Self> {
        let kernels = [
            #[cfg(target_arch = "x86_64")]
            Ifma::is_supported().then_some(Self::Ifma),
            #[cfg(target_arch = "x86_64")]
            Avx512::is_supported().then_some(Self::Avx512),
            #[cfg(target_arch = "x86_64")]
            Avx2::is_supported().then_some(Self::Avx2),
            Some(Self::Portable),
        ];
        kernels.into_iter().flatten().collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => "avx512",
            #[cfg(target_arch = "x86_64")]
            Self::Ifma => "avx512-ifma",
        }
    }
}

trait Prove: Send + Sync {
    fn prove(&self, public: &PublicInputs, witness: &Witness) -> Option<ProofBytes>;
    fn is_intact(&self) -> bool;
}

/// A prover for one key.
pub struct Engine(Box<dyn Prove>);

impl Engine {
    /// Maps the tables in `folder` for the key whose fingerprint is `key_id`. If they are not there,
    /// whole, it asks for the `key` and builds them.
    pub fn open(
        kernel: Kernel,
        folder: &Path,
        key_id: Digest,
        key: KeySource,
        progress: Progress,
    ) -> Result<Self, ProverError> {
        let path = folder.join(format!("tables-{}.bin", kernel.name()));
        let identity = Digest::labelled(
            "tables",
            &[
                CIRCUIT_ID.as_bytes(),
                &key_id.0,
                kernel.name().as_bytes(),
                &1u32.to_ne_bytes(),
            ],
        );
        Ok(Self(match kernel {
            Kernel::Portable => Box::new(Fast::<Portable>::open(&path, identity, key, progress)?),
            #[cfg(target_arch = "x86_64")]
            Kernel::Avx2 => Box::new(Fast::<Avx2>::open(&path, identity, key, progress)?),
            #[cfg(target_arch = "x86_64")]
            Kernel::Avx512 => Box::new(Fast::<Avx512>::open(&path, identity, key, progress)?),
            #[cfg(target_arch = "x86_64")]
            Kernel::Ifma => Box::new(Fast::<Ifma>::open(&path, identity, key, progress)?),
        }))
    }

    /// The proof verifies only if the statement holds. It uses the current rayon pool.
    pub fn prove(
        &self,
        public: &PublicInputs,
        witness: &Witness,
    ) -> Result<ProofBytes, ProverError> {
        self.0.prove(public, witness).ok_or(ProverError::Proof)
    }

    /// False once the tables have been written to; then open them again.
    pub fn is_intact(&self) -> bool {
        self.0.is_intact()
    }
}

/// A witness and its three sums. The sums are linear in it, so the next proof pays only for the
/// variables that differ: not for the rule, its path, or the padding.
struct Sums {
    rule: Element,
    scalars: Vec<Fr>,
    a: G1Projective,
    b: G2Projective,
    l: G1Projective,
}

impl Drop for Sums {
    fn drop(&mut self) {
        self.scalars.iter_mut().for_each(Zeroize::zeroize);
    }
}

struct Fast<B: Backend> {
    tables: Tables<B>,
    quotient: Quotient<B::Scalar>,
    /// The latest first.
    kept: Mutex<VecDeque<Arc<Sums>>>,
}

impl<B: Backend> Fast<B> {
    fn open(
        path: &Path,
        identity: Digest,
        key: KeySource,
        progress: Progress,
    ) -> Result<Self, ProverError> {
        let tables = match Tables::open(path, identity) {
            Some(tables) => tables,
            None => {
                let turn = turn_to_build(path, BUILDERS_PATIENCE)?;
                if Tables::<B>::open(path, identity).is_none() {
                    Tables::<B>::build(path, &turn.partial, identity, &key()?, progress)?;
                }
                Tables::open(path, identity).ok_or_else(|| {
                    std::io::Error::other("they were damaged as soon as they were written")
                })?
            }
        };
        Ok(Self {
            tables,
            quotient: Quotient::new().ok_or(ProverError::Proof)?,
            kept: Mutex::default(),
        })
    }

    /// The last witness of this rule, or else of any rule: they share the padding and some of the tree.
    fn nearest(&self, rule: Element) -> Arc<Sums> {
        let kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        let nothing = || Sums {
            rule,
            scalars: vec![Fr::ZERO; BASES],
            a: G1Projective::ZERO,
            b: G2Projective::ZERO,
            l: G1Projective::ZERO,
        };
        kept.iter()
            .find(|sums| sums.rule == rule)
            .or(kept.front())
            .cloned()
            .unwrap_or_else(|| Arc::new(nothing()))
    }

    fn keep(&self, sums: Sums) {
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        kept.retain(|other| other.rule != sums.rule);
        kept.push_front(Arc::new(sums));
        kept.truncate(KEPT_RULES);
    }
}

impl<B: Backend> Prove for Fast<B> {
    /// With `(A, B, C)` the proof that has no blinding, and fresh `r` and `s`, this gives
    /// `(A/r, r·(B + s·δ), C + s·A)`. That needs no copy of B in G1.
    fn prove(&self, public: &PublicInputs, witness: &Witness) -> Option<ProofBytes> {
        let tables = self.tables.sections()?;
        let [r, s] = [(); 2].map(|()| Fr::rand(&mut OsRng));
        let r_inverse = r.inverse()?;
        let Assignment {
            variables: mut scalars,
            a: mut a_rows,
            b: b_rows,
        } = Assignment::new(public, witness);
        a_rows.extend(scalars.iter().take(Matrices::INSTANCE));
        scalars.push(s);

        let quotient = || tables.h.sum(self.quotient.scalars(&a_rows, &b_rows));
        let blinded = || {
            let last = self.nearest(witness.rule_salt);
            let changed = scalars
                .iter()
                .zip(&last.scalars)
                .enumerate()
                .filter(|(_, (new, old))| new != old);
            let changes: Vec<_> = changed
                .map(|(base, (new, old))| (base, (*new - old).into_bigint()))
                .collect();
            let changes = || changes.iter().copied();
            let (b, (a, l)) = rayon::join(
                || last.b + tables.b.sum(changes()),
                || {
                    rayon::join(
                        || last.a + tables.a.sum(changes()),
                        || last.l + tables.l.sum(changes()),
                    )
                },
            );
            self.keep(Sums {
                rule: witness.rule_salt,
                scalars,
                a,
                b,
                l,
            });
            (
                (a * r_inverse).into_affine(),
                g2::Config::glv_mul_projective(b, r).into_affine(),
                l + a * s,
            )
        };
        let (h, (a, b, c)) = rayon::join(quotient, blinded);
        to_bytes(&ark_groth16::Proof {
            a,
            b,
            c: (c + h).into_affine(),
        })
    }

    fn is_intact(&self) -> bool {
        self.tables.is_intact()
    }
}

pub(crate) fn to_bytes(proof: &ark_groth16::Proof<Bn254>) -> Option<ProofBytes> {
    let mut bytes = [0; 128];
    proof.serialize_compressed(bytes.as_mut_slice()).ok()?;
    Some(bytes)
}
