//! The constraints against the plain statement. These are no unit tests, so that the optimized
//! crate is compiled only once.
#![cfg(test)]

mod attacks;
mod constants;

use std::sync::LazyLock;

use ark_ff::{Field, UniformRand};
use rand::{Rng, SeedableRng, rngs::StdRng, seq::SliceRandom};
use zkmcp_circuits::{
    Test::{Absent, Present, Within},
    internals::{Plain, hash},
    *,
};

static MATRICES: LazyLock<Matrices> = LazyLock::new(Matrices::build);

fn word(value: impl ToString) -> Atom {
    Atom::text("value", "word", &value.to_string())
}

fn amount() -> Tag {
    Tag::number("amount")
}

/// A statement for part 2, with the rule at a random place among other leaves.
fn statement(
    rng: &mut StdRng,
    clauses: Vec<Vec<Test>>,
    atoms: Vec<Atom>,
) -> (PublicInputs, Witness) {
    let index = rng.gen_range(0..80);
    let mut random = || Element(Fr::rand(rng));
    let rule = Rule::try_from(clauses).unwrap();
    let check = Check::new(atoms).unwrap();
    let facts_salt = random();
    let rule_salt = random();
    let mut leaves: Vec<_> = (0..80).map(|_| random()).collect();
    leaves[index] = rule.leaf(2, rule_salt);
    let tree = Tree::new(&leaves, random()).unwrap();
    let public = PublicInputs {
        root: tree.root(),
        facts_commitment: check.commitment(facts_salt),
        binding: random(),
        part: 2,
    };
    (
        public,
        Witness {
            check,
            facts_salt,
            rule,
            rule_salt,
            path: tree.path(index),
        },
    )
}

fn payment(atoms: Vec<Atom>) -> (PublicInputs, Witness) {
    let clauses = vec![
        vec![Present(word("pay"))],
        vec![Absent(word("blocked"))],
        vec![Within(amount(), -5, 4000)],
    ];
    statement(&mut StdRng::seed_from_u64(1), clauses, atoms)
}

fn verdicts(
    (public, witness): &(PublicInputs, Witness),
) -> (Result<(), Unmet>, Option<&'static str>) {
    (
        holds(public, witness),
        MATRICES
            .broken(&Assignment::new(public, witness).variables)
            .next(),
    )
}

#[test]
fn the_circuit_has_the_size_that_the_prover_is_built_for() {
    assert_eq!(MATRICES.variables(), VARIABLES);
    assert_eq!(
        (MATRICES.constraints() + Matrices::INSTANCE).next_power_of_two(),
        DOMAIN
    );
}

#[test]
fn public_inputs_come_first_and_in_order() {
    let (public, witness) = payment(vec![]);
    let expected = [
        Fr::ONE,
        public.root.0,
        public.facts_commitment.0,
        public.binding.0,
        Fr::from(2),
    ];
    assert_eq!(
        Assignment::new(&public, &witness).variables[..Matrices::INSTANCE],
        expected
    );
}

#[test]
fn direct_rows_equal_the_matrices_times_the_witness() {
    let (public, witness) = payment(vec![word("pay"), amount().atom(7)]);
    let assignment = Assignment::new(&public, &witness);
    for (matrix, direct) in MATRICES.abc().iter().zip([&assignment.a, &assignment.b]) {
        let rows = matrix.iter().map(|row| {
            row.iter()
                .map(|(by, at)| assignment.variables[*at] * by)
                .sum::<Fr>()
        });
        assert!(rows.eq(direct.iter().copied()));
    }
}

#[test]
fn kept_hashes_change_nothing_in_an_assignment() {
    let values = |assignment: Assignment| [assignment.variables, assignment.a, assignment.b];
    let (public, witness) = payment(vec![]);
    let mut bytes = Vec::new();
    Hashes::new(&public, &witness, &[])
        .write(&mut bytes)
        .unwrap();
    let hashes = Hashes::read(&bytes).unwrap();
    let statements = [0, 1, 15, 16, 47]
        .map(|count| payment((0..count).map(word).collect()))
        .into_iter()
        .chain([statement(&mut StdRng::seed_from_u64(2), vec![], vec![])]);
    for (public, witness) in statements {
        let whole = values(Assignment::new(&public, &witness));
        assert!(values(Assignment::reusing(&public, &witness, &hashes)) == whole);
        let derived = Hashes::new(&public, &witness, &[&hashes]);
        assert!(values(Assignment::reusing(&public, &witness, &derived)) == whole);
    }
}

#[test]
fn no_check_changes_the_variables_of_the_rule() {
    let [empty, full] = [0, 47].map(|count| {
        let (public, witness) = payment((0..count).map(|value| amount().atom(value)).collect());
        Assignment::new(&public, &witness).variables
    });
    assert!(empty[RULE_VARIABLES] == full[RULE_VARIABLES]);
    for neighbour in [RULE_VARIABLES.start - 1, RULE_VARIABLES.end] {
        assert_ne!(empty[neighbour], full[neighbour]);
    }
}

#[test]
fn constraints_hold_exactly_when_the_statement_does() {
    const EDGES: [i64; 8] = [
        i64::MIN,
        i64::MIN + 1,
        -1,
        0,
        1,
        4000,
        i64::MAX - 1,
        i64::MAX,
    ];
    let mut rng = StdRng::seed_from_u64(2);
    let tags = [amount(), Tag::fingerprint("amount")];
    let mut held = 0;
    for round in 0..300 {
        let mut atoms: Vec<_> = (0..6).filter(|_| rng.r#gen()).map(word).collect();
        atoms.extend(tags.map(|tag| tag.atom(*EDGES.choose(&mut rng).unwrap())));
        if round % 3 == 0 {
            atoms.extend((100..).map(word).take(MAX_ATOMS - atoms.len()));
        }
        let intervals = [(); MAX_INTERVALS].map(|()| {
            Within(
                *tags.choose(&mut rng).unwrap(),
                *EDGES.choose(&mut rng).unwrap(),
                *EDGES.choose(&mut rng).unwrap(),
            )
        });
        let test = |rng: &mut StdRng| match rng.gen_range(0..3) {
            0 => Present(word(rng.gen_range(0..6))),
            1 => Absent(word(rng.gen_range(0..6))),
            _ => *intervals.choose(rng).unwrap(),
        };
        let clauses = (0..rng.gen_range(0..=5))
            .map(|_| (0..rng.gen_range(0..=6)).map(|_| test(&mut rng)).collect())
            .collect();
        let (plain, broken) = verdicts(&statement(&mut rng, clauses, atoms));
        assert_eq!(plain.is_ok(), broken.is_none(), "round {round}");
        held += usize::from(plain.is_ok());
    }
    assert!(
        (60..240).contains(&held),
        "{held} of 300 held: the sample is lopsided"
    );
}

#[test]
fn the_last_slot_of_a_full_rule_counts() {
    let clauses: Vec<_> = (0..MAX_SLOTS).map(|at| vec![Present(word(at))]).collect();
    let mut rng = StdRng::seed_from_u64(3);
    let mut with = |count| {
        verdicts(&statement(
            &mut rng,
            clauses.clone(),
            (0..count).map(word).collect(),
        ))
    };
    assert_eq!(with(MAX_SLOTS), (Ok(()), None));
    assert_eq!(with(MAX_SLOTS - 1), (Err(Unmet::Rule), Some("clause end")));
}

#[test]
fn breaking_any_one_condition_breaks_the_constraints() {
    let good = payment(vec![word("pay"), amount().atom(4000)]);
    assert_eq!(verdicts(&good), (Ok(()), None));
    type Change = fn(&mut PublicInputs, &mut Witness);
    let changes: [(Change, Unmet, &str); 8] = [
        (
            |public, _| public.facts_commitment.0 += Fr::ONE,
            Unmet::Commitment,
            "facts commitment",
        ),
        (
            |_, witness| witness.facts_salt.0 += Fr::ONE,
            Unmet::Commitment,
            "facts commitment",
        ),
        (
            |_, witness| witness.check = Check::new(vec![word("pay"), amount().atom(1)]).unwrap(),
            Unmet::Commitment,
            "facts commitment",
        ),
        (
            |public, _| public.root.0 += Fr::ONE,
            Unmet::Membership,
            "tree root",
        ),
        (
            |public, _| public.part = 1,
            Unmet::Membership,
            "tree membership",
        ),
        (
            |_, witness| witness.rule = Rule::default(),
            Unmet::Membership,
            "tree membership",
        ),
        (
            |_, witness| witness.rule_salt.0 += Fr::ONE,
            Unmet::Membership,
            "tree membership",
        ),
        (
            |_, witness| witness.path[3][7] += Fr::ONE,
            Unmet::Membership,
            "tree membership",
        ),
    ];
    for (change, unmet, family) in changes {
        let mut bad = good.clone();
        change(&mut bad.0, &mut bad.1);
        assert_eq!(verdicts(&bad), (Err(unmet), Some(family)));
    }
    for atoms in [
        vec![amount().atom(0)],
        vec![word("pay"), word("blocked"), amount().atom(0)],
        vec![word("pay"), amount().atom(4001)],
        vec![word("pay"), amount().atom(-6)],
        vec![word("pay"), Tag::number("other").atom(0)],
        vec![word("pay")],
    ] {
        assert_eq!(
            verdicts(&payment(atoms)),
            (Err(Unmet::Rule), Some("clause end"))
        );
    }
}

#[test]
fn what_does_not_fit_is_refused() {
    assert_eq!(
        Check::new((0..=MAX_ATOMS).map(word).collect()),
        Err(TooLarge::Check(MAX_ATOMS + 1))
    );
    assert!(Rule::try_from(vec![(0..=MAX_SLOTS).map(|at| Present(word(at))).collect()]).is_err());
    assert!(Rule::try_from(vec![(0..5).map(|at| Within(amount(), at, 9)).collect()]).is_err());
    assert!(Tree::new(&vec![Element(Fr::ONE); MAX_LEAVES + 1], Element(Fr::ONE)).is_err());
    assert_eq!(Atom::from_bytes(&[0; 32]), None);
    assert_eq!(Atom::from_bytes(&[0xff; 32]), None);
}

/// `tests/node` recomputes these values with circomlibjs.
#[test]
fn hashes_agree_with_circomlibjs() {
    let vectors: Vec<(u64, u64, Digest)> =
        serde_json::from_str(include_str!("../../src/poseidon-vectors.json")).unwrap();
    assert_eq!(vectors.len(), 4);
    for (state, count, expected) in vectors {
        let inputs: Vec<Fr> = (1..=count).map(Fr::from).collect();
        assert_eq!(
            Digest::from(Element(hash(&mut Plain, Fr::from(state), &inputs))),
            expected
        );
    }
}
