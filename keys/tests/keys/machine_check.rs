//! The machine check of docs/circuit.md: in each exported circuit, a prover chooses nothing but the
//! hints that are declared here. It is given the bytes that `keys export` writes, and nothing else.

use std::collections::BTreeSet;

use rayon::prelude::*;
use zkmcp_keys::export;

use crate::{
    determined::Solver,
    r1cs::{R1cs, Sum},
};

/// What a prover may choose, by the numbers of the variables.
#[derive(Default)]
struct Declared {
    elements: Vec<usize>,
    bits: Vec<usize>,
    /// How many inverses there are. The inverse of 0 can be anything, so these stay free.
    inverses: usize,
}

impl Declared {
    /// Thirty slots of an atom and seven flags, and then both bounds of four intervals.
    fn add_rule(&mut self, start: usize) {
        for slot in (start..).step_by(8).take(30) {
            self.elements.push(slot);
            self.bits.extend(slot + 1..slot + 8);
        }
        self.elements.extend(start + 240..start + 248);
    }

    fn given(&self, system: &R1cs) -> BTreeSet<usize> {
        let hints = self.elements.iter().chain(&self.bits).copied();
        (0..=system.public_inputs).chain(hints).collect()
    }
}

fn call() -> (R1cs, Declared) {
    let mut declared = Declared::default();
    // The atoms and their salt, then the rule and its salt.
    declared.elements.extend(6..54);
    declared.add_rule(1890);
    declared.elements.push(2138);
    // The eight children at each level of the tree.
    for level in (3768..).step_by(419).take(5) {
        declared.elements.extend(level..level + 8);
    }
    // For each interval, a member of it, and whether that is an atom.
    for interval in (5863..).step_by(176).take(4) {
        declared.elements.push(interval);
        declared.bits.push(interval + 129);
    }
    // For each slot, of the product of its differences, and of its clause's count.
    declared.inverses = 60;
    let file = export::r1cs(&zkmcp_circuits::Matrices::build());
    (R1cs::read(&file), declared)
}

fn attestation() -> (R1cs, Declared) {
    let mut declared = Declared::default();
    // The part and the salt, then the rule.
    declared.elements.extend(140..142);
    declared.add_rule(142);
    // Where the clause starts, then which interval of the goal contains each of the rule's.
    declared.bits.extend(390..420);
    declared.bits.extend(420..436);
    // Of the difference of the two parts.
    declared.inverses = 1;
    let file = export::r1cs(&zkmcp_attestation::Matrices::build().unwrap());
    (R1cs::read(&file), declared)
}

/// The variables that the rules do not determine.
fn free(
    system: &R1cs,
    solver: &Solver,
    given: &BTreeSet<usize>,
    dropped: Option<usize>,
) -> Vec<usize> {
    let mut is_free = vec![true; system.variables];
    let steps = solver.steps(given, dropped);
    for at in steps.iter().flat_map(|step| &step.variables).chain(given) {
        is_free[*at] = false;
    }
    (0..system.variables).filter(|at| is_free[*at]).collect()
}

/// It is a whole factor of one row, opposite one that is no constant, and no other row names it.
fn is_an_inverse(system: &R1cs, variable: usize) -> bool {
    let names = |sum: &Sum| sum.iter().any(|(at, _)| *at == variable);
    let varies = |sum: &Sum| sum.iter().any(|(at, _)| *at != 0);
    let rows = system.rows.iter();
    let rows: Vec<_> = rows
        .filter(|row| names(&row.a) || names(&row.b) || names(&row.c))
        .collect();
    let [row] = rows[..] else { return false };
    let is_factor = |own: &Sum, other: &Sum| own.len() == 1 && varies(other) && !names(other);
    !names(&row.c) && (is_factor(&row.a, &row.b) || is_factor(&row.b, &row.a))
}

fn check((system, declared): (R1cs, Declared)) {
    let solver = Solver::new(&system);
    let given = declared.given(&system);
    for bit in &declared.bits {
        assert!(
            solver.is_bit(*bit),
            "nothing holds variable {bit} to 0 or 1"
        );
    }
    let undetermined = free(&system, &solver, &given, None);
    for variable in &undetermined {
        assert!(
            is_an_inverse(&system, *variable),
            "a prover may choose variable {variable}: constrain it, or declare it as a hint"
        );
    }
    assert_eq!(undetermined.len(), declared.inverses);

    // The check is worth something only if it notices a missing row. Nearly all rows are products of
    // one kind, so it takes every 13th of those, and every other row that defines a variable.
    let steps = solver.steps(&given, None);
    let defining = steps.iter().enumerate();
    let defining: Vec<_> = defining
        .filter(|(at, step)| step.rows.len() > 1 || at % 13 == 0)
        .flat_map(|(_, step)| step.rows.clone())
        .collect();
    assert!(defining.len() > 900);
    defining.par_iter().for_each(|row| {
        let left_free = free(&system, &solver, &given, Some(*row));
        assert!(
            left_free.len() > declared.inverses,
            "row {row} is not missed"
        );
    });
}

#[test]
fn the_hints_determine_the_call_circuit_and_a_dropped_row_is_noticed() {
    check(call());
}

#[test]
fn the_hints_determine_the_attestation_circuit_and_a_dropped_row_is_noticed() {
    check(attestation());
}
