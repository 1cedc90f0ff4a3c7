//! Is the ledger intact? And what in it should an auditor be warned of?

use zkmcp_receipt::{Capped, Findings, Outcome, Summary, TIME_MARGIN};

use crate::{
    answer::{Answer, Topic},
    glossary::{meaning, reason, weakening},
    words::{counted, entries, moment, some_of},
};

/// The details list this many of each kind of entry. `--json` has more.
const MOST_DETAILED: usize = 100;

pub(crate) fn answer(findings: &Findings) -> Answer {
    match (&findings.ledger, &findings.ledger_fault) {
        (Some(ledger), _) => intact(findings, ledger),
        (None, Some(fault)) => Answer::no(
            Topic::Ledger,
            "The export is not one whole, unaltered ledger of this card's owner that extends every checkpoint given.",
        )
        .say("Checking stopped at the first fault. There may be more, and nothing in this export is vouched for.")
        .ask_for("Ask the operator to explain the fault, and for a new export.")
        .fault(fault),
        (None, None) => Answer::not_checked(Topic::Ledger, "No ledger was given.")
            .ask_for("Ask the operator for the output of `zkmcp ledger export`, and give it as `--ledger FILE`."),
    }
}

fn intact(findings: &Findings, ledger: &Summary) -> Answer {
    let mut answer = Answer::yes(
        Topic::Ledger,
        "Every entry is signed by the gateway and in its place, so nobody without the gateway's key has changed, dropped or added one.",
    );
    if findings.receipts > 0 {
        answer = answer.say(format_args!(
            "Every allowed call ({} in all) has a valid proof that its recorded facts satisfy the policy then in force.",
            findings.receipts
        ));
    }
    answer = match findings.kept_size {
        Some(size) => answer.say(format_args!(
            "Up to the checkpoint that you kept, which covers {}, not even the operator has changed anything.",
            entries(size)
        )),
        None => answer.ask_for(
            "Ask the operator for `zkmcp ledger checkpoint`, and keep it. Given as `--since FILE` at your next audit, it shows whether this history was written anew.",
        ),
    };
    answer = with_counts(answer, findings, ledger);
    answer = with_unenforced(answer, ledger);
    answer = with_notices(answer, ledger);
    with_backdated(answer, ledger)
}

fn with_counts(answer: Answer, findings: &Findings, ledger: &Summary) -> Answer {
    let decisions = ledger.outcomes.values().sum();
    let mut answer = answer
        .count(0, "entries in all", findings.entries().unwrap_or(0))
        .count(1, noun(decisions, "decision", " about calls"), decisions);
    for (outcome, count) in &ledger.outcomes {
        let label = format!("{} ({})", outcome.as_str(), meaning(*outcome));
        answer = answer.count(2, label, *count);
        // A held call's one reason is in its label.
        let codes = ledger.codes.get(outcome);
        let Some(codes) = codes.filter(|_| *outcome != Outcome::Held) else {
            continue;
        };
        for (code, count) in codes {
            let link = match outcome {
                Outcome::Unenforced => "although",
                _ => "because",
            };
            answer = answer.count(3, format_args!("{link} {}", reason(*code)), *count);
        }
        let unexplained = count - codes.values().sum::<u64>();
        if unexplained > 0 {
            answer = answer.count(3, "with no objection recorded", unexplained);
        }
    }
    let notices = ledger.notices.values().map(Capped::count).sum();
    let answers = ledger.answers;
    let cards = ledger.cards.len() as u64;
    answer
        .count(1, noun(answers, "answer", " from servers"), answers)
        .count(1, noun(cards, "card", " put in force"), cards)
        .count(1, noun(notices, "notice", " of other events"), notices)
}

/// A label that agrees with its count.
fn noun(count: u64, singular: &str, rest: &str) -> String {
    format!("{singular}{}{rest}", if count == 1 { "" } else { "s" })
}

fn with_unenforced(answer: Answer, ledger: &Summary) -> Answer {
    let calls = &ledger.unenforced;
    if calls.is_empty() {
        return answer;
    }
    let lines = calls.listed().iter().map(|call| {
        let why = call.code.map(|code| format!("  ({})", reason(code)));
        let time = moment(call.time);
        format!("{time}  {}{}", call.nullifier, why.unwrap_or_default())
    });
    let ids = calls.listed().iter().map(|call| call.nullifier);
    answer
        .warn(format_args!(
            "{} ran without a proof (\"unenforced\"). The gateway was in warn or audit mode, in which it forwards a call even if the policy forbids it. Ids: {}.",
            counted(calls.count(), "call"),
            some_of(ids, calls.count())
        ))
        .listing("Calls that ran without a proof", listed(lines, calls.count()))
}

fn with_notices(mut answer: Answer, ledger: &Summary) -> Answer {
    for (kind, notices) in &ledger.notices {
        let Some(what) = weakening(*kind) else {
            continue;
        };
        let times = notices.listed().iter().map(|notice| moment(notice.time));
        let lines = notices
            .listed()
            .iter()
            .map(|notice| format!("{}  entry {}", moment(notice.time), notice.entry));
        answer = answer
            .warn(format_args!(
                "{what} The ledger has {} of this (`{kind}`), at {}.",
                counted(notices.count(), "notice"),
                some_of(times, notices.count())
            ))
            .listing(
                format_args!("Notices of the kind {kind}"),
                listed(lines, notices.count()),
            );
    }
    answer
}

fn with_backdated(answer: Answer, ledger: &Summary) -> Answer {
    let backdated = &ledger.backdated;
    if backdated.is_empty() {
        return answer;
    }
    let places = backdated
        .listed()
        .iter()
        .map(|dated| format!("entry {} ({})", dated.entry, moment(dated.time)));
    answer.warn(format_args!(
        "The ledger's clock goes back by more than {} minutes at {}. A gateway's clock was wrong, or entries were backdated.",
        TIME_MARGIN.as_mins(),
        some_of(places, backdated.count())
    ))
}

fn listed(lines: impl Iterator<Item = String>, count: u64) -> String {
    let mut lines: Vec<_> = lines.take(MOST_DETAILED).collect();
    let unlisted = count - lines.len() as u64;
    if unlisted > 0 {
        lines.push(format!("and {unlisted} more"));
    }
    lines.join("\n")
}
