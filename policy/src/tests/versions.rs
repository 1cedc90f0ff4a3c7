//! Each version of the compiler gives the rules that it always gave.

use serde::Deserialize;
use zkmcp_circuits::Digest;
use zkmcp_facts::Normalizer;

use super::on_a_deep_stack;
use crate::{Committed, Compiler, Policy, Purpose};

#[derive(Deserialize)]
struct Vector {
    name: String,
    facts: Vec<String>,
    policy: Vec<String>,
    compiled: Vec<Expected>,
}

#[derive(Deserialize)]
struct Expected {
    compiler: Compiler,
    parts: u32,
    rules: usize,
    /// With public salts.
    root: Digest,
}

#[test]
fn each_version_compiles_the_test_vectors_to_their_roots() {
    on_a_deep_stack(|| {
        let file = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/vectors.json")).unwrap();
        let vectors: Vec<Vector> = serde_json::from_slice(&file).unwrap();
        for vector in vectors {
            let normalizer = Normalizer::from_toml(&vector.facts.join("\n")).unwrap();
            let text = vector.policy.join("\n");
            for expected in vector.compiled {
                let policy =
                    Policy::parse_by(expected.compiler, &text, &normalizer, Purpose::Private);
                let rules = policy.unwrap().compile().unwrap().rules;
                let public = Committed::public(rules.clone()).unwrap();
                assert_eq!(
                    (rules.parts(), rules.count(), Digest::from(public.root())),
                    (expected.parts, expected.rules, expected.root),
                    "{}, by version {}: other rules need a new version",
                    vector.name,
                    expected.compiler
                );
            }
        }
    });
}

#[test]
fn a_version_that_is_not_known_is_refused_by_name() {
    let error = serde_json::from_str::<Compiler>("3").unwrap_err();
    assert!(error.to_string().contains("version 3 of the compiler"));
}
