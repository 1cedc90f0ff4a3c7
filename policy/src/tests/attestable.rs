//! Which true claims can be attested, and what the owner is shown of a false one.

use std::{fs, path::Path};

use serde_json::json;
use zkmcp_facts::Value;

use super::*;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples");

struct Owner {
    facts: String,
    policy: String,
    floor: Option<String>,
}

impl Owner {
    fn of_example(name: &str) -> Self {
        let read = |file| fs::read_to_string(Path::new(EXAMPLES).join(name).join(file));
        Self {
            facts: read("facts.toml").unwrap(),
            policy: read("policy.cedar").unwrap(),
            floor: read("floor.cedar").ok(),
        }
    }

    fn with(policy: &str) -> Self {
        Self {
            facts: FACTS.into(),
            policy: policy.into(),
            floor: None,
        }
    }

    /// Whether it can be attested, and whether it is true.
    fn weigh(&self, claim: &str) -> (bool, Implication) {
        let facts = Normalizer::from_toml(&self.facts).unwrap();
        let parse = |text, purpose| Policy::parse(text, &facts, purpose).unwrap();
        let policy = parse(&self.policy, Purpose::Private);
        let floor = self.floor.as_deref();
        let floor = floor.map(|text| parse(text, Purpose::Floor).to_floor());
        let compiled = policy.compile().unwrap();
        let comparison = Comparison {
            policy: &policy,
            claim: &parse(claim, Purpose::Floor),
            normalizer: &compiled.normalizer,
            floor: floor.as_ref(),
        };
        let goals = ClaimGoals::compile(
            Compiler::LATEST,
            claim,
            comparison.normalizer,
            comparison.floor,
        );
        let is_attestable = goals.unwrap().parts_in(&compiled.rules).is_ok();
        (is_attestable, comparison.implication())
    }

    #[track_caller]
    fn breach(&self, claim: &str) -> Breach {
        match self.weigh(claim) {
            (false, Implication::Broken(breach)) => breach,
            _ => panic!("it is not found false: {claim}"),
        }
    }
}

fn forbidding(action: &str, condition: &str) -> String {
    format!(
        "permit (principal, action, resource);
         forbid (principal, action == {action}, resource) {condition};"
    )
}

#[test]
fn all_but_a_few_natural_claims_about_the_examples_can_be_attested() {
    on_a_deep_stack(|| {
        let mut count = 0;
        let mut beyond = Vec::new();
        for folder in fs::read_dir(Path::new(EXAMPLES).join("claims")).unwrap() {
            let folder = folder.unwrap();
            let example = folder.file_name().into_string().unwrap();
            let owner = Owner::of_example(&example);
            for file in fs::read_dir(folder.path()).unwrap() {
                let path = file.unwrap().path();
                let name = format!("{example}/{}", path.file_stem().unwrap().display());
                let (is_attestable, truth) = owner.weigh(&fs::read_to_string(path).unwrap());
                assert!(
                    matches!(truth, Implication::Holds),
                    "{name} is not found true"
                );
                count += 1;
                beyond.extend((!is_attestable).then_some(name));
            }
        }
        beyond.sort();
        assert_eq!(count, 27);
        assert_eq!(
            beyond,
            [
                "files/system-files-are-not-changed",
                "git/only-agent-branches",
                "github/no-approving",
                "host/pushing-needs-a-person",
            ]
        );
    });
}

const WRITE: &str = r#"my_files::Action::"write""#;

#[test]
fn a_rule_is_seen_to_imply_what_is_wider_than_it() {
    let addresses = json!(Vec::from_iter(
        (0..70).map(|n| format!("p{n}@firm.example"))
    ));
    let pay = r#"firm::Action::"pay""#;
    let listed = format!("{addresses}.contains(context.input.to)");
    for (action, permitted, claimed) in [
        (
            WRITE,
            r#"context.input.path like "/a/b/*""#,
            r#"context.input.path like "/a/*""#,
        ),
        (
            WRITE,
            r#"context.input.path == "/a/b/c""#,
            r#"context.input.path like "/a/b/*""#,
        ),
        (
            WRITE,
            r#"context.input.path == "/a/b""#,
            r#"context.input.path != "/etc/passwd""#,
        ),
        (
            WRITE,
            r#"!(context.input.path like "/a/*")"#,
            r#"!(context.input.path like "/a/b/*")"#,
        ),
        (
            WRITE,
            r#"context.input.path like "/a/b/*" || context.approvals >= 2"#,
            r#"context.input.path like "/a/*" || context.approvals >= 1"#,
        ),
        (
            WRITE,
            "[100, 250].contains(context.input.size)",
            "context.input.size <= 1000",
        ),
        (WRITE, "context.approvals != 0", "context.approvals >= 1"),
        (
            WRITE,
            "[9, 17].contains(context.time.hour)",
            "context.time.hour != 12",
        ),
        (
            WRITE,
            r#"principal == Agent::"ann""#,
            r#"principal != Agent::"bob""#,
        ),
        (
            pay,
            r#"context.input.to like "*@mail.firm.example""#,
            r#"context.input.to like "*.firm.example""#,
        ),
        (pay, &listed, r#"context.input.to like "*@firm.example""#),
    ] {
        let policy =
            format!("permit (principal, action == {action}, resource) when {{ {permitted} }};");
        let claim = forbidding(action, &format!("unless {{ {claimed} }}"));
        assert!(Owner::with(&policy).weigh(&claim).0, "{claimed}");
    }
}

#[test]
fn a_shorter_cut_that_one_of_a_rules_actions_lacks_is_not_added() {
    let facts = r#"
        servers.s.tools.a.facts.key = { type = "string", from = ["/key"], separators = "/" }
        servers.s.tools.b.facts.key = { type = "string", from = ["/key"] }"#;
    let normalizer = Normalizer::from_toml(facts).unwrap();
    let text = r#"permit (principal, action in [s::Action::"a", s::Action::"b"], resource)
        when { context.input.key == "x/y/z" };"#;
    let policy = Policy::parse(text, &normalizer, Purpose::Private).unwrap();
    let compiled = policy.compile().unwrap();
    for tool in ["a", "b"] {
        let call = call("s", tool, &json!({ "key": "x/y/z" }));
        let context = context(&normalizer, "ann");
        let verdicts = agreed(&policy, &policy.to_floor(), &compiled, &call, &context);
        assert_eq!(verdicts, [true]);
    }
}

#[test]
fn a_false_claim_comes_with_the_rule_and_a_call_that_break_it() {
    let firm = Owner::of_example("firm");
    let breach = firm.breach(include_str!("../../../examples/firm/claim.cedar"));
    let arguments = breach.call.unwrap().arguments;
    assert_eq!(
        arguments.get(),
        r#"{"amount":4001,"payee":"district court"}"#
    );
    assert_eq!(breach.context["usage.paid"], Value::Long(4001));
    assert_eq!([breach.permits[0].line, breach.forbids[0].line], [9, 4]);

    let many = forbidding(
        r#"firm::Action::"email.send""#,
        "when { context.input.addresses > 3 }",
    );
    assert_eq!(firm.breach(&many).facts["addresses"], Value::Long(4));

    let one_site = r#"unless { context.input.site == "docs.python.org" }"#;
    let breach =
        Owner::of_example("fetch").breach(&forbidding(r#"fetch::Action::"fetch""#, one_site));
    assert!(
        breach
            .call
            .unwrap()
            .arguments
            .get()
            .contains(".wikipedia.org/")
    );
}

#[test]
fn the_starter_policy_writes_plans_outside_the_workspace() {
    on_a_deep_stack(|| {
        let claim =
            include_str!("../../../examples/claims/host/writes-stay-in-the-workspace.cedar");
        let claim = claim.replace(r#"context.input.path like "$HOME/.claude/plans/*" ||"#, "");
        let breach = Owner::of_example("host").breach(&claim);
        let path = Value::Text("$HOME/.claude/plans/example".into());
        assert_eq!(breach.facts["path"], path);
    });
}

#[test]
fn facts_that_no_call_has_together_do_not_make_a_claim_false() {
    let firm = Owner {
        floor: None,
        ..Owner::of_example("firm")
    };
    let pay = r#"firm::Action::"payments.transfer""#;
    let (is_attestable, truth) =
        firm.weigh(&forbidding(pay, "when { context.input.amount > 10000 }"));
    assert!(!is_attestable && matches!(truth, Implication::Unknown(Some(_))));
}
