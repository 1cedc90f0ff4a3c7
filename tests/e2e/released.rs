//! What each release stored opens, whole, in this one.

use std::{path::Path, process::Command};

use serde_json::{Value, json};

use crate::{
    approvals::{PAY, paying},
    assert_has,
    database::{Database, psql},
    eventually,
    front::assert_proved,
    site::{CARD, Site, ZKMCP},
    web::hello,
};

pub(crate) fn releases() -> Vec<Site> {
    let all = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/released")
        .read_dir()
        .unwrap();
    let copy = |folder: std::path::PathBuf| {
        let mut site = Site::empty();
        assert!(
            Command::new("cp")
                .arg("-R")
                .args([folder.join("."), site.path("")])
                .status()
                .unwrap()
                .success()
        );
        site.ledger = None;
        site
    };
    let sites: Vec<_> = all
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
        .map(copy)
        .collect();
    assert!(!sites.is_empty());
    sites
}

fn assert_opens_whole_and_goes_on(site: &Site) {
    assert_eq!(site.ok("ledger export"), site.read("ledger.jsonl"));
    let stored = |name| serde_json::from_str::<Value>(&site.read(name)).unwrap();
    assert_eq!(site.json("ledger list"), stored("decisions.json"));
    let id = stored("receipt.json")["nullifier"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_eq!(
        serde_json::from_str::<Value>(&site.ok(&format!("ledger disclose {id}"))).unwrap(),
        stored("opening.json")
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
    // The copy's dates are moved, so that its token is listed and its budget is free whenever this runs.
    let mut delegations = stored("zkmcp/delegation.json");
    delegations["issued"][0]["expires"] = "9000-01-01T00:00:00Z".into();
    site.write("zkmcp/delegation.json", delegations);
    let then = stored("opening.json")["context"]["time"]["unix"]
        .as_i64()
        .unwrap();
    site.alter_ledger(&format!(
        "UPDATE usage SET time = time - {}",
        (then - 3600) * 1000
    ));
    assert_eq!(site.json("delegate list").as_array().unwrap().len(), 1);
    site.ok("keys check");

    site.write(
        "zkmcp/zkmcp.toml",
        site.read("zkmcp/zkmcp.toml")
            .replace("\"zkmcp\"", &json!(ZKMCP).to_string()),
    );
    let (client, _gateway) = site.serve();
    // A release keeps no tables, and on a busy machine building them can outlast a call's deadline.
    eventually("it is ready", || {
        (client.at("/readyz").get().status() == 200).then_some(())
    });
    let agent = client.at("/mcp/firm").bearing(&site.read("token"));
    let agent = agent.with(
        "mcp-session-id",
        agent
            .request(0, "initialize", hello())
            .response()
            .header("mcp-session-id")
            .unwrap(),
    );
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
        pay(4500)["result"]["_meta"][crate::ERROR]["approvalId"]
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
    releases().iter().for_each(assert_opens_whole_and_goes_on);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn each_releases_postgres_ledger_still_works() {
    for mut site in releases() {
        let database = Database::new();
        psql(&database.url, &site.read("ledger.sql"));
        site.ledger = Some(database.url.clone());
        assert_opens_whole_and_goes_on(&site);
    }
}
