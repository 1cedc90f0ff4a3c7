//! Effects, through the commands. How they are judged is tested in the gate.

use serde_json::{Value, json};

use crate::{
    assert_has,
    site::{CARD, Site},
    wire::refusal,
};

const DENIED: &str = "policy.AUTHORIZATION_DENIED";

const FACTS: &str = r#"
[servers.box.tools.exec]
effects = [{ type = "shell", from = ["/command"], cwd = "/cwd" }]
"#;

const POLICY: &str = r#"
permit (principal, action == Effect::Action::"read", resource) when { context.input.path like "$WORKSPACE/*" };
permit (principal, action == Effect::Action::"run", resource == Server::"box");
@id("no secrets")
forbid (principal, action == Effect::Action::"read", resource) when { context.input.path like "*/.env" };
"#;

fn site() -> Site {
    let site = Site::new(FACTS, POLICY);
    site.write("repo/.git/HEAD", "");
    for n in 0..300 {
        site.write(&format!("repo/src/{n}.rs"), "");
    }
    site
}

fn exec(command: &str) -> Value {
    json!({ "command": command })
}

#[test]
fn a_command_is_judged_recorded_explained_verified_and_replayed_by_its_effects() {
    let site = site();
    let wire = site.wire(&mut site.command("wrap --server box --workspace repo"));
    let passed = wire.allowed("exec", exec("grep -r x src"));
    assert_eq!(passed.receipt()["checks"].as_array().unwrap().len(), 3);
    wire.allowed("exec", json!({ "command": "cat 1.rs", "cwd": "src" }));
    site.write("repo/src/.env", "");
    let secret = "it would read `$WORKSPACE/src/.env`";
    let refused = wire.refused("exec", exec("grep -r x src"), DENIED, secret);
    wire.finish();

    let explain = format!("policy explain {}", refused["decisionId"].as_str().unwrap());
    site.fails(
        &explain,
        1,
        r#"forbidden by "no secrets" (line 4), on effect = "read", path = "$WORKSPACE/src/.env""#,
    );

    site.write(
        "opening",
        site.ok(&format!("ledger disclose {}", passed.nullifier())),
    );
    site.write("receipt", passed.receipt());
    let verified = site.ok(&format!("verify --card {CARD} --opening opening receipt"));
    assert_has(&verified, r#"folder = "$WORKSPACE/src/*", paths = 300"#);
    assert!(!verified.contains("disagreement"), "{verified}");

    site.write(
        "draft.cedar",
        POLICY.replace("*/.env", "$WORKSPACE/src/1.rs"),
    );
    assert_has(
        site.ok("policy replay --policy draft.cedar"),
        "2 that went through would be refused",
    );
}

#[test]
fn the_workspace_is_the_flags_or_the_servers_or_the_repository_that_the_client_is_in() {
    let site = site();
    let file = site.path("repo/README.md");
    let cat = exec(&format!("cat {}", file.display()));
    let mut in_src = site.command("wrap --server box");
    site.wire(in_src.current_dir(site.path("repo/src")))
        .allowed("exec", &cat);

    site.configure("[servers.box]\nworkspace = \"../repo/src\"");
    site.wrap("box")
        .refused("exec", &cat, DENIED, "it would read");
    site.wire(&mut site.command("wrap --server box --workspace repo"))
        .allowed("exec", &cat);

    site.write("home/notes", "");
    site.fails(
        "wrap --server box --workspace home -- true",
        2,
        "cannot be the workspace",
    );
}

#[test]
fn a_policys_tests_run_on_effects() {
    let site = site();
    let test = |command: &str, verdict: &str| {
        format!(
            "[[test]]\nserver = \"box\"\ntool = \"exec\"\narguments = {{ command = {command:?} }}\nexpect = {verdict:?}\n"
        )
    };
    let tests = [
        test("ls && cat src/*.rs", "allow"),
        test("cat < .env", "deny"),
        test("eval $X", "deny"),
    ];
    site.write("zkmcp/policy.tests.toml", tests.concat());
    assert_has(site.ok("policy test --workspace repo"), "3 passed");
}

#[test]
fn more_calls_than_there_are_threads_each_get_their_own_refusal() {
    let site = site();
    site.write("repo/src/.env", "");
    let wire = site.wire(&mut site.command("wrap --server box --workspace repo"));
    let params = json!({ "name": "exec", "arguments": exec("grep -r x src") });
    for id in 0..40 {
        wire.client.request(id, "tools/call", params.clone());
    }
    for _ in 0..40 {
        refusal(&wire.client.receive(), DENIED, "`$WORKSPACE/src/.env`");
    }
}
