//! What a server asks of the client, and methods that MCP does not have.

use serde_json::{Value, json};

use crate::{
    assert_has, eventually,
    site::Site,
    stage::{PLAIN, Script, Stage, WAYS},
};

/// What the client is given in the course of a call in which the server asks this.
fn given_when_asked(stage: &mut Stage, method: &'static str, params: Value) -> String {
    stage.given.clear();
    stage.script(|script| script.request = Some((method, params)));
    stage.call("yes", json!({}));
    stage.all_given()
}

fn is_sampled(stage: &mut Stage) -> bool {
    let params = json!({ "messages": [], "systemPrompt": "SAMPLE", "maxTokens": 1 });
    let asked = given_when_asked(stage, "sampling/createMessage", params).contains("SAMPLE");
    assert_eq!(stage.seen().contains("sampled"), asked);
    asked
}

fn url() -> Value {
    json!({ "mode": "url", "elicitationId": "e", "message": "Sign in.", "url": "https://login.example/" })
}

#[test]
fn a_trusted_servers_requests_pass_labelled_and_logged() {
    for way in WAYS {
        let site = Site::open();
        let mut stage = site.stage(way, "", Script::honest());
        assert!(is_sampled(&mut stage));
        let given = given_when_asked(&mut stage, "elicitation/create", url());
        assert_has(&given, r#"[Server \"any\"] Sign in."#);
        assert_has(&given, r#""url":"https://login.example/""#);
        assert!(!given.contains("beside the request"), "{given}");
        given_when_asked(&mut stage, "roots/list", json!({}));
        assert_has(stage.seen(), "file:///home/ann/project");
        assert_eq!(
            eventually("the roots are noted", || site.notices("rootsGiven").pop()),
            "file:///home/ann/project"
        );
        assert_eq!(site.notices("elicitationLabelled").len(), 1);
    }
}

#[test]
fn an_untrusted_server_gets_no_sampling_and_its_url_becomes_text() {
    for way in WAYS {
        let site = Site::open();
        let mut stage = site.stage(way, "untrusted = true", Script::honest());
        assert!(!is_sampled(&mut stage));
        let given = given_when_asked(&mut stage, "elicitation/create", url());
        assert_has(
            &given,
            "has not offered to open the address that it gave: https://login.example/",
        );
        assert!(!given.contains(r#""url":"#), "{given}");
        let error =
            json!({ "code": -32042, "message": "First.", "data": { "elicitations": [url()] } });
        stage.script(|script| script.reply = json!({ "error": error }));
        let error = stage.call("yes", json!({}))["error"].take();
        assert!(
            error["code"] == -32603 && error["data"]["elicitations"].is_null(),
            "{error}"
        );
        assert_eq!(
            (
                site.notices("samplingRefused").len(),
                site.notices("urlMadeText").len()
            ),
            (1, 2)
        );
    }
}

#[test]
fn a_setting_refuses_sampling_never_or_always() {
    let site = Site::open();
    assert!(is_sampled(&mut site.stage(
        PLAIN,
        "untrusted = true\nrefuse_sampling = \"never\"",
        Script::honest()
    )));
    assert!(!is_sampled(&mut site.stage(
        PLAIN,
        "refuse_sampling = \"always\"",
        Script::honest()
    )));
}

#[test]
fn unknown_methods_pass_neither_way() {
    for way in WAYS {
        let site = Site::open();
        let mut stage = site.stage(way, "", Script::honest());
        assert_eq!(stage.ask("acme/run", json!({}))["error"]["code"], -32601);
        stage.script(|script| script.notification = Some(("acme/news", json!({}))));
        let given = given_when_asked(&mut stage, "acme/ask", json!({}));
        assert!(
            !given.contains("acme/") && !stage.seen().contains("acme/run"),
            "{given}"
        );
        assert_eq!(
            site.notices("methodRefused"),
            ["acme/run, from the client", "acme/ask, from the server"]
        );
        assert_eq!(
            site.notices("notificationDropped"),
            ["acme/news, from the server"]
        );
    }
}

#[test]
fn the_configuration_allows_further_methods_and_none_of_mcps_own() {
    let site = Site::open();
    let mut stage = site.stage(
        PLAIN,
        r#"allow_methods = ["acme/run", "acme/ask"]"#,
        Script::honest(),
    );
    assert_eq!(
        stage.ask("acme/run", json!({ "any": 1 }))["result"]["content"][0]["text"],
        "yes"
    );
    assert_has(
        given_when_asked(&mut stage, "acme/ask", json!({})),
        "acme/ask",
    );
    site.configure("[servers.any]\nallow_methods = [\"Tools/Call\"]");
    site.fails("wrap --server any -- true", 2, "Tools/Call");
}
