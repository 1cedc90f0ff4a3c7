//! A report as JSON. A field that was released keeps its name and its meaning.

use std::{collections::BTreeMap, sync::Arc};

use serde::Serialize;
use serde_json::{Value, json};
use zkmcp_receipt::{Card, Code, Findings, Outcome, Summary};

use super::{
    answer::Answer,
    glossary::weakening,
    opened::OpenedCall,
    report::{Report, Verdict},
};

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    rest: Value,
    /// A `Value` would round the numbers in their arguments.
    opened: &'a [OpenedCall],
}

pub(super) fn document(report: &Report) -> impl Serialize {
    let findings = &report.findings;
    let questions: BTreeMap<_, _> = report
        .answers
        .iter()
        .map(|one| (one.topic, answer(one)))
        .collect();
    let rest = json!({
        "valid": report.verdict() != Verdict::Invalid,
        "faults": report.faults.listed(),
        "faultCount": report.faults.count(),
        "stopped": findings.ledger_fault.is_some(),
        "warnings": report.warnings,
        "questions": questions,
        "limits": report.limits(),
        "receipts": findings.receipts,
        "ledger": findings.ledger.as_ref().map(|summary| ledger(findings, summary)),
        "cardInLedger": report.card_in_ledger,
        "ownerGiven": findings.pins.owner.is_some(),
        "keysGiven": !findings.pins.keys.is_empty(),
        "cards": findings.cards.iter().map(card).collect::<Vec<_>>(),
    });
    Document {
        rest,
        opened: &report.opened,
    }
}

fn answer(answer: &Answer) -> Value {
    json!({
        "question": answer.topic.question(),
        "answer": answer.reply,
        "says": answer.says,
        "askFor": answer.ask_for,
        "found": answer.found,
    })
}

fn card(card: &Arc<Card>) -> Value {
    let floor = card
        .floor()
        .map(|floor| floor.0.iter().map(ToString::to_string).collect::<Vec<_>>());
    json!({
        "serial": card.serial(),
        "policyCommitment": card.commitment(),
        "owner": card.owner(),
        "keys": card.verifying_key().fingerprint(),
        "circuit": card.circuit(),
        "keysOrigin": card.keys_origin(),
        "floor": floor,
    })
}

fn ledger(findings: &Findings, summary: &Summary) -> Value {
    let outcomes: BTreeMap<_, _> = Outcome::ALL
        .into_iter()
        .map(|outcome| (outcome.as_str(), findings.count(outcome)))
        .collect();
    let mut codes: BTreeMap<Code, u64> = BTreeMap::new();
    for (code, count) in summary.codes.values().flatten() {
        *codes.entry(*code).or_default() += count;
    }
    let notices: BTreeMap<_, _> = summary
        .notices
        .iter()
        .map(|(kind, notices)| (kind, notices.count()))
        .collect();
    let weakenings: BTreeMap<_, _> = summary
        .notices
        .iter()
        .filter(|(kind, _)| weakening(**kind).is_some())
        .collect();
    let checkpoint = summary.checkpoint.as_ref();
    json!({
        "entries": findings.entries(),
        "outcomes": outcomes,
        "codes": codes,
        "unchangedUpTo": findings.extended_size,
        "sample": summary.sample.as_ref().map(|drawn| &drawn.nullifiers),
        "origin": checkpoint.map(|checkpoint| &checkpoint.origin),
        "root": checkpoint.map(|checkpoint| checkpoint.root),
        "from": summary.period.map(|(first, _)| first),
        "until": summary.period.map(|(_, last)| last),
        "codesByOutcome": summary.codes,
        "answers": summary.answers,
        "notices": notices,
        "weakenings": weakenings,
        "unenforced": summary.unenforced,
        "backdated": summary.backdated,
    })
}
