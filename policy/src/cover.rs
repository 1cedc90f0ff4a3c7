//! A formula as a disjunction of rules that each fit the circuit.

use std::collections::BTreeMap;

use zkmcp_circuits::{MAX_INTERVALS, MAX_SLOTS, Rule, Test};

use crate::{
    formula::Formula,
    leaf::{Leaf, Subject},
};

/// The rules whose disjunction is `formula`, unless that takes more than `most` rules, or more work
/// than is left. Work is counted in leaves visited.
pub(crate) fn cover(formula: &Formula, most: usize, work: &mut usize) -> Option<Vec<Rule>> {
    let mut cover = Cover {
        rules: Vec::new(),
        most,
        work,
    };
    cover.add(formula)?;
    cover.rules.sort();
    cover.rules.dedup();
    Some(cover.rules)
}

struct Cover<'a> {
    rules: Vec<Rule>,
    most: usize,
    work: &'a mut usize,
}

fn fits_in_a_clause(formula: &Formula) -> bool {
    formula.as_leaf().is_some_and(|leaf| !leaf.is_conjunction())
}

impl Cover<'_> {
    fn add(&mut self, formula: &Formula) -> Option<()> {
        let operands = formula.operands(true);
        self.spend(operands)?;
        let only_intervals = operands
            .iter()
            .filter(|operand| needs_an_interval(operand))
            .count();
        if operands.len() > MAX_SLOTS || only_intervals > MAX_INTERVALS {
            return self.each(operands, None, cases_of_a_text(operands)?);
        }
        // A disjunction that is not one clause: each of its alternatives gets rules of its own.
        let nested = |operand: &Formula| match operand {
            Formula::Any(parts) => parts.is_empty() || !parts.iter().all(fits_in_a_clause),
            _ => false,
        };
        if let Some((at, operand)) = operands
            .iter()
            .enumerate()
            .find(|(_, operand)| nested(operand))
        {
            let (clause, mut alternatives): (Vec<_>, Vec<_>) = operand
                .operands(false)
                .iter()
                .cloned()
                .partition(fits_in_a_clause);
            if !clause.is_empty() {
                alternatives.push(Formula::join(false, clause));
            }
            return self.each(operands, Some(at), alternatives);
        }
        // A deny list that leaves no room becomes its gaps.
        let lists = operands.iter().enumerate().filter_map(|(at, operand)| {
            Some((at, operand.as_leaf().filter(|leaf| leaf.is_conjunction())?))
        });
        if operands.len() + lists.clone().map(|(_, list)| list.len() - 1).sum::<usize>() > MAX_SLOTS
        {
            let (at, longest) = lists.max_by_key(|(_, list)| list.len())?;
            *self.work = self.work.checked_sub(longest.len())?;
            return self.each(operands, Some(at), vec![Formula::leaf(longest.as_gaps()?)]);
        }
        self.add_clauses(operands.iter().flat_map(clauses).collect())
    }

    fn spend(&mut self, operands: &[Formula]) -> Option<()> {
        let mut leaves = 1;
        for operand in operands {
            operand.each_leaf(&mut |_| leaves += 1);
        }
        *self.work = self.work.checked_sub(leaves)?;
        Some(())
    }

    /// Covers each alternative together with the operands, less the one that it replaces.
    fn each(
        &mut self,
        operands: &[Formula],
        replaced: Option<usize>,
        alternatives: Vec<Formula>,
    ) -> Option<()> {
        let kept = operands
            .iter()
            .enumerate()
            .filter(|(at, _)| Some(*at) != replaced);
        let kept: Vec<_> = kept.map(|(_, operand)| operand.clone()).collect();
        for alternative in alternatives {
            self.spend(&kept)?;
            self.add(&Formula::join(
                true,
                kept.iter().cloned().chain([alternative]),
            ))?;
        }
        Some(())
    }

    /// Cuts long clauses into pieces, and adds one rule for each choice of a piece from each.
    fn add_clauses(&mut self, clauses: Vec<Vec<Test>>) -> Option<()> {
        *self.work = self.work.checked_sub(clauses.iter().map(Vec::len).sum())?;
        let kinds: Vec<(Vec<Test>, Vec<Test>)> = clauses
            .into_iter()
            .map(|clause| {
                clause
                    .into_iter()
                    .partition(|test| !matches!(test, Test::Within(..)))
            })
            .collect();
        let slots = share(
            kinds
                .iter()
                .map(|(presence, _)| presence.len().max(1))
                .collect(),
            MAX_SLOTS,
        );
        let intervals = share(
            kinds.iter().map(|(_, within)| within.len()).collect(),
            MAX_INTERVALS,
        );
        let mut choices = vec![Vec::new()];
        for (((presence, within), slots), intervals) in kinds.iter().zip(slots).zip(intervals) {
            let mut presence = presence.chunks(slots);
            let mut within = within.chunks(intervals.max(1));
            let piece = || {
                Some(
                    [presence.next(), within.next()]
                        .map(Option::unwrap_or_default)
                        .concat(),
                )
                .filter(|piece| !piece.is_empty())
            };
            let pieces: Vec<_> = std::iter::from_fn(piece).collect();
            if self.rules.len() + choices.len() * pieces.len() > self.most {
                return None;
            }
            let extend = |chosen: &Vec<Vec<Test>>| {
                pieces
                    .iter()
                    .map(|piece| [&chosen[..], std::slice::from_ref(piece)].concat())
                    .collect::<Vec<_>>()
            };
            choices = choices.iter().flat_map(extend).collect();
        }
        *self.work = self.work.checked_sub(choices.len() * MAX_SLOTS)?;
        for clauses in choices {
            self.rules.push(Rule::try_from(clauses).ok()?);
        }
        Some(())
    }
}

/// The clauses of an operand that is a leaf, or a disjunction of leaves that each fit in a clause.
fn clauses(operand: &Formula) -> Vec<Vec<Test>> {
    match operand.as_leaf() {
        Some(list) if list.is_conjunction() => {
            list.tests().into_iter().map(|test| vec![test]).collect()
        }
        _ => {
            vec![
                operand
                    .operands(false)
                    .iter()
                    .filter_map(Formula::as_leaf)
                    .flat_map(Leaf::tests)
                    .collect(),
            ]
        }
    }
}

/// Whether some way to satisfy it, at its top level, takes an interval.
fn needs_an_interval(operand: &Formula) -> bool {
    let wide = |leaf: &Leaf| match leaf {
        Leaf::Ranges { ranges, .. } => ranges.iter().any(|(low, high)| low < high),
        Leaf::Atoms { .. } => false,
    };
    operand
        .operands(false)
        .iter()
        .filter_map(Formula::as_leaf)
        .any(wide)
}

/// Too many operands can still fit if most are about different values of one text, as with one
/// `forbid` for each agent. These are the cases: each value that is named, and all others.
fn cases_of_a_text(operands: &[Formula]) -> Option<Vec<Formula>> {
    let mut named = BTreeMap::<_, Vec<_>>::new();
    for operand in operands
        .iter()
        .filter(|operand| operand.as_leaf().is_none())
    {
        operand.each_leaf(&mut |leaf| {
            if let Leaf::Atoms {
                subject: Subject::Text(tag),
                atoms,
                ..
            } = leaf
            {
                named.entry(*tag).or_default().push(atoms);
            }
        });
    }
    let (tag, sets) = named
        .into_iter()
        .filter(|(_, sets)| sets.len() > 1)
        .max_by_key(|(_, sets)| sets.len())?;
    // Values that the same operands name make one case.
    let mut mentions = BTreeMap::<_, Vec<_>>::new();
    for (at, atom) in sets
        .iter()
        .enumerate()
        .flat_map(|(at, set)| set.iter().map(move |atom| (at, *atom)))
    {
        mentions.entry(atom).or_default().push(at);
    }
    let mut cases = BTreeMap::<_, Vec<_>>::new();
    for (atom, places) in &mentions {
        cases.entry(places).or_default().push(*atom);
    }
    let others = Leaf::text(tag, mentions.keys().copied(), false);
    Some(
        cases
            .into_values()
            .map(|atoms| Leaf::text(tag, atoms, true))
            .chain([others])
            .map(Formula::leaf)
            .collect(),
    )
}

/// Shares `room` among wants, so that the product of their numbers of pieces is small.
fn share(wants: Vec<usize>, room: usize) -> Vec<usize> {
    let mut shares: Vec<_> = wants.iter().map(|want| usize::from(*want > 0)).collect();
    for _ in shares.iter().sum()..room {
        let short = shares
            .iter_mut()
            .zip(&wants)
            .filter(|(share, want)| **share < **want);
        // The gain from one more is the ratio (share + 1) / share, so the smallest share gains most.
        let Some((share, _)) = short.min_by_key(|(share, want)| (**share, **want)) else {
            break;
        };
        *share += 1;
    }
    shares
}
