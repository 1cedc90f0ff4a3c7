//! The ledger, as an operator and an auditor use it.

use serde_json::{Value, json};

use crate::{
    DENIED, assert_has,
    site::{CARD, Site},
};

const VERIFY: &str = "verify --card zkmcp/card.json --ledger";

/// Three allowed calls and three denied ones.
fn work(site: &Site) {
    let wire = site.wrap("firm");
    for _ in 0..3 {
        wire.allowed("documents.read", json!({ "matterId": "matter-17" }));
        wire.refused(
            "email.send",
            json!({ "to": "leak@other.example", "subject": "<script>alert(1)</script>" }),
            DENIED,
            "",
        );
    }
    wire.finish();
}

fn worked() -> Site {
    let site = Site::firm();
    work(&site);
    site
}

#[test]
fn an_export_verifies_across_cards_and_names_no_agent_tool_or_argument() {
    let site = worked();
    site.write("kept", site.ok("ledger checkpoint"));
    site.write("zkmcp/floor.cedar", "permit (principal, action, resource);");
    site.json("policy compile");
    work(&site);
    let ledger = site.audit();
    assert_eq!(ledger["entries"], 2 * (1 + 6 + 3));
    assert_eq!(
        [
            &ledger["outcomes"]["allowed"],
            &ledger["outcomes"]["denied"]
        ],
        [6, 6]
    );
    assert_eq!(
        site.json(&format!("{VERIFY} ledger.jsonl --since kept"))["ledger"]["unchangedUpTo"],
        10
    );
    let export = site.read("ledger.jsonl");
    for secret in [
        "default",
        "documents.read",
        "email.send",
        "matter-17",
        "other.example",
    ] {
        assert!(!export.contains(secret), "{secret}");
    }
    let pretty = |line: &str| {
        serde_json::to_string_pretty(&serde_json::from_str::<Value>(line).unwrap()).unwrap()
    };
    site.write(
        "pretty",
        export
            .lines()
            .map(pretty)
            .collect::<Vec<_>>()
            .join("\n\n")
            .replace('\n', "\r\n"),
    );
    site.ok(&format!("{VERIFY} pretty"));
}

#[test]
fn each_edit_of_an_export_is_caught_and_located() {
    let site = worked();
    let export = site.ok("ledger export");
    let lines: Vec<_> = export.lines().map(str::to_owned).collect();
    let caught = |edited: Vec<String>, line: usize, cause: &str| {
        site.write("edited", edited.join("\n"));
        let ran = site.run(&format!("{VERIFY} edited"));
        assert_eq!(ran.code, 1, "{}{}", ran.out, ran.err);
        assert_has(&ran.out, &format!("line {line}, "));
        assert_has(&ran.out, cause);
    };
    let last = lines.len() - 1;
    for at in 1..last {
        let edit = |change: &dyn Fn(&mut Vec<String>)| {
            let mut edited = lines.clone();
            change(&mut edited);
            edited
        };
        caught(
            edit(&|lines| lines[at] = lines[at].replace("\"time\":\"20", "\"time\":\"19")),
            at + 1,
            "it was changed",
        );
        caught(
            edit(&|lines| _ = lines.remove(at)),
            at + 1,
            if at + 1 < last {
                "dropped"
            } else {
                "checkpoint covers"
            },
        );
        caught(
            edit(&|lines| lines.insert(at, lines[at].clone())),
            at + 2,
            "repeated",
        );
        caught(
            edit(&|lines| lines.swap(at, at + 1)),
            at + 1,
            if at + 1 < last {
                "moved"
            } else {
                "checkpoint covers"
            },
        );
        caught(lines[..=at].to_vec(), at + 1, "cut off");
    }
    let denial = lines
        .iter()
        .position(|line| line.contains("\"denied\""))
        .unwrap();
    caught(
        export
            .replacen("\"denied\"", "\"unenforced\"", 1)
            .lines()
            .map(str::to_owned)
            .collect(),
        denial + 1,
        "changed",
    );
}

#[test]
fn a_gateway_that_rewrites_or_shortens_its_history_is_caught_by_a_kept_checkpoint() {
    let mut site = Site::firm();
    site.ledger = None;
    work(&site);
    let ledger = site.path("zkmcp/state/ledger.sqlite");
    let backup = site.path("backup");
    site.write("early", site.ok("ledger checkpoint"));
    let copy = |from: &std::path::Path, to: &std::path::Path| {
        rusqlite::Connection::open(from)
            .unwrap()
            .execute("VACUUM INTO ?1", [to.to_str()])
            .unwrap();
    };
    copy(&ledger, &backup);
    work(&site);
    site.write("kept", site.ok("ledger checkpoint"));
    for extension in ["sqlite", "sqlite-wal", "sqlite-shm"] {
        _ = std::fs::remove_file(ledger.with_extension(extension));
    }
    copy(&backup, &ledger);
    site.fails("ledger export", 2, "zkmcp ledger begin-again");
    for mark in ["zkmcp/ledger.mark", "zkmcp/state/mark"] {
        std::fs::remove_file(site.path(mark)).unwrap();
    }

    site.audit();
    site.fails(
        &format!("{VERIFY} ledger.jsonl --since kept"),
        1,
        "entries were removed",
    );
    work(&site);
    site.audit();
    site.ok(&format!("{VERIFY} ledger.jsonl --since early"));
    site.fails(
        &format!("{VERIFY} ledger.jsonl --since early --since kept"),
        1,
        "forked",
    );
}

#[test]
fn an_export_of_another_owner_is_invalid() {
    let site = worked();
    let other = Site::with_keys();
    other.write(
        "zkmcp/keys/owner.key",
        format!("zkmcp-secret-key-1:0x{}", "7".repeat(64)),
    );
    other.write("zkmcp/facts.toml", "");
    other.compile("");
    other.write("ledger.jsonl", site.ok("ledger export"));
    other.fails(&format!("{VERIFY} ledger.jsonl"), 1, "another owner");
}

#[test]
fn transparency_log_tools_read_a_checkpoint_and_reach_its_root() {
    let site = worked();
    let checkpoint = site.json("ledger checkpoint");
    let note = signed_note::Note::from_bytes(checkpoint["checkpoint"].as_str().unwrap().as_bytes())
        .unwrap();
    let verifier =
        signed_note::StandardVerifier::new(checkpoint["verifierKey"].as_str().unwrap()).unwrap();
    assert_eq!(
        note.verify(&signed_note::VerifierList::new(vec![Box::new(verifier)]))
            .unwrap()
            .0
            .len(),
        1
    );
    let read = tlog_tiles::Checkpoint::from_bytes(note.text()).unwrap();

    fn root(leaves: &[tlog_tiles::Hash]) -> tlog_tiles::Hash {
        let [_, _, ..] = leaves else { return leaves[0] };
        let (left, right) = leaves.split_at(leaves.len().next_power_of_two() / 2);
        tlog_tiles::node_hash(root(left), root(right))
    }
    let export = site.ok("ledger export");
    let entries = export.lines().skip(1).take(read.size() as usize);
    assert_eq!(
        root(
            &entries
                .map(|entry| tlog_tiles::record_hash(entry.as_bytes()))
                .collect::<Vec<_>>()
        ),
        *read.hash()
    );
}

#[test]
fn the_list_is_filtered_by_agent_server_tool_outcome_and_time() {
    let site = worked();
    site.wrap("other --agent ann")
        .refused("x", "{}", DENIED, "");
    for (filter, count) in [
        ("", 7),
        ("--agent ann", 1),
        ("--agent '--", 0),
        ("--server firm", 6),
        ("--tool email.send", 3),
        ("--outcome Allowed", 3),
        ("--outcome denied --server firm --last 2", 2),
        ("--since 1d", 7),
        ("--since 2999-01-01", 0),
        ("--until 2020-01-01T00:00:00Z", 0),
    ] {
        assert_eq!(
            site.json(&format!("ledger list {filter}"))
                .as_array()
                .unwrap()
                .len(),
            count,
            "{filter}"
        );
    }
}

#[test]
fn the_auditors_seed_picks_the_sample_and_no_other_passes() {
    let site = worked();
    work(&site);
    site.write("kept", site.ok("ledger checkpoint"));
    work(&site);
    site.audit();
    let sample = |seed: &str| format!("--sample 4 --seed {seed} --checkpoint kept");
    let verify = format!("{VERIFY} ledger.jsonl --opening sample {}", sample("dice"));
    let openings = site.ok(&format!("ledger disclose {}", sample("dice")));
    site.write("sample", &openings);
    assert_eq!(site.json(&verify)["opened"].as_array().unwrap().len(), 4);

    let late = site.ok(&format!(
        "ledger disclose {}",
        site.decisions("nullifier")[17].as_str().unwrap()
    ));
    site.write(
        "sample",
        format!("{}\n{late}", openings.split_once('\n').unwrap().1),
    );
    site.fails(&verify, 1, "its opening was not given");
    site.fails(&verify, 1, "is not in the sample");
    let mut others =
        (0..5).map(|seed| site.ok(&format!("ledger disclose {}", sample(&seed.to_string()))));
    assert!(others.any(|other| other != openings));
}

#[test]
fn pruning_erases_old_openings_from_the_disk_and_the_log_still_verifies() {
    let site = worked();
    let on_disk = || {
        if let Some(url) = &site.ledger {
            return crate::database::psql(url, "TABLE openings").contains("other.example");
        }
        let files = site
            .path("zkmcp/state")
            .read_dir()
            .unwrap()
            .map(|file| file.unwrap().path());
        let mut ledger = files.filter(|path| path.file_stem().unwrap() == "ledger");
        ledger.any(|path| {
            String::from_utf8_lossy(&std::fs::read(path).unwrap()).contains("other.example")
        })
    };
    assert_eq!(site.json("ledger prune --older-than 1d")["pruned"], 0);
    assert!(on_disk());
    let mut pruned = 0;
    crate::eventually("the last second passes", || {
        pruned += site.json("ledger prune --older-than 0s")["pruned"]
            .as_u64()
            .unwrap();
        (pruned == 6).then_some(())
    });
    assert!(!on_disk());
    assert_eq!(site.audit()["outcomes"]["allowed"], 3);
    let first = site.decisions("nullifier")[0].as_str().unwrap().to_owned();
    site.fails(&format!("ledger disclose {first}"), 1, "pruned");
    site.write(
        "receipt",
        site.ok(&format!("ledger receipt {}", &first[..10])),
    );
    site.ok(&format!("verify --card {CARD} receipt"));
}

#[test]
fn the_report_shows_an_opened_denial_as_text() {
    let site = worked();
    site.audit();
    site.write(
        "opening",
        site.ok(&format!(
            "ledger disclose {}",
            site.decisions("nullifier")[1].as_str().unwrap()
        )),
    );
    site.ok(&format!(
        "{VERIFY} ledger.jsonl --opening opening --report report.html"
    ));
    let page = site.read("report.html");
    [
        "VALID: a ledger of 10 entries",
        "never allow firm/payments.transfer",
        "Decisions over time",
        "&lt;script&gt;",
    ]
    .iter()
    .for_each(|words| assert_has(&page, words));
    assert!(!page.contains("<script") && !page.contains("http://") && !page.contains("https://"));
}
