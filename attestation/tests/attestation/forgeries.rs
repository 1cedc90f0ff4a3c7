//! For each gadget, an assignment for a false statement that breaks its constraints and no others.

use std::collections::BTreeSet;

use ark_bn254::Fr;
use ark_ff::{AdditiveGroup, Field};
use zkmcp_attestation::{PUBLIC_INPUTS, internals::Hints};
use zkmcp_circuits::{MAX_SLOTS, Slot, Test};
use zkmcp_keys::Circuit;

use crate::case::{Case, MATRICES, broken, evaluate, text, within};

// Where `variables.rs` puts some inputs and hints.
const LEAF: usize = 1;
const PART: usize = 2;
const SLOT_SIZE: usize = 8;
const FIRST_PRESENT_FLAG: usize = 1 + PUBLIC_INPUTS + 3;
const STARTS: usize = 1 + PUBLIC_INPUTS + 2 + MAX_SLOTS * SLOT_SIZE + 8;
const CHOICES: usize = STARTS + MAX_SLOTS;

/// An attack, the one family that stops it, and how it is made.
type Forgery = (&'static str, &'static str, fn() -> Vec<Fr>);

const FORGERIES: [Forgery; 23] = [
    (
        "flags that are no bits",
        "rule flags",
        flags_that_pack_alike,
    ),
    ("a part that is no small number", "part range", a_huge_part),
    ("another rule's hash", "rule hash", a_borrowed_hash),
    ("another rule", "leaf", another_rule),
    ("a false part", "same part", a_false_part),
    ("starts that cancel out", "start bits", starts_that_cancel),
    ("no clause", "one clause", || allow_all().honest()),
    ("the second half of a clause", "clause start", second_half),
    ("the first half of a clause", "selection", first_half),
    ("a last clause with no end", "clause end", no_end),
    ("a test passed over", "slot test", a_test_passed_over),
    ("both flags", "one polarity", both_flags),
    ("a product made zero", "goal product", a_zero_product),
    ("a flipped polarity", "goal membership", flipped_polarity),
    (
        "a test for the padding",
        "goal membership",
        a_test_for_padding,
    ),
    (
        "an interval passed over",
        "interval reads",
        an_interval_passed_over,
    ),
    ("no interval chosen", "one interval", no_choice),
    ("half of each of two intervals", "choice bits", half_of_each),
    ("margins made zero", "interval margins", zero_margins),
    ("a bound that is too high", "interval range", || {
        chosen(within(0, 11))
    }),
    ("a bound that is too low", "interval range", || {
        chosen(within(-1, 10))
    }),
    (
        "an interval round the field",
        "interval range",
        round_the_field,
    ),
    (
        "the padding as an interval",
        "interval range",
        the_padding_chosen,
    ),
];

#[test]
fn each_forgery_is_stopped_by_its_gadget_alone() {
    for (attack, family, forge) in FORGERIES {
        assert_eq!(broken(&forge()), BTreeSet::from([family]), "{attack}");
    }
}

#[test]
fn each_gadget_has_a_forgery() {
    let attacked = BTreeSet::from(FORGERIES.map(|(_, family, _)| family));
    assert_eq!(attacked, MATRICES.families().iter().copied().collect());
}

/// Each constraint that gives a new variable as the product of earlier ones, with that variable.
fn products() -> impl Iterator<Item = (usize, usize)> {
    let [a, b, c] = MATRICES.abc();
    (0..c.len()).filter_map(move |row| {
        let [(weight, made)] = c[row][..] else {
            return None;
        };
        let is_new = a[row].iter().chain(&b[row]).all(|(_, at)| *at < made);
        (is_new && weight == Fr::ONE).then_some((row, made))
    })
}

/// Computes every product again, but takes those of one family from `lie`.
fn with_lie(mut assignment: Vec<Fr>, family: &str, lie: impl Fn(usize) -> Fr) -> Vec<Fr> {
    let [a, b, _] = MATRICES.abc();
    for (row, made) in products() {
        assignment[made] = if MATRICES.families()[row] == family {
            lie(made)
        } else {
            evaluate(&a[row], &assignment) * evaluate(&b[row], &assignment)
        };
    }
    assignment
}

fn zeroed(assignment: Vec<Fr>, family: &str) -> Vec<Fr> {
    with_lie(assignment, family, |_| Fr::ZERO)
}

/// Changes some variables, and computes the products from them.
fn changed(mut assignment: Vec<Fr>, changes: &[(usize, Fr)]) -> Vec<Fr> {
    for (at, value) in changes {
        assignment[*at] = *value;
    }
    with_lie(assignment, "", |_| Fr::ZERO)
}

fn good() -> Test {
    Test::Absent(text("a"))
}

fn bad() -> Test {
    Test::Present(text("b"))
}

/// A rule of one clause, for a goal that it does not imply.
fn one_clause(tests: &[Test]) -> Case {
    Case::new(
        vec![tests.to_vec()],
        &[good(), within(0, 10), within(20, 30)],
    )
}

fn allow_all() -> Case {
    Case::new(vec![], &[good()])
}

fn starting_at(case: &Case, slot: usize) -> Hints {
    let mut hints = case.hints();
    hints.starts = std::array::from_fn(|at| at == slot);
    hints
}

fn selected(tests: &[Test], slot: usize) -> Vec<Fr> {
    let case = one_clause(tests);
    case.assign(&starting_at(&case, slot))
}

/// The first slot's flag moves to the second slot, divided by that one's weight.
fn flags_that_pack_alike() -> Vec<Fr> {
    let changes = [
        (FIRST_PRESENT_FLAG, Fr::ZERO),
        (FIRST_PRESENT_FLAG + SLOT_SIZE, Fr::ONE / Fr::from(128)),
    ];
    changed(selected(&[bad()], 0), &changes)
}

/// Working back to such a part from a given leaf takes some 2^44 tries, so here the leaf is made to fit.
fn a_huge_part() -> Vec<Fr> {
    let mut hints = allow_all().hints();
    hints.part = -Fr::ONE;
    allow_all().planted(&hints)
}

fn another_rule() -> Vec<Fr> {
    allow_all().assign(&Case::new(vec![vec![good()]], &[good()]).hints())
}

fn a_borrowed_hash() -> Vec<Fr> {
    let real = allow_all().honest();
    let forged = with_lie(another_rule(), "rule hash", |at| real[at]);
    assert_eq!(forged[LEAF], real[LEAF]);
    forged
}

fn a_false_part() -> Vec<Fr> {
    let mut case = allow_all();
    case.part = 2;
    changed(case.honest(), &[(PART, Fr::ONE)])
}

/// Twice a clause that reads an interval once, less a clause that reads it twice, reads it not at all.
fn starts_that_cancel() -> Vec<Fr> {
    let case = one_clause(&[within(0, 99)]);
    let mut hints = starting_at(&case, 0);
    hints.slots[2] = hints.slots[0];
    hints.slots[1] = Slot {
        ends_clause: false,
        ..hints.slots[0]
    };
    let changes = [(STARTS, Fr::from(2)), (STARTS + 1, -Fr::ONE)];
    changed(case.planted(&hints), &changes)
}

fn second_half() -> Vec<Fr> {
    selected(&[bad(), good()], 1)
}

fn first_half() -> Vec<Fr> {
    zeroed(selected(&[good(), bad()], 0), "selection")
}

fn no_end() -> Vec<Fr> {
    let case = one_clause(&[good()]);
    let mut hints = case.hints();
    hints.slots[0].ends_clause = false;
    case.planted(&hints)
}

fn a_test_passed_over() -> Vec<Fr> {
    zeroed(selected(&[bad()], 0), "slot test")
}

fn both_flags() -> Vec<Fr> {
    let case = one_clause(&[good()]);
    let mut hints = case.hints();
    hints.slots[0].present = true;
    case.planted(&hints)
}

fn a_zero_product() -> Vec<Fr> {
    zeroed(selected(&[bad()], 0), "goal product")
}

fn flipped_polarity() -> Vec<Fr> {
    selected(&[Test::Present(text("a"))], 0)
}

/// Every check that is not full has the atom 0.
fn a_test_for_padding() -> Vec<Fr> {
    let case = one_clause(&[bad()]);
    let mut hints = starting_at(&case, 0);
    hints.slots[0].atom = Fr::ZERO;
    case.planted(&hints)
}

fn no_choice() -> Vec<Fr> {
    selected(&[within(10, 20)], 0)
}

fn an_interval_passed_over() -> Vec<Fr> {
    zeroed(no_choice(), "interval reads")
}

/// Halfway between 0 to 10 and 20 to 30 lies 10 to 20.
fn half_of_each() -> Vec<Fr> {
    let half = Fr::ONE / Fr::from(2);
    changed(no_choice(), &[(CHOICES, half), (CHOICES + 1, half)])
}

fn zero_margins() -> Vec<Fr> {
    let chosen = changed(no_choice(), &[(CHOICES, Fr::ONE)]);
    zeroed(chosen, "interval margins")
}

/// The goal's first interval is chosen for this one.
fn chosen(interval: Test) -> Vec<Fr> {
    let case = one_clause(&[interval]);
    let mut hints = starting_at(&case, 0);
    hints.choices[0][0] = true;
    case.assign(&hints)
}

/// From -1 to 1, which the call's circuit takes to hold the padding, and so to be always true.
fn round_the_field() -> Vec<Fr> {
    let case = one_clause(&[within(0, 10)]);
    let mut hints = case.hints();
    hints.bounds[0] = [-Fr::ONE, Fr::ONE];
    case.planted(&hints)
}

/// A slot reads an unused interval, which runs from 0 to 0 and so holds a check's padding.
fn the_padding_chosen() -> Vec<Fr> {
    let case = one_clause(&[]);
    let mut hints = case.hints();
    hints.slots[0].within[0] = true;
    hints.choices[0][3] = true;
    case.planted(&hints)
}
