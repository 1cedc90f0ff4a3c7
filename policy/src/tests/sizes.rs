//! Policies that overflow a rule.

use serde_json::json;

use super::*;

const WRITE: &str = "action == my_files::Action::\"write\"";

fn list(item: impl Fn(usize) -> String) -> String {
    format!(
        "[{}]",
        (0..10_000)
            .map(|at| format!("{:?}", item(at)))
            .collect::<Vec<_>>()
            .join(",")
    )
}

/// Compiles, and checks `(agent, path, tag, allowed)` against the rules and Cedar. Returns the parts.
fn parts(text: &str, cases: &[(&str, &str, Option<&str>, bool)]) -> u32 {
    let normalizer = normalizer();
    let policy = Policy::parse(text, &normalizer, Purpose::Private).unwrap();
    let compiled = policy.compile().unwrap();
    let floor = policy.to_floor();
    for (agent, path, tag, allowed) in cases {
        let call = call(
            "my-files",
            "write",
            &json!({"path": path, "size": 1, "tag": tag}),
        );
        assert_eq!(
            agreed(
                &policy,
                &floor,
                &compiled,
                &call,
                &context(&normalizer, agent)
            ),
            [*allowed],
            "{agent} {path} {tag:?}"
        );
    }
    compiled.rules.parts()
}

#[test]
fn lists_of_ten_thousand_need_two_parts_however_they_are_written() {
    on_a_deep_stack(|| {
        let allow = format!(
            "{}.contains(context.input.path)",
            list(|at| format!("/f{at}"))
        );
        let deny = format!(
            "context.input has tag && {}.contains(context.input.tag)",
            list(|at| format!("t{at}"))
        );
        let one_each: String = (0..10_000).map(|at| format!("forbid (principal, {WRITE}, resource) when {{ context.input has tag && context.input.tag == \"t{at}\" }};")).collect();
        let cases = [
            ("a", "/f0", Some("x"), true),
            ("a", "/f9999", None, true),
            ("a", "/f1", Some("t9999"), false),
            ("a", "/g", Some("x"), false),
        ];
        for text in [
            format!(
                "permit (principal, {WRITE}, resource) when {{ {allow} }}; forbid (principal, {WRITE}, resource) when {{ {deny} }};"
            ),
            format!(
                "permit (principal, {WRITE}, resource) when {{ {allow} }} unless {{ {deny} }}; permit (principal == Agent::\"b\", action, resource);"
            ),
            format!("permit (principal, {WRITE}, resource) when {{ {allow} }}; {one_each}"),
        ] {
            assert_eq!(parts(&text, &cases), 2);
        }
    });
}

#[test]
fn half_of_one_permit_does_not_pair_with_half_of_another() {
    on_a_deep_stack(|| {
        let not_under = |folder: &str| {
            (0..40)
                .map(|at| format!("unless {{ context.input.path like \"/{folder}{at}/*\" }}"))
                .collect::<String>()
        };
        let text = format!(
            "permit (principal == Agent::\"a\", {WRITE}, resource) {}; permit (principal == Agent::\"b\", {WRITE}, resource) {};",
            not_under("x"),
            not_under("y")
        );
        let paths: Vec<_> = ["x", "y"]
            .iter()
            .flat_map(|folder| (0..40).map(move |at| format!("/{folder}{at}/f")))
            .collect();
        let cases = paths.iter().flat_map(|path| {
            [
                ("a", &**path, None, path.starts_with("/y")),
                ("b", path, None, path.starts_with("/x")),
                ("c", path, None, false),
            ]
        });
        assert!(parts(&text, &cases.collect::<Vec<_>>()) > 1);
    });
}

#[test]
fn a_forbid_for_each_of_many_agents_needs_one_part() {
    let forbids = (0..200).map(|at| format!("forbid (principal == Agent::\"a{at}\", {WRITE}, resource) when {{ context.input.path like \"/d{at}/*\" }};"));
    let text = format!(
        "permit (principal, action, resource); {}",
        forbids.collect::<String>()
    );
    assert_eq!(
        parts(
            &text,
            &[
                ("a7", "/d7/f", None, false),
                ("a7", "/d8/f", None, true),
                ("z", "/d7/f", None, true)
            ]
        ),
        1
    );
}

#[test]
fn a_policy_that_cannot_fit_is_refused() {
    let forbids = (0..600).map(|at| {
        format!(
            "forbid (principal, {WRITE}, resource) when {{ context.input.path like \"/d{at}/*\" }};"
        )
    });
    let text = format!(
        "permit (principal, action, resource); {}",
        forbids.collect::<String>()
    );
    let normalizer = normalizer();
    let problem = Policy::parse(&text, &normalizer, Purpose::Private)
        .unwrap()
        .compile()
        .err()
        .unwrap();
    assert!(
        problem
            .message
            .contains("my-files/write does not fit in 16 parts"),
        "{problem}"
    );
}

#[test]
fn one_policy_compiled_twice_has_unrelated_roots() {
    let normalizer = normalizer();
    for text in ["", "permit (principal, action, resource);"] {
        let rules = Policy::parse(text, &normalizer, Purpose::Private)
            .unwrap()
            .compile()
            .unwrap()
            .rules;
        assert_ne!(
            Committed::new(rules.clone(), Identities::default())
                .unwrap()
                .root(),
            Committed::new(rules, Identities::default()).unwrap().root()
        );
    }
}
