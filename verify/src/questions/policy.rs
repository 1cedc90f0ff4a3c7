//! Is this card the policy that the auditor reviewed?

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use clap::Args;
use serde_json::json;
use zkmcp_evidence::{Disclosure, MAX_DISCLOSURE_BYTES, ReviewFault, Reviewed};
use zkmcp_policy::Filler;
use zkmcp_receipt::{Card, Findings, Logged, Outcome, Watcher};

use crate::{
    answer::{Answer, Topic},
    documents::read_text,
    error::{At, VerifyError},
    question::{Given, Question, unasked},
    words::{counted, some_of},
};

const TOPIC: Topic = Topic::Policy;

#[derive(Args)]
pub(crate) struct PolicyFlags {
    /// What `policy disclose` wrote for the card; give it again for each other card of the ledger
    #[arg(long, value_name = "FILE", group = "subject")]
    policy: Vec<PathBuf>,
}

struct PolicyQuestion {
    card: Arc<Card>,
    files: Vec<(PathBuf, Disclosure)>,
    /// By the serial of their card.
    allowed: BTreeMap<u64, u64>,
    unenforced: u64,
}

pub(crate) fn begin(flags: &PolicyFlags, given: &Given) -> Result<Box<dyn Question>, VerifyError> {
    if flags.policy.is_empty() {
        let answer = Answer::not_checked(TOPIC, "No policy was given to hold against the card.");
        return Ok(unasked(vec![answer.ask_for(
            "If you may read the policy, ask the operator for the file that `zkmcp policy disclose` writes, \
             and give it as `--policy FILE`.",
        )]));
    }
    let mut files = Vec::new();
    for path in &flags.policy {
        let disclosure = Disclosure::parse(&read_text(path, MAX_DISCLOSURE_BYTES)?).at(path)?;
        files.push((path.clone(), disclosure));
    }
    Ok(Box::new(PolicyQuestion {
        card: given.card.clone(),
        files,
        allowed: BTreeMap::new(),
        unenforced: 0,
    }))
}

impl Watcher for PolicyQuestion {
    fn entry(&mut self, entry: &Logged<'_>) {
        match entry.decision().map(|decision| decision.outcome) {
            Some(Outcome::Allowed) => *self.allowed.entry(entry.card.serial()).or_default() += 1,
            Some(Outcome::Unenforced) => self.unenforced += 1,
            _ => {}
        }
    }
}

/// A file that is the policy of the card with this serial.
struct Matched<'a> {
    path: &'a Path,
    serial: u64,
    policy: Reviewed,
}

impl Question for PolicyQuestion {
    fn answer(self: Box<Self>, findings: &Findings) -> Result<Vec<Answer>, VerifyError> {
        let in_ledger = findings.ledger.as_ref().map(|ledger| &ledger.cards[..]);
        let mut matched = Vec::new();
        let mut faults = Vec::new();
        for (path, disclosure) in &self.files {
            let mut cards = std::iter::once(&self.card).chain(in_ledger.unwrap_or_default());
            let card = cards
                .find(|card| disclosure.is_meant_for(card))
                .unwrap_or(&self.card);
            let serial = card.serial();
            match disclosure.review(card) {
                Ok(policy) => matched.push(Matched {
                    path,
                    serial,
                    policy,
                }),
                Err(fault) => faults.push(not_its_policy(path, serial, &fault)),
            }
        }
        let mut answer = self.verdict(&matched, faults);
        let mut found = json!({ "policies": Vec::from_iter(matched.iter().map(in_json)) });
        if let (Some(cards), Some(found)) = (in_ledger, found.as_object_mut()) {
            let coverage = self.coverage(cards, &matched);
            found.insert("ledger".into(), json!(coverage));
            answer = coverage.tell(answer);
        }
        Ok(vec![matched.iter().fold(answer, list).json(found)])
    }
}

fn not_its_policy(path: &Path, serial: u64, fault: &ReviewFault) -> String {
    format!(
        "{} is not the policy of card {serial}: {fault}",
        path.display()
    )
}

impl PolicyQuestion {
    fn verdict(&self, matched: &[Matched], faults: Vec<String>) -> Answer {
        let serial = self.card.serial();
        let is_covered = matched.iter().any(|file| file.policy.covers(&self.card));
        if is_covered && faults.is_empty() {
            let sentence = format!(
                "Card {serial} holds the rules and the facts that are printed below, and no other rule."
            );
            return Answer::yes(TOPIC, sentence).limit(
                "That the policy's comments and titles are true. Only its rules bind the operator.",
            );
        }
        let answer = if is_covered {
            Answer::no(TOPIC, "A file that you gave is not its card's policy.")
        } else {
            let ask = format!(
                "Ask the operator for the file that `zkmcp policy disclose --serial {serial}` writes, and review that."
            );
            let sentence = format!("The policy that you gave is not that of card {serial}.");
            Answer::no(TOPIC, sentence).ask_for(ask)
        };
        faults.into_iter().fold(answer, Answer::fault)
    }

    fn coverage(&self, cards: &[Arc<Card>], matched: &[Matched]) -> Coverage {
        let mut coverage = Coverage {
            unenforced_calls: self.unenforced,
            ..Coverage::default()
        };
        for card in cards {
            let calls = self.allowed.get(&card.serial()).copied().unwrap_or(0);
            if matched.iter().any(|file| file.policy.covers(card)) {
                coverage.covered_cards.push(card.serial());
                coverage.covered_calls += calls;
            } else {
                coverage.other_cards.push(card.serial());
                coverage.other_calls += calls;
            }
        }
        coverage
    }
}

/// How much of a ledger is under a reviewed policy. The calls are those that ran.
#[derive(Default, serde::Serialize)]
#[serde(rename_all = "camelCase")]
struct Coverage {
    covered_cards: Vec<u64>,
    covered_calls: u64,
    other_cards: Vec<u64>,
    other_calls: u64,
    unenforced_calls: u64,
}

impl Coverage {
    fn tell(&self, mut answer: Answer) -> Answer {
        answer = answer.say(format!(
            "In the ledger, what you reviewed covers {}. That is {} of the {}.",
            named(&self.covered_cards),
            self.covered_calls,
            counted(self.covered_calls + self.other_calls, "allowed call")
        ));
        if !self.other_cards.is_empty() {
            let sentence = format!(
                "You have not reviewed the policy of {}, which allowed {}.",
                named(&self.other_cards),
                counted(self.other_calls, "call")
            );
            answer = match self.other_calls {
                0 => answer.say(sentence),
                _ => answer.warn(sentence).ask_for(
                    "For each other card, ask the operator for the file that `zkmcp policy disclose --serial N` \
                     writes, and give it as one more `--policy`.",
                ),
            };
        }
        match self.unenforced_calls {
            0 => answer,
            calls => answer.say(format!(
                "No policy covers the {} that ran without a proof.",
                counted(calls, "call")
            )),
        }
    }
}

fn named(serials: &[u64]) -> String {
    match serials {
        [] => "no card".into(),
        [only] => format!("card {only}"),
        _ => format!("cards {}", some_of(serials, serials.len() as u64)),
    }
}

fn list(mut answer: Answer, file: &Matched) -> Answer {
    let Matched {
        path,
        serial,
        policy,
    } = file;
    let room = match policy.filler {
        Filler::Zero => "the card's other places hold zero, or a rule that never holds",
        Filler::Seeded => "the card's secret filler was opened, and is no rule",
    };
    let summary = format!(
        "{} and {}, which version {} of the compiler makes into {}; {room}",
        counted(policy.permits, "permit"),
        counted(policy.forbids, "forbid"),
        policy.compiler,
        counted(policy.rules, "rule")
    );
    answer = answer
        .detail("File", path.display())
        .detail(format!("Card {serial}"), summary);
    for warning in &policy.warnings {
        answer = answer.detail("The compiler warns", warning);
    }
    answer = answer.listing(format!("The policy of card {serial}"), &policy.source);
    if let Some(floor) = &policy.floor {
        answer = answer.listing(format!("The floor of card {serial}"), floor);
    }
    let title = format!("The facts of card {serial}: what its policy is told of a call");
    answer.listing(title, &policy.facts)
}

fn in_json(file: &Matched) -> serde_json::Value {
    let policy = &file.policy;
    json!({
        "file": file.path.display().to_string(),
        "serial": file.serial,
        "compiler": policy.compiler,
        "filler": policy.filler,
        "rules": policy.rules,
        "source": policy.source,
        "floor": policy.floor,
        "facts": policy.facts,
        "warnings": policy.warnings,
    })
}
