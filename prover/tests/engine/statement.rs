use std::array::from_fn;

use zkmcp_circuits::*;

/// A statement about one of three rules, on `count` atoms.
pub(crate) fn statement(rule: usize, count: i64) -> (PublicInputs, Witness) {
    let tag = Tag::number("n");
    let salt = |index| Digest::labelled("test", &[&[index]]).cut();
    let rules = [
        vec![],
        vec![vec![Test::Within(tag, 0, 9)]],
        vec![
            vec![Test::Absent(tag.atom(-1))],
            vec![Test::Present(tag.atom(0))],
        ],
    ];
    let rules = rules.map(|clauses| Rule::try_from(clauses).unwrap());
    let tree = Tree::new(
        &from_fn::<_, 3, _>(|at| rules[at].leaf(1, salt(at as u8))),
        salt(9),
    )
    .unwrap();
    let check = Check::new((0..count).map(|value| tag.atom(value)).collect()).unwrap();
    let facts_salt = Digest::random().cut();
    let public = PublicInputs {
        root: tree.root(),
        facts_commitment: check.commitment(facts_salt),
        binding: Digest::random().cut(),
        part: 1,
    };
    (
        public,
        Witness {
            check,
            facts_salt,
            rule: rules[rule].clone(),
            rule_salt: salt(rule as u8),
            path: tree.path(rule),
        },
    )
}
