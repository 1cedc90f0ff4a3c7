//! An operator who has every key, and signs whatever suits them.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use zkmcp_receipt::{
    Checkpoint, Entry, Event, Frontier, Opening, SecretKey, export_footer, export_header,
};

use crate::{
    DENIED, assert_has,
    site::{CARD, Site},
};

pub(crate) const VERIFY: &str = "verify --card zkmcp/card.json --ledger ledger.jsonl";

impl Site {
    /// Writes `ledger.jsonl` with the ledger's entries as `edit` leaves them, all signed afresh.
    pub(crate) fn forge_export(&self, edit: impl FnOnce(&mut Vec<Value>)) {
        let key = SecretKey::from_file_text(&self.read("zkmcp/keys/gateway.key")).unwrap();
        let mut entries: Vec<Value> = (self.ok("ledger export").lines())
            .map(|line| serde_json::from_str(line).unwrap())
            .filter(|line: &Value| line["event"].is_object())
            .collect();
        edit(&mut entries);
        let mut frontier = Frontier::default();
        let sign = |entry: &Value| {
            let event: Event = serde_json::from_str(&entry["event"].to_string()).unwrap();
            Entry::append(&mut frontier, time_of(entry), event, &key).unwrap()
        };
        let lines: Vec<_> = entries.iter().map(sign).collect();
        let note = Checkpoint::of(&lines[0], &frontier).sign(&key).unwrap();
        let parts = [export_header(), lines.join("\n"), export_footer(&note)];
        self.write("ledger.jsonl", parts.join("\n"));
    }

    /// The JSON of a command that may end with either verdict.
    pub(crate) fn verdict(&self, line: &str) -> Value {
        let ran = self.run(&format!("{line} --json"));
        let verdict: Value = serde_json::from_str(&ran.out).unwrap();
        assert_eq!(ran.code, i32::from(verdict["valid"] == false));
        verdict
    }
}

fn time_of(entry: &Value) -> Timestamp {
    entry["time"].as_str().unwrap().parse().unwrap()
}

fn moved(entry: &Value, seconds: i64) -> Value {
    json!(time_of(entry) + SignedDuration::from_secs(seconds))
}

fn position(entries: &[Value], outcome: &str) -> usize {
    let has_it = |entry: &Value| entry["event"]["decision"]["outcome"] == outcome;
    entries.iter().position(has_it).unwrap()
}

/// One allowed call and one denied. Returns the receipt.
fn work(site: &Site) -> Value {
    let wire = site.wrap("any");
    let receipt = wire.allowed("yes", "{}").receipt().clone();
    wire.refused("no", "{}", DENIED, "");
    wire.finish();
    receipt
}

/// A site, a receipt of its ledger, and one that its operator signed on a second ledger.
fn two_ledgers() -> (Site, Value, Value) {
    let site = Site::open();
    let second = Site::empty();
    let mut copy = site.program("cp");
    let copied = copy.args(["-R", "zkmcp"]).arg(second.path("")).status();
    assert!(copied.unwrap().success());
    let logged = work(&site);
    let unlogged = work(&second);
    (site, logged, unlogged)
}

#[test]
fn a_receipt_that_was_signed_and_never_logged_is_caught_once_the_ledger_has_gone_on() {
    let (site, logged, unlogged) = two_ledgers();
    let line = format!("{VERIFY} receipts");
    site.audit();
    site.write("receipts", &logged);
    assert_eq!(
        site.verdict(&line)["questions"]["receipts"]["answer"],
        "yes"
    );

    site.write("receipts", format!("{logged}\n{unlogged}"));
    site.ok(&format!("verify --card {CARD} receipts"));
    let going_on_for = |seconds| {
        let time = moved(&json!({ "time": unlogged["issuedAt"] }), seconds);
        let later = json!({ "time": time, "event": { "notice": "pinned" } });
        site.forge_export(|entries| entries.push(later));
        site.verdict(&line)
    };
    let early = going_on_for(300);
    assert_eq!(early["valid"], true);
    assert_eq!(early["questions"]["receipts"]["answer"], "notChecked");
    assert_has(&early["warnings"], "not yet covered");

    let late = going_on_for(301);
    assert_eq!(late["faultCount"], 1);
    assert_eq!(late["questions"]["receipts"]["answer"], "no");
    assert_eq!(late["questions"]["receipts"]["found"]["inLedger"], 1);
    site.fails(&line, 1, unlogged["nullifier"].as_str().unwrap());
    site.fails(&line, 1, "more than 5 minutes later");
}

#[test]
fn an_unlogged_receipt_is_caught_at_once_when_its_card_is_no_longer_in_force() {
    let (site, old, unlogged) = two_ledgers();
    site.json("policy compile");
    let new = work(&site);
    site.audit();
    let line = format!("{VERIFY} receipts");
    site.write("receipts", format!("{new}\n{old}"));
    assert_has(
        site.ok(&line),
        "Your 2 receipts are genuine, and the ledger has them all",
    );
    site.write("receipts", unlogged);
    site.fails(&line, 1, "gone on from its card to card 2");

    let mut forged = old;
    forged["issuedAt"] = json!("2020-01-01T00:00:00Z");
    site.write("receipts", forged);
    site.fails(&line, 1, "signature does not verify");
}

#[test]
fn a_server_answers_only_an_earlier_call_that_was_let_through() {
    let site = Site::open();
    work(&site);
    let answer_to = |decision: &Value| {
        let id = &decision["event"]["decision"]["nullifier"];
        let event = json!({ "upstream": { "nullifier": id, "answer": "result" } });
        json!({ "time": decision["time"], "event": event })
    };
    site.forge_export(|entries| entries.push(answer_to(&entries[position(entries, "allowed")])));
    site.ok(VERIFY);
    site.forge_export(|entries| entries.push(answer_to(&entries[position(entries, "denied")])));
    site.fails(VERIFY, 1, "which no earlier decision let through");
    site.forge_export(|entries| {
        entries.insert(1, answer_to(&entries[position(entries, "allowed")]))
    });
    site.fails(VERIFY, 1, "which no earlier decision let through");
}

#[test]
fn a_decision_is_dated_as_its_receipt_and_its_opening_are() {
    let site = Site::open();
    work(&site);
    let redate = |outcome, seconds| {
        site.forge_export(|entries| {
            let at = position(entries, outcome);
            entries[at]["time"] = moved(&entries[at], seconds);
        });
    };
    redate("allowed", -1);
    site.fails(VERIFY, 1, "that of its receipt is");

    // As between replicas, whose clocks differ a little.
    redate("denied", -90);
    assert_eq!(site.json(VERIFY)["ledger"]["backdated"]["count"], 0);
    redate("denied", -3600);
    assert_has(site.ok(VERIFY), "clock goes back by more than 5 minutes");
    let id = site.decisions("nullifier")[1].as_str().unwrap().to_owned();
    site.write("opening", site.ok(&format!("ledger disclose {id}")));
    site.fails(
        &format!("{VERIFY} --opening opening"),
        1,
        "its time is not its entry's",
    );
}

#[test]
fn an_opening_whose_hour_is_not_that_of_its_time_is_reported() {
    let site = Site::new(
        "time_zone = \"Asia/Tokyo\"\n[servers.any.tools.yes]\n[servers.any.tools.no]",
        "permit (principal, action == any::Action::\"yes\", resource);",
    );
    work(&site);
    let id = site.decisions("nullifier")[1].as_str().unwrap().to_owned();
    assert!(!site.opened(&id).contains("hour"));

    let mut opening = Opening::parse(&site.read("opening.json")).unwrap();
    opening.context.time.hour = (opening.context.time.hour + 12) % 24;
    site.write("opening.json", serde_json::to_string(&opening).unwrap());
    site.forge_export(|entries| {
        let at = position(entries, "denied");
        entries[at]["event"]["decision"]["executionCommitment"] =
            json!(opening.execution_commitment().unwrap());
    });
    let verdict = site.json(&format!("{VERIFY} --opening opening.json"));
    assert_has(&verdict["warnings"], "The hour or weekday");
    assert_has(
        &verdict["opened"][0]["wrongHour"],
        "in the policy's time zone",
    );
    assert_eq!(verdict["questions"]["openings"]["answer"], "notChecked");
}

#[test]
fn a_card_that_drops_the_floor_or_was_never_in_force_is_named() {
    let site = Site::firm();
    let read = || {
        let wire = site.wrap("firm");
        wire.allowed("documents.read", json!({ "matterId": "matter-17" }));
        wire.finish();
        site.audit();
    };
    read();
    site.write("first.json", site.read(CARD));
    let floor_of = format!("{VERIFY} --floor-of first.json");
    assert_eq!(site.json(&floor_of)["questions"]["floor"]["answer"], "yes");

    std::fs::remove_file(site.path("zkmcp/floor.cedar")).unwrap();
    site.json("policy compile");
    assert_has(site.ok(VERIFY), "card 2, is not in the ledger");
    assert_eq!(site.json(VERIFY)["cardInLedger"], false);
    read();
    let with_first = "verify --card first.json --ledger ledger.jsonl";
    assert_has(site.ok(with_first), "card 2 dropped the floor at");
    site.fails(
        &format!("{with_first} --floor-of first.json"),
        1,
        "card 2 has no floor",
    );
}

#[test]
fn denials_cannot_crowd_the_allowed_calls_out_of_a_sample_of_those() {
    let site = Site::open();
    let allowed = work(&site)["nullifier"].clone();
    let wire = site.wrap("any");
    for _ in 0..30 {
        wire.refused("no", "{}", DENIED, "");
    }
    wire.finish();
    site.write("kept", site.ok("ledger checkpoint"));
    site.audit();
    let draw = |flags: &str| {
        site.write("sample", site.ok(&format!("ledger disclose {flags}")));
        site.ok(&format!("{VERIFY} --opening sample {flags}"))
    };
    let diluted = (0..9)
        .map(|seed| draw(&format!("--sample 1 --seed {seed} --checkpoint kept")))
        .find(|said| {
            said.contains("from the 32 decisions under your checkpoint: 0 allowed, 1 denied")
        });
    assert_has(diluted.unwrap(), "The sample has no allowed call");

    let flags = "--sample 1 --seed dice --checkpoint kept --of allowed";
    site.fails(
        &format!("{VERIFY} --opening sample {flags}"),
        1,
        "its opening was not given",
    );
    let said = draw(flags);
    assert_has(&said, "1 allowed, 0 denied");
    assert_has(&said, allowed.as_str().unwrap());
}
