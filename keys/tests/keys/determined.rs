//! Which variables have only one possible value, once the inputs and the hints have theirs.
//!
//! It looks at the shape of the rows and at no assignment, so what it finds holds for every input.

use std::collections::{BTreeSet, HashMap};

use ark_bn254::Fr;
use ark_ff::{AdditiveGroup, Field};

use crate::r1cs::{R1cs, Row, Sum};

/// A sum of more bits could wrap round the field, and have two readings.
const MOST_BITS: usize = 252;

pub(crate) struct Solver<'a> {
    system: &'a R1cs,
    /// For each variable, the row that holds it to 0 or 1.
    bit_rows: HashMap<usize, usize>,
    /// The rows `a·b = 0`, by their `a`.
    zero_rows: HashMap<&'a Sum, Vec<usize>>,
}

/// Variables that are determined, and the rows that show it.
pub(crate) struct Step {
    pub(crate) variables: Vec<usize>,
    pub(crate) rows: Vec<usize>,
}

/// One run of the rules, which may pretend that a row is not there.
struct Run<'a> {
    solver: &'a Solver<'a>,
    is_known: Vec<bool>,
    dropped: Option<usize>,
}

impl<'a> Solver<'a> {
    pub(crate) fn new(system: &'a R1cs) -> Self {
        let mut bit_rows = HashMap::new();
        let mut zero_rows: HashMap<_, Vec<_>> = HashMap::new();
        for (at, row) in system.rows.iter().enumerate() {
            if let Some(variable) = held_to_a_bit(row) {
                bit_rows.insert(variable, at);
            } else if row.c.is_empty() {
                zero_rows.entry(&row.a).or_default().push(at);
            }
        }
        Self {
            system,
            bit_rows,
            zero_rows,
        }
    }

    pub(crate) fn is_bit(&self, variable: usize) -> bool {
        self.bit_rows.contains_key(&variable)
    }

    /// Applies the three rules until they find no more.
    pub(crate) fn steps(&self, given: &BTreeSet<usize>, dropped: Option<usize>) -> Vec<Step> {
        let mut run = Run {
            solver: self,
            is_known: vec![false; self.system.variables],
            dropped,
        };
        given.iter().for_each(|at| run.is_known[*at] = true);
        let rows = 0..self.system.rows.len();
        let mut unused: Vec<_> = rows.filter(|at| Some(*at) != dropped).collect();
        let mut steps = Vec::new();
        loop {
            let before = steps.len();
            unused.retain(|at| {
                let found = run.product(*at).or_else(|| run.zero_test(*at));
                let Some(step) = found.or_else(|| run.sum_of_bits(*at)) else {
                    return true;
                };
                step.variables
                    .iter()
                    .for_each(|at| run.is_known[*at] = true);
                steps.push(step);
                false
            });
            if steps.len() == before {
                return steps;
            }
        }
    }
}

/// The `x` of a row `x·x = x` or `(1 - x)·x = 0`.
fn held_to_a_bit(row: &Row) -> Option<usize> {
    let [(x, weight)] = row.b[..] else {
        return None;
    };
    let is_own_square = row.a == row.b && row.c == row.b;
    let is_zero_or_one = row.a == [(0, Fr::ONE), (x, -Fr::ONE)] && row.c.is_empty();
    (weight == Fr::ONE && (is_own_square || is_zero_or_one)).then_some(x)
}

impl Run<'_> {
    fn row(&self, at: usize) -> &Row {
        &self.solver.system.rows[at]
    }

    fn knows(&self, sum: &Sum) -> bool {
        sum.iter().rev().all(|(at, _)| self.is_known[*at])
    }

    fn only_unknown(&self, sum: &Sum) -> Option<usize> {
        let mut unknown = sum.iter().filter(|(at, _)| !self.is_known[*at]);
        let (first, _) = unknown.next()?;
        unknown.next().is_none().then_some(*first)
    }

    /// Both factors are known, and the product has one unknown. No rule solves for a factor, so a
    /// row that only compares two values cannot stand in for one that is missing.
    fn product(&self, at: usize) -> Option<Step> {
        let row = self.row(at);
        let variable = self.only_unknown(&row.c)?;
        (self.knows(&row.a) && self.knows(&row.b)).then(|| Step {
            variables: vec![variable],
            rows: vec![at],
        })
    }

    /// `x·inverse = y` and `x·(1 - y) = 0`, for a known `x`. If `x` is 0 the first row fixes `y`, and
    /// if not, the second does.
    fn zero_test(&self, at: usize) -> Option<Step> {
        let row = self.row(at);
        let variable = self.only_unknown(&row.c).filter(|_| self.knows(&row.a))?;
        let second = self.solver.zero_rows.get(&row.a)?.iter().find(|second| {
            Some(**second) != self.dropped
                && self.only_unknown(&self.row(**second).b) == Some(variable)
        })?;
        Some(Step {
            variables: vec![variable],
            rows: vec![at, *second],
        })
    }

    /// A linear row whose unknowns are all bits, each weighing twice as much as the one before.
    fn sum_of_bits(&self, at: usize) -> Option<Step> {
        let row = self.row(at);
        if row.b != [(0, Fr::ONE)] || !self.knows(&row.c) {
            return None;
        }
        let bits: Vec<_> = row.a.iter().filter(|(at, _)| !self.is_known[*at]).collect();
        let doubles = bits.is_sorted_by(|(_, lower), (_, higher)| lower.double() == *higher);
        if !doubles || !(1..=MOST_BITS).contains(&bits.len()) {
            return None;
        }
        let variables: Vec<_> = bits.iter().map(|(variable, _)| *variable).collect();
        let mut rows = vec![at];
        for variable in &variables {
            let bit_row = self.solver.bit_rows.get(variable).copied();
            rows.push(bit_row.filter(|row| Some(*row) != self.dropped)?);
        }
        Some(Step { variables, rows })
    }
}
