//! What a draft allows, by its compiled rules, after the calls that it was learned from.

use serde_json::{Value, json};
use zkmcp_facts::{Call, Context, Normalizer};

use super::{call, context, on_a_deep_stack};
use crate::{Fate, Learner, Policy, Purpose, Scope};

const FACTS: &str = r#"
[servers.box.tools.exec]
effects = [{ type = "shell", from = ["/command"] }]
[servers.my-files.tools.write]
facts.path = { type = "path", from = ["/path"], optional = true }
[servers.hub.tools.edit]
facts.repo = { type = "slug", from = ["/repo"] }
facts.file = { type = "file", from = ["/file"] }
[servers.firm.tools.pay]
facts.to = { type = "string", from = ["/to"] }
facts.amount = { type = "integer", from = ["/amount"] }
facts.fee = { type = "decimal", from = ["/fee"], optional = true }
[servers.firm.tools.browse]
untrusted = true
facts.url = { type = "url", from = ["/url"] }
[servers.firm.tools.ping]
[usage.payments]
tools = ["firm/pay"]
window = "1h"
per = "agent"
"#;

/// A call, with the effects that were recorded for it.
#[derive(Clone)]
struct Done {
    call: Call,
    effects: Vec<Value>,
    agent: &'static str,
    tainted: bool,
    fate: Fate,
}

fn tool(server: &str, name: &str, arguments: Value) -> Done {
    Done {
        call: call(server, name, &arguments),
        effects: Vec::new(),
        agent: "ann",
        tainted: false,
        fate: Fate::Ran,
    }
}

fn effect(kind: &str, input: Value) -> Done {
    Done {
        effects: vec![json!({ "kind": kind, "input": input })],
        ..tool("box", "exec", json!({ "command": "true" }))
    }
}

fn read(path: &str) -> Done {
    effect("read", json!({ "path": path }))
}

fn write(path: &str) -> Done {
    effect("write", json!({ "path": path }))
}

fn run(command: &str) -> Done {
    let program = command.split(' ').next();
    effect("run", json!({ "program": program, "command": command }))
}

fn pay(to: &str, amount: i64) -> Done {
    tool("firm", "pay", json!({ "to": to, "amount": amount }))
}

impl Done {
    fn context(&self, normalizer: &Normalizer) -> Context {
        let workspace = json!({ "root": [], "home": [], "starts": [] });
        let effects =
            json!({ "reader": 1, "workspace": workspace, "disk": {}, "judged": self.effects });
        Context {
            tainted: self.tainted,
            usage: [("payments".to_owned(), 1)].into(),
            effects: Some(serde_json::from_value(effects).unwrap()),
            ..context(normalizer, self.agent)
        }
    }
}

fn draft_beside(present: &str, scope: Scope, work: &[Done]) -> String {
    let normalizer = Normalizer::from_toml(FACTS).unwrap();
    let present = Policy::parse(present, &normalizer, Purpose::Private).unwrap();
    let mut learner = Learner::new(&normalizer, &present, None, scope);
    for done in work {
        let context = done.context(&normalizer);
        let reading = normalizer.read(&done.call).unwrap().unwrap();
        let checks = reading.checks(&context).unwrap();
        learner.observe(&checks, done.fate).unwrap();
    }
    learner.draft().to_string()
}

fn draft(work: &[Done]) -> String {
    draft_beside("", Scope::Everything, work)
}

/// The draft must also compile with no warning.
#[track_caller]
fn judges(draft: &str, allowed: &[Done], denied: &[Done]) {
    let draft = draft.to_owned();
    let allowed = allowed.iter().map(|done| (done.clone(), true));
    let cases: Vec<_> = allowed
        .chain(denied.iter().map(|done| (done.clone(), false)))
        .collect();
    on_a_deep_stack(move || {
        let normalizer = Normalizer::from_toml(FACTS).unwrap();
        let policy = Policy::parse(&draft, &normalizer, Purpose::Private);
        let policy = policy.unwrap_or_else(|problems| panic!("{problems:?} in\n{draft}"));
        assert_eq!(policy.warnings(), [], "{draft}");
        let compiled = policy.compile().unwrap();
        for (done, expected) in cases {
            let context = done.context(&normalizer);
            let reading = compiled.normalizer.read(&done.call).unwrap().unwrap();
            let checks = reading.checks(&context).unwrap();
            let mut atoms = checks.iter().map(|facts| facts.atoms().unwrap());
            let is_allowed = atoms.all(|check| compiled.rules.allows(&check));
            let Done { call, effects, .. } = done;
            assert_eq!(is_allowed, expected, "{call:?} {effects:?} under\n{draft}");
        }
    });
}

#[test]
fn several_files_stand_for_their_folder_and_one_for_itself() {
    let work = [
        write("$WORKSPACE/src/a.rs"),
        write("$WORKSPACE/src/b.rs"),
        write("$WORKSPACE/docs/guide.md"),
        write("$WORKSPACE/docs/guide.md"),
    ];
    let draft = draft(&work);
    assert!(draft.contains("// Covers 4 calls."), "{draft}");
    judges(&draft, &work, &[]);
    judges(
        &draft,
        &[write("$WORKSPACE/src/deep/c.rs")],
        &[
            write("$WORKSPACE/docs/other.md"),
            write("$WORKSPACE/src-old/a.rs"),
            read("$WORKSPACE/src/a.rs"),
        ],
    );
}

#[test]
fn a_home_or_a_folder_of_the_system_is_never_allowed_whole() {
    for folder in [
        "",
        "/etc",
        "/etc/nginx",
        "/tmp",
        "/private/etc",
        "/private/tmp",
        "/var/tmp",
        "/usr/bin",
        "/home/ann",
        "/var/home/ann",
        "/mnt/c/Users/ann",
        "$HOME",
        "$HOME/.config",
        "$HOME/.config/gh",
    ] {
        let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| read(&format!("{folder}/{name}")));
        let work = [a, b, c];
        judges(&draft(&work), &work, &[d]);
    }
}

#[test]
fn a_learned_folder_leaves_out_credentials_and_what_git_obeys() {
    let by_tool = |path: &str| tool("my-files", "write", json!({ "path": path }));
    let in_repo =
        |repo: &str, file: &str| tool("hub", "edit", json!({ "repo": repo, "file": file }));
    let draft = draft(&[
        read("$WORKSPACE/a"),
        read("$WORKSPACE/b"),
        write("$WORKSPACE/a"),
        write("$WORKSPACE/b"),
        by_tool("/repo/a"),
        by_tool("/repo/b"),
        in_repo("site", "src/a"),
        in_repo("site", "src/b"),
        in_repo("site", ".github/CODEOWNERS"),
        in_repo("site", ".github/dependabot.yml"),
        in_repo("core", "src/a"),
    ]);
    judges(
        &draft,
        &[
            read("$WORKSPACE/.git/HEAD"),
            by_tool("/repo/c"),
            in_repo("site", "src/c"),
        ],
        &[
            read("$WORKSPACE/.env"),
            read("$WORKSPACE/tls/server.key"),
            write("$WORKSPACE/.git/hooks/pre-commit"),
            by_tool("/repo/.ssh/config"),
            tool("my-files", "write", json!({})),
            in_repo("site", "src/.env"),
            in_repo("site", ".github/workflows/ci.yml"),
            in_repo("core", "src/c"),
        ],
    );
}

#[test]
fn a_command_stands_for_its_subcommand_only_if_that_is_harmless() {
    let work = [
        "cargo test --lib",
        "git status",
        "git push origin main",
        "npm run test:unit -- a",
        "gh pr view 12",
        "grep -n x a",
        "make test",
        "./gradlew build",
        "go run ./cmd/tool",
        "python3 -c print(1)",
        "ssh test ls",
    ];
    let allowed = [
        "cargo test",
        "git status -s",
        "npm run test:unit",
        "gh pr view 13",
        "grep y b",
    ];
    let denied = [
        "cargo publish",
        "cargo tests",
        "git push --force",
        "git push origin main --force",
        "npm run deploy",
        "gh pr merge 12",
        "make test deploy",
        "./gradlew build publish",
        "go run example.com/tool@latest",
        "python3 -c print(2)",
        "ssh test reboot",
    ];
    let draft = draft(&work.map(run));
    judges(&draft, &work.map(run), &[]);
    judges(&draft, &allowed.map(run), &denied.map(run));
}

#[test]
fn a_url_stands_for_its_site_until_the_agent_is_tainted() {
    let browse = |url: &str| tool("firm", "browse", json!({ "url": url }));
    let fetch = |url: &str| effect("fetch", json!({ "url": url, "host": "docs.example" }));
    for visit in [&browse as &dyn Fn(&str) -> Done, &fetch] {
        let tainted = Done {
            tainted: true,
            ..visit("https://docs.example/a")
        };
        judges(
            &draft(&[visit("https://docs.example/a")]),
            &[visit("https://docs.example/b/c?d")],
            &[
                visit("https://docs.example.evil.example/a"),
                visit("https://docs.example:8443/a"),
                tainted,
            ],
        );
    }
}

#[test]
fn several_numbers_get_a_round_bound_and_one_stays_one() {
    let with_fee = |fee: &str| {
        let arguments = json!({ "to": "bank", "amount": 1, "fee": fee });
        tool("firm", "pay", arguments)
    };
    let draft = draft(&[
        pay("shop", 120),
        pay("shop", 730),
        pay("landlord", 2150),
        with_fee("0.25"),
        with_fee("1.5"),
        pay("far", i64::from(i32::MIN)),
        pay("far", 7),
    ]);
    judges(
        &draft,
        &[pay("shop", 800), pay("landlord", 2150), with_fee("2")],
        &[
            pay("shop", 801),
            pay("shop", -1),
            pay("landlord", 2149),
            pay("bank", 1),
            with_fee("2.01"),
            pay("far", 8),
        ],
    );
}

#[test]
fn what_only_a_person_can_judge_is_listed_and_not_allowed() {
    let tainted = Done {
        tainted: true,
        ..pay("stranger", 5)
    };
    let stopped = Done {
        fate: Fate::Stopped,
        ..run("cargo publish")
    };
    let work = [
        read("$WORKSPACE/.ENV"),
        write("$WORKSPACE/.git/config"),
        effect("unknown", json!({ "reason": "it has a variable" })),
        tool("firm", "ping", json!({})),
        tainted,
        stopped,
    ];
    let present = r#"forbid (principal, action == firm::Action::"ping", resource);"#;
    let draft = draft_beside(present, Scope::Everything, &work);
    for shown in [
        ".ENV",
        ".git/config",
        "it has a variable",
        "firm/ping",
        "stranger",
        "cargo publish",
    ] {
        assert!(draft.contains(shown), "{shown} in\n{draft}");
    }
    assert!(
        draft
            .lines()
            .all(|line| line.is_empty() || line.starts_with("//"))
    );
}

#[test]
fn no_learned_rule_lifts_the_budget_of_a_permit() {
    let present = r#"permit (principal, action == firm::Action::"pay", resource)
        when { context.input.amount <= 5000 && context.usage.payments <= 10 };"#;
    let work = [pay("shop", 9000), run("git status")];
    for scope in [Scope::Everything, Scope::Missing] {
        let draft = draft_beside(present, scope, &work);
        assert!(draft.contains("has a budget"), "{draft}");
        judges(&draft, &[run("git status")], &[pay("shop", 9000)]);
    }
}

#[test]
fn recorded_text_stays_text() {
    let text = "x\" };\npermit (principal, action, resource); // \\ * \r\u{2028}\u{1b}'";
    let folder = format!("$WORKSPACE/{}", text.replace('/', ""));
    let work = [
        pay(text, 1),
        run(&format!("tool {text}")),
        read(&format!("{folder}/a")),
        read(&format!("{folder}/b")),
    ];
    let listed = effect("unknown", json!({ "reason": text }));
    let draft = draft(&[&work[..], &[listed]].concat());
    assert!(
        draft.is_ascii() && !draft.contains(['\r', '\u{1b}']),
        "{draft}"
    );
    let other_folder = folder.replace('*', "y");
    let others = [
        tool("firm", "ping", json!({})),
        read(&format!("{other_folder}/a")),
    ];
    judges(&draft, &work, &others);
}

#[test]
fn a_draft_of_what_is_missing_has_nothing_that_the_policy_allows() {
    let present = r#"permit (principal, action == firm::Action::"pay", resource);"#;
    let work = [pay("shop", 1), tool("firm", "ping", json!({}))];
    let draft = draft_beside(present, Scope::Missing, &work);
    let [paid, pinged] = work;
    judges(&draft, &[pinged], &[paid]);
}

#[test]
fn one_agent_gets_nothing_that_only_another_did() {
    let bobs = |done| Done {
        agent: "bob",
        ..done
    };
    let work = [pay("shop", 1), bobs(run("git status"))];
    judges(
        &draft(&work),
        &work,
        &[bobs(pay("shop", 1)), run("git status")],
    );
}

#[test]
fn a_rule_keeps_its_commonest_values_and_says_what_it_leaves_out() {
    let mut work: Vec<_> = (0..150).map(|n| pay(&format!("account {n}"), 1)).collect();
    work.push(pay("account 99", 1));
    let draft = draft(&work);
    assert!(draft.contains("Covers 101 calls") && draft.contains("leaves out 50 calls"));
    judges(&draft, &[pay("account 99", 1)], &[pay("account 98", 1)]);
}
