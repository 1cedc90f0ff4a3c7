//! An operator who has every key of their own, and none of a witness's, writes exports by hand.

use std::sync::Arc;

use base64::{Engine, engine::general_purpose::STANDARD};
use ed25519_dalek::Signer;
use jiff::Timestamp;
use signed_note::key_id;

use crate::*;

macro_rules! released {
    ($name:literal) => {
        include_str!(concat!("../../../tests/released/0.1.0/", $name))
    };
}

const CARD: &str = released!("zkmcp/card.json");

fn gateway() -> SecretKey {
    SecretKey::from_file_text(released!("zkmcp/keys/gateway.key")).unwrap()
}

fn at(minute: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + 60 * minute).unwrap()
}

#[derive(Clone)]
struct Keeper {
    name: &'static str,
    secret: SecretKey,
}

impl Keeper {
    fn new(name: &'static str) -> Self {
        let secret = SecretKey::generate();
        Self { name, secret }
    }

    fn typed(&self) -> Vec<u8> {
        [&[4][..], self.secret.public().0.as_bytes()].concat()
    }

    fn key(&self) -> WitnessKey {
        let id = key_id(self.name, &self.typed());
        let key = format!("{}+{id:08x}+{}", self.name, STANDARD.encode(self.typed()));
        key.parse().unwrap()
    }

    fn cosign(&self, checkpoint: &Checkpoint, second: i64) -> String {
        let message = format!("cosignature/v1\ntime {second}\n{}", checkpoint.text());
        let signature = [
            &key_id(self.name, &self.typed()).to_be_bytes()[..],
            &second.to_be_bytes(),
            &self.secret.0.sign(message.as_bytes()).to_bytes(),
        ];
        format!("— {} {}\n", self.name, STANDARD.encode(signature.concat()))
    }
}

#[derive(Clone)]
struct Export {
    frontier: Frontier,
    lines: Vec<String>,
}

impl Export {
    fn new() -> Self {
        let mut export = Self {
            frontier: Frontier::default(),
            lines: vec![cosigned_export_header()],
        };
        export.append(0, Event::Card(serde_json::from_str(CARD).unwrap()));
        export
    }

    fn append(&mut self, minute: i64, event: Event) {
        let entry = Entry::append(&mut self.frontier, at(minute), event, &gateway());
        self.lines.push(entry.unwrap());
    }

    fn decided(mut self, minute: i64) -> Self {
        let decision = serde_json::json!({ "decision": {
            "outcome": "denied",
            "code": "policy.AUTHORIZATION_DENIED",
            "nullifier": Digest::random(),
            "policyCommitment": Card::parse(CARD).unwrap().commitment(),
            "executionCommitment": Digest::random(),
        }});
        self.append(minute, serde_json::from_str(&decision.to_string()).unwrap());
        self
    }

    fn checkpoint(&self) -> Checkpoint {
        Checkpoint::of(&self.lines[1], &self.frontier)
    }

    fn with_signature(mut self, line: &str) -> Self {
        let note = self.checkpoint().sign(&gateway()).unwrap();
        self.lines.push(export_cosigned(&(note + line)));
        self
    }

    fn cosigned(self, keeper: &Keeper, minute: i64) -> Self {
        let line = keeper.cosign(&self.checkpoint(), at(minute).as_second());
        self.with_signature(&line)
    }

    fn audit(&self, keepers: &[&Keeper], quorum: usize) -> Result<Testimony, String> {
        let footer = export_footer(&self.checkpoint().sign(&gateway()).unwrap());
        let keys: Vec<_> = keepers.iter().map(|keeper| keeper.key()).collect();
        audit(&(self.lines.join("\n") + &footer), &keys, quorum)
    }
}

fn audit(export: &str, keys: &[WitnessKey], quorum: usize) -> Result<Testimony, String> {
    let card = Arc::new(Card::parse(CARD).unwrap());
    let mut testimony = Testimony::new(keys, Some(quorum));
    let mut findings = Findings::default();
    let documents = Documents::new(export.as_bytes()).unwrap();
    let expected = Expectations::default();
    check_ledger(
        &card,
        documents,
        expected,
        &mut [&mut testimony],
        &mut findings,
    )
    .unwrap();
    findings.ledger_fault.map_or(Ok(testimony), Err)
}

#[track_caller]
fn assert_fault(testimony: Result<Testimony, String>, saying: &str) {
    let fault = match testimony {
        Ok(testimony) => testimony.faults.listed().join("\n"),
        Err(fault) => fault,
    };
    assert!(fault.contains(saying), "{fault:?}");
}

#[test]
fn a_quorum_reaches_as_far_as_that_many_witnesses_have_each_cosigned() {
    let [one, two] = ["one", "two"].map(Keeper::new);
    let export = Export::new().decided(1).cosigned(&one, 2);
    let export = export.decided(3).cosigned(&two, 4).decided(5);
    for (quorum, size, unwitnessed) in [(1, 3, 1), (2, 2, 2)] {
        let testimony = export.audit(&[&one, &two], quorum).unwrap();
        assert_eq!(testimony.witnessed, Some(Seen { size, time: at(4) }));
        assert_eq!(testimony.unwitnessed_decisions(), unwitnessed);
        assert!(testimony.faults.is_empty() && testimony.late == 0);
    }
    assert_eq!(export.audit(&[&one, &two], 3).unwrap().witnessed, None);
}

#[test]
fn a_cosignature_counts_also_when_its_entry_was_verified_in_an_earlier_batch() {
    let one = Keeper::new("one");
    let mut export = Export::new();
    for _ in 1..2048 {
        export.append(0, Event::Notice(Notice::Pinned));
    }
    let testimony = export.cosigned(&one, 1).audit(&[&one], 1).unwrap();
    assert_eq!(testimony.witnessed.map(|seen| seen.size), Some(2048));
}

#[test]
fn the_export_that_litewitness_cosigned_has_its_word() {
    let key = include_str!("../../vectors/witness.key").parse().unwrap();
    let testimony = audit(include_str!("../../vectors/cosigned.jsonl"), &[key], 1).unwrap();
    assert_eq!(testimony.witnessed.map(|seen| seen.size), Some(11));
    assert!(testimony.faults.is_empty());
}

#[test]
fn a_cosignature_that_is_repeated_or_copied_to_another_name_counts_once() {
    let one = Keeper::new("one");
    let alias = Keeper {
        name: "two",
        ..one.clone()
    };
    let export = Export::new().cosigned(&one, 1).cosigned(&one, 1);
    let export = export.cosigned(&alias, 1);
    let testimony = export.audit(&[&one, &one, &alias], 2).unwrap();
    assert_eq!((testimony.witnesses.len(), testimony.witnessed), (1, None));
}

#[test]
fn a_cosignature_does_not_carry_over_to_another_history() {
    let one = Keeper::new("one");
    let shown = Export::new().decided(1).cosigned(&one, 2);
    let mut other = Export::new().decided(1);
    let line = one.cosign(&shown.checkpoint(), at(2).as_second());
    let moved = other.clone().with_signature(&line);
    assert_fault(moved.audit(&[&one], 1), "that one did not make");
    other.lines.extend(shown.lines.last().cloned());
    assert_fault(other.audit(&[&one], 1), "the ledger was forked");
}

#[test]
fn a_backdated_decision_is_a_fault_and_is_late_if_the_cosignature_that_shows_it_is_left_out() {
    let one = Keeper::new("one");
    let seen = Export::new().cosigned(&one, 600);
    assert_fault(seen.clone().decided(584).audit(&[&one], 1), "backdated");
    let in_flight = seen.decided(585).audit(&[&one], 1).unwrap();
    assert!(in_flight.faults.is_empty());

    let hidden = Export::new().decided(1).cosigned(&one, 601);
    let testimony = hidden.audit(&[&one], 1).unwrap();
    assert_eq!((testimony.late, testimony.longest_wait.as_mins()), (1, 600));
}

#[test]
fn a_decision_that_is_dated_after_a_witness_saw_it_is_a_fault() {
    let one = Keeper::new("one");
    let export = Export::new().decided(17).cosigned(&one, 1);
    assert_fault(export.audit(&[&one], 1), "dated ahead");
}

#[test]
fn the_operators_own_key_is_no_witness_and_a_cosignature_needs_a_time() {
    let own = Keeper {
        name: "notary.example",
        secret: gateway(),
    };
    let export = Export::new().cosigned(&own, 1);
    assert_fault(export.audit(&[&own], 1), "the operator's own");

    let one = Keeper::new("one");
    for second in [0, -1, i64::MAX] {
        let export = Export::new();
        let line = one.cosign(&export.checkpoint(), second);
        assert_fault(
            export.with_signature(&line).audit(&[&one], 1),
            "did not make",
        );
    }
}

#[test]
fn a_cosigned_line_that_is_damaged_misplaced_or_in_version_1_is_refused() {
    let one = Keeper::new("one");
    let sound = Export::new().cosigned(&one, 1).decided(2);
    let changed = |change: fn(&mut Vec<String>)| {
        let mut export = sound.clone();
        change(&mut export.lines);
        export.audit(&[&one], 1)
    };
    assert_fault(changed(|lines| lines[0] = export_header()), "version 1");
    assert_fault(changed(|lines| lines.swap(2, 3)), "stands after 2");
    let cut = |lines: &mut Vec<String>| lines[2] = export_cosigned("zkmcp/0\n1\n");
    assert_fault(changed(cut), "not a well-formed checkpoint");
    let long = sound.with_signature(&"— a AAAAAAAA\n".repeat(101));
    assert_fault(long.audit(&[&one], 1), "not a well-formed checkpoint");
}

#[test]
fn a_key_is_read_as_it_is_written_and_a_wrong_one_is_refused_by_its_cause() {
    let key = Keeper::new("one.example/w").key();
    assert_eq!(format!(" {key}\r\n").parse(), Ok(key.clone()));
    let typed = |bytes: &[u8]| format!("w+{:08x}+{}", key_id("w", bytes), STANDARD.encode(bytes));
    let mut identity = [0; 33];
    identity[..2].copy_from_slice(&[4, 1]);
    for (text, saying) in [
        ("one.example/w".into(), "expected a witness's verifier key"),
        (format!("x{key}"), "copy it again"),
        (format!("a {key}"), "no space"),
        (typed(&[1; 33]), "of type 1"),
        (typed(&[6; 1313]), "ML-DSA"),
        (typed(&[4; 20]), "not an Ed25519 key"),
        (typed(&identity), "not an Ed25519 key"),
    ] {
        let why = text.parse::<WitnessKey>().unwrap_err();
        assert!(why.contains(saying), "{why}");
    }
}
