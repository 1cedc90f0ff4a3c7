//! What the compiler says of a policy on effects.

use zkmcp_facts::Normalizer;

use crate::{Policy, Purpose};

const FACTS: &str = r#"
[servers.box.tools.exec]
effects = [{ type = "shell", from = ["/command"] }]
"#;

/// The first error, or else the first warning.
fn complaint(facts: &str, text: &str) -> Option<String> {
    let normalizer = Normalizer::from_toml(facts).unwrap();
    let problems = match Policy::parse(text, &normalizer, Purpose::Private) {
        Ok(policy) => policy.warnings().to_vec(),
        Err(problems) => problems,
    };
    problems.first().map(|problem| problem.message.clone())
}

fn of_test(kind: &str, test: &str) -> Option<String> {
    let scope = format!("(principal, action == Effect::Action::\"{kind}\", resource)");
    complaint(
        FACTS,
        &format!("forbid {scope} when {{ context.input.{test} }};"),
    )
}

#[test]
fn the_usual_prefixes_and_suffixes_stay_private() {
    for (kind, test) in [
        ("read", r#"path like "$WORKSPACE/*""#),
        ("read", r#"path == "$WORKSPACE""#),
        ("write", r#"path like "$HOME/.ssh/*""#),
        ("write", r#"path like "/etc/*""#),
        ("read", r#"path like "*/.env""#),
        ("run", r#"command like "git push --force *""#),
        ("run", r#"program like "$WORKSPACE/*""#),
        ("fetch", r#"host like "*.example.com""#),
        ("fetch", r#"host == """#),
        ("fetch", r#"url like "https://example.com/docs/*""#),
        ("sql", r#"table like "public.*""#),
        ("sql", r#"table == """#),
        ("unknown", r#"reason == "x""#),
    ] {
        assert_eq!(of_test(kind, test), None, "{test}");
    }
}

#[test]
fn a_forbid_that_could_never_match_is_refused() {
    for (kind, test, saying) in [
        (
            "read",
            r#"path like "~/.ssh/*""#,
            "starts with `$WORKSPACE`",
        ),
        ("read", r#"path like "$PWD/*""#, "starts with `$WORKSPACE`"),
        ("read", r#"path == ".env""#, "starts with `$WORKSPACE`"),
        ("read", r#"path == "$HOME/.ssh/""#, "does not end with `/`"),
        ("sql", r#"verb == "DROP""#, "lower case"),
        ("raed", r#"path == "/a""#, "did you mean `read`"),
    ] {
        let said = of_test(kind, test).unwrap();
        assert!(said.contains(saying), "{said}");
    }
}

#[test]
fn a_permit_of_a_tool_that_has_only_effects_gets_a_warning() {
    let text = r#"permit (principal, action == box::Action::"exec", resource);"#;
    assert!(
        complaint(FACTS, text)
            .unwrap()
            .contains("by its effects alone")
    );
}

#[test]
fn a_server_may_be_named_effect_only_where_no_tool_has_effects() {
    let text = r#"permit (principal, action == Effect::Action::"read", resource);"#;
    assert_eq!(complaint("[servers.Effect.tools.read]", text), None);
    let said = complaint("[servers.box.tools.read]", text).unwrap();
    assert_eq!(said, "no tool in facts.toml has `effects`");
    for name in ["Effect", "host"] {
        let taken = Normalizer::from_toml(&format!("{FACTS}[servers.{name}.tools.read]"));
        assert!(taken.err().unwrap().to_string().contains("reserved"));
    }
}
