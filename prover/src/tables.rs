//! The file of precomputed multiples of a proving key, which every process maps.
//!
//! It is a cache. If it is missing, cut short, damaged or made for another key it is built again,
//! and no content of it can allow a call. Whoever can write it can spoil chosen proofs, and so learn
//! bits of a rule.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    marker::PhantomData,
    path::Path,
    time::SystemTime,
};

use ark_ec::{
    AffineRepr, CurveGroup,
    short_weierstrass::{Affine, SWCurveConfig},
};
use memmap2::Mmap;
use rayon::prelude::*;
use zkmcp_circuits::{DOMAIN, Digest, Matrices, VARIABLES};
use zkmcp_keys::ProvingKey;

use crate::{
    lanes::{Backend, Lanes, Pair},
    msm::{NO_ROW, Table, digits, multiples},
};

/// All 8,192 scalars of H change with each proof, so it has many buckets. Of the others only a few
/// hundred do.
const H_WINDOW: usize = 15;
const WINDOW: usize = 10;

/// The bases of A, B and L: one for each variable, and one for B's blinding.
pub(crate) const BASES: usize = VARIABLES + 1;

/// Bases done, and bases in all.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// Four sections, each its rows, padded to a cache line, and then its points. Then the identity of
/// what they were made from, and a CRC-32 of all that.
pub(crate) struct Tables<B> {
    file: File,
    stamp: (u64, SystemTime),
    map: Mmap,
    backend: PhantomData<fn() -> B>,
}

pub(crate) struct Sections<'a, B: Backend> {
    pub(crate) a: Table<'a, B::Base, WINDOW>,
    pub(crate) b: Table<'a, Pair<B::Base>, WINDOW>,
    pub(crate) l: Table<'a, B::Base, WINDOW>,
    pub(crate) h: Table<'a, B::Base, H_WINDOW>,
}

fn stamp(file: &File) -> io::Result<(u64, SystemTime)> {
    let metadata = file.metadata()?;
    Ok((metadata.len(), metadata.modified()?))
}

impl<B: Backend> Tables<B> {
    /// `None` unless the file is whole and was made with this `identity`.
    pub(crate) fn open(path: &Path, identity: Digest) -> Option<Self> {
        let file = File::open(path).ok()?;
        let stamp = stamp(&file).ok()?;
        #[expect(unsafe_code, reason = "a memory map")]
        // SAFETY: zkmcp replaces this file by renaming, and never writes to it in place. Should
        // something else do so, the bytes are only read as integers, for which any value is valid,
        // and every index taken from them is checked. Truncation while a proof is being made ends
        // the process with SIGBUS, which allows no call.
        let map = unsafe { Mmap::map(&file) }.ok()?;
        let (checked, checksum) = map.split_last_chunk()?;
        let whole = checked.ends_with(&identity.0)
            && crc32fast::hash(checked) == u32::from_le_bytes(*checksum);
        Some(Self {
            file,
            stamp,
            map,
            backend: PhantomData,
        })
        .filter(|tables| whole && tables.sections().is_some())
    }

    /// Whether the file has been left alone since it was opened.
    pub(crate) fn is_intact(&self) -> bool {
        stamp(&self.file).is_ok_and(|now| now == self.stamp)
    }

    pub(crate) fn sections(&self) -> Option<Sections<'_, B>> {
        let mut rest = &*self.map;
        Some(Sections {
            a: section(&mut rest, BASES)?,
            b: section(&mut rest, BASES)?,
            l: section(&mut rest, BASES)?,
            h: section(&mut rest, DOMAIN)?,
        })
    }

    pub(crate) fn build(
        path: &Path,
        partial: &Path,
        identity: Digest,
        key: &ProvingKey,
        progress: Progress,
    ) -> io::Result<()> {
        // Variable 0 is always 1, so alpha and beta ride on its bases.
        let mut a = key.a_query.clone();
        let mut b = key.b_g2_query.clone();
        if let Some(base) = a.first_mut() {
            *base = (*base + key.vk.alpha_g1).into_affine();
        }
        if let Some(base) = b.first_mut() {
            *base = (*base + key.vk.beta_g2).into_affine();
        }
        a.push(Affine::identity());
        b.push(key.vk.delta_g2);
        let l = [
            &[Affine::identity(); Matrices::INSTANCE],
            &key.l_query[..],
            &[Affine::identity()],
        ]
        .concat();

        let mut writer = Writer {
            file: BufWriter::new(File::create(partial)?),
            checksum: crc32fast::Hasher::new(),
            done: 0,
            progress,
        };
        let written = (|| {
            writer.section::<B::Base, _>(&a, WINDOW)?;
            writer.section::<Pair<B::Base>, _>(&b, WINDOW)?;
            writer.section::<B::Base, _>(&l, WINDOW)?;
            writer.section::<B::Base, _>(&key.h_query, H_WINDOW)?;
            writer.write(&identity.0)?;
            writer
                .file
                .write_all(&writer.checksum.finalize().to_le_bytes())?;
            writer.file.flush()?;
            fs::rename(partial, path)
        })();
        written.inspect_err(|_| _ = fs::remove_file(partial))
    }
}

fn padded(bases: usize) -> usize {
    bases.next_multiple_of(64 / size_of::<u32>())
}

fn section<'a, L: Lanes, const WINDOW: usize>(
    rest: &mut &'a [u8],
    bases: usize,
) -> Option<Table<'a, L, WINDOW>> {
    let rows: &[u32] =
        bytemuck::try_cast_slice(rest.split_off(..padded(bases) * size_of::<u32>())?).ok()?;
    let count = rows.iter().filter(|row| **row != NO_ROW).count() * digits(WINDOW);
    Some(Table {
        rows,
        points: bytemuck::try_cast_slice(rest.split_off(..count * size_of::<[L::Words; 2]>())?)
            .ok()?,
    })
}

struct Writer<'a> {
    file: BufWriter<File>,
    checksum: crc32fast::Hasher,
    done: usize,
    progress: Progress<'a>,
}

impl Writer<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.checksum.update(bytes);
        self.file.write_all(bytes)
    }

    /// A few hundred bases at a time, so that a wrapper that has to build stays small.
    fn section<L: Lanes, C: SWCurveConfig<BaseField = L::Element>>(
        &mut self,
        bases: &[Affine<C>],
        window: usize,
    ) -> io::Result<()> {
        let mut next = 0..;
        let mut rows: Vec<u32> = bases
            .iter()
            .map(|base| if base.is_zero() { None } else { next.next() }.unwrap_or(NO_ROW))
            .collect();
        rows.resize(padded(bases.len()), NO_ROW);
        self.write(bytemuck::cast_slice(&rows))?;
        for step in bases.chunks(256) {
            let finite: Vec<_> = step
                .iter()
                .filter(|base| !base.is_zero())
                .copied()
                .collect();
            let pieces: Vec<_> = finite
                .par_chunks(32)
                .map(|bases| multiples::<L, C>(bases, window))
                .collect();
            pieces
                .iter()
                .try_for_each(|points| self.write(bytemuck::cast_slice(points)))?;
            self.done += step.len();
            (self.progress)(self.done as u64, (3 * BASES + DOMAIN) as u64);
        }
        Ok(())
    }
}
