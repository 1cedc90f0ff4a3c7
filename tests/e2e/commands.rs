//! `init`, `policy`, `call`, `demo` and `bench`.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::{
    DENIED, assert_has,
    site::{CARD, Site, ZKMCP},
};

fn init(server: &str) -> String {
    format!("init --server {server} -- {ZKMCP} demo-server deeds.log")
}

#[test]
fn init_drafts_a_policy_that_permits_nothing_and_a_person_edits_it_into_one_that_works() {
    let site = Site::empty();
    assert_has(site.ok(&init("firm")), "3 tools");
    assert_has(
        site.read("zkmcp/facts.toml"),
        r#"type = "email", from = ["/bcc", "/cc", "/to"]"#,
    );
    for secret in [
        "keys/owner.key",
        "keys/gateway.key",
        "keys/prover.token",
        "policy.cedar",
    ] {
        assert_eq!(
            site.path("zkmcp")
                .join(secret)
                .metadata()
                .unwrap()
                .permissions()
                .mode()
                & 0o777,
            0o600
        );
    }
    assert_eq!(site.json("policy check")["remarks"], json!([]));
    let pay =
        r#"call --server firm --tool payments.transfer --arguments {"payee":"VALUE","amount":5}"#;
    site.fails(pay, 1, DENIED);
    assert!(!site.path("deeds.log").exists());

    let edited = site
        .read("zkmcp/policy.cedar")
        .replace("// permit", "permit")
        .replace("// when", "when");
    let first = site.compile(&edited);
    site.write("result.json", site.ok(pay));
    assert_eq!(site.read("deeds.log"), "Paid 5 to VALUE.\n");
    site.ok(&format!("verify --card {CARD} result.json"));

    site.ok(&init("firm"));
    assert_eq!(site.read("zkmcp/policy.cedar"), edited);
    site.ok(&init("second-firm"));
    assert!(site.read("zkmcp/policy.cedar").starts_with(&edited));
    assert_eq!(site.json("policy compile")["keys"], first["keys"]);
    assert_ne!(Site::open().json("policy compile")["keys"], first["keys"]);
    site.ok(pay);
}

#[test]
fn init_leaves_nothing_behind_when_the_server_does_not_start() {
    let site = Site::empty();
    site.fails(
        "init --server firm -- false",
        2,
        "could not be read: initialize failed: the server ended",
    );
    assert!(!site.path("zkmcp").exists());
    site.fails("wrap --server firm", 2, "run `zkmcp init`");
}

#[test]
fn check_fails_on_a_pointer_that_is_not_in_the_tools_schema() {
    let site = Site::firm();
    site.configure(&format!(
        "[servers.firm]\ncommand = [{ZKMCP:?}, \"demo-server\", \"deeds.log\"]"
    ));
    site.ok("policy check");
    site.write(
        "zkmcp/facts.toml",
        site.read("zkmcp/facts.toml")
            .replace("/matterId", "/matterID"),
    );
    site.fails(
        "policy check",
        1,
        "`/matterID` is not in the tool's input schema",
    );
}

#[test]
fn policy_tests_pass_or_say_what_decided_otherwise() {
    let site = Site::files();
    let tests = site.moved(include_str!("../../examples/files/policy.tests.toml"));
    site.write("zkmcp/policy.tests.toml", &tests);
    assert_eq!(site.json("policy test")["passed"], 4);
    site.write(
        "zkmcp/policy.tests.toml",
        tests.replace("\"deny\"", "\"allow\""),
    );
    site.fails(
        "policy test",
        1,
        "forbidden by \"keep away from credentials\"",
    );
}

#[test]
fn explain_tells_the_owner_what_the_agent_is_not_told() {
    let site = Site::files();
    let arguments = site.moved(r#"{"path":"/repo/.env"}"#);
    let wire = site.wrap("files");
    wire.call("read_text_file", &arguments);
    let response = wire.client.receive();
    assert!(!response.to_string().contains("credentials"));
    let id = crate::wire::refusal(&response, DENIED, "")["decisionId"]
        .as_str()
        .unwrap()
        .to_owned();

    let tried =
        format!("policy explain --server files --tool read_text_file --arguments {arguments}");
    site.fails(&tried, 1, "forbidden by \"keep away from credentials\"");
    site.compile("@id(\"anything\") permit (principal, action, resource);");
    assert_has(site.ok(&tried), "permitted by \"anything\"");
    site.fails(
        &format!("policy explain {id}"),
        1,
        "forbidden by \"keep away from credentials\"",
    );
}

#[test]
fn a_mistake_in_a_file_is_named_with_its_line() {
    let site = Site::open();
    for (config, cause) in [
        ("\nmod = \"strict\"", "line 2: unknown field `mod`"),
        ("mode = \"stric\"", "line 1: unknown variant `stric`"),
        ("[servers.any]\ncommand = \"cat\"", "line 2: invalid type"),
        ("version = 2", "format 2 is not known"),
        (
            "[agents.default]\ngroups = [\"admin\"]",
            "not among the `groups`",
        ),
    ] {
        site.write("zkmcp/zkmcp.toml", config);
        site.fails("wrap --server any -- cat", 2, cause);
    }
    site.configure("");
    site.write(
        "zkmcp/facts.toml",
        "[servers.any.tools.no]\nfacts.a = { type = \"pth\", from = [\"/a\"] }",
    );
    site.fails("policy compile", 1, "line 2");
    site.write("zkmcp/facts.toml", "[servers.any.tools.no]");
    site.write(
        "zkmcp/policy.cedar",
        "permit (principal, action == any::Action::\"no\", resource) when { context.input.a == 1 };",
    );
    site.fails("policy compile", 1, "`input.a`");
}

#[test]
fn sources_saved_on_windows_compile_to_the_same_rules() {
    let site = Site::firm();
    let clean = site.json("policy compile");
    for name in [
        "zkmcp/facts.toml",
        "zkmcp/policy.cedar",
        "zkmcp/floor.cedar",
    ] {
        site.write(
            name,
            format!("\u{feff}{}", site.read(name).replace('\n', "\r\n\r\n")),
        );
    }
    site.write("zkmcp/zkmcp.toml", "\u{feff}pins = \"off\"\r\n");
    assert_eq!(site.json("policy compile")["rules"], clean["rules"]);
    site.write(
        CARD,
        format!("\u{feff}{}", site.read(CARD).replace('\n', "\r\n")),
    );
    site.wrap("firm")
        .allowed("documents.read", json!({ "matterId": "matter-17" }));
}

#[test]
fn the_demo_meets_every_outcome_that_it_narrates() {
    assert_has(Site::empty().ok("demo"), " passed, 0 failed");
}

#[test]
fn the_benchmark_measures_every_row() {
    let report = Site::empty().json("bench --quick");
    let rows = report["rows"].as_array().unwrap();
    assert!(rows.iter().all(|row| row["value"].is_number()), "{report}");
    let value = |id: &str| &rows.iter().find(|row| row["id"] == id).unwrap()["value"];
    assert_eq!(value("denialProofs"), 0.0);
    assert!(value("proveMs").as_f64() > Some(0.0));
}
