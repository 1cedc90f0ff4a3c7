//! `zkmcp ledger follow`, and finding decisions among many.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use serde_json::{Value, json};

use crate::{
    DENIED,
    approvals::{PAY, paying},
    site::Site,
};

impl Site {
    pub(crate) fn followed(&self, flags: &str) -> Vec<Value> {
        let text = self.ok(&format!("ledger follow --stop-at-end {flags}"));
        let lines = text.lines();
        lines
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

pub(crate) fn after(line: &Value) -> String {
    format!("--cursor {}", line["cursor"].as_str().unwrap())
}

#[test]
fn a_line_has_facts_arguments_and_the_rule_only_on_request() {
    let site = Site::firm();
    assert_eq!(site.followed(""), [""; 0]);
    let wire = site.wrap("firm");
    let odd = "{\"payee\":\r\"A\u{2028}nn\", \"amount\": 4000}";
    let paid = wire.allowed(PAY, odd);
    wire.held(PAY, paying(4500));
    wire.allowed(PAY, paying(4000));
    wire.refused(PAY, paying(2500), DENIED, "");
    wire.finish();

    let plain = site.followed("");
    assert_eq!(
        plain[0],
        json!({
            "version": 1, "cursor": plain[0]["cursor"], "index": plain[0]["index"], "time": plain[0]["time"],
            "decisionId": paid.nullifier(), "outcome": "allowed", "code": null, "cardSerial": 1,
            "agent": "default", "server": "firm", "method": "tools/call", "name": PAY,
        })
    );
    let raw = site.ok("ledger follow --stop-at-end --arguments");
    assert!(!raw.contains(['\r', '\u{2028}']));
    let whole = site.followed("--facts --arguments --rule");
    assert_eq!(whole[0]["arguments"]["payee"], "A\u{2028}nn");
    assert_eq!(
        whole[1]["facts"],
        json!([{ "amount": 4500, "payee": "ann" }])
    );
    let roles = Vec::from_iter(whole.iter().map(|line| line["rules"][0]["role"].clone()));
    assert_eq!(roles, ["allows", "holds", "allows", "overBudget"]);
    assert_eq!(
        whole[3]["rules"][0]["limit"],
        json!({ "usage": "paid", "limit": 10000, "total": 10500 })
    );

    site.fails("ledger follow --cursor 7", 2, "the whole `cursor`");
    let other = Site::open();
    other.wrap("any").refused("no", "{}", DENIED, "");
    let foreign = format!("ledger follow {}", after(&plain[0]));
    other.fails(&foreign, 2, "another ledger");
}

#[test]
fn a_follower_that_is_stopped_and_resumed_beside_two_writers_misses_and_repeats_nothing() {
    let site = Site::open();
    let wires = ["ann", "bob"].map(|agent| {
        site.wire(&mut site.command(&format!("wrap --server any --mode audit --agent {agent}")))
    });
    for id in 0..250 {
        for wire in &wires {
            let name = if id % 100 == 0 { "rare" } else { "usual" };
            wire.client
                .request(id, "tools/call", json!({ "name": name }));
        }
    }
    let mut seen: Vec<Value> = Vec::new();
    while seen.len() < 500 {
        let cursor = seen.last().map(after).unwrap_or_default();
        let mut command = site.command(&format!("ledger follow {cursor}"));
        let mut follower = site.start(command.stdout(Stdio::piped()));
        let lines = BufReader::new(follower.child.stdout.take().unwrap()).lines();
        let read = |line: std::io::Result<String>| serde_json::from_str::<Value>(&line.unwrap());
        seen.extend(lines.take(125).map(|line| read(line).unwrap()));
        // Its pipe is closed now, and after the last line there is nothing more to write.
        assert_eq!(follower.exit_code(), Some(0));
        assert_eq!(follower.log(), "");
    }
    let ids = Vec::from_iter(seen.iter().map(|line| line["decisionId"].clone()));
    assert_eq!(ids, site.decisions("nullifier"));

    let rare = "ledger list --agent bob --tool rare --outcome unenforced";
    assert_eq!(site.json(rare).as_array().unwrap().len(), 3);
    assert_eq!(site.json(&format!("{rare} --last 5")), site.json(rare));
    site.ok("ledger prune --older-than 0s");
    assert_eq!(site.followed(&after(&seen[489])).len(), 10);
}
