//! What the compiler refuses or warns of, and where it points.

use super::*;

fn about_write(effect: &str, condition: &str) -> String {
    format!(
        "{effect} (principal, action == my_files::Action::\"write\", resource)\nwhen {{ true &&\n{condition} }};"
    )
}

fn problem(text: &str) -> (String, usize) {
    let problem = Policy::parse(text, &normalizer(), Purpose::Private)
        .err()
        .expect(text)
        .swap_remove(0);
    let line = 1 + text[..problem.span.unwrap().start].matches('\n').count();
    (
        format!("{} {}", problem.message, problem.help.unwrap_or_default()),
        line,
    )
}

#[test]
fn what_cannot_be_compiled_is_refused_at_its_line() {
    for (condition, cause) in [
        ("context.input.size + 1 > 2", "arithmetic"),
        (
            "context.input.size < context.approvals",
            "not with another fact",
        ),
        ("[1].containsAny([context.input.size])", "containsAny"),
        ("context.approved_by.finanse >= 1", "did you mean `finance`"),
        ("context.approved_by.board >= 1", "`approver_groups`"),
        ("context.input.pth == \"/a\"", "did you mean `path`"),
        ("context.input has tagg", "did you mean `tag`"),
        ("context.input.tag == \"x\"", "optional attribute"),
        ("context.input.size == \"1\"", "not compatible"),
        ("principal in Group::\"engg\"", "did you mean `eng`"),
        (
            "resource == Server::\"my_files\"",
            "did you mean `my-files`",
        ),
        (
            "action == my_files::Action::\"wrte\"",
            "did you mean `write`",
        ),
        ("context.input.path == \"/a/\"", "normalized to \"/a\""),
        (
            "[\"/a\", \"b\"].contains(context.input.path)",
            "must be absolute",
        ),
        ("context.input.path like \"a/*\"", "starts with `/`"),
        ("context.input.path like \"/U\u{308}/*\"", "NFC"),
        ("context.time.weekday == 0", "outside its range"),
        ("context.input.path like \"*.pem\"", "@disclose"),
        ("context.input.path like \"/a/b/c/*\"", "at most 3"),
        ("context.usage.payd < 5", "did you mean `paid`"),
        ("context.input.size <", "unexpected token"),
    ] {
        let (message, line) = problem(&about_write("permit", condition));
        assert!(message.contains(cause), "{condition}: {message}");
        assert_eq!(line, 3, "{condition}");
    }
    let mail = "permit (principal, action == firm::Action::\"pay\", resource) when { context.input.to like \"*@Firm.example\" };";
    assert!(problem(mail).0.contains("lower case"));
    assert!(
        problem("permit (principal == ?principal, action, resource);")
            .0
            .contains("templates")
    );
    assert_eq!(
        problem("\npermit (principal,\naction == firm::Action::\"py\", resource);").1,
        3
    );
    let (message, line) = problem(
        "\npermit (principal, action in [firm::Action::\"pay\", my_files::Action::\"read\"], resource);",
    );
    assert!(
        message.contains("those of one server") && line == 2,
        "{message}"
    );
}

#[test]
fn a_literal_of_each_text_type_is_taken_in_its_normal_form_and_no_other() {
    for (kind, normal, other) in [
        ("host", "docs.example.com", "Docs.example.com"),
        ("host", "xn--bcher-kva.example", "bücher.example"),
        ("host", "[::1]", "https://example.com"),
        ("host", "10.0.0.1", "example.com:8080"),
        ("url", "https://example.com/", "https://example.com"),
        ("email", "ann@example.com", "Ann <ann@example.com>"),
        ("path", "/a", "/a/."),
    ] {
        let facts =
            format!("[servers.s.tools.t]\nfacts.it = {{ type = \"{kind}\", from = [\"/it\"] }}");
        let normalizer = Normalizer::from_toml(&facts).unwrap();
        let is_taken = |literal| {
            let text = format!(
                "forbid (principal, action == s::Action::\"t\", resource) when {{ context.input.it == \"{literal}\" }};"
            );
            Policy::parse(&text, &normalizer, Purpose::Private).is_ok()
        };
        assert!(
            is_taken(normal) && !is_taken(other),
            "{kind}: {normal}, {other}"
        );
    }
}

#[test]
fn a_policy_that_would_explode_is_refused() {
    on_a_deep_stack(|| {
        assert!(
            problem(&about_write("permit", &"(".repeat(1_000_000)))
                .0
                .contains("nested")
        );
        assert!(
            problem(&about_write("permit", &"true && ".repeat(60_000)))
                .0
                .contains("operators")
        );
        let doubling = (0..60).fold("context.input.force".to_owned(), |inner, _| {
            format!("({inner} == context.input.force)")
        });
        assert!(
            problem(&about_write("permit", &doubling))
                .0
                .contains("too large")
        );
    });
}

#[test]
fn a_forbid_that_an_absent_fact_escapes_is_warned_of() {
    let normalizer = normalizer();
    let warnings = |condition| {
        Policy::parse(
            &about_write("forbid", condition),
            &normalizer,
            Purpose::Private,
        )
        .unwrap()
        .warnings()
        .to_vec()
    };
    assert!(
        warnings("context.input has tag && context.input.tag == \"x\"")[0]
            .message
            .contains("leaves out context.input.tag")
    );
    assert_eq!(
        warnings(
            "(!(context.input has tag) || context.input has tag && context.input.tag == \"x\")"
        ),
        []
    );
    assert_eq!(warnings("context.input has tag"), []);
}

#[test]
fn only_patterns_that_cannot_stay_hidden_are_disclosed() {
    let normalizer = normalizer();
    let condition = "(context.input.path like \"*.pem\" || context.input.path like \"/secret/*\" || context.input.path like \"*.key\")";
    let text = format!("@disclose {}", about_write("forbid", condition));
    let compiled = Policy::parse(&text, &normalizer, Purpose::Private)
        .unwrap()
        .compile()
        .unwrap();
    let disclosed = serde_json::to_string(compiled.normalizer.disclosed()).unwrap();
    assert_eq!(
        disclosed,
        r#"{"my-files/write":{"path":[[["",".pem"],["",".key"]]]}}"#
    );
}
