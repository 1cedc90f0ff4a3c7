//! A joined laptop and its gate, when one of them is upgraded before the other.

use std::fs;

use serde_json::{Value, json};
use zkmcp_facts::Digest;

use super::{NEVER, assert_includes, copy_of, folder, release};
use crate::{
    DENIED,
    site::Site,
    web::{Client, Remote},
};

/// The stored laptop, with its gate at this URL.
fn laptop_of(url: &str) -> Site {
    let mut laptop = copy_of(&folder().join("0.1.1/laptop"));
    laptop.ledger = None;
    let mut joined = laptop.stored("zkmcp/joined.json");
    joined["url"] = url.into();
    laptop.write("zkmcp/joined.json", joined);
    laptop.write("work/.env", "");
    laptop
}

fn as_the_laptop(site: &Site, client: &Client) -> Client {
    let token = site.read("laptop/zkmcp/gate.token");
    client.at("/gate/v1").bearing(&token)
}

/// `permit` or `refusal`.
fn kind_of_verdict(answer: &Value) -> &str {
    let verdict = answer["done"].as_object().unwrap();
    verdict.keys().next().unwrap()
}

#[test]
fn a_gate_still_lists_its_laptop_and_answers_each_repeated_request_as_it_did() {
    let site = release("0.1.1");
    let laptop = json!({ "agent": "dee", "host": "dee-laptop", "version": "0.1.1" });
    assert_includes(&site.json("laptops"), &json!([laptop]));

    site.alter_ledger(&format!("UPDATE requests SET time = {NEVER}"));
    site.run_servers_with_this_build();
    let (client, _gateway) = site.serve();
    let gate = as_the_laptop(&site, &client);
    let requests = site.read("laptop/requests.jsonl");
    let answers = site.stored_lines("laptop/answers.jsonl");
    assert_eq!(requests.lines().count(), answers.len());
    for (request, answer) in requests.lines().zip(&answers) {
        assert_includes(&gate.send("POST", request).json(), answer);
    }
    assert_eq!(site.ok("ledger export"), site.read("ledger.jsonl"));
}

#[test]
fn a_gate_decides_the_new_calls_of_a_laptop_that_was_not_upgraded() {
    let site = release("0.1.1");
    site.run_servers_with_this_build();
    let (client, _gateway) = site.serve_once_ready();
    let gate = as_the_laptop(&site, &client);
    let mut verdicts = Vec::new();
    for mut request in site.stored_lines("laptop/requests.jsonl") {
        if request["ask"]["authorize"].is_null() {
            continue;
        }
        request["nonce"] = json!(Digest::random());
        let answer = gate.send("POST", &request.to_string()).json();
        verdicts.push(kind_of_verdict(&answer).to_owned());
    }
    assert_eq!(verdicts, ["refusal", "refusal", "permit", "permit"]);
}

#[test]
fn a_laptop_stays_joined_and_sends_the_outcome_that_it_had_kept() {
    let site = release("0.1.1");
    site.run_servers_with_this_build();
    let (client, _gateway) = site.serve_once_ready();
    let laptop = laptop_of(&format!("http://{}/", client.address));
    let last_stored = site.stored("decisions.json").as_array().unwrap().len() - 1;
    assert_eq!(site.decisions("answer")[last_stored], Value::Null);

    laptop.claude(laptop.bash("cat notes")).is_silent();
    laptop.claude(laptop.bash("cat .env")).refuses(DENIED);
    assert_eq!(site.decisions("answer")[last_stored], "result");
    let joined = laptop.stored("zkmcp/joined.json");
    let outbox = laptop
        .path("zkmcp/state/outbox")
        .join(joined["owner"].as_str().unwrap());
    assert_eq!(outbox.read_dir().unwrap().count(), 0);
    assert_eq!(site.json("laptops").as_array().unwrap().len(), 1);
}

/// A stored permit is bound to its request's nonce, so only a refusal can be given again.
#[test]
fn a_laptop_reads_the_refusal_of_a_gate_that_was_not_upgraded() {
    let gate = Remote::new();
    let laptop = laptop_of(&gate.url.replace("/mcp", "/"));
    fs::remove_dir_all(laptop.path("zkmcp/state/outbox")).unwrap();
    let refusal = laptop.stored_lines("answers.jsonl")[1].to_string();
    std::thread::spawn(move || {
        gate.each(|mut request| {
            assert!(request.json()["ask"]["authorize"].is_object());
            request.respond("200 OK", &refusal);
        })
    });
    laptop
        .claude(laptop.bash("cat .env"))
        .refuses("Ask Ann for the settings");
}
