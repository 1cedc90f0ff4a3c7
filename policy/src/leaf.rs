//! What a formula can say about one subject: a set of its values.

use std::{collections::BTreeSet, sync::Arc};

use zkmcp_circuits::{Atom, Tag, Test, fingerprint};

/// Something of which a check has at most one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Subject {
    /// Whether this atom is present.
    Flag(Atom),
    /// A text, by the tag of its fingerprint.
    Text(Tag),
    Number(Tag),
}

pub(crate) type Ranges = Vec<(i64, i64)>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Leaf {
    /// One of these atoms is present if `inside`, and none is if not.
    Atoms {
        subject: Subject,
        atoms: Arc<BTreeSet<Atom>>,
        inside: bool,
    },
    /// The number is present and in one of these ranges, which are sorted and do not touch.
    Ranges { tag: Tag, ranges: Arc<Ranges> },
}

impl Leaf {
    pub(crate) fn flag(atom: Atom, present: bool) -> Self {
        Self::Atoms {
            subject: Subject::Flag(atom),
            atoms: Arc::new([atom].into()),
            inside: present,
        }
    }

    pub(crate) fn text(tag: Tag, atoms: impl IntoIterator<Item = Atom>, inside: bool) -> Self {
        Self::Atoms {
            subject: Subject::Text(tag),
            atoms: Arc::new(atoms.into_iter().collect()),
            inside,
        }
    }

    pub(crate) fn between(tag: Tag, low: i64, high: i64, inside: bool) -> Self {
        Self::Ranges {
            tag,
            ranges: Arc::new(if inside {
                vec![(low, high)]
            } else {
                complement(&[(low, high)])
            }),
        }
    }

    pub(crate) fn subject(&self) -> Subject {
        match self {
            Self::Atoms { subject, .. } => *subject,
            Self::Ranges { tag, .. } => Subject::Number(*tag),
        }
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Atoms { atoms, .. } => atoms.len(),
            Self::Ranges { ranges, .. } => ranges.len(),
        }
    }

    pub(crate) fn as_constant(&self) -> Option<bool> {
        (self.len() == 0).then_some(matches!(self, Self::Atoms { inside: false, .. }))
    }

    /// Whether it is several tests that must all hold, and so not a part of one clause.
    pub(crate) fn is_conjunction(&self) -> bool {
        matches!(self, Self::Atoms { inside: false, .. }) && self.len() > 1
    }

    pub(crate) fn tests(&self) -> Vec<Test> {
        match self {
            Self::Atoms { atoms, inside, .. } => atoms
                .iter()
                .copied()
                .map(if *inside { Test::Present } else { Test::Absent })
                .collect(),
            Self::Ranges { tag, ranges } => ranges
                .iter()
                .map(|&(low, high)| {
                    if low == high {
                        Test::Present(tag.atom(low))
                    } else {
                        Test::Within(*tag, low, high)
                    }
                })
                .collect(),
        }
    }

    /// A deny list as the gaps between its fingerprints: many alternatives, each of them small.
    pub(crate) fn as_gaps(&self) -> Option<Self> {
        let Self::Atoms {
            subject: Subject::Text(tag),
            atoms,
            inside: false,
        } = self
        else {
            return None;
        };
        let denied = union(
            atoms
                .iter()
                .map(|atom| (fingerprint(*atom), fingerprint(*atom)))
                .collect(),
        );
        Some(Self::Ranges {
            tag: *tag,
            ranges: Arc::new(complement(&denied)),
        })
    }

    /// The conjunction (if `all`) or the disjunction of this and other leaves on the same subject.
    pub(crate) fn merge(&self, others: &[Self], all: bool) -> Self {
        let leaves = || std::iter::once(self).chain(others);
        match self {
            _ if others.is_empty() => self.clone(),
            Self::Ranges { tag, .. } => {
                let flip = |ranges: &[(i64, i64)]| {
                    if all {
                        complement(ranges)
                    } else {
                        ranges.to_vec()
                    }
                };
                let each = leaves().filter_map(|leaf| {
                    if let Self::Ranges { ranges, .. } = leaf {
                        Some(flip(ranges))
                    } else {
                        None
                    }
                });
                Self::Ranges {
                    tag: *tag,
                    ranges: Arc::new(flip(&union(each.flatten().collect()))),
                }
            }
            // A disjunction is the conjunction of the negations, negated.
            Self::Atoms { subject, .. } => {
                let mut within = Vec::new();
                let mut outside = Vec::new();
                for leaf in leaves() {
                    match leaf {
                        Self::Atoms { atoms, inside, .. } if *inside == all => {
                            within.push(&**atoms)
                        }
                        Self::Atoms { atoms, .. } => outside.push(&**atoms),
                        Self::Ranges { .. } => {}
                    }
                }
                let atoms = match within.iter().min_by_key(|atoms| atoms.len()) {
                    Some(smallest) => narrowed(smallest, &within, &outside),
                    None => outside.into_iter().flatten().copied().collect(),
                };
                let inside = if within.is_empty() { !all } else { all };
                Self::Atoms {
                    subject: *subject,
                    atoms: Arc::new(atoms),
                    inside,
                }
            }
        }
    }

    /// Its value wherever `known`, a leaf on the same subject, holds; if that settles it.
    pub(crate) fn given(&self, known: &Self) -> Option<bool> {
        match (self, known) {
            (
                Self::Atoms { atoms, inside, .. },
                Self::Atoms {
                    atoms: possible,
                    inside: true,
                    ..
                },
            ) => {
                if possible.is_subset(atoms) {
                    return Some(*inside);
                }
                possible.is_disjoint(atoms).then_some(!inside)
            }
            (
                Self::Atoms { atoms, inside, .. },
                Self::Atoms {
                    atoms: excluded, ..
                },
            ) => atoms.is_subset(excluded).then_some(!inside),
            _ => {
                let both = self.merge(std::slice::from_ref(known), true);
                both.as_constant().or((both == *known).then_some(true))
            }
        }
    }
}

/// The atoms of `start` that are in every set of `within` and in none of `outside`.
fn narrowed(
    start: &BTreeSet<Atom>,
    within: &[&BTreeSet<Atom>],
    outside: &[&BTreeSet<Atom>],
) -> BTreeSet<Atom> {
    let mut kept = start.clone();
    for atoms in within {
        kept.retain(|atom| atoms.contains(atom));
    }
    for atoms in outside {
        // Only the smaller of the two sets is walked.
        if atoms.len() > kept.len() {
            kept.retain(|atom| !atoms.contains(atom));
        } else {
            for atom in *atoms {
                kept.remove(atom);
            }
        }
    }
    kept
}

pub(crate) fn union(mut ranges: Ranges) -> Ranges {
    ranges.sort_unstable();
    ranges.dedup_by(|next, kept| {
        let touches = next.0 <= kept.1.saturating_add(1);
        if touches {
            kept.1 = kept.1.max(next.1);
        }
        touches
    });
    ranges
}

pub(crate) fn complement(ranges: &[(i64, i64)]) -> Ranges {
    let starts =
        std::iter::once(Some(i64::MIN)).chain(ranges.iter().map(|(_, high)| high.checked_add(1)));
    let ends = ranges
        .iter()
        .map(|(low, _)| low.checked_sub(1))
        .chain([Some(i64::MAX)]);
    starts
        .zip(ends)
        .filter_map(|(start, end)| start.zip(end))
        .collect()
}
