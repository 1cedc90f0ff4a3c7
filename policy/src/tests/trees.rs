//! The tree of rules: its filler, its padding and its order.

use serde_json::{Value, json};
use zkmcp_circuits::{Digest, Element, PublicInputs, Rule, Salt, holds};

use super::{call, context, normalizer};
use crate::{Committed, Compiled, Filler, Policy, Purpose};

const POLICY: &str = r#"
permit (principal, action == my_files::Action::"read", resource) when { context.input.path like "/a/*" };
permit (principal, action == firm::Action::"pay", resource) when { context.input.count <= 3 };
"#;

fn compiled() -> Compiled {
    let normalizer = normalizer();
    let policy = Policy::parse(POLICY, &normalizer, Purpose::Private).unwrap();
    policy.compile().unwrap()
}

fn assert_proves(committed: &Committed) {
    let normalizer = compiled().normalizer;
    let call = call("my-files", "read", &json!({ "path": "/a/b" }));
    let reading = normalizer.read(&call).unwrap().unwrap();
    let context = context(&normalizer, "ann");
    let check = reading.checks(&context).unwrap()[0].atoms().unwrap();
    let salt = Salt::random().derive("test", 0);
    let public = PublicInputs {
        root: committed.root(),
        facts_commitment: check.commitment(salt),
        binding: salt,
        part: 1,
    };
    let witnesses = committed.witnesses(&check, salt).unwrap();
    assert_eq!(holds(&public, &witnesses[0]), Ok(()));
}

#[test]
fn leaves_are_padded_to_a_power_of_two_with_salted_rules_that_never_hold() {
    let seed = Salt::random();
    let never = Rule::try_from(vec![Vec::new()]).unwrap();
    for (rules, padded) in [(0, 16), (1, 16), (16, 16), (17, 32)] {
        let parts = [vec![Rule::default(); rules]];
        let leaves = Filler::Zero.leaves(&parts, &seed).unwrap();
        assert_eq!(leaves.len(), padded);
        for (index, leaf) in leaves.iter().enumerate().skip(rules) {
            assert_eq!(*leaf, never.leaf(1, seed.derive("rule-salt", index)));
        }
    }
}

#[test]
fn the_leaves_are_shuffled_and_all_others_are_zero() {
    let seed = Salt::random();
    let leaves = Filler::Zero.leaves(&compiled().rules.0, &seed).unwrap();
    let planted = Filler::Zero.plant(&leaves, &seed).unwrap();
    assert!(!planted.places.is_sorted());
    for (leaf, place) in leaves.iter().zip(planted.places) {
        assert_eq!(planted.tree.path(place)[0][place % 8], leaf.0);
    }
    let unused = planted.tree.path(leaves.len())[0];
    assert_eq!(unused.map(Element), [Digest([0; 32]).cut(); 8]);
}

#[test]
fn a_public_tree_is_the_same_each_time_and_proves() {
    let public = Committed::public(compiled().rules).unwrap();
    let again = Committed::public(compiled().rules).unwrap();
    assert_eq!(public.root(), again.root());
    assert_proves(&public);
}

#[test]
fn rules_that_were_stored_with_a_seeded_filler_keep_their_root_and_prove() {
    let Compiled {
        rules, identities, ..
    } = compiled();
    let seed = Salt::random();
    let stored = json!({
        "version": 1,
        "seed": seed,
        "rules": rules,
        "identities": identities,
        "leaves": Filler::Seeded.leaves(&rules.0, &seed).unwrap(),
    });
    let committed = Committed::from_json(&stored.to_string()).unwrap();
    assert_eq!(Ok(committed.root()), rules.root(Filler::Seeded, &seed));
    assert_proves(&committed);
    let written: Value = serde_json::from_str(&committed.to_json().unwrap()).unwrap();
    assert_eq!(written, stored);
}
