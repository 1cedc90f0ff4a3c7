//! The layout of a file of multiples, which processes map and share.
//!
//! It has some sections, and then the identity of what they were made from. A section has the row of
//! each base, then the rows' points, and then a CRC-32 for each base. A process checks a base when it
//! first reads it, so one that makes a single proof touches only a part of the file.

use std::{
    fs::{self, File},
    io::{self, Write},
    ops::Range,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::SystemTime,
};

use ark_bn254::G1Affine;
use ark_ec::AffineRepr;
use memmap2::Mmap;
use rayon::prelude::*;
use zkmcp_circuits::{DOMAIN, Digest, VARIABLES};

use crate::{
    arithmetic::{Arithmetic, Multiples, ROW_WINDOW, VARIABLE_WINDOW},
    error::ProverError,
    lanes::Limbs,
    msm::{NO_ROW, digits},
    pace::Pace,
};

/// The bases of A, B and L: one for each variable, and one for B's blinding.
const BASES: usize = VARIABLES + 1;

/// The bases whose multiples are made together. A few at a time keep a wrapper that has to build small.
const BATCH: usize = 128;
const STEP: usize = 4 * BATCH;

#[derive(Clone, Copy)]
pub(crate) enum Shape {
    VariablesG1,
    VariablesG2,
    Rows,
}

impl Shape {
    fn bases(self) -> usize {
        match self {
            Self::VariablesG1 | Self::VariablesG2 => BASES,
            Self::Rows => DOMAIN,
        }
    }

    /// The length of the list of rows, and of that of checksums. The points start on a cache line.
    fn padded(self) -> usize {
        self.bases().next_multiple_of(64 / size_of::<u32>())
    }

    /// How many field elements the points of one base take.
    fn row_length(self) -> usize {
        match self {
            Self::VariablesG1 => 2 * digits(VARIABLE_WINDOW),
            Self::VariablesG2 => 4 * digits(VARIABLE_WINDOW),
            Self::Rows => 2 * digits(ROW_WINDOW),
        }
    }

    /// The bytes of a file with only this section, if no base is at infinity.
    pub(crate) fn largest_file(self) -> usize {
        let per_base = 2 * size_of::<u32>() + self.row_length() * size_of::<Limbs>();
        self.padded() * per_base + size_of::<Digest>()
    }
}

/// It starts from the base's index, so that a base that is given another's row is noticed too.
fn checksum(base: usize, coordinates: &[Limbs]) -> u32 {
    let mut checksum = crc32fast::Hasher::new_with_initial(!(base as u32));
    checksum.update(bytemuck::cast_slice(coordinates));
    checksum.finalize()
}

/// `multiples` is the kernel's way to make the rows of some bases.
pub(crate) fn write_section<P: AffineRepr>(
    out: &mut dyn Write,
    shape: Shape,
    bases: &[P],
    multiples: &(dyn Fn(&[P]) -> Vec<Limbs> + Sync),
    pace: &Pace,
) -> io::Result<()> {
    let (indices, finite): (Vec<usize>, Vec<P>) = (0..)
        .zip(bases.iter().copied())
        .filter(|(_, base)| !base.is_zero())
        .unzip();
    let mut rows = vec![NO_ROW; shape.padded()];
    for (row, base) in (0..).zip(&indices) {
        if let Some(entry) = rows.get_mut(*base) {
            *entry = row;
        }
    }
    out.write_all(bytemuck::cast_slice(&rows))?;

    let mut checksums: Vec<_> = (0..rows.len()).map(|base| checksum(base, &[])).collect();
    let mut indices = indices.into_iter();
    for step in finite.chunks(STEP) {
        let pieces: Vec<_> = pace.step(|| step.par_chunks(BATCH).map(multiples).collect());
        for piece in pieces {
            for (row, base) in piece.chunks(shape.row_length()).zip(&mut indices) {
                if let Some(entry) = checksums.get_mut(base) {
                    *entry = checksum(base, row);
                }
            }
            out.write_all(bytemuck::cast_slice(&piece))?;
        }
    }
    out.write_all(bytemuck::cast_slice(&checksums))
}

pub(crate) struct TableFile {
    map: Mmap,
    sections: Vec<Section>,
    /// `None` for a table that is only in this process's memory.
    source: Option<Source>,
    damaged: AtomicBool,
}

/// The ranges are of the file's bytes.
struct Section {
    shape: Shape,
    rows: Range<usize>,
    points: Range<usize>,
    checksums: Range<usize>,
    checked: Vec<AtomicBool>,
}

struct Source {
    path: PathBuf,
    file: File,
    stamp: Stamp,
}

type Stamp = (u64, SystemTime);

fn stamp(metadata: io::Result<fs::Metadata>) -> Option<Stamp> {
    let metadata = metadata.ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

fn view<'a, T: bytemuck::Pod>(map: &'a [u8], bytes: &Range<usize>) -> Option<&'a [T]> {
    bytemuck::try_cast_slice(map.get(bytes.clone())?).ok()
}

impl TableFile {
    /// `None` unless the file has sections of these shapes, and was made with this `identity`.
    pub(crate) fn open(path: &Path, shapes: &[Shape], identity: Digest) -> Option<Self> {
        let file = File::open(path).ok()?;
        let stamp = stamp(file.metadata())?;
        #[expect(unsafe_code, reason = "a memory map")]
        // SAFETY: zkmcp replaces this file by renaming, and never writes to it in place. Should
        // something else do so, the bytes are only read as integers, for which any value is valid,
        // and every index taken from them is checked. Truncation while a proof is being made ends
        // the process with SIGBUS, which allows no call.
        let map = unsafe { Mmap::map(&file) }.ok()?;
        let path = path.into();
        Some(Self {
            source: Some(Source { path, file, stamp }),
            ..Self::in_memory(map, shapes, identity)?
        })
    }

    pub(crate) fn in_memory(map: Mmap, shapes: &[Shape], identity: Digest) -> Option<Self> {
        let mut end = 0;
        let mut take = |bytes: usize| {
            end += bytes;
            end - bytes..end
        };
        let mut sections = Vec::new();
        for &shape in shapes {
            let rows = take(shape.padded() * size_of::<u32>());
            let finite = view::<u32>(&map, &rows)?
                .iter()
                .filter(|row| **row != NO_ROW);
            sections.push(Section {
                shape,
                points: take(finite.count() * shape.row_length() * size_of::<Limbs>()),
                checksums: take(rows.len()),
                checked: (0..shape.bases()).map(|_| AtomicBool::new(false)).collect(),
                rows,
            });
        }
        (*map.get(take(identity.0.len()))? == identity.0).then(|| Self {
            map,
            sections,
            source: None,
            damaged: AtomicBool::new(false),
        })
    }

    pub(crate) fn is_in_memory(&self) -> bool {
        self.source.is_none()
    }

    /// False once damage has been found, or the file has been written to.
    pub(crate) fn is_intact(&self) -> bool {
        let untouched = |source: &Source| stamp(source.file.metadata()) == Some(source.stamp);
        !self.damaged.load(Relaxed) && self.source.as_ref().is_none_or(untouched)
    }

    /// A section, of which these bases may be read. A damaged file is removed, to be made again.
    pub(crate) fn read(
        &self,
        section: usize,
        bases: impl Iterator<Item = usize>,
    ) -> Result<Multiples<'_>, ProverError> {
        self.checked(section, bases).ok_or_else(|| {
            self.damaged.store(true, Relaxed);
            // Another process may have put a good one in its place.
            if let Some(source) = &self.source
                && stamp(source.path.metadata()) == stamp(source.file.metadata())
            {
                _ = fs::remove_file(&source.path);
            }
            ProverError::Damaged
        })
    }

    /// Checks every base now.
    pub(crate) fn read_all(&self) -> Result<(), ProverError> {
        let sections = self.sections.par_iter().enumerate();
        sections.try_for_each(|(at, section)| self.read(at, 0..section.shape.bases()).map(drop))
    }

    /// The bases of a section in G1, which are the first points of their rows.
    pub(crate) fn bases(
        &self,
        section: usize,
        arithmetic: &dyn Arithmetic,
    ) -> Result<Vec<G1Affine>, ProverError> {
        let shape = self
            .sections
            .get(section)
            .ok_or(ProverError::Damaged)?
            .shape;
        let table = self.read(section, 0..shape.bases())?;
        let base = |base| match row_of(table, shape, base).and_then(<[_]>::first_chunk) {
            Some(coordinates) => arithmetic.decode_g1(*coordinates),
            None => G1Affine::identity(),
        };
        Ok((0..shape.bases()).map(base).collect())
    }

    fn checked(&self, section: usize, bases: impl Iterator<Item = usize>) -> Option<Multiples<'_>> {
        let section = self.sections.get(section)?;
        let checksums: &[u32] = view(&self.map, &section.checksums)?;
        let table = Multiples {
            rows: view(&self.map, &section.rows)?,
            coordinates: view(&self.map, &section.points)?,
        };
        for base in bases {
            let checked = section.checked.get(base)?;
            if !checked.load(Relaxed) {
                if checksum(base, row_of(table, section.shape, base)?) != *checksums.get(base)? {
                    return None;
                }
                checked.store(true, Relaxed);
            }
        }
        Some(table)
    }
}

/// It is empty for a base at infinity.
fn row_of<'a>(table: Multiples<'a>, shape: Shape, base: usize) -> Option<&'a [Limbs]> {
    match *table.rows.get(base)? {
        NO_ROW => Some(&[]),
        row => table
            .coordinates
            .chunks(shape.row_length())
            .nth(row as usize),
    }
}
