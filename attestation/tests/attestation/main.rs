//! The circuit against its plain twin. This is no unit test, so that the optimized crate is compiled only once.
#![cfg(test)]

mod case;
mod forgeries;
mod proofs;

use std::collections::BTreeSet;

use ark_bn254::Fr;
use ark_ff::AdditiveGroup;
use case::{Case, MATRICES, broken, text, within};
use rand::{Rng, SeedableRng, rngs::StdRng, seq::SliceRandom};
use zkmcp_attestation::{
    CIRCUIT_ID, Goal, GoalTooLarge, MAX_GOAL_TESTS, PUBLIC_INPUTS, Unmet, VARIABLES, holds,
    internals::Hints,
};
use zkmcp_circuits::{Atom, Check, DOMAIN, MAX_SLOTS, Slot, Tag, Test};
use zkmcp_keys::Circuit;

const NAMES: [&str; 3] = ["a", "b", "c"];
const VALUES: i64 = 4;

fn random_test(rng: &mut StdRng) -> Test {
    let atom = text(NAMES.choose(rng).unwrap());
    match rng.gen_range(0..3) {
        0 => Test::Present(atom),
        1 => Test::Absent(atom),
        _ => {
            let low = rng.gen_range(0..VALUES);
            within(low, rng.gen_range(low..VALUES))
        }
    }
}

fn random_case(rng: &mut StdRng) -> Case {
    let goal: Vec<_> = (0..rng.gen_range(0..=4))
        .map(|_| random_test(rng))
        .collect();
    let clause = |_| {
        (0..rng.gen_range(1..=2))
            .map(|_| random_test(rng))
            .collect()
    };
    let mut clauses: Vec<Vec<_>> = (0..2).map(clause).collect();
    clauses.truncate(rng.gen_range(0..5));
    Case::new(clauses, &goal)
}

/// Every set of the atoms that random tests speak of.
fn every_check() -> Vec<Check> {
    let numbers = (0..VALUES).map(|value| Tag::number("n").atom(value));
    let atoms: Vec<Atom> = NAMES.map(text).into_iter().chain(numbers).collect();
    let subset = |bits: usize| {
        let chosen = (0..atoms.len()).filter(|at| bits >> at & 1 == 1);
        Check::new(chosen.map(|at| atoms[at]).collect()).unwrap()
    };
    (0..1 << atoms.len()).map(subset).collect()
}

fn meets(goal: &Goal, check: &Check) -> bool {
    let as_rule = zkmcp_circuits::Rule::try_from(vec![goal.tests().to_vec()]);
    as_rule.unwrap().holds(check)
}

#[test]
fn the_source_gives_the_pinned_circuit_and_it_fits_the_domain() {
    assert_eq!(MATRICES.id().to_string(), CIRCUIT_ID);
    assert_eq!(MATRICES.shape().variables, VARIABLES);
    let rows = MATRICES.constraints() + MATRICES.shape().instance();
    assert_eq!(rows.next_power_of_two(), DOMAIN);
}

#[test]
fn the_first_variables_are_the_public_inputs_in_their_order() {
    let case = Case::new(vec![vec![]], &[Test::Absent(text("a")), within(1, 2)]);
    assert_eq!(PUBLIC_INPUTS, 139);
    assert_eq!(case.honest()[1..=PUBLIC_INPUTS], case.public().to_fields());
}

#[test]
fn the_constraints_hold_exactly_when_the_statement_does() {
    let mut rng = StdRng::seed_from_u64(1);
    let checks = every_check();
    let mut implied = 0;
    for round in 0..200 {
        let mut case = random_case(&mut rng);
        case.part = if round % 10 == 0 { 2 } else { 1 };
        let is_true = holds(&case.public(), &case.witness).is_ok();
        assert_eq!(broken(&case.honest()).is_empty(), is_true, "round {round}");
        if is_true && case.part == 1 {
            implied += 1;
            let allowed = checks.iter().filter(|check| case.witness.rule.holds(check));
            assert!(allowed.into_iter().all(|check| meets(&case.goal, check)));
        }
    }
    assert!((20..160).contains(&implied), "{implied}");
}

/// What the call's circuit makes of any slots, even those that no `Rule` has.
fn call_circuit_allows(hints: &Hints, check: &Check) -> bool {
    let padded = check.atoms().iter().map(|atom| atom.field());
    let atoms: Vec<_> = padded.chain([Fr::ZERO]).collect();
    let is_true = |slot: &Slot| {
        let is_present = atoms.contains(&slot.atom);
        let mut intervals = slot.within.iter().zip(hints.bounds);
        (slot.present && is_present)
            || (slot.absent && !is_present)
            || intervals.any(|(is_read, [low, high])| {
                *is_read && atoms.iter().any(|atom| (low..=high).contains(atom))
            })
    };
    let clauses = hints.slots.split_inclusive(|slot| slot.ends_clause);
    clauses
        .filter(|clause| clause.last().unwrap().ends_clause)
        .all(|clause| clause.iter().any(is_true))
}

#[test]
fn no_malformed_rule_passes_for_a_goal_that_it_does_not_imply() {
    let mut rng = StdRng::seed_from_u64(2);
    let checks = every_check();
    let mut accepted = 0;
    for round in 0..400 {
        let case = random_case(&mut rng);
        let mut hints = case.hints();
        let slot = &mut hints.slots[rng.gen_range(0..3)];
        match rng.gen_range(0..5) {
            0 => slot.present ^= true,
            1 => slot.absent ^= true,
            2 => slot.ends_clause ^= true,
            3 => slot.within[rng.gen_range(0..2)] ^= true,
            _ => hints.bounds[0].reverse(),
        }
        if !hints.starts.contains(&true) || rng.gen_bool(0.3) {
            hints.starts = [false; MAX_SLOTS];
            hints.starts[rng.gen_range(0..3)] = true;
        }
        if broken(&case.planted(&hints)).is_empty() {
            accepted += 1;
            let allowed = checks
                .iter()
                .filter(|check| call_circuit_allows(&hints, check));
            let is_sound = allowed.into_iter().all(|check| meets(&case.goal, check));
            assert!(is_sound, "round {round}");
        }
    }
    assert!((20..380).contains(&accepted), "{accepted}");
}

#[test]
fn a_clause_may_fill_the_rule_or_be_its_last_slot() {
    assert!(broken(&MATRICES.sample().unwrap()).is_empty());

    let mut clauses = vec![vec![Test::Present(text("a"))]; MAX_SLOTS - 1];
    clauses.push(vec![Test::Absent(text("b"))]);
    assert!(broken(&Case::new(clauses, &[Test::Absent(text("b"))]).honest()).is_empty());
}

#[test]
fn an_interval_implies_only_one_that_contains_it() {
    let other_name = Test::Within(Tag::number("m"), i64::MIN, i64::MAX);
    for (rule, goal, is_implied) in [
        (within(0, 5000), within(0, 5000), true),
        (within(0, 5001), within(0, 5000), false),
        (within(-1, 5000), within(0, 5000), false),
        (within(i64::MAX, i64::MAX), within(i64::MIN, i64::MAX), true),
        (within(i64::MIN, i64::MIN), within(i64::MIN, i64::MAX), true),
        (within(0, 0), other_name, false),
    ] {
        let case = Case::new(vec![vec![rule]], &[goal]);
        assert_eq!(case.goal.follows_from(&case.witness.rule), is_implied);
        let mut hints = case.hints();
        hints.starts[0] = true;
        hints.choices[0][0] = true;
        assert_eq!(broken(&case.assign(&hints)).is_empty(), is_implied);
    }
}

#[test]
fn the_statement_names_the_condition_that_fails() {
    let allow_all = Case::new(vec![], &[Test::Absent(text("a"))]);
    assert_eq!(
        holds(&allow_all.public(), &allow_all.witness),
        Err(Unmet::Goal)
    );
    let mut other_part = allow_all.witness.clone();
    other_part.part = 2;
    assert_eq!(holds(&allow_all.public(), &other_part), Err(Unmet::Leaf));
}

#[test]
fn a_goal_is_a_set_of_tests_within_its_limits() {
    let many = |count: usize| (0..count).map(|at| Test::Present(text(&at.to_string())));
    let twice = many(MAX_GOAL_TESTS).chain(many(MAX_GOAL_TESTS));
    let goal = Goal::new(twice.chain([within(1, 0)])).unwrap();
    let expected: BTreeSet<_> = many(MAX_GOAL_TESTS).collect();
    assert!(goal.tests().iter().eq(&expected));
    assert_eq!(Goal::new(many(129)), Err(GoalTooLarge::Tests(129)));
    let five = (0..5).map(|at| within(at, at));
    assert_eq!(Goal::new(five), Err(GoalTooLarge::Intervals(5)));
}
