//! Checks whose paths are folded.

use serde_json::json;
use zkmcp_facts::Context;

use super::{agreed, call, context, normalizer};
use crate::{Policy, Purpose};

const POLICY: &str = r#"
permit (principal, action == my_files::Action::"read", resource) when { context.input.path like "/Users/Ann/*" };
@disclose
forbid (principal, action == my_files::Action::"read", resource)
when {
  context.input.path == "/Users/Ann/CLAUDE.md" || context.input.path like "*/Makefile" ||
  context.input.path like "*.pem" || context.input.path like "*/.ssh/*" ||
  (context.input.path like "*/.Env*" && !(context.input.path like "*/.Env.example"))
};"#;

/// The rules, the floor and the explanation must agree on it.
fn is_allowed(path: &str, caseless: bool) -> bool {
    let normalizer = normalizer();
    let policy = Policy::parse(POLICY, &normalizer, Purpose::Private).unwrap();
    let context = Context {
        caseless,
        ..context(&normalizer, "agent")
    };
    let call = call("my-files", "read", &json!({ "path": path }));
    !agreed(
        &policy,
        &policy.to_floor(),
        &policy.compile().unwrap(),
        &call,
        &context,
    )
    .contains(&false)
}

#[test]
fn a_forbid_holds_for_every_spelling_only_where_the_disk_ignores_case() {
    for name in [
        "claude.md",
        "Claude.MD",
        "a/MAKEFILE",
        "key.PEM",
        ".ENV",
        ".env.local",
        ".ßh/id",
    ] {
        let path = format!("/Users/Ann/{name}");
        assert!(
            is_allowed(&path, false) && !is_allowed(&path, true),
            "{name}"
        );
    }
}

#[test]
fn ignoring_case_neither_narrows_nor_widens_a_permit() {
    assert!(is_allowed("/Users/Ann/README.md", true));
    assert!(is_allowed("/Users/Ann/.Env.example", true));
    assert!(!is_allowed("/users/ann/README.md", true));
}
