//! What `verify` tells a reader who knows audits and no cryptography.

use serde_json::{Value, json};

use crate::{
    DENIED, assert_has,
    cosigner::Cosigner,
    dishonest::VERIFY,
    guard::{guard, send},
    site::{CARD, Site},
};

/// One allowed call, and a denied mail with a long body.
fn worked() -> Site {
    let site = Site::firm();
    let wire = site.wrap("firm");
    wire.allowed("documents.read", json!({ "matterId": "matter-17" }));
    let mail =
        json!({ "body": "x".repeat(30_000), "subject": "Offer", "to": "leak@other.example" });
    wire.refused("email.send", mail, DENIED, "");
    wire.finish();
    site.audit();
    site
}

/// `verify`, with the card pinned.
fn pinned(site: &Site) -> String {
    let card = &site.json(VERIFY)["cards"][0];
    let [owner, keys] = ["owner", "keys"].map(|name| card[name].as_str().unwrap());
    format!("{VERIFY} --owner {owner} --keys {keys}")
}

/// The text and the page, which must both have each of these.
#[track_caller]
fn assert_both_say(site: &Site, line: &str, sayings: &[&str]) -> [String; 2] {
    let text = site.run(&format!("{line} --report report.html")).out;
    let both = [text, site.read("report.html")];
    for said in &both {
        sayings.iter().for_each(|words| assert_has(said, words));
    }
    both
}

#[test]
fn the_verdict_comes_first_and_has_a_warning_unless_the_card_is_pinned() {
    let site = worked();
    let first_line = |line: &str| site.ok(line).lines().next().unwrap().to_owned();
    assert_eq!(
        first_line(VERIFY),
        "VALID: a ledger of 4 entries, with 1 warning"
    );
    assert_both_say(&site, VERIFY, &["The card is not pinned"]);
    assert_eq!(first_line(&pinned(&site)), "VALID: a ledger of 4 entries");
}

#[test]
fn every_question_is_answered_and_one_that_was_not_checked_says_what_to_ask_for() {
    let site = worked();
    let verdict = site.json(VERIFY);
    let questions = verdict["questions"].as_object().unwrap();
    assert_eq!(questions.len(), 8);
    for (topic, one) in questions {
        let expected = if topic == "ledger" {
            "yes"
        } else {
            "notChecked"
        };
        assert_eq!(one["answer"], expected, "{topic}");
        assert!(one["askFor"].is_string(), "{topic}");
        assert_both_say(&site, VERIFY, &[one["question"].as_str().unwrap()]);
    }
}

#[test]
fn it_names_what_it_checked_in_plain_words_and_its_counts_add_up() {
    let site = worked();
    site.write("kept.txt", site.ok("ledger checkpoint"));
    let flags = "--sample 1 --seed dice --checkpoint kept.txt --of allowed";
    site.write("sample", site.ok(&format!("ledger disclose {flags}")));
    let origin = site.json("ledger checkpoint")["origin"].clone();
    let both = assert_both_say(
        &site,
        &format!("{VERIFY} --opening sample {flags}"),
        &[
            "ledger.jsonl",
            "kept.txt",
            "dice",
            origin.as_str().unwrap(),
            "The ledger runs from 20",
            "2 decisions about calls (1 allowed, 1 denied), 1 answer from servers, 1 card and 0 notices",
            "the policy does not allow it",
        ],
    );
    for said in both {
        for jargon in ["nullifier", "commitment", DENIED, "--opening"] {
            assert!(!said.contains(jargon), "{jargon} in {said}");
        }
    }
}

#[test]
fn calls_that_ran_without_a_proof_are_a_warning_with_their_ids_and_no_denials() {
    let site = worked();
    site.configure("mode = \"warn\"");
    let wire = site.wrap("firm");
    wire.call("email.send", json!({ "to": "leak@other.example" }));
    wire.passed();
    wire.finish();
    let ledger = site.audit();
    let id = &site.decisions("nullifier")[2];
    assert_eq!(&ledger["unenforced"]["first"][0]["nullifier"], id);
    let once = json!({ DENIED: 1 });
    assert_eq!(
        ledger["codesByOutcome"],
        json!({ "denied": once, "unenforced": once })
    );
    assert_both_say(
        &site,
        &pinned(&site),
        &[
            "with 1 warning",
            "1 call ran without a proof",
            id.as_str().unwrap(),
        ],
    );
}

#[test]
fn a_notice_that_weakens_enforcement_is_shown_with_its_time_and_others_are_counted() {
    let site = worked();
    let time = "2099-01-02T03:04:05Z";
    site.forge_export(|entries| {
        let notices = ["clientUnwrapped", "masked"];
        entries.extend(notices.map(|kind| json!({ "time": time, "event": { "notice": kind } })));
    });
    let sayings = [
        "with 1 warning",
        "A client was unwrapped",
        "2099-01-02 03:04:05 UTC",
        "2 notices",
    ];
    assert_both_say(&site, &pinned(&site), &sayings);
    let listed = json!({ "count": 1, "first": [{ "entry": 4, "time": time }] });
    let ledger = &site.json(VERIFY)["ledger"];
    assert_eq!(ledger["weakenings"], json!({ "clientUnwrapped": listed }));
}

#[test]
fn at_a_damaged_entry_it_says_that_checking_stopped_there() {
    let site = worked();
    let export = site.read("ledger.jsonl");
    site.write(
        "ledger.jsonl",
        export.replace("\"time\":\"20", "\"time\":\"19"),
    );
    assert_both_say(
        &site,
        VERIFY,
        &[
            "INVALID: 1 fault, and checking stopped there",
            "There may be more",
        ],
    );

    let mut lines: Vec<_> = export.lines().collect();
    lines[2] = &lines[2][..100];
    site.write("ledger.jsonl", lines.join("\n"));
    site.fails(
        VERIFY,
        1,
        "line 3: the record that starts here was cut short",
    );
    site.write("ledger.jsonl", lines[..3].join("\n"));
    site.fails(VERIFY, 1, "its end was cut off");
}

#[test]
fn under_a_card_that_is_not_the_pinned_one_no_answer_is_yes() {
    let site = worked();
    let verdict = site.verdict(&format!("{VERIFY} --owner {}", "7".repeat(64)));
    let answers = verdict["questions"].as_object().unwrap().values();
    let answers: Vec<&Value> = answers.map(|one| &one["answer"]).collect();
    assert_eq!(answers, ["notChecked"; 8]);
    assert_eq!(verdict["valid"], false);
}

#[test]
fn a_run_that_cannot_read_its_ledger_leaves_no_earlier_page_and_erases_no_evidence() {
    let site = worked();
    site.ok(&format!("{VERIFY} --report report.html"));
    site.write("notes.txt", "not a ledger");
    let unreadable = VERIFY.replace("ledger.jsonl", "notes.txt");
    for page in ["report.html", "ledger.jsonl"] {
        site.fails(&format!("{unreadable} --report {page}"), 2, "notes.txt");
    }
    assert!(!site.path("report.html").exists());
    site.ok(VERIFY);
}

#[test]
fn a_long_argument_hides_no_other() {
    let site = worked();
    site.opened(site.decisions("nullifier")[1].as_str().unwrap());
    let line = format!("{VERIFY} --opening opening.json");
    assert_both_say(
        &site,
        &line,
        &[
            "argument subject",
            "Offer",
            "argument to",
            "more characters",
        ],
    );
}

#[test]
fn with_all_the_evidence_one_run_answers_every_question_yes() {
    let site = Site::firm();
    let keeper = Site::empty();
    keeper.write("card.json", site.read(CARD));
    let witness = Cosigner::of(&site, "one.example/w");
    site.configure(&format!(
        "[servers.firm]\nguarded = true\n{}",
        witness.table
    ));
    let gateway = site.wrap("firm");
    let paid = gateway.allowed(
        "payments.transfer",
        json!({ "payee": "Ann", "amount": 2750 }),
    );
    gateway.finish();
    let server = guard(&keeper, "--server firm --max-age 1h");
    send(&server, &paid.params);
    server.passed();
    server.finish();

    let state = "--card card.json --server firm";
    site.write("guard.jsonl", keeper.ok(&format!("guard export {state}")));
    let fingerprint = keeper.ok(&format!("guard fingerprint {state}"));
    site.write("receipts", paid.receipt());
    site.ok("ledger witness");
    site.write("kept.txt", site.ok("ledger checkpoint"));
    site.audit();
    site.write("policy.json", site.ok("policy disclose"));
    site.write("claim.cedar", site.read("zkmcp/floor.cedar"));
    site.write("proof.jsonl", site.ok("claim prove claim.cedar"));
    let sample = "--sample 1 --of allowed --seed dice --checkpoint kept.txt";
    site.write("sample", site.ok(&format!("ledger disclose {sample}")));

    let line = format!(
        "{} receipts --policy policy.json --claim claim.cedar --proof proof.jsonl \
         --guard-log guard.jsonl --guard {fingerprint} --witness {} --opening sample {sample}",
        pinned(&site),
        witness.key
    );
    assert_both_say(&site, &line, &["8 yes, 0 no, 0 not checked"]);
    assert_eq!(site.json(&line)["warnings"], json!([]));
}
