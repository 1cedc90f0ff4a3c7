//! Are the opened calls what the ledger recorded?

use serde_json::json;
use zkmcp_receipt::{Drawn, Findings, Opened, OpenedDecision, Outcome};

use crate::{
    answer::{Answer, Topic},
    words::{counted, some_of, tally},
};

/// Whether the auditor gave any file of openings.
#[derive(Clone, Copy)]
pub(crate) enum Openings {
    Given,
    NotGiven,
}

pub(crate) fn answer(findings: &Findings, openings: Openings) -> Answer {
    let sample = findings
        .ledger
        .as_ref()
        .and_then(|ledger| ledger.sample.as_ref());
    let faults = &findings.opening_faults;
    let answer = match openings {
        _ if !faults.is_empty() => Answer::no(
            Topic::Openings,
            "An opening does not fit its record, or the openings are not those that were due.",
        )
        .faults(faults),
        Openings::NotGiven => Answer::not_checked(
            Topic::Openings,
            "No call was opened, so nothing here says what any call was.",
        )
        .ask_for("Keep a checkpoint, choose a seed, and ask the operator for `zkmcp ledger disclose --sample 50 --of allowed --seed WORDS --checkpoint FILE`. Give the result as `--opening FILE`, with the same four flags."),
        Openings::Given if findings.ledger_fault.is_some() => Answer::ledger_unsound(Topic::Openings),
        Openings::Given if findings.opened.is_empty() => {
            Answer::not_checked(Topic::Openings, "There was no decision to draw.")
        }
        Openings::Given => fitting(&findings.opened, sample),
    };
    let answer = match sample {
        Some(sample) => with_sample(answer, sample, findings),
        None => answer,
    };
    with_limits(with_doubts(answer, &findings.opened), findings, openings)
}

fn fitting(opened: &[OpenedDecision], sample: Option<&Drawn>) -> Answer {
    let fit = format!(
        "Each opening ({} in all) shows the very call that was recorded.",
        opened.len()
    );
    let is_doubted = |one: &OpenedDecision| one.opened.wrong_hour.is_some();
    let mut answer = if opened.iter().any(is_doubted) {
        Answer::not_checked(Topic::Openings, fit)
            .say("But a call's hour or weekday could not be confirmed, so a rule on those may have been got round.")
            .ask_for("Ask the operator to explain the hour, and which version of zkMCP the gateway ran.")
    } else {
        Answer::yes(Topic::Openings, fit)
    };
    let is_allowed = |one: &OpenedDecision| one.outcome == Outcome::Allowed;
    if opened.iter().any(|one| is_allowed(one) && !is_doubted(one)) {
        answer = answer.say("For each allowed one, the proved facts are those of that exact call, and it passes the floor if there is one.");
    }
    if opened.iter().any(|one| !one.opened.approvers.is_empty()) {
        answer = answer.say("Each approver who is named signed that exact call for that agent, with a key in the card, and in time.");
    }
    if sample.is_none() {
        answer = answer.say("They are not a random sample, so they say nothing of other calls.");
    }
    answer
}

fn with_sample(answer: Answer, sample: &Drawn, findings: &Findings) -> Answer {
    let drawn = |outcome| sample.outcomes.get(&outcome).copied().unwrap_or(0);
    let kind = match sample.of {
        Some(outcome) => format!("{} decision", outcome.as_str()),
        None => "decision".into(),
    };
    let population = counted(sample.population, &kind);
    let mut answer = answer
        .say(format_args!(
            "Your seed picks a sample of {} from the {population} under your checkpoint: {}.",
            sample.nullifiers.len(),
            tally(drawn)
        ))
        .count(
            0,
            format_args!("drawn from {population}"),
            sample.nullifiers.len() as u64,
        )
        .json(json!({
            "drawn": Outcome::ALL
                .into_iter()
                .map(|outcome| (outcome.as_str().to_owned(), drawn(outcome).into()))
                .collect::<serde_json::Map<_, _>>(),
            "population": sample.population,
            "of": sample.of,
        }));
    for (outcome, count) in &sample.outcomes {
        answer = answer.count(1, outcome.as_str(), *count);
    }
    if sample.of.is_none() && drawn(Outcome::Allowed) == 0 && findings.receipts > 0 {
        answer = answer.warn(
            "The sample has no allowed call, so it says nothing of the calls that ran. Draw it again with `--of allowed`.",
        );
    }
    answer
}

fn with_doubts(mut answer: Answer, opened: &[OpenedDecision]) -> Answer {
    let doubts = |doubt: fn(&Opened) -> Option<&String>| {
        let each: Vec<_> = opened
            .iter()
            .filter_map(|one| {
                Some(format!(
                    "{} ({})",
                    one.opened.nullifier,
                    doubt(&one.opened)?
                ))
            })
            .collect();
        let count = each.len() as u64;
        (count > 0).then(|| {
            format!(
                "{}: {}",
                counted(count, "opened call"),
                some_of(each, count)
            )
        })
    };
    if let Some(calls) = doubts(|opened| opened.wrong_hour.as_ref()) {
        answer = answer.warn(format_args!(
            "The hour or weekday that the rules saw does not fit the time of {calls}. The gateway misstated it, or its data on time zones differ from this program's."
        ));
    }
    if let Some(calls) = doubts(|opened| opened.disagreement.as_ref()) {
        answer = answer.warn(format_args!(
            "This program finds effects that the gateway did not judge, in {calls}."
        ));
    }
    answer
}

fn with_limits(mut answer: Answer, findings: &Findings, openings: Openings) -> Answer {
    let opened = &findings.opened;
    let allowed = opened.iter().filter(|one| one.outcome == Outcome::Allowed);
    let closed = findings.receipts.saturating_sub(allowed.count() as u64);
    if closed > 0 {
        answer = match openings {
            Openings::NotGiven => answer.limit(
                "That the facts match the call. A proof is about the facts that the gateway recorded, such as an amount or a recipient, and only an opening or a guard ties those to a real call.",
            ),
            Openings::Given => answer.limit(format_args!(
                "That the facts match the call, for the allowed calls that were not opened ({closed} of {}).",
                findings.receipts
            )),
        };
    }
    if !opened.is_empty() {
        answer = answer.limit("That an opened call's agent, groups, time, resolved paths, budget use and exposure to untrusted content (taint) are true. They are the gateway's word.");
    }
    if opened
        .iter()
        .any(|one| one.opened.context.effects.is_some())
    {
        answer = answer.limit("That the workspace and what its folders held are true, or what a permitted program went on to do.");
    }
    if opened.iter().any(|one| one.opened.context.elicited) {
        answer = answer.limit("That a person gave an approval that came through a client's dialog. It has no signature.");
    }
    answer
}
