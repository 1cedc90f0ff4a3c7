//! Witnesses, as an operator and an auditor use them.

use std::{fs, net::TcpListener};

use serde_json::{Value, json};

use crate::{
    assert_has,
    cosigner::Cosigner,
    eventually,
    front::{assert_proved, serving},
    site::{CARD, Site, ZKMCP},
    web::Client,
};

fn witnessed() -> (Site, Cosigner) {
    let site = Site::open();
    let witness = Cosigner::of(&site, "one.example/w");
    site.configure(&witness.table);
    (site, witness)
}

/// Each call adds two entries, and no witness is asked.
fn work_unseen(site: &Site, calls: usize) {
    let settings = site.read("zkmcp/zkmcp.toml");
    site.configure("");
    let wire = site.wrap("any");
    for _ in 0..calls {
        wire.allowed("x", "{}");
    }
    wire.finish();
    site.write("zkmcp/zkmcp.toml", settings);
}

fn verify(site: &Site, keys: &[&str]) -> String {
    site.write("ledger.jsonl", site.ok("ledger export"));
    let keys = keys.join(" --witness ");
    format!("verify --card {CARD} --ledger ledger.jsonl --witness {keys}")
}

fn found(site: &Site, line: &str) -> Value {
    site.json(line)["questions"]["witnesses"]["found"].clone()
}

#[test]
fn a_gateway_has_its_ledger_cosigned_and_the_auditor_is_told_of_the_tail() {
    let (site, witness) = witnessed();
    let version = || site.ok("ledger export").lines().next().unwrap().to_owned();
    work_unseen(&site, 2);
    assert_eq!(version(), r#"{"format":"zkmcp-ledger","version":1}"#);
    site.fails(&verify(&site, &[&witness.key]), 1, "cosigned none");
    assert_has(site.run("doctor").out, "`zkmcp ledger witness` asks it now");

    let wire = site.wrap("any");
    eventually("the first cosignature is kept", || {
        version().contains("2").then_some(())
    });
    wire.allowed("x", "{}");
    wire.finish();
    // A gateway that ends asks once more, but does not wait long.
    site.ok("ledger witness");
    assert_eq!(witness.state().size, 7);

    work_unseen(&site, 1);
    let line = verify(&site, &[&witness.key]);
    let found = found(&site, &line);
    assert_eq!(found["witnessedEntries"], 7);
    assert_eq!(found["witnessedDecisions"], 3);
    assert_eq!(found["unwitnessedEntries"], 2);
    assert_eq!(found["unwitnessedDecisions"], 1);
    assert_has(site.ok(&line), "The last 2 entries");
    assert_has(site.ok(&line), "cosigns only one history");
    site.ok("ledger prune --older-than 0s");
    site.ok(&verify(&site, &[&witness.key]));
}

#[test]
fn one_witness_given_twice_is_no_quorum_of_two() {
    let (site, one) = witnessed();
    let two = Cosigner::of(&site, "two.example/w");
    site.configure(&format!("{0}{0}{1}", one.table, two.table));
    assert_eq!(site.json("ledger witness")["witnesses"][1]["key"], two.key);
    assert_has(site.run("doctor").out, "given twice, and counts once");
    let alias = one.state().key_named("alias.example");
    for second in [&one.key, &alias] {
        let line = verify(&site, &[&one.key, second]);
        site.fails(&format!("{line} --quorum 2"), 1, "only 1 distinct witness");
    }
    let stranger = Cosigner::new("three.example/w");
    let line = verify(&site, &[&one.key, &two.key, &stranger.key]);
    site.ok(&format!("{line} --quorum 2"));
    site.fails(&line, 1, "cosigned none");
}

#[test]
fn a_restored_backup_raises_an_alarm_that_stays_and_the_auditor_sees_the_fork() {
    let mut site = Site::open();
    site.ledger = None;
    let witness = Cosigner::of(&site, "one.example/w");
    let server = json!([ZKMCP, "bench-server"]);
    site.configure(&format!(
        "[servers.any]\ncommand = {server}\n{}",
        witness.table
    ));
    site.ok("ledger witness");
    site.alter_ledger(&format!("VACUUM INTO '{}'", site.path("backup").display()));
    work_unseen(&site, 2);
    site.ok("ledger witness");
    let export = site.ok("ledger export");
    let last: Value = serde_json::from_str(export.lines().nth_back(1).unwrap()).unwrap();
    site.write("seen", last["cosigned"].as_str().unwrap());

    // The operator also removes the marks, by which the gateway would notice.
    for name in ["ledger.mark", "state/mark", "state/ledger.sqlite-wal"] {
        _ = fs::remove_file(site.path("zkmcp").join(name));
    }
    fs::rename(site.path("backup"), site.path("zkmcp/state/ledger.sqlite")).unwrap();
    let shorter = "ALARM: it has cosigned 5 entries of this ledger, which has only 1";
    site.fails("ledger witness", 1, shorter);
    work_unseen(&site, 3);
    site.fails("ledger witness", 1, "are not this ledger's first");
    assert!(witness.state().answers.ends_with(&["409", "409", "422"]));

    let line = verify(&site, &[&witness.key]);
    assert_eq!(found(&site, &line)["witnessedDecisions"], 0);
    assert_has(site.ok(&line), "The last 6 entries");
    assert_has(site.ok(&line), "only for this ledger's beginning");
    site.fails(&format!("{line} --since seen"), 1, "forked");

    let mut gateway =
        site.start(&mut site.command("serve --listen 127.0.0.1:0 --metrics-listen 127.0.0.1:0"));
    let metrics = Client::new(&gateway.says("metrics are at ")).at("/metrics");
    gateway.says("ALARM from the witness one.example/w");
    let text = metrics.get().text();
    assert_has(&text, "zkmcp_witness_alarm{witness=\"one.example/w\"} 1\n");
    assert_has(
        &text,
        "zkmcp_unwitnessed_entries{witness=\"one.example/w\"} 6\n",
    );
    site.fails("doctor", 1, "witness one.example/w: ALARM");
}

#[test]
fn a_witness_that_never_answers_delays_no_call_and_no_other_witness() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let key = Cosigner::new("silent.example").key;
    let address = silent.local_addr().unwrap();
    let other = Cosigner::new("other.example");
    let (_site, ann, mut gateway) = serving(&format!(
        "[[witnesses]]\nurl = \"http://{address}\"\nkey = \"{key}\"\n{}",
        other.table
    ));
    // Its request is held open, unanswered, for all that follows.
    let _request = silent.accept().unwrap();
    assert_proved(&ann.call("yes").json());
    let refusal = gateway.says("the witness other.example: ");
    assert_has(refusal, "give its keeper the origin zkmcp/");
}

#[test]
fn a_witness_whose_answer_was_lost_is_asked_again_from_its_own_size() {
    let (site, witness) = witnessed();
    site.configure(&format!("mode = \"audit\"\n{}", witness.table));
    let wire = site.wrap("any");
    for _ in 0..70 {
        wire.call("x", "{}");
        wire.passed();
    }
    wire.finish();
    site.ok("ledger witness");
    site.alter_ledger("DELETE FROM witnesses");
    work_unseen(&site, 1);
    site.ok("ledger witness");
    assert!(witness.state().answers.ends_with(&["409", "200"]));
    let found = found(&site, &verify(&site, &[&witness.key]));
    assert_eq!(found["witnessedEntries"], 143);
}

#[test]
fn a_new_gateway_key_is_refused_until_the_keeper_has_it() {
    let (site, witness) = witnessed();
    site.ok("ledger witness");
    let key = format!("zkmcp-secret-key-1:0x{}", "17".repeat(32));
    site.write("zkmcp/keys/gateway.key", key);
    site.json("policy compile");
    site.fails("ledger witness", 1, "a new gateway key; give its keeper");
    witness.learn(&site);
    site.ok("ledger witness");
    let found = found(&site, &verify(&site, &[&witness.key]));
    assert_eq!(found["witnesses"][0]["checkpoints"], 2);
}

#[test]
fn a_call_that_is_dated_before_a_witness_saw_the_ledger_without_it_is_a_fault() {
    let (site, witness) = witnessed();
    // To the witness, the gateway's clock is a day behind.
    witness.state().ahead = 86_400;
    site.fails("ledger witness", 1, "set its clock or this machine's");
    work_unseen(&site, 1);
    site.fails(&verify(&site, &[&witness.key]), 1, "backdated");
}

#[test]
fn a_key_that_is_not_a_witnesss_is_refused_by_its_cause() {
    let (site, witness) = witnessed();
    let own = site.json("ledger checkpoint")["verifierKey"].clone();
    site.fails(&verify(&site, &[own.as_str().unwrap()]), 2, "of type 1");
    let other = Cosigner::new("one.example/w");
    site.configure(&witness.table.replace(&witness.key, &other.key));
    site.fails("ledger witness", 1, "no cosignature by the `key`");
    site.configure(&witness.table.replace("one.example", "0ne.example"));
    site.fails("ledger witness", 2, "copy it again");
}
