//! Secrets that the model names and never sees.

use std::{fs, io::Write, process::Stdio};

use base64::{Engine, prelude::*};
use serde_json::json;

use crate::{
    DENIED, assert_has,
    front::assert_proved,
    site::{CARD, Ran, Site},
    stage::{PLAIN, Script, WAYS, text, tool},
    web::Remote,
    wire::refusal,
};

const VALUE: &str = "s3cr3t/\"Value\"+?>>?&é";
const REFUSED: &str = "vault.REFERENCE_REFUSED";
const BOUND: &str = "--server any --tool yes --argument token";

impl Site {
    pub(crate) fn set_secret(&self, words: &str, value: &str) -> Ran {
        let mut command = self.command(&format!("vault set {words}"));
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        _ = write!(child.stdin.take().unwrap(), "{value}\r\n");
        child.wait_with_output().unwrap().into()
    }

    fn with_secret(self) -> Self {
        assert_eq!(self.set_secret(&format!("key {BOUND}"), VALUE).code, 0);
        self
    }

    /// Whether any file of the directory, or any log, holds these bytes.
    fn stores(&self, wanted: &str) -> bool {
        let files = ["", "zkmcp", "zkmcp/state", "zkmcp/vault"]
            .into_iter()
            .flat_map(|folder| self.path(folder).read_dir().unwrap());
        let mut plain = files
            .map(Result::unwrap)
            .filter(|file| file.file_type().unwrap().is_file());
        plain.any(|file| String::from_utf8_lossy(&fs::read(file.path()).unwrap()).contains(wanted))
    }
}

fn open() -> Site {
    let facts =
        "[servers.any.tools.\"*\"]\n[servers.any.tools.yes]\nfree = [\"/token\", \"/other\"]";
    Site::new(facts, "permit (principal, action, resource);").with_secret()
}

#[test]
fn the_server_gets_the_value_the_receipt_has_the_reference_and_nothing_comes_back() {
    let hex: String = VALUE.bytes().map(|byte| format!("{byte:02x}")).collect();
    let forms = [
        VALUE.to_owned(),
        json!(VALUE).to_string(),
        BASE64_STANDARD.encode(VALUE),
        BASE64_URL_SAFE_NO_PAD.encode(format!("user:{VALUE}")),
        "OMZWG4RTOQXSEVTBNR2WKIRLH47D4PZGYOUQ====".into(),
        VALUE.bytes().map(|byte| format!("%{byte:02X}")).collect(),
        hex.to_uppercase(),
        hex,
    ];
    for way in WAYS {
        let site = open();
        let mut stage = site.stage(way, "", Script::honest());
        assert_proved(&stage.call("yes", json!({ "token": "vault://key" })));
        assert_has(stage.seen(), &json!({ "token": VALUE }).to_string());
        for form in &forms {
            let response = stage.relayed(
                "tools/call",
                json!({ "name": "yes" }),
                text(&format!("it is {form} here")),
            );
            let said = response["result"]["content"][0]["text"].as_str().unwrap();
            assert!(
                said.starts_with("it is ") && said.contains("vault://key") && !said.contains(form),
                "{said}"
            );
        }
        stage.script(|script| {
            script.notification = Some((
                "notifications/progress",
                json!({ "progress": 1, "message": VALUE }),
            ));
            script.reply =
                json!({ "error": { "code": 1, "message": VALUE, "data": { VALUE: 1 } } });
        });
        assert_has(
            &stage.call("yes", json!({}))["error"]["message"],
            "vault://key",
        );
        let split = VALUE.replacen('3', "3\u{200b}", 1);
        refusal(
            &stage.relayed("tools/call", json!({ "name": "yes" }), text(&split)),
            "server.RESULT_WITHHELD",
            "the value of `key`",
        );
        assert!(!stage.all_given().contains("cr3t") && !site.stores("cr3t"));

        let first = site.decisions("nullifier")[0].as_str().unwrap().to_owned();
        site.write("opening.json", site.ok(&format!("ledger disclose {first}")));
        site.write("receipt.json", site.ok(&format!("ledger receipt {first}")));
        assert_has(site.read("opening.json"), "vault://key");
        site.ok(&format!(
            "verify --card {CARD} --opening opening.json receipt.json"
        ));
        assert_eq!(site.notices("secretUsed").len(), 1);
    }
}

#[test]
fn a_reference_anywhere_else_or_an_unreadable_value_refuses_the_call() {
    let site = open();
    let mut stage = site.stage(
        PLAIN,
        "",
        Script {
            tools: vec![tool("yes", ""), tool("also", "")],
            ..Script::honest()
        },
    );
    for (tool, arguments) in [
        ("also", json!({ "token": "vault://key" })),
        ("yes", json!({ "other": "vault://key" })),
        ("yes", json!({ "token": "Bearer vault://key" })),
        ("yes", json!({ "token": ["vault://key"] })),
        ("yes", json!({ "other": { "vault://key": 1 } })),
        ("yes", json!({ "token": "vault://unknown" })),
    ] {
        refusal(&stage.call(tool, arguments), REFUSED, "");
    }
    fs::remove_file(site.path("zkmcp/keys/vault.key")).unwrap();
    refusal(
        &stage.call("yes", json!({ "token": "vault://key" })),
        "vault.VALUE_UNREADABLE",
        "cannot be read",
    );
    assert!(!stage.seen().contains("tools/call"));
    site.configure("");
    site.fails("doctor", 1, "zkmcp vault set key");
}

#[test]
fn a_denied_call_gets_no_value() {
    let site = open();
    site.compile("permit (principal, action, resource) when { context.tainted };");
    let mut stage = site.stage(PLAIN, "", Script::honest());
    refusal(
        &stage.call("yes", json!({ "token": "vault://key" })),
        DENIED,
        "",
    );
    assert!(!stage.seen().contains("cr3t") && site.notices("secretUsed").is_empty());
}

#[test]
fn a_vaulted_argument_cannot_be_a_fact_or_go_to_a_guarded_server() {
    let site = open();
    let mut guarded = site.stage(PLAIN, "guarded = true", Script::honest());
    refusal(
        &guarded.call("yes", json!({ "token": "vault://key" })),
        REFUSED,
        "guard",
    );
    assert_has(
        site.set_secret(&format!("second {BOUND}"), VALUE).err,
        "guard",
    );
    site.configure("");
    site.write(
        "zkmcp/facts.toml",
        "[servers.any.tools.yes]\nfacts.token = { type = \"string\", from = [\"/token\"] }",
    );
    assert_has(
        site.set_secret(&format!("second {BOUND}"), VALUE).err,
        "cannot also be the fact",
    );
    site.fails("policy compile", 1, "cannot also be the fact");
}

#[test]
fn a_servers_environment_and_headers_can_come_from_the_vault() {
    let site = Site::open();
    let remote = Remote::new();
    assert_eq!(site.set_secret("key --server any", "an-api-key").code, 0);
    site.configure("[servers.any]\nenv.KEY = \"vault://key\"");
    let (_client, mut gateway) = site.connect(
        site.command("wrap --server any -- sh -c")
            .arg("echo \"got $KEY\" >&2; cat"),
    );
    assert_eq!(gateway.says("got "), "an-api-key");

    site.configure(&format!(
        "[servers.any]\nurl = \"{}\"\nheaders.Authorization = \"Bearer vault://key\"",
        remote.url
    ));
    let (client, _gateway) = site.connect(&mut site.command("wrap --server any"));
    client.request(0, "initialize", crate::web::hello());
    assert_eq!(
        remote.expect("initialize").0.header("authorization"),
        Some("Bearer an-api-key")
    );

    site.configure("[servers.other]\nenv.KEY = \"vault://key\"");
    site.fails(
        "wrap --server other -- true",
        2,
        "zkmcp vault set key --server other",
    );
}

#[test]
fn secrets_are_listed_without_values_and_removed_and_a_short_one_is_refused() {
    let site = open();
    assert_has(
        site.set_secret("short --server any", "1234567").err,
        "8 to 8192 bytes",
    );
    assert_eq!(
        site.ok("vault list").trim(),
        "vault://key  the argument /token of any/yes"
    );
    site.ok("vault remove key");
    assert_eq!(site.json("vault list"), json!([]));
    assert_eq!(site.path("zkmcp/vault").read_dir().unwrap().count(), 0);
}
