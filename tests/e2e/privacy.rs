//! What cards, receipts, openings and a gateway show of a policy: nothing.

use std::{
    collections::BTreeSet,
    io::{Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};

use crate::{
    DENIED, HELD,
    provers::{gateway_of, start_prover},
    site::{CARD, Site},
};

const FACTS: &str = "[servers.any.tools.pay]\nfacts.payee = { type = \"string\", from = [\"/payee\"] }\nfacts.amount = { type = \"integer\", from = [\"/amount\"] }";

fn detailed_policy() -> String {
    let payees: Vec<_> = (0..500)
        .map(|n| format!("confidential-{n}"))
        .chain(["ann".into()])
        .collect();
    format!(
        "@id(\"confidential\") permit (principal, action == any::Action::\"pay\", resource)
         when {{ {payees:?}.contains(context.input.payee) && (context.input.amount <= 7345021 || context.approvals >= 1) }};"
    )
}

/// The pointer and the text of each value that has no parts.
fn leaves(value: &Value, at: &str) -> Vec<(String, String)> {
    match value {
        Value::Object(members) => members
            .iter()
            .flat_map(|(key, inner)| leaves(inner, &format!("{at}/{key}")))
            .collect(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .flat_map(|(key, inner)| leaves(inner, &format!("{at}/{key}")))
            .collect(),
        leaf => vec![(at.into(), leaf.to_string())],
    }
}

#[test]
fn two_policies_that_allow_a_call_leave_evidence_of_one_shape_and_share_no_more_than_one_compiled_twice()
 {
    let site = Site::new(FACTS, "");
    let evidence = |policy: &str| {
        site.compile(policy);
        let passed = site
            .wrap("any")
            .allowed("pay", json!({ "payee": "ann", "amount": 5 }));
        let [card, opening] = [
            site.read(CARD),
            site.ok(&format!("ledger disclose {}", passed.nullifier())),
        ]
        .map(|text| serde_json::from_str::<Value>(&text).unwrap());
        leaves(
            &json!({ "card": card, "receipt": passed.receipt(), "opening": opening }),
            "",
        )
    };
    let [first, again, other] = [
        &detailed_policy(),
        &detailed_policy(),
        "permit (principal, action, resource);",
    ]
    .map(evidence);
    let shape = |leaves: &[(String, String)]| {
        leaves
            .iter()
            .map(|(at, text)| (at.clone(), text.len()))
            .collect::<Vec<_>>()
    };
    assert_eq!(shape(&first), shape(&other));
    let shared = |with: &[(String, String)]| {
        let same = first
            .iter()
            .filter(|leaf| with.contains(leaf))
            .map(|(at, _)| at.clone());
        same.filter(|at| !at.contains("/time/") && !at.ends_with("/issuedAt"))
            .collect::<BTreeSet<_>>()
    };
    assert_eq!(shared(&again), shared(&other));
    let hiding = [
        "root",
        "Commitment",
        "proofs",
        "salt",
        "signature",
        "nullifier",
        "card/normalizer",
    ];
    assert_eq!(
        shared(&again)
            .into_iter()
            .find(|at| hiding.iter().any(|word| at.contains(word))),
        None
    );
}

/// Relays to `address`, and keeps all that comes back from there.
fn tap(address: String) -> (String, Arc<Mutex<Vec<u8>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let heard = Arc::new(Mutex::new(Vec::new()));
    let url = format!("http://{}", listener.local_addr().unwrap());
    let kept = heard.clone();
    std::thread::spawn(move || {
        for mut near in listener.incoming().map(Result::unwrap) {
            let mut far = TcpStream::connect(&address).unwrap();
            let kept = kept.clone();
            let mut from = near.try_clone().unwrap();
            let mut to = far.try_clone().unwrap();
            std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            std::thread::spawn(move || {
                let mut bytes = [0; 4096];
                while let Ok(count @ 1..) = far.read(&mut bytes) {
                    kept.lock().unwrap().extend(&bytes[..count]);
                    _ = near.write_all(&bytes[..count]);
                }
            });
        }
    });
    (url, heard)
}

#[test]
fn no_rule_salt_or_policy_text_reaches_a_gateway_with_a_remote_prover() {
    let owner = Site::new(FACTS, &detailed_policy());
    let (_prover, url) = start_prover(&owner, "127.0.0.1:0");
    let (url, heard) = tap(url.replace("http://", ""));
    let mut site = gateway_of(&owner, &format!("url = \"{url}\""));
    site.ledger = None;
    let wire = site.wire(site.command("wrap --server any").env("ZKMCP_LOG", "debug"));
    let pay = |payee, amount| json!({ "payee": payee, "amount": amount });
    let mut told = vec![
        wire.allowed("pay", pay("ann", 5)).result,
        wire.refused("pay", pay("bob", 5), DENIED, ""),
        wire.refused("pay", pay("ann", 9_000_000), HELD, ""),
    ];

    // A prover whose rules are damaged must not quote them either.
    let commitment = owner.json("policy compile")["policyCommitment"]
        .as_str()
        .unwrap()
        .to_owned();
    let private = owner
        .path("zkmcp/private")
        .read_dir()
        .unwrap()
        .map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap())
        .collect::<String>();
    let rules = format!("zkmcp/private/{commitment}.json");
    owner.write(
        &rules,
        owner
            .read(&rules)
            .replace("\"present\"", "\"confidential\""),
    );
    [format!("zkmcp/normalizers/{commitment}.json"), CARD.into()]
        .iter()
        .for_each(|name| site.write(name, owner.read(name)));
    told.push(wire.refused("pay", pay("ann", 5), "policy.INVALID_POLICY_STATE", ""));

    let log = wire.finish();
    crate::assert_has(&log, "damaged");
    let state = site
        .path("zkmcp/state")
        .read_dir()
        .unwrap()
        .flat_map(|file| std::fs::read(file.unwrap().path()).unwrap());
    let seen: Vec<u8> = [json!(told).to_string(), log]
        .concat()
        .bytes()
        .chain(state)
        .chain(heard.lock().unwrap().clone())
        .collect();
    let windows = seen.windows(32).collect::<std::collections::HashSet<_>>();
    let text = String::from_utf8_lossy(&seen);
    let secrets: BTreeSet<_> = private
        .split('"')
        .filter_map(|word| word.parse::<zkmcp_facts::Digest>().ok())
        .collect();
    assert!(secrets.len() > 500 && heard.lock().unwrap().len() > 128);
    for secret in secrets {
        assert!(
            !windows.contains(&secret.0[..])
                && !windows.contains(&secret.to_string().as_bytes()[2..34]),
            "{secret}"
        );
    }
    assert!(!text.contains("confidential") && !text.contains("7345021"));
}
