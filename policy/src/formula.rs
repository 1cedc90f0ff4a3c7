//! Boolean formulas over leaves, with no negation above a leaf. Every rewriting here is exact.

use std::collections::{BTreeMap, BTreeSet};

use crate::leaf::{Leaf, Subject};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Formula {
    Leaf(Leaf),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

impl Formula {
    pub(crate) fn constant(value: bool) -> Self {
        if value {
            Self::All(Vec::new())
        } else {
            Self::Any(Vec::new())
        }
    }

    pub(crate) fn leaf(leaf: Leaf) -> Self {
        leaf.as_constant().map_or(Self::Leaf(leaf), Self::constant)
    }

    pub(crate) fn as_leaf(&self) -> Option<&Leaf> {
        if let Self::Leaf(leaf) = self {
            Some(leaf)
        } else {
            None
        }
    }

    /// What it is the conjunction (if `all`) or the disjunction of. That may be itself alone.
    pub(crate) fn operands(&self, all: bool) -> &[Self] {
        match (self, all) {
            (Self::All(parts), true) | (Self::Any(parts), false) => parts,
            _ => std::slice::from_ref(self),
        }
    }

    /// Calls `visit` on every leaf.
    pub(crate) fn each_leaf<'a>(&'a self, visit: &mut impl FnMut(&'a Leaf)) {
        match self {
            Self::Leaf(leaf) => visit(leaf),
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().for_each(|part| part.each_leaf(visit))
            }
        }
    }

    /// How many tests it has.
    pub(crate) fn size(&self) -> usize {
        let mut size = 0;
        self.each_leaf(&mut |leaf| size += leaf.len());
        size
    }

    /// The conjunction if `all`, and the disjunction if not. It is flat, has one leaf for each
    /// subject, and in a conjunction those leaves have settled what they can in the other operands.
    pub(crate) fn join(all: bool, operands: impl IntoIterator<Item = Self>) -> Self {
        let mut pending: Vec<_> = operands.into_iter().collect();
        loop {
            let mut by_subject = BTreeMap::<_, Vec<_>>::new();
            let mut compound = Vec::new();
            while let Some(operand) = pending.pop() {
                match (operand, all) {
                    (Self::All(inner), true) | (Self::Any(inner), false) => pending.extend(inner),
                    (Self::Leaf(leaf), _) => {
                        by_subject.entry(leaf.subject()).or_default().push(leaf)
                    }
                    (decisive, _) if decisive == Self::constant(!all) => return decisive,
                    (other, _) => compound.push(other),
                }
            }
            let merged = by_subject.into_iter().filter_map(|(subject, leaves)| {
                leaves
                    .split_first()
                    .map(|(first, others)| (subject, first.merge(others, all)))
            });
            let known: BTreeMap<_, _> = merged.collect();
            let mut changed = known.values().any(|leaf| leaf.as_constant().is_some());
            for operand in compound {
                let settled = if all { operand.given(&known) } else { None };
                changed |= settled.is_some();
                pending.push(settled.unwrap_or(operand));
            }
            pending.extend(known.into_values().map(Self::leaf));
            if !changed {
                break;
            }
        }
        pending.sort();
        pending.dedup();
        match <[Self; 1]>::try_from(pending) {
            Ok([only]) => only,
            Err(operands) if all => Self::All(operands),
            Err(operands) => Self::Any(operands),
        }
    }

    /// A simpler formula that is the same wherever the `known` leaves hold, if there is one.
    fn given(&self, known: &BTreeMap<Subject, Leaf>) -> Option<Self> {
        match self {
            Self::Leaf(leaf) => leaf.given(known.get(&leaf.subject())?).map(Self::constant),
            Self::All(parts) | Self::Any(parts) => {
                let settled: Vec<_> = parts.iter().map(|part| part.given(known)).collect();
                if settled.iter().all(Option::is_none) {
                    return None;
                }
                let parts = settled
                    .into_iter()
                    .zip(parts)
                    .map(|(new, old)| new.unwrap_or_else(|| old.clone()));
                Some(Self::join(matches!(self, Self::All(_)), parts))
            }
        }
    }

    /// Like [`Self::join`], and it also unites operands that differ only in the values of one text.
    /// So a list that is written as one policy for each entry costs no more than `contains`.
    pub(crate) fn join_lists(all: bool, mut operands: Vec<Self>) -> Self {
        let direct = operands
            .iter()
            .flat_map(|operand| operand.operands(!all))
            .filter_map(Self::as_leaf);
        let texts: BTreeSet<_> = direct
            .map(Leaf::subject)
            .filter(|subject| matches!(subject, Subject::Text(_)))
            .collect();
        for subject in texts {
            let mut lists = BTreeMap::<Vec<Self>, Vec<Self>>::new();
            let mut others = Vec::new();
            for operand in operands {
                let about =
                    |part: &Self| part.as_leaf().is_some_and(|leaf| leaf.subject() == subject);
                match operand
                    .operands(!all)
                    .iter()
                    .cloned()
                    .partition::<Vec<_>, _>(about)
                {
                    (entry, rest) if entry.len() == 1 => {
                        lists.entry(rest).or_default().extend(entry)
                    }
                    _ => others.push(operand),
                }
            }
            others.extend(lists.into_iter().map(|(rest, entries)| {
                Self::join(!all, rest.into_iter().chain([Self::join(all, entries)]))
            }));
            operands = others;
        }
        Self::join(all, operands)
    }
}
