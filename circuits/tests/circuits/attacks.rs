//! A dishonest prover, who sets the witness freely.

use std::collections::{BTreeMap, BTreeSet};

use ark_ff::{AdditiveGroup, PrimeField};
use zkmcp_circuits::internals::{Builder, build};

use super::*;

type Statement = (PublicInputs, Witness);

/// A variable, as the family that made it and its place among that family's.
type Name = (&'static str, usize);

type Lies = Vec<(Name, Fr)>;

/// Sets the variables in `lies`, and computes from them all that follows.
#[derive(Default)]
struct Liar {
    lies: BTreeMap<Name, Fr>,
    family: &'static str,
    made: BTreeMap<&'static str, usize>,
    variables: Vec<(Name, Fr)>,
    broken: BTreeSet<&'static str>,
}

impl Builder for Liar {
    type Wire = Fr;

    fn variable(&mut self, hint: Fr) -> Fr {
        let count = self.made.entry(self.family).or_default();
        let name = (self.family, std::mem::replace(count, *count + 1));
        self.variables
            .push((name, self.lies.remove(&name).unwrap_or(hint)));
        self.variables.last().unwrap().1
    }

    fn enforce(&mut self, a: &Fr, b: &Fr, c: &Fr) {
        self.broken.extend((a * b != *c).then_some(self.family));
    }

    fn family(&mut self, name: &'static str) {
        self.family = name;
    }
}

impl Liar {
    fn run((public, witness): &Statement, lies: impl IntoIterator<Item = (Name, Fr)>) -> Self {
        let mut liar = Self {
            lies: lies.into_iter().collect(),
            ..Self::default()
        };
        build(&mut liar, public, witness);
        assert!(
            liar.lies.is_empty(),
            "no such variables: {:?}",
            liar.lies.keys()
        );
        liar
    }

    fn assignment(&self) -> Vec<Fr> {
        std::iter::once(Fr::ONE)
            .chain(self.variables.iter().map(|(_, value)| *value))
            .collect()
    }
}

/// The honest values of one family's variables.
fn borrowed(statement: &Statement, family: &str) -> Lies {
    Liar::run(statement, [])
        .variables
        .into_iter()
        .filter(|((of, _), _)| *of == family)
        .collect()
}

fn allowed() -> Statement {
    payment(vec![word("pay"), amount().atom(4000)])
}

/// The rule's three clauses take slots 0, 1 and 2, and each of these fails the one of its place.
fn denied() -> [Statement; 3] {
    [
        vec![amount().atom(0)],
        vec![word("pay"), word("blocked"), amount().atom(0)],
        vec![word("pay"), amount().atom(4001)],
    ]
    .map(payment)
}

/// Each forgery is of a false statement, and gets past every constraint but those of one family.
fn forgeries() -> Vec<(&'static str, &'static str, Statement, Lies)> {
    let [unlisted, blocked, too_much] = denied();
    let with = |change: &dyn Fn(&mut Witness)| {
        let (public, mut witness) = too_much.clone();
        change(&mut witness);
        (public, witness)
    };
    let other_atoms = with(&|witness| witness.check = allowed().1.check);
    let any_call = |witness: &mut Witness| witness.rule = Rule::default();
    let own_rule = with(&any_call);
    let own_leaf = Rule::default().leaf(2, too_much.1.rule_salt).0;
    let own_tree = Tree::new(&[Element(own_leaf)], Element(Fr::ONE))
        .unwrap()
        .path(0);
    let in_own_tree = with(&|witness| (witness.rule, witness.path) = (Rule::default(), own_tree));
    let planted = with(&|witness| (witness.rule, witness.path[0]) = (Rule::default(), own_tree[0]));
    let zero = Fr::ZERO;
    let one = Fr::ONE;
    let atom = amount().atom(4001).field();
    let member = ("interval range", 0);
    let found = (("interval membership", 0), one);
    // The distance to the upper bound is -1, which wraps round the field.
    let wrapped =
        (64..128).map(|bit| (("interval bits", bit), if bit == 64 { -one } else { zero }));
    // A slot has its atom and then seven flags. Those of slot 2 are worth 4 for the clause's end, and 8.
    let [present, ends] = [1, 3].map(|flag| ("rule flags", 2 * 8 + flag));
    vec![
        (
            "atoms that were not committed to",
            "facts commitment",
            other_atoms.clone(),
            vec![],
        ),
        (
            "those, with the committed atoms' hash",
            "facts hash",
            other_atoms,
            borrowed(&too_much, "facts hash"),
        ),
        (
            "a rule that is in no tree",
            "tree membership",
            own_rule.clone(),
            vec![],
        ),
        (
            "that, with a real rule's hash",
            "rule hash",
            own_rule,
            borrowed(&too_much, "rule hash"),
        ),
        (
            "that, in a tree of the prover's own",
            "tree root",
            in_own_tree,
            vec![],
        ),
        (
            "that, planted under a real node",
            "tree hash",
            planted,
            borrowed(&too_much, "tree hash"),
        ),
        (
            "flags that are not bits, and pack as the real ones",
            "rule flags",
            too_much.clone(),
            vec![(present, Fr::from(4)), (ends, zero)],
        ),
        (
            "a member that is no atom",
            "interval membership",
            too_much.clone(),
            vec![found],
        ),
        (
            "an atom past the bound",
            "interval range",
            too_much.clone(),
            vec![found, (member, atom)],
        ),
        (
            "padding as the member",
            "interval range",
            too_much.clone(),
            vec![found, (member, zero)],
        ),
        (
            "a text atom as the member",
            "interval range",
            too_much.clone(),
            vec![found, (member, word("pay").field())],
        ),
        (
            "a distance that wraps round",
            "interval bits",
            too_much.clone(),
            [found, (member, atom)].into_iter().chain(wrapped).collect(),
        ),
        (
            "a presence, by a product of 0",
            "presence product",
            unlisted.clone(),
            vec![(("presence product", 0), zero)],
        ),
        (
            "a presence, by an inverse of 0",
            "presence",
            unlisted.clone(),
            vec![(("absence", 0), zero)],
        ),
        (
            "an absence, by a product of 1",
            "presence product",
            blocked.clone(),
            vec![(("presence product", 2 * (MAX_ATOMS - 1) - 1), one)],
        ),
        (
            "an absence of an atom that is there",
            "absence",
            blocked.clone(),
            vec![(("absence", 3), one)],
        ),
        (
            "a true test that is not there",
            "clause count",
            unlisted.clone(),
            vec![(("clause count", 0), one)],
        ),
        ("a clause with no true test", "clause end", unlisted, vec![]),
        (
            "one clause's true test, carried to the next",
            "clause reset",
            blocked,
            vec![(("clause reset", 0), one)],
        ),
    ]
}

/// So with any one family removed, the first assertion on its forgery fails.
#[test]
fn every_family_of_constraints_is_alone_in_stopping_some_forgery() {
    let mut needed = BTreeSet::new();
    for (what, family, statement, lies) in forgeries() {
        assert!(holds(&statement.0, &statement.1).is_err(), "{what}");
        let broken: BTreeSet<_> = MATRICES
            .broken(&Liar::run(&statement, lies).assignment())
            .collect();
        assert_eq!(broken, [family].into(), "{what}");
        needed.insert(family);
    }
    let mut elsewhere = allowed();
    let here = allowed();
    elsewhere.0.binding.0 += Fr::ONE;
    let moved = Liar::run(&elsewhere, borrowed(&here, "binding")).assignment();
    assert_eq!(MATRICES.broken(&moved).collect::<Vec<_>>(), ["binding"]);
    needed.insert("binding");
    assert_eq!(needed, MATRICES.families().iter().copied().collect());
}

/// Inverses of 0 are multiplied by that 0 and by nothing else. An unused interval is [0, 0], so the
/// padding may be said to lie in it or not: `padding_is_neither_an_atom_nor_a_rule` tries that.
#[test]
fn changing_any_one_variable_breaks_a_constraint_unless_it_inverts_zero_or_nothing_reads_it() {
    let honest = Liar::run(&allowed(), []);
    let mut variables = honest.assignment();
    let mut uses = vec![BTreeSet::new(); VARIABLES];
    assert_eq!(MATRICES.broken(&variables).next(), None);
    for (constraint, row) in MATRICES
        .abc()
        .iter()
        .flat_map(|matrix| matrix.iter().enumerate())
    {
        row.iter()
            .for_each(|(_, variable)| _ = uses[*variable].insert(constraint));
    }
    let mut free = BTreeSet::new();
    for (at, (name, value)) in (1..).zip(&honest.variables) {
        for other in [*value + Fr::ONE, *value - Fr::ONE] {
            variables[at] = other;
            free.extend(
                uses[at]
                    .iter()
                    .all(|constraint| MATRICES.holds(*constraint, &variables))
                    .then_some(*name),
            );
        }
        variables[at] = *value;
    }
    // Every slot's atom is present but that of slot 1: the unused ones are 0, as padding is. Past the
    // three clauses the count is 0.
    let of_products = (0..MAX_SLOTS)
        .filter(|slot| *slot != 1)
        .map(|slot| ("absence", 2 * slot));
    let of_counts = (3..MAX_SLOTS).map(|slot| ("clause end", slot));
    let unused = (1..MAX_INTERVALS).map(|interval| ("interval membership", interval * MAX_ATOMS));
    assert_eq!(free, of_products.chain(of_counts).chain(unused).collect());
}

#[test]
fn no_one_lie_and_all_that_follows_from_it_satisfies_a_rule_that_does_not_hold() {
    let decides = |(family, nth): &Name| match *family {
        "interval range" | "absence" | "clause end" | "clause reset" => *nth < 8,
        "rule flags" | "clause count" => *nth < 4 * 8,
        "interval membership" | "presence product" => {
            *nth < 3 * MAX_ATOMS && !(2..44).contains(&(nth % 46))
        }
        _ => false,
    };
    for statement in denied() {
        for (name, value) in Liar::run(&statement, [])
            .variables
            .into_iter()
            .filter(|(name, _)| decides(name))
        {
            for lie in [Fr::ZERO, Fr::ONE, -Fr::ONE, amount().atom(4001).field()]
                .into_iter()
                .filter(|lie| *lie != value)
            {
                assert!(
                    !Liar::run(&statement, [(name, lie)]).broken.is_empty(),
                    "{name:?} = {lie}"
                );
            }
        }
    }
}

#[test]
fn a_selector_that_is_not_a_bit_is_refused_even_where_it_would_do_no_harm() {
    assert_eq!(
        Liar::run(&allowed(), [(("interval membership", 0), Fr::from(2))]).broken,
        ["interval membership"].into()
    );
}

#[test]
fn padding_is_neither_an_atom_nor_a_rule() {
    // An unused interval is [0, 0] and so holds the padding, but no flag of the rule asks for it.
    let [.., too_much] = denied();
    let unused =
        (1..MAX_INTERVALS).map(|interval| (("interval membership", interval * MAX_ATOMS), Fr::ONE));
    assert_eq!(Liar::run(&too_much, unused).broken, ["clause end"].into());
    assert!(
        [word(0), amount().atom(i64::MIN), amount().atom(0)]
            .iter()
            .all(|atom| atom.field().into_bigint() > Fr::from(u128::MAX).into_bigint())
    );

    // A rule of zeros always holds, and an empty tree's leaves are not its hash, even if they are known.
    for unused in [Element(Fr::ZERO), too_much.1.rule_salt] {
        let tree = Tree::new(&[], unused).unwrap();
        let (public, witness) = too_much.clone();
        let witness = Witness {
            rule: Rule::default(),
            rule_salt: unused,
            path: tree.path(0),
            ..witness
        };
        assert_eq!(
            Liar::run(
                &(
                    PublicInputs {
                        root: tree.root(),
                        ..public
                    },
                    witness
                ),
                []
            )
            .broken,
            ["tree membership"].into()
        );
    }
}

#[test]
fn an_inner_node_is_no_leaf() {
    // A leaf's last block has eight inputs, as a node has: the bounds. The prover puts a node's children
    // there, and climbs from the level above.
    let [.., (public, mut witness)] = denied();
    let children = witness.path[0];
    witness.path.rotate_left(1);
    witness.rule = Rule::default();
    witness.path[4] = [public.root.0; 8];
    let as_bounds = children
        .into_iter()
        .enumerate()
        .map(|(at, child)| (("rule flags", 8 * MAX_SLOTS + at), child));
    let broken = Liar::run(&(public, witness), as_bounds).broken;
    assert!(
        broken.contains("tree membership") && broken.contains("tree root"),
        "{broken:?}"
    );
}

#[test]
fn a_rule_of_another_part_or_action_does_not_serve() {
    let (public, witness) = allowed();
    for part in [0, 1, 3, u32::MAX] {
        assert_eq!(
            Liar::run(&(PublicInputs { part, ..public }, witness.clone()), []).broken,
            ["tree membership"].into()
        );
    }
    let other_action = payment(vec![word("refund"), amount().atom(0)]);
    assert_eq!(Liar::run(&other_action, []).broken, ["clause end"].into());
    assert_eq!(
        Liar::run(&other_action, [(("rule flags", 0), word("refund").field())]).broken,
        ["tree membership"].into()
    );
}
