//! Dependencies point one way.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

/// Each crate, the others of ours that it may name, and outside ones that it must not.
const RULES: [(&str, &str, &str); 19] = [
    ("circuits", "", "tokio cedar-policy"),
    ("keys", "circuits", "tokio cedar-policy"),
    ("attestation", "circuits keys", "tokio cedar-policy"),
    ("effects", "", "tokio cedar-policy"),
    ("facts", "circuits effects", "tokio cedar-policy"),
    (
        "receipt",
        "circuits facts",
        "tokio tonic cedar-policy rusqlite",
    ),
    ("policy", "circuits facts", "tokio"),
    (
        "evidence",
        "attestation circuits facts policy receipt",
        "tokio tonic rusqlite",
    ),
    ("verify", "evidence facts policy receipt", "tokio"),
    ("proto", "", "cedar-policy"),
    ("prover", "circuits keys policy proto", "rusqlite"),
    ("ledger", "receipt", "cedar-policy"),
    ("scan", "", "tokio"),
    (
        "gate",
        "facts receipt ledger proto",
        "cedar-policy axum hyper rmcp",
    ),
    (
        "gateway",
        "facts gate receipt ledger proto scan",
        "cedar-policy",
    ),
    (
        "directory",
        "attestation circuits evidence facts gate gateway keys ledger policy proto prover receipt",
        "clap indicatif",
    ),
    (
        "clients",
        "directory facts gate gateway receipt",
        "clap indicatif",
    ),
    (
        "hook",
        "clients directory effects facts gate gateway ledger receipt scan",
        "clap indicatif cedar-policy",
    ),
    (
        "console",
        "directory facts gate ledger receipt",
        "clap indicatif",
    ),
];

fn metadata() -> Value {
    let mut cargo = std::process::Command::new(env!("CARGO"));
    cargo
        .args(["metadata", "--format-version=1", "--no-deps", "--offline"])
        .current_dir(env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&cargo.output().unwrap().stdout).unwrap()
}

#[test]
fn a_program_that_embeds_a_gateway_builds_nothing_of_the_command() {
    let metadata = metadata();
    let root = metadata["packages"]
        .as_array()
        .unwrap()
        .iter()
        .find(|package| package["name"] == "zkmcp");
    let all = root.unwrap()["dependencies"].as_array().unwrap();
    let always = all
        .iter()
        .filter(|used| used["kind"].is_null() && used["optional"] == false);
    let names: BTreeSet<_> = always.map(|used| used["name"].as_str().unwrap()).collect();
    let needed = [
        "tokio",
        "tokio-util",
        "zkmcp-directory",
        "zkmcp-facts",
        "zkmcp-gate",
        "zkmcp-gateway",
    ];
    assert_eq!(names, BTreeSet::from(needed));
}

#[test]
fn each_crate_uses_only_what_the_architecture_lets_it() {
    let metadata = metadata();
    let uses: BTreeMap<_, BTreeSet<_>> = (metadata["packages"].as_array().unwrap().iter())
        .map(|package| {
            let built = package["dependencies"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|used| used["kind"].is_null());
            (
                package["name"].as_str().unwrap(),
                built.map(|used| used["name"].as_str().unwrap()).collect(),
            )
        })
        .collect();
    // The command and the fuzzer may use all.
    assert_eq!(uses.len(), RULES.len() + 2);
    for (name, ours, never) in RULES {
        for used in &uses[&*format!("zkmcp-{name}")] {
            let allowed = match used.strip_prefix("zkmcp-") {
                Some(used) => ours.split(' ').any(|ours| ours == used),
                None => never.split(' ').all(|never| never != *used),
            };
            assert!(allowed, "{name} uses {used}");
        }
    }
}

#[test]
fn the_auditors_program_is_built_from_no_server_database_or_prover() {
    let mut cargo = std::process::Command::new(env!("CARGO"));
    cargo
        .args(["tree", "--offline", "--package=zkmcp-verify"])
        .args(["--edges=normal,build", "--prefix=none"])
        .current_dir(env!("CARGO_MANIFEST_DIR"));
    let tree = String::from_utf8(cargo.output().unwrap().stdout).unwrap();
    let built: BTreeSet<_> = tree
        .lines()
        .filter_map(|line| line.split(' ').next())
        .collect();
    assert!(built.contains("zkmcp-receipt"), "{tree}");
    let never = "axum hyper reqwest rmcp rustls tokio tonic rusqlite tokio-postgres zkmcp-prover";
    for name in never.split(' ') {
        assert!(!built.contains(name), "it is built from {name}");
    }
}
