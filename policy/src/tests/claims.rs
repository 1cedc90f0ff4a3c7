//! Claims, which meet facts that were committed to without them in mind.

use rand::{Rng, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};
use zkmcp_facts::{Disk, Opinion, Workspace};

use super::{
    differential::{Generator, ShownOnFailure},
    *,
};

const EVERYTHING: &str = "permit (principal, action, resource);";

/// What a card with these facts and this policy commits to.
fn of_card(facts: &str, policy: &str) -> Normalizer {
    let normalizer = Normalizer::from_toml(facts).unwrap();
    let policy = Policy::parse(policy, &normalizer, Purpose::Private).unwrap();
    policy.compile().unwrap().normalizer
}

fn compile(claim: &str, normalizers: &[&Normalizer]) -> Result<ClaimRules, Vec<Problem>> {
    ClaimRules::compile(Compiler::LATEST, claim, normalizers)
}

fn satisfies(rules: &Rules, normalizer: &Normalizer, call: &Call, context: &Context) -> bool {
    let reading = normalizer.read(call).unwrap().unwrap();
    let checks = reading.checks(context).unwrap();
    checks
        .iter()
        .all(|facts| rules.allows(&facts.atoms().unwrap()))
}

fn cedar_allows(policy: &Policy, normalizer: &Normalizer, call: &Call, context: &Context) -> bool {
    let reading = normalizer.read(call).unwrap().unwrap();
    let checks = reading.checks(context).unwrap();
    checks
        .iter()
        .all(|facts| policy.decide(facts).unwrap().allowed)
}

fn random_text(generator: &mut Generator) -> String {
    let permits = generator.0.gen_range(2..6);
    let forbids = generator.0.gen_range(0..3);
    let stances = [vec!["permit"; permits], vec!["forbid"; forbids]].concat();
    let each = stances.into_iter().map(|stance| generator.policy(stance));
    each.collect()
}

#[test]
fn a_random_claim_decides_as_cedar_does_or_is_refused_for_an_undisclosed_pattern() {
    on_a_deep_stack(|| {
        let mut verdicts = [0; 2];
        let mut refused = 0;
        for seed in 0..120 {
            let mut generator = Generator(StdRng::seed_from_u64(seed));
            let claim = random_text(&mut generator);
            let is_the_policy = seed % 2 == 0;
            let private = if is_the_policy {
                claim.clone()
            } else {
                random_text(&mut generator)
            };
            let _shown = ShownOnFailure(format!("seed {seed}:\n{private}---\n{claim}"));
            let normalizer = of_card(FACTS, &private);
            let under = match compile(&claim, &[&normalizer]) {
                Ok(mut compiled) => compiled.each.remove(0),
                Err(problems) => {
                    assert!(!is_the_policy && problems[0].message.contains("disclosed"));
                    refused += 1;
                    continue;
                }
            };
            let cedar = Policy::parse(&claim, &normalizer, Purpose::Floor).unwrap();
            for _ in 0..60 {
                let (call, mut context) = generator.request(&normalizer);
                context.caseless = generator.0.gen_bool(0.2);
                let allowed = cedar_allows(&cedar, &normalizer, &call, &context);
                let passes = satisfies(&under.rules, &normalizer, &call, &context);
                let may_be_stricter = !is_the_policy && !under.gaps.is_empty();
                assert!(
                    passes == allowed || allowed && may_be_stricter,
                    "{call:?} {context:?}"
                );
                verdicts[usize::from(passes)] += 1;
            }
        }
        assert!(verdicts.iter().all(|count| *count > 800), "{verdicts:?}");
        assert!(refused > 5, "{refused}");
    });
}

/// `FACTS` before it had a clock, a budget, the group `ops`, the tool `pay`, and some facts and classes.
const POORER: &str = r#"
groups = ["eng"]
[servers.my-files.tools.write]
free = ["*"]
facts.path = { type = "path", from = ["/path"], depth = [1, 1] }
facts.size = { type = "integer", from = ["/size"], optional = true }
[servers.my-files.tools.read]
free = ["*"]
classes = ["read"]
facts.lines = { type = "string", from = ["/other"], optional = true }
[servers.firm.tools."*"]
[servers.firm.prompts.greet]
"#;

#[test]
fn under_poorer_facts_a_random_claim_passes_only_what_cedar_allows_with_all_of_them() {
    on_a_deep_stack(|| {
        let poorer = of_card(POORER, EVERYTHING);
        let mut verdicts = [0; 2];
        for seed in 0..80 {
            let mut generator = Generator(StdRng::seed_from_u64(seed));
            let claim = random_text(&mut generator)
                + "forbid (principal == Agent::\"cy\", action == firm::Action::\"pay\", resource);";
            let _shown = ShownOnFailure(format!("seed {seed}:\n{claim}"));
            let full = of_card(FACTS, &claim);
            let compiled = compile(&claim, &[&poorer, &full]).unwrap();
            let cedar = Policy::parse(&claim, &full, Purpose::Floor).unwrap();
            for _ in 0..60 {
                let (call, context) = generator.request(&full);
                let passes = satisfies(&compiled.each[0].rules, &poorer, &call, &context);
                assert!(
                    !passes || cedar_allows(&cedar, &full, &call, &context),
                    "{call:?} {context:?}"
                );
                verdicts[usize::from(passes)] += 1;
            }
        }
        assert!(verdicts.iter().all(|count| *count > 200), "{verdicts:?}");
    });
}

/// Whether a call of the server `s` under each of the cards satisfies `EVERYTHING` less these forbids.
fn under_each(forbids: &str, cards: &[&str], tool: &str, arguments: Value) -> Vec<bool> {
    let folder = tempfile::tempdir().unwrap();
    let workspace = Workspace::given(folder.path(), None).unwrap();
    let disk = Disk::new(true, &[]).unwrap().in_workspace(workspace);
    let normalizers: Vec<_> = cards.iter().map(|each| of_card(each, EVERYTHING)).collect();
    let claim = format!("{EVERYTHING} {forbids}");
    let compiled = compile(&claim, &Vec::from_iter(&normalizers)).unwrap();
    let call = call("s", tool, &arguments);
    let verdict = |(normalizer, under): (&Normalizer, &RulesUnder)| {
        let mut context = context(normalizer, "agent");
        let reading = normalizer.read(&call).unwrap().unwrap();
        let mut opinion = Opinion {
            floor: None,
            pool: &zkmcp_facts::Pool::default(),
            allows: &mut |checks| vec![true; checks.len()],
        };
        let on_disk = disk.resolve(&reading).unwrap();
        on_disk.add_to(&mut context, &reading, &mut opinion);
        satisfies(&under.rules, normalizer, &call, &context)
    };
    normalizers
        .iter()
        .zip(&compiled.each)
        .map(verdict)
        .collect()
}

const ANY_TOOL: &str = "[servers.s.tools.\"*\"]";
const BARE: &str = "[servers.s.tools.pay]\n[servers.s.tools.look]";
const WITH_AMOUNT: &str = r#"
[servers.s.tools.look]
[servers.s.tools.pay]
classes = ["money"]
facts.amount = { type = "integer", from = ["/amount"] }
"#;

#[test]
fn a_tool_or_a_fact_that_a_card_lacks_fails_only_the_calls_that_depend_on_it() {
    on_a_deep_stack(|| {
        let cards = [ANY_TOOL, BARE, WITH_AMOUNT];
        for forbid in [
            "forbid (principal, action == s::Action::\"pay\", resource) when { context.input.amount > 5 };",
            "forbid (principal, action, resource) when { context.input has amount && context.input.amount > 5 };",
            "forbid (principal, action in Class::Action::\"money\", resource) unless { context.input.amount <= 5 };",
        ] {
            let pay = |amount| under_each(forbid, &cards, "pay", json!({ "amount": amount }));
            assert_eq!(pay(1), [false, false, true], "{forbid}");
            assert_eq!(pay(9), [false; 3], "{forbid}");
            // No card says whether the tools behind `*` are of the class.
            let looks = [!forbid.contains("Class"), true, true];
            assert_eq!(under_each(forbid, &cards, "look", json!({})), looks);
        }
        let older = ["[servers.s.tools.look]", WITH_AMOUNT];
        let forbid = "forbid (principal, action == s::Action::\"pay\", resource);";
        assert_eq!(under_each(forbid, &older, "look", json!({})), [true; 2]);
    });
}

#[test]
fn a_forbid_of_a_name_holds_whether_or_not_a_card_declares_that_tool() {
    on_a_deep_stack(|| {
        let cards = [ANY_TOOL, BARE];
        for forbid in [
            "forbid (principal, action == s::Action::\"*\", resource) when { context.input.name == \"pay\" };",
            "forbid (principal, action, resource) unless { action == s::Action::\"look\" };",
        ] {
            assert_eq!(under_each(forbid, &cards, "pay", json!({})), [false; 2]);
            assert_eq!(under_each(forbid, &cards, "look", json!({})), [true; 2]);
        }
    });
}

#[test]
fn a_card_does_not_escape_a_claim_by_dropping_a_class_a_group_or_a_letters_case() {
    on_a_deep_stack(|| {
        let moved = "[servers.s.tools.pay]\n[servers.s.tools.look]\nclasses = [\"money\"]";
        let class = "forbid (principal, action in Class::Action::\"money\", resource);";
        let paid = json!({ "amount": 1 });
        assert_eq!(
            under_each(class, &[moved, WITH_AMOUNT], "pay", paid),
            [false; 2]
        );

        let grouped = format!("groups = [\"temps\"]\n{BARE}");
        let group = "forbid (principal in Group::\"temps\", action, resource);";
        assert_eq!(
            under_each(group, &[BARE, &grouped], "pay", json!({})),
            [false, true]
        );

        let signed = format!("approver_groups = [\"finance\"]\n{BARE}");
        let by = "forbid (principal, action, resource) when { context.approved_by.finance >= 1 };";
        assert_eq!(
            under_each(by, &[BARE, &signed], "pay", json!({})),
            [false, true]
        );

        let fact = "[servers.s.tools.pay]\nfacts.to = { type = \"string\", from = [\"/to\"]";
        let cards = [
            &*format!("{fact}, fold_case = true }}"),
            &*format!("{fact} }}"),
        ];
        let text = "forbid (principal, action == s::Action::\"pay\", resource) when { context.input.to == \"Eve\" };";
        assert_eq!(
            under_each(text, &cards, "pay", json!({ "to": "Eve" })),
            [false; 2]
        );
    });
}

#[test]
fn a_card_that_is_compiled_afterwards_cannot_put_a_past_call_in_a_harmless_class() {
    on_a_deep_stack(|| {
        let harmless = "[servers.s.tools.look]\nclasses = [\"safe\"]";
        let afterwards = format!("{harmless}\n[servers.s.tools.pay]\nclasses = [\"safe\"]");
        let forbid =
            "forbid (principal, action, resource) unless { action in Class::Action::\"safe\" };";
        for then in [
            format!("{harmless}\n{ANY_TOOL}"),
            format!("{harmless}\n[servers.s.tools.pay]"),
        ] {
            let cards = [&*then, &afterwards];
            assert_eq!(under_each(forbid, &cards, "pay", json!({})), [false, true]);
            assert_eq!(under_each(forbid, &cards, "look", json!({})), [true; 2]);
        }
    });
}

#[test]
fn a_claim_on_effects_is_not_passed_by_facts_nor_one_on_facts_by_effects() {
    on_a_deep_stack(|| {
        let cards = [
            "[servers.s.tools.look]\n[servers.s.tools.cat]\nfacts.path = { type = \"path\", from = [\"/path\"] }",
            "[servers.s.tools.look]\n[servers.s.tools.cat]\neffects = [{ type = \"read\", from = [\"/path\"] }]",
        ];
        let of = |action: &str| {
            format!(
                "forbid (principal, action == {action}, resource) when {{ context.input.path like \"*/.env\" }};"
            )
        };
        let cat =
            |forbid: &str, path: &str| under_each(forbid, &cards, "cat", json!({ "path": path }));
        let on_effects = of("Effect::Action::\"read\"");
        let on_facts = of("s::Action::\"cat\"");
        assert_eq!(cat(&on_effects, "/nowhere/a"), [false, true]);
        assert_eq!(cat(&on_facts, "/nowhere/a"), [true, false]);
        for forbid in [on_effects, on_facts] {
            assert_eq!(cat(&forbid, "/nowhere/.env"), [false; 2]);
            assert_eq!(under_each(&forbid, &cards, "look", json!({})), [true; 2]);
        }
    });
}

#[test]
fn a_pattern_that_no_card_disclosed_is_refused_and_one_that_some_did_fails_under_the_others() {
    on_a_deep_stack(|| {
        let forbid = |patterns: &[&str]| {
            let like = |pattern| format!("context.input.path like \"{pattern}\"");
            let tests: Vec<_> = patterns.iter().map(like).collect();
            format!(
                "{EVERYTHING} @disclose forbid (principal, action == my_files::Action::\"read\", resource) when {{ {} }};",
                tests.join(" || ")
            )
        };
        let before = of_card(FACTS, EVERYTHING);
        let after = of_card(FACTS, &forbid(&["*.pem", "*.key"]));
        for undisclosed in ["*secret*", "*/a.pem*", "/a/b/c/*"] {
            let problems = compile(&forbid(&[undisclosed]), &[&before, &after])
                .err()
                .unwrap();
            assert!(problems[0].message.contains(undisclosed), "{problems:?}");
        }
        let compiled = compile(&forbid(&["*.pem"]), &[&before, &after]).unwrap();
        let read = |normalizer: &Normalizer, at: usize, path| {
            let call = call("my-files", "read", &json!({ "path": path }));
            satisfies(
                &compiled.each[at].rules,
                normalizer,
                &call,
                &context(normalizer, "ann"),
            )
        };
        assert!(read(&after, 1, "/a.rs"));
        assert!(!read(&after, 1, "/a.pem"));
        assert!(!read(&before, 0, "/a.rs"));
        assert!(compiled.each.iter().all(|under| under.gaps.len() == 1));
    });
}

#[test]
fn a_name_that_no_card_has_is_refused_and_a_claim_that_permits_nothing_is_warned_of() {
    on_a_deep_stack(|| {
        let normalizer = of_card(WITH_AMOUNT, EVERYTHING);
        let problems = |claim: &str| match compile(claim, &[&normalizer]) {
            Ok(compiled) => format!("warns {:?}", compiled.warnings),
            Err(problems) => format!("refuses {problems:?}"),
        };
        for wrong in [
            "forbid (principal, action == s::Action::\"pai\", resource);",
            "forbid (principal, action, resource) when { context.input has amuont };",
            "forbid (principal, action, resource) when { context.time.hour > 17 };",
            "forbid (principal, action, resource) when { context.approvals + 1 > 2 };",
        ] {
            assert!(problems(wrong).starts_with("refuses"), "{wrong}");
        }
        assert!(problems("").contains("permits nothing"));
    });
}
