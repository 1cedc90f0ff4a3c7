//! A claim's goals, against Cedar, on random policies, claims and floors.

use std::collections::BTreeMap;

use rand::{Rng, SeedableRng, rngs::StdRng};
use serde_json::json;
use zkmcp_circuits::{Rule, Test};
use zkmcp_facts::{Facts, Floor};

use super::{
    differential::{Generator, ShownOnFailure},
    *,
};

const EVERYTHING: &str = "permit (principal, action, resource);\n";

/// Whether the check passes some test of each goal.
pub(super) fn meets(goals: &ClaimGoals, facts: &Facts) -> bool {
    let check = facts.atoms().unwrap();
    let passes = |test: &Test| Rule::try_from(vec![vec![*test]]).unwrap().holds(&check);
    goals.goals.iter().all(|goal| goal.tests.iter().any(passes))
}

fn some(generator: &mut Generator, effect: &str, most: usize) -> Vec<String> {
    let count = generator.0.gen_range(1..=most);
    (0..count).map(|_| generator.policy(effect)).collect()
}

/// Random claims are nearly all false, so most are made of the policy's own rules, or the floor's.
struct Case {
    policy: String,
    floor: Option<String>,
    claim: String,
}

impl Case {
    fn new(generator: &mut Generator) -> Self {
        let permits = some(generator, "permit", 4);
        let forbids = some(generator, "forbid", 2);
        let public = generator.policy("forbid");
        let claim = match generator.0.gen_range(0..6) {
            0 => permits.concat() + &generator.policy("permit"),
            1 => permits[1..].concat() + &generator.policy("permit"),
            2 => EVERYTHING.to_owned() + &forbids[0],
            3 => EVERYTHING.to_owned() + &public,
            _ => EVERYTHING.to_owned() + &generator.policy("forbid"),
        };
        Self {
            policy: permits.concat() + &forbids.concat(),
            floor: (generator.0.gen_bool(0.4)).then(|| EVERYTHING.to_owned() + &public),
            claim,
        }
    }
}

/// `ZKMCP_TEST_CASES` raises the number of claims.
#[test]
fn whenever_a_claim_can_be_attested_cedar_finds_no_call_that_breaks_it() {
    on_a_deep_stack(|| {
        let cases = std::env::var("ZKMCP_TEST_CASES").map_or(400, |count| count.parse().unwrap());
        let mut outcomes = BTreeMap::<_, u64>::new();
        for seed in 0..cases {
            *outcomes.entry(try_case(seed)).or_default() += 1;
        }
        println!("{outcomes:?}");
        for outcome in ["attestable", "false"] {
            assert!(outcomes[outcome] > cases / 5, "{outcomes:?}");
        }
    });
}

fn try_case(seed: u64) -> &'static str {
    let facts = normalizer();
    let mut generator = Generator(StdRng::seed_from_u64(seed));
    let case = Case::new(&mut generator);
    let _shown = ShownOnFailure(format!(
        "seed {seed}:\n{}--- floor\n{:?}\n--- claim\n{}",
        case.policy, case.floor, case.claim
    ));
    let policy = Policy::parse(&case.policy, &facts, Purpose::Private).unwrap();
    let public = |text: &String| Policy::parse(text, &facts, Purpose::Floor).unwrap();
    let claim = public(&case.claim);
    let floor = case.floor.as_ref().map(|text| public(text).to_floor());
    let floor = floor.as_ref();
    let compiled = policy.compile().unwrap();
    let normalizer = &compiled.normalizer;
    let Ok(goals) = ClaimGoals::compile(Compiler::LATEST, &case.claim, normalizer, floor) else {
        return "refused";
    };
    let comparison = Comparison {
        policy: &policy,
        claim: &claim,
        normalizer,
        floor,
    };
    let outcome = match (goals.parts_in(&compiled.rules), comparison.implication()) {
        (Ok(_), Implication::Broken(_)) => panic!("a false claim can be attested"),
        (Ok(_), _) => "attestable",
        (_, Implication::Holds) => "beyond the method",
        (_, Implication::Broken(_)) => "false",
        (_, Implication::Unknown(_)) => "undecided",
    };
    for _ in 0..100 {
        let (call, mut context) = generator.request(normalizer);
        context.caseless = generator.0.gen_bool(0.2);
        let reading = normalizer.read(&call).unwrap().unwrap();
        for facts in reading.checks(&context).unwrap() {
            if claim.decide(&facts).unwrap().allowed
                || floor.is_some_and(|floor| floor.check(&facts).is_err())
            {
                continue;
            }
            // This holds whatever rules an owner has planted.
            assert!(!meets(&goals, &facts), "{call:?} {context:?}");
            if matches!(outcome, "attestable" | "beyond the method") {
                let by_cedar = policy.decide(&facts).unwrap();
                assert!(!by_cedar.allowed, "{outcome}: {call:?} {context:?}");
            }
        }
    }
    outcome
}

const NO_LARGE_FILE: &str = r#"permit (principal, action, resource);
forbid (principal, action == my_files::Action::"write", resource) when { context.input.size > 5 };"#;

fn goals_under(when: serde_json::Value) -> ClaimGoals {
    let floor: Floor = serde_json::from_value(json!([
        { "effect": "permit", "actions": null, "when": { "all": [] } },
        { "effect": "forbid", "actions": null, "when": when },
    ]))
    .unwrap();
    ClaimGoals::compile(Compiler::LATEST, NO_LARGE_FILE, &normalizer(), Some(&floor)).unwrap()
}

#[test]
fn a_floor_that_only_seems_to_forbid_something_settles_nothing() {
    let between = |name, low: i64| {
        let high = i64::MAX.to_string();
        json!({ "between": { "name": name, "low": low.to_string(), "high": high, "decimal": false } })
    };
    let honest = goals_under(between("input.size", 6));
    assert!(honest.rests_on_the_floor && honest.goals.is_empty());
    for when in [
        between("input.size", 7),
        between("input.path", i64::MIN),
        between("input.lines", i64::MIN),
        between("usage.other", i64::MIN),
        between("usage.paid", 0),
        between("time.hour", 0),
        between("time.weekday", 1),
        json!({ "has": "usage.paid" }),
        json!({ "not": { "oneOf": { "name": "agent.", "values": ["ann"] } } }),
        json!({ "has": "folder.scope" }),
    ] {
        let goals = goals_under(when.clone());
        assert!(
            !goals.rests_on_the_floor && !goals.goals.is_empty(),
            "{when}"
        );
    }
}

#[test]
fn a_pattern_that_the_card_does_not_record_is_refused() {
    let claim = r#"permit (principal, action, resource);
        forbid (principal, action == my_files::Action::"write", resource)
        when { context.input.path like "*.pem" };"#;
    let problems = ClaimGoals::compile(Compiler::LATEST, claim, &normalizer(), None);
    assert!(problems.err().unwrap()[0].message.contains("disclosed"));
}

#[test]
fn a_tool_of_a_server_named_effect_does_not_pass_for_an_effect() {
    let facts = r#"servers.Effect.tools.write.facts.path = { type = "path", from = ["/path"] }"#;
    let normalizer = Normalizer::from_toml(facts).unwrap();
    let claim = r#"permit (principal, action, resource);
        forbid (principal, action == Effect::Action::"write", resource);"#;
    let problems = ClaimGoals::compile(Compiler::LATEST, claim, &normalizer, None);
    assert!(problems.err().unwrap()[0].message.contains("a server"));
}
