//! Counts and sums across processes, and in the commands. Their rules are tested in the gate.

use serde_json::{Value, json};

use crate::{
    DENIED, RECEIPT,
    approvals::{PAY, paying},
    assert_has,
    site::{Site, ZKMCP},
    wire::refusal,
};

#[test]
fn explain_shows_the_sum_that_a_recorded_or_a_new_call_would_reach() {
    let site = Site::firm();
    let wire = site.wrap("firm");
    wire.allowed(PAY, paying(4000));
    wire.allowed(PAY, paying(4000));
    let refused = wire.refused(PAY, paying(2001), DENIED, "");
    let recorded = refused["decisionId"].as_str().unwrap();
    let new = format!("--server firm --tool {PAY} --arguments {}", paying(2001));
    for call in [recorded, &new] {
        site.fails(&format!("policy explain {call}"), 1, "usage.paid = 10001");
    }
}

#[test]
fn fifty_racing_calls_from_five_processes_fill_the_budget_and_do_not_pass_it() {
    let site = Site::firm();
    let start = |_| {
        site.connect(site.command("wrap --server firm --").args([
            ZKMCP,
            "demo-server",
            "deeds.log",
        ]))
    };
    let gateways: Vec<_> = (0..5).map(start).collect();
    for (client, _) in &gateways {
        client.request("hello", "initialize", crate::web::hello());
        client.receive();
        client.notify("notifications/initialized", json!({}));
    }
    for id in 0..10 {
        for (client, _) in &gateways {
            client.request(
                id,
                "tools/call",
                json!({ "name": PAY, "arguments": paying(400) }),
            );
        }
    }
    let answers = gateways
        .iter()
        .flat_map(|(client, _)| (0..10).map(|_| client.receive()));
    let (paid, refused): (Vec<Value>, _) =
        answers.partition(|answer| answer["result"]["_meta"][RECEIPT].is_object());
    for answer in &refused {
        refusal(answer, DENIED, "");
    }
    assert_eq!(
        (paid.len(), site.read("deeds.log").lines().count()),
        (25, 25)
    );
    assert_eq!(site.audit()["outcomes"]["allowed"], 25);
}

#[test]
fn a_replay_counts_what_its_draft_would_have_spent() {
    let facts = "[servers.a.tools.buy]\nfacts.price = { type = \"decimal\", from = [\"/prices\"], min = 0 }\n\
                 [usage.cost]\ntools = [\"a/buy\"]\nsum = \"price\"\nwindow = \"1h\"\nper = \"all\"";
    let up_to = |limit| {
        format!(
            "permit (principal, action, resource) when {{ context.usage.cost.lessThanOrEqual(decimal(\"{limit}\")) }};"
        )
    };
    let site = Site::new(facts, &up_to("0.6"));
    let wire = site.wrap("a");
    wire.allowed("buy", r#"{"prices": 0.3}"#);
    wire.allowed("buy", r#"{"prices": 0.2}"#);
    wire.allowed("buy", r#"{"prices": 0.1}"#);
    wire.refused("buy", r#"{"prices": 0.0001}"#, DENIED, "");
    site.write("draft.cedar", up_to("0.4"));
    let replay = site.json("policy replay --policy draft.cedar");
    assert_eq!(
        (&replay["newlyRefused"], &replay["newlyAllowed"]),
        (&json!(1), &json!(0))
    );
    assert_has(&replay["changes"][0]["reason"], "usage.cost = 0.5");
}
