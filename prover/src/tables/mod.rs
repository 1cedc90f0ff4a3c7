//! The precomputed multiples of a proving key's points.
//!
//! They are a cache. If the file is missing, cut short, damaged or made for another key it is built
//! again, and no content of it can allow a call. Whoever can write it can spoil chosen proofs, and so
//! learn bits of a rule.

mod file;
mod turn;
mod workshop;

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use ark_bn254::{G1Affine, G1Projective, G2Projective};
use ark_ec::CurveGroup;
pub(crate) use file::{Shape, TableFile, write_section};
use turn::{BUILDERS_PATIENCE, turn_to_build};
pub(crate) use workshop::Workshop;
use zkmcp_circuits::{CIRCUIT_ID, Digest, Matrices};
use zkmcp_keys::ProvingKey;

use crate::{
    arithmetic::{Arithmetic, Multiples, ROW_WINDOW, VARIABLE_WINDOW},
    error::ProverError,
    kernel::Kernel,
    pace::Pace,
    slopes::Term,
};

/// Of every file that the prover caches. Count it up when a layout changes, or what a point means.
pub(crate) const FORMAT: u32 = 2;

/// Steps done, and steps in all.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// It is not generic, or the kernels would be compiled in the calling crate, at its level of optimization.
pub(crate) type KeySource<'a> = &'a mut dyn FnMut() -> Result<ProvingKey, ProverError>;

/// The sections, in the file's order. `L` has `-K` folded in, and `G` stands in for the key's H points.
#[derive(Clone, Copy)]
pub(crate) enum Points {
    A,
    B,
    L,
    G,
}

const SHAPES: [Shape; 4] = [
    Shape::VariablesG1,
    Shape::VariablesG2,
    Shape::VariablesG1,
    Shape::Rows,
];

pub(crate) struct Tables {
    pub(crate) file: TableFile,
    pub(crate) arithmetic: Arc<dyn Arithmetic>,
    pub(crate) kernel: Kernel,
    pub(crate) key_id: Digest,
}

fn path(folder: &Path, kernel: Kernel) -> PathBuf {
    folder.join(format!("tables-{}.bin", kernel.name()))
}

/// The format is in the machine's byte order, as the points are.
fn identity(kernel: Kernel, key_id: Digest) -> Digest {
    let parts = [
        CIRCUIT_ID.as_bytes(),
        &key_id.0,
        kernel.name().as_bytes(),
        &FORMAT.to_ne_bytes(),
    ];
    Digest::labelled("tables", &parts)
}

impl Tables {
    pub(crate) fn open(kernel: Kernel, folder: &Path, key_id: Digest) -> Option<Self> {
        Some(Self {
            file: TableFile::open(&path(folder, kernel), &SHAPES, identity(kernel, key_id))?,
            arithmetic: kernel.arithmetic(),
            kernel,
            key_id,
        })
    }

    pub(crate) fn open_or_build(
        kernel: Kernel,
        folder: &Path,
        key_id: Digest,
        key: KeySource,
        progress: Progress,
    ) -> Result<Self, ProverError> {
        if let Some(tables) = Self::open(kernel, folder, key_id) {
            return Ok(tables);
        }
        let path = path(folder, kernel);
        let turn = turn_to_build(&path, BUILDERS_PATIENCE)?;
        if let Some(tables) = Self::open(kernel, folder, key_id) {
            return Ok(tables);
        }
        let key = key()?;
        let written = File::create(&turn.partial).and_then(|mut file| {
            write_sections(&mut file, &*kernel.arithmetic(), key, progress)?;
            file.write_all(&identity(kernel, key_id).0)?;
            fs::rename(&turn.partial, &path)
        });
        written.inspect_err(|_| _ = fs::remove_file(&turn.partial))?;
        Self::open(kernel, folder, key_id).ok_or(ProverError::Damaged)
    }

    pub(crate) fn identity(&self) -> Digest {
        identity(self.kernel, self.key_id)
    }

    /// What is computed from the tables is kept only if nothing wrote to them meanwhile.
    pub(crate) fn still_intact(&self) -> Result<(), ProverError> {
        self.file
            .is_intact()
            .then_some(())
            .ok_or(ProverError::Damaged)
    }

    pub(crate) fn sum_a(&self, terms: &[Term]) -> Result<G1Projective, ProverError> {
        Ok(self
            .arithmetic
            .sum_variables_g1(self.read(Points::A, terms)?, terms))
    }

    pub(crate) fn sum_b(&self, terms: &[Term]) -> Result<G2Projective, ProverError> {
        Ok(self
            .arithmetic
            .sum_variables_g2(self.read(Points::B, terms)?, terms))
    }

    pub(crate) fn sum_l(&self, terms: &[Term]) -> Result<G1Projective, ProverError> {
        Ok(self
            .arithmetic
            .sum_variables_g1(self.read(Points::L, terms)?, terms))
    }

    pub(crate) fn sum_g(&self, terms: &[Term]) -> Result<G1Projective, ProverError> {
        Ok(self
            .arithmetic
            .sum_rows(self.read(Points::G, terms)?, terms))
    }

    /// Of a section in G1.
    pub(crate) fn bases(&self, points: Points) -> Result<Vec<G1Affine>, ProverError> {
        self.file.bases(points as usize, &*self.arithmetic)
    }

    fn read(&self, points: Points, terms: &[Term]) -> Result<Multiples<'_>, ProverError> {
        self.file
            .read(points as usize, terms.iter().map(|(base, _)| *base))
    }
}

fn write_sections(
    out: &mut dyn Write,
    arithmetic: &dyn Arithmetic,
    key: ProvingKey,
    progress: Progress,
) -> io::Result<()> {
    const STEPS: u64 = 5;
    let pace = &Pace::Now;
    let of_variables = |bases: &[G1Affine]| arithmetic.multiples_g1(bases, VARIABLE_WINDOW);
    progress(0, STEPS);

    // Variable 0 is always 1, so alpha and beta ride on its bases.
    let mut a = key.a_query;
    if let Some(base) = a.first_mut() {
        *base = (*base + key.vk.alpha_g1).into_affine();
    }
    write_section(out, Shape::VariablesG1, &a, &of_variables, pace)?;
    progress(1, STEPS);

    let mut b = key.b_g2_query;
    if let Some(base) = b.first_mut() {
        *base = (*base + key.vk.beta_g2).into_affine();
    }
    b.push(key.vk.delta_g2);
    let in_g2 = |bases: &[_]| arithmetic.multiples_g2(bases, VARIABLE_WINDOW);
    write_section(out, Shape::VariablesG2, &b, &in_g2, pace)?;
    progress(2, STEPS);

    let workshop = Workshop { arithmetic, pace };
    let [g, minus_k] = workshop.row_points(&key.h_query);
    progress(3, STEPS);

    let l = [
        &[G1Affine::identity(); Matrices::INSTANCE],
        &key.l_query[..],
    ]
    .concat();
    let l = workshop.fold([&[], &[], &minus_k], |_| true, &l);
    write_section(out, Shape::VariablesG1, &l, &of_variables, pace)?;
    progress(4, STEPS);

    let of_rows = |bases: &[G1Affine]| arithmetic.multiples_g1(bases, ROW_WINDOW);
    write_section(out, Shape::Rows, &g, &of_rows, pace)?;
    progress(STEPS, STEPS);
    Ok(())
}
