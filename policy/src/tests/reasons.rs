//! Annotations, and the policies that are blamed for a call.

use serde_json::json;
use zkmcp_facts::causes::blame;

use super::*;

fn warnings(text: &str) -> Vec<String> {
    let normalizer = normalizer();
    let policy = Policy::parse(text, &normalizer, Purpose::Private).unwrap();
    policy.warnings().iter().map(ToString::to_string).collect()
}

#[test]
fn an_annotation_that_would_do_nothing_is_warned_of() {
    let forbid = "forbid (principal, action, resource);";
    let long = format!("@reason(\"{}\") {forbid}", "é".repeat(501));
    for (text, wanted) in [
        (format!("@reasn(\"x\") {forbid}"), "did you mean `reason`"),
        (format!("@Reason(\"x\") {forbid}"), "did you mean `reason`"),
        (format!("@owner(\"x\") {forbid}"), "`@owner` is not known"),
        (format!("@reason {forbid}"), "is empty"),
        (long, "the first 500 characters"),
        (
            "@reason(\"x\") permit (principal, action, resource);".into(),
            "never told",
        ),
    ] {
        let [warning] = warnings(&text).try_into().unwrap();
        assert!(warning.contains(wanted), "{warning}");
    }
    let known = "@id(\"a\") @disclose @reason(\"b\")
        permit (principal, action, resource) when { context.usage.paid <= 3 };";
    assert_eq!(warnings(known), [""; 0]);
}

/// Each policy's reason is its number.
const POLICY: &str = r#"
@reason("0") permit (principal, action == my_files::Action::"write", resource)
when { context.input.path like "/a/*" && context.usage.paid < 3 };
@reason("1") permit (principal, action == my_files::Action::"write", resource)
when { if context.input.size > 10 then context.approvals >= 1 else !(context.usage.paid > 1) };
@reason("2") @disclose forbid (principal, action == my_files::Action::"write", resource)
when { context.input.path like "*.pem" } unless { context.input.force && context.approvals >= 1 };
@reason("3") forbid (principal, action == my_files::Action::"write", resource)
when { context.usage.paid >= 5 && context.input has tag && context.input.tag != "x" };
"#;

#[test]
fn a_prover_blames_the_same_policies_on_atoms_as_their_owner_does_on_facts() {
    let normalizer = normalizer();
    let policy = Policy::parse(POLICY, &normalizer, Purpose::Private).unwrap();
    let compiled = policy.compile().unwrap();
    let committed = Committed::new(compiled.rules, compiled.identities).unwrap();
    let stored = committed.with_reasons(policy.reasons()).to_json().unwrap();
    let committed = Committed::from_json(&stored).unwrap();

    let mut seen = std::collections::BTreeSet::new();
    for case in 0..4 * 2 * 2 * 2 * 7 {
        let path = ["/a/b", "/a/k.pem", "/c", "/c.pem"][case % 4];
        let arguments = json!({
            "path": path,
            "size": case / 4 % 2 * 20,
            "force": case / 8 % 2 == 1,
            "tag": (case / 16 % 2 == 1).then_some("y"),
        });
        let mut now = context(&normalizer, "ann");
        now.usage.insert("paid".into(), case as i64 / 32);
        let approved = Context {
            approvals: 1,
            ..now.clone()
        };
        let call = call("my-files", "write", &arguments);
        let reading = compiled.normalizer.read(&call).unwrap().unwrap();
        let [now, approved] = [&now, &approved].map(|it| reading.checks(it).unwrap().remove(0));
        for miss in [Miss::Refused, Miss::Held] {
            let on_facts = blame(miss, &[policy.weigh(&now, &approved)]);
            let on_facts = Vec::from_iter(on_facts.iter().map(|blamed| blamed.rule.to_string()));
            let atoms = [&now, &approved].map(|facts| [facts.atoms().unwrap()]);
            let on_atoms = committed.reasons().told(miss, &atoms[0], &atoms[1]);
            assert_eq!(on_atoms, on_facts, "{miss:?} {arguments} {case}");
            seen.extend(on_facts);
        }
    }
    assert_eq!(seen.len(), 4);
}

#[test]
fn a_reason_over_several_lines_is_one_line_however_they_end() {
    let normalizer = normalizer();
    let text = "@reason(\"Say \\\"please\\\"\n  first\")\nforbid (principal, action, resource);";
    for text in [text.to_owned(), text.replace('\n', "\r\n")] {
        let policy = Policy::parse(&text, &normalizer, Purpose::Private).unwrap();
        let [cause] = policy.giving_reasons().try_into().unwrap();
        assert_eq!(cause.reason.unwrap(), "Say \"please\" first");
    }
}
