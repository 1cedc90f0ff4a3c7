//! Proving and verifying, and the test vectors.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use zkmcp_attestation::{
    AttestationError, Challenge, Goal, ProofBytes, Prover, PublicInputs, Unmet, Verifier,
    VerifyingKey, manifest,
};
use zkmcp_circuits::{Digest, Test};

use crate::case::{Case, text, within};

fn vectors() -> Value {
    serde_json::from_str(manifest::VECTORS).unwrap()
}

fn parse<T: DeserializeOwned>(value: &Value) -> T {
    serde_json::from_value(value.clone()).unwrap()
}

fn statements<'a>(vectors: &Value, goal: &'a Goal) -> Vec<(PublicInputs<'a>, ProofBytes)> {
    let statement = |case: &Value| {
        let public = PublicInputs {
            leaf: parse(&case["leaf"]),
            part: parse(&vectors["part"]),
            challenge: Challenge::new(
                parse(&vectors["policyCommitment"]),
                parse(&vectors["claimId"]),
            ),
            goal,
        };
        let proof = URL_SAFE_NO_PAD.decode(case["proof"].as_str().unwrap());
        (public, proof.unwrap().try_into().unwrap())
    };
    let cases = vectors["cases"].as_array().unwrap();
    cases.iter().map(statement).collect()
}

#[test]
fn a_true_statement_is_proved_under_its_own_keys_and_a_false_one_is_refused() {
    let prover = Prover::with_fresh_keys().unwrap();
    let goal = [Test::Absent(text("a")), within(0, 10)];
    let case = Case::new(vec![vec![within(1, 9)]], &goal);
    let proof = prover.prove(&case.public(), &case.witness).unwrap();
    assert_ne!(proof, prover.prove(&case.public(), &case.witness).unwrap());

    let statements = [(case.public(), proof)];
    let verifier = Verifier::new(prover.verifying_key()).unwrap();
    assert_eq!(verifier.first_invalid(&statements), None);
    let under_other_keys = Verifier::new(&parse(&vectors()["verifyingKey"])).unwrap();
    assert_eq!(under_other_keys.first_invalid(&statements), Some(0));

    let case = Case::new(vec![vec![within(1, 11)]], &goal);
    assert!(matches!(
        prover.prove(&case.public(), &case.witness),
        Err(AttestationError::Unmet(Unmet::Goal))
    ));
}

#[test]
fn the_vectors_verify_and_a_batch_names_the_one_that_was_changed() {
    let vectors = vectors();
    let goal = Goal::new(parse::<Vec<Test>>(&vectors["goal"])).unwrap();
    let verifier = Verifier::new(&parse(&vectors["verifyingKey"])).unwrap();
    let good = statements(&vectors, &goal);
    assert_eq!(good.len(), 4);
    assert_eq!(verifier.first_invalid(&good), None);

    let narrower = Goal::new(goal.tests()[1..].to_vec()).unwrap();
    let challenge = Challenge::new(Digest([0; 32]), Digest([0; 32]));
    let (public, proof) = good[2];
    for (what, bad) in [
        ("leaf", (good[1].0, proof)),
        ("part", (PublicInputs { part: 2, ..public }, proof)),
        (
            "challenge",
            (
                PublicInputs {
                    challenge,
                    ..public
                },
                proof,
            ),
        ),
        (
            "goal",
            (
                PublicInputs {
                    goal: &narrower,
                    ..public
                },
                proof,
            ),
        ),
        ("points", (public, [0xff; 128])),
    ] {
        let mut batch = good.clone();
        batch[2] = bad;
        assert_eq!(verifier.first_invalid(&batch), Some(2), "{what}");
    }

    // Without weights, the sum of the inputs would be the same.
    let mut swapped = good.repeat(34);
    swapped[130].1 = good[3].1;
    swapped[131].1 = good[2].1;
    assert_eq!(verifier.first_invalid(&swapped), Some(130));
}

#[test]
fn a_malformed_or_forgeable_verifying_key_is_refused() {
    let good = vectors()["verifyingKey"].take();
    let fingerprint = parse::<VerifyingKey>(&good).fingerprint();
    let inputs = good["inputs"].as_array().unwrap();
    let mut zero = [0; 32];
    zero[31] = 0x40;
    for (name, value, cause) in [
        (
            "inputs",
            json!(inputs[1..]),
            "another number of public inputs",
        ),
        (
            "alpha",
            json!(URL_SAFE_NO_PAD.encode([0xff; 32])),
            "not in its group",
        ),
        (
            "alpha",
            json!(URL_SAFE_NO_PAD.encode(zero)),
            "anyone could forge",
        ),
        ("delta", good["gamma"].clone(), "anyone could forge"),
    ] {
        let mut key = good.clone();
        key[name] = value;
        let key: VerifyingKey = parse(&key);
        assert_ne!(key.fingerprint(), fingerprint);
        let error = Verifier::new(&key).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
