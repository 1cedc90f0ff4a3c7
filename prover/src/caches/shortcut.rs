//! A cached quotient: the points of L with the `U` and `V` of one rule folded in, as `quotient.rs` explains.
//!
//! Its own rule is left with only the rows that a check changes. Another rule of the policy can borrow
//! it, and is spared the rows that the two share: the padding, the top of the tree, and unused slots.

use std::{
    fs,
    io::{self, Write},
    sync::Arc,
};

use ark_bn254::{G1Affine, G1Projective};
use ark_ec::CurveGroup;
use ark_ff::BigInt;
use memmap2::MmapMut;
use zeroize::{Zeroize, Zeroizing};
use zkmcp_circuits::{Assignment, Digest, RULE_VARIABLES};

use super::{
    baseline::{Baseline, Blank},
    folder::{Folder, Kind, Turn},
};
use crate::{
    arithmetic::VARIABLE_WINDOW,
    error::ProverError,
    pace::Pace,
    quotient,
    slopes::Term,
    tables::{Points, Shape, TableFile, Tables, Workshop, write_section},
};

const SHAPE: Shape = Shape::VariablesG1;

/// Variable 0 never changes, so its base is free to hold the offset of the table's own rule.
const OFFSET_BASE: usize = 0;

/// Only these variables have a point, since a proof reads only what differs from its baseline.
fn can_change(variable: usize) -> bool {
    variable != OFFSET_BASE && !RULE_VARIABLES.contains(&variable)
}

/// It names the kernel too, in whose form the points are.
fn identity(tables: &Tables, reference: &Blank) -> Digest {
    Digest::labelled("quotient", &[&tables.identity().0, &reference.id.0])
}

pub(crate) struct CachedQuotient {
    reference: Arc<Blank>,
    pub(super) table: TableFile,
}

impl CachedQuotient {
    pub(crate) fn reference(&self) -> Assignment {
        self.reference.assignment()
    }

    fn sum(&self, tables: &Tables, terms: &[Term]) -> Result<G1Projective, ProverError> {
        let table = self.table.read(0, terms.iter().map(|(base, _)| *base))?;
        Ok(tables.arithmetic.sum_variables_g1(table, terms))
    }
}

/// A cached quotient, made ready for one rule.
#[derive(Clone)]
pub(crate) struct Shortcut {
    pub(crate) quotient: Arc<CachedQuotient>,
    /// What the baseline's sum over L would be with the cached quotient's points.
    offset: G1Projective,
}

impl Drop for Shortcut {
    fn drop(&mut self) {
        self.offset.zeroize();
    }
}

impl Shortcut {
    /// The rule's own, if some process has made it. A file that is not what its name says is removed.
    pub(super) fn load(tables: &Tables, folder: &Folder, baseline: &Baseline) -> Option<Self> {
        let identity = identity(tables, &baseline.blank);
        let path = folder.path(Kind::Quotient, identity);
        if !path.exists() {
            return None;
        }
        let Some(table) = TableFile::open(&path, &[SHAPE], identity) else {
            _ = fs::remove_file(path);
            return None;
        };
        Self::own(tables, baseline, table)
    }

    /// For the rule of `baseline`, from another rule's cached quotient.
    pub(crate) fn borrow(
        tables: &Tables,
        baseline: &Baseline,
        quotient: Arc<CachedQuotient>,
    ) -> Result<Self, ProverError> {
        let offset = offset(tables, baseline, &quotient.reference())?;
        Ok(Self { quotient, offset })
    }

    pub(crate) fn is_own(&self, baseline: &Baseline) -> bool {
        self.quotient.reference.id == baseline.blank.id
    }

    /// The linear part of C, for a witness that differs from the baseline by `changes`.
    pub(crate) fn sum_l(
        &self,
        tables: &Tables,
        changes: &[Term],
    ) -> Result<G1Projective, ProverError> {
        Ok(self.offset + self.quotient.sum(tables, changes)?)
    }

    fn own(tables: &Tables, baseline: &Baseline, table: TableFile) -> Option<Self> {
        let reference = baseline.blank.clone();
        let quotient = Arc::new(CachedQuotient { reference, table });
        let offset = quotient.sum(tables, &[(OFFSET_BASE, BigInt::one())]).ok()?;
        Some(Self { quotient, offset })
    }
}

/// The sums over `U` and `V` are, by their definition, a sum over `G` with the reference's rows as weights.
fn offset(
    tables: &Tables,
    baseline: &Baseline,
    reference: &Assignment,
) -> Result<G1Projective, ProverError> {
    let weights = quotient::weights(reference, None);
    Ok(baseline.sums.l + quotient::sum(tables, &baseline.blank.assignment(), &weights)?)
}

/// The bases of a rule's cached quotient, which have yet to be made into a table.
pub(crate) struct Draft<'a> {
    tables: &'a Tables,
    baseline: &'a Baseline,
    pace: &'a Pace,
    bases: Zeroizing<Vec<G1Affine>>,
}

impl<'a> Draft<'a> {
    /// This is the long part: four FFTs on points.
    pub(crate) fn new(
        tables: &'a Tables,
        baseline: &'a Baseline,
        pace: &'a Pace,
    ) -> Result<Self, ProverError> {
        let arithmetic = &*tables.arithmetic;
        let workshop = Workshop { arithmetic, pace };
        let reference = pace.step(|| baseline.blank.assignment());
        let offset = pace.step(|| offset(tables, baseline, &reference))?;

        let g = pace.step(|| tables.bases(Points::G))?;
        let u = Zeroizing::new(workshop.transposed_slopes(&reference.b, &g));
        let v = Zeroizing::new(workshop.transposed_slopes(&reference.a, &g));
        drop((g, reference));

        let mut l = pace.step(|| tables.bases(Points::L))?;
        tables.still_intact()?;
        for (variable, base) in l.iter_mut().enumerate() {
            if variable == OFFSET_BASE {
                *base = offset.into_affine();
            } else if !can_change(variable) {
                *base = G1Affine::identity();
            }
        }
        Ok(Self {
            tables,
            baseline,
            pace,
            bases: Zeroizing::new(workshop.fold([&u, &v, &[]], can_change, &l)),
        })
    }

    pub(super) fn write_to_disk(&self, turn: &Turn) -> Option<Shortcut> {
        let path = turn
            .write_quotient(self.identity(), |out| self.write(out))
            .ok()?;
        let table = TableFile::open(&path, &[SHAPE], self.identity())?;
        Shortcut::own(self.tables, self.baseline, table)
    }

    /// The pages that are not written cost nothing, and all go back to the system with the table.
    pub(crate) fn keep_in_memory(&self) -> Option<Shortcut> {
        let mut map = MmapMut::map_anon(SHAPE.largest_file()).ok()?;
        self.write(&mut &mut map[..]).ok()?;
        let table = TableFile::in_memory(map.make_read_only().ok()?, &[SHAPE], self.identity())?;
        Shortcut::own(self.tables, self.baseline, table)
    }

    fn identity(&self) -> Digest {
        identity(self.tables, &self.baseline.blank)
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let multiples =
            |bases: &[G1Affine]| self.tables.arithmetic.multiples_g1(bases, VARIABLE_WINDOW);
        write_section(out, SHAPE, &self.bases, &multiples, self.pace)?;
        out.write_all(&self.identity().0)
    }
}
