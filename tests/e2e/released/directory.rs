//! The directory and the ledger that every release has.

use serde_json::{Value, json};

use super::releases;
use crate::{
    ERROR,
    approvals::{PAY, paying},
    assert_has,
    database::Database,
    front::assert_proved,
    site::{CARD, Site},
};

fn assert_opens_whole(site: &Site) {
    assert_eq!(site.ok("ledger export"), site.read("ledger.jsonl"));
    assert_eq!(site.json("ledger list"), site.stored("decisions.json"));
    let receipt = site.stored("receipt.json");
    let id = receipt["nullifier"].as_str().unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(&site.ok(&format!("ledger disclose {id}"))).unwrap(),
        site.stored("opening.json")
    );
    assert_has(
        site.ok(&format!(
            "verify --card {CARD} receipt.json --opening opening.json"
        )),
        "ann",
    );
    assert_has(site.ok(&format!("policy explain {id}")), "small payments");
    for card in site.path("zkmcp/cards").read_dir().unwrap() {
        let card = card.unwrap().path().display().to_string();
        site.write("policy", site.ok(&format!("policy disclose --card {card}")));
        site.ok(&format!("verify --card {card} --policy policy"));
    }
    assert_eq!(site.json("pins")[0]["pinnedTools"], 3);
    site.prolong_delegations();
    assert_eq!(site.json("delegate list").as_array().unwrap().len(), 1);
    site.ok("keys check");
}

fn assert_goes_on(site: &Site) {
    // The copy's payments are dated to early 1970, so that its budget is free whenever this runs.
    let then = site.stored("opening.json")["context"]["time"]["unix"]
        .as_i64()
        .unwrap();
    site.alter_ledger(&format!(
        "UPDATE usage SET time = time - {}",
        (then - 30 * 24 * 3600) * 1000
    ));
    site.run_servers_with_this_build();
    let (client, _gateway) = site.serve_once_ready();
    let agent = client
        .at("/mcp/firm")
        .bearing(&site.read("token"))
        .in_session();
    let pay = |amount| {
        let mut arguments = paying(amount);
        arguments["memo"] = "vault://memo".into();
        agent
            .request(
                1,
                "tools/call",
                json!({ "name": PAY, "arguments": arguments }),
            )
            .json()
    };
    assert_proved(&pay(1));
    site.approve(
        pay(4500)["result"]["_meta"][ERROR]["approvalId"]
            .as_str()
            .unwrap(),
        "ann",
    );
    site.json("policy compile");
    assert_proved(&pay(4500));
    assert_eq!(site.notices("secretUsed").len(), 2);
    site.audit();
    site.ok(&format!(
        "verify --card {CARD} --ledger ledger.jsonl --since checkpoint --opening opening.json"
    ));
    assert_has(site.run("doctor").out, "/srv/firm/mcp.json");
}

#[test]
fn each_releases_directory_ledger_card_receipt_and_opening_still_work() {
    for site in releases() {
        assert_opens_whole(&site);
        assert_goes_on(&site);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn each_releases_postgres_ledger_still_works() {
    for mut site in releases() {
        let database = Database::new();
        site.restore_dump(&database.url);
        site.ledger = Some(database.url.clone());
        assert_opens_whole(&site);
        assert_goes_on(&site);
    }
}
