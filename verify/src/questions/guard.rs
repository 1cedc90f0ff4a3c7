//! Did anything run that is not in the ledger, and did the budget hold? A guard's log answers both.

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};
use zkmcp_facts::Digest;
use zkmcp_receipt::{
    Discrepancy, Findings, GuardAudit, GuardFindings, GuardLogError, Logged, Outcome, RanCall,
    Watcher,
};

use crate::{
    answer::{Answer, Topic},
    documents::open,
    error::{At, VerifyError},
    question::{Given, Question, unasked},
    shared_flags::fingerprint,
    words::{counted, moment, some_of},
};

const ASK_FOR_A_LOG: &str = "Ask whoever keeps each server's guard, and not the operator, for `zkmcp guard export` and \
    the guard's fingerprint. Then get a new export of the ledger, and add `--guard-log FILE --guard FINGERPRINT`.";

#[derive(Args)]
pub(crate) struct GuardFlags {
    /// A guard's log, exported before the ledger was; give it once for each guard
    #[arg(long, value_name = "FILE", requires = "ledger")]
    pub(crate) guard_log: Vec<PathBuf>,
    /// A guard's fingerprint, as you got it from its keeper; give it once for each guard
    #[arg(long, value_name = "FINGERPRINT", value_parser = fingerprint, requires = "guard_log")]
    guard: Vec<Digest>,
}

struct GuardQuestion {
    audit: GuardAudit,
    paths: Vec<PathBuf>,
    pinned: Vec<Digest>,
}

/// What the logs that were given came to.
struct Logs {
    sound: Vec<GuardFindings>,
    /// Of the logs that are not sound, or are missing.
    faults: Vec<String>,
    is_pinned: bool,
}

pub(crate) fn begin(flags: &GuardFlags, _: &Given) -> Result<Box<dyn Question>, VerifyError> {
    if flags.guard_log.is_empty() {
        return Ok(unasked(vec![
            Answer::not_checked(Topic::Guard, "No guard's log was given.").ask_for(ASK_FOR_A_LOG),
            Answer::not_checked(Topic::Budget, "Only a guard's own count can show this.")
                .ask_for("Ask for a guard's log, as for the question before this one."),
        ]));
    }
    // A name that is mistyped is better heard of before the ledger is read.
    for path in &flags.guard_log {
        if path.as_os_str() != "-" {
            path.metadata().at(path)?;
        }
    }
    Ok(Box::new(GuardQuestion {
        audit: GuardAudit::new(flags.guard.clone()),
        paths: flags.guard_log.clone(),
        pinned: flags.guard.clone(),
    }))
}

impl Watcher for GuardQuestion {
    fn entry(&mut self, entry: &Logged<'_>) {
        self.audit.entry(entry);
    }
}

impl Question for GuardQuestion {
    fn answer(mut self: Box<Self>, findings: &Findings) -> Result<Vec<Answer>, VerifyError> {
        if findings.ledger.is_none() {
            return Ok([Topic::Guard, Topic::Budget]
                .map(Answer::ledger_unsound)
                .into());
        }
        let logs = self.read_logs(findings)?;
        let forwarded = findings.count(Outcome::Allowed) + findings.count(Outcome::Unenforced);
        Ok(vec![logs.on_the_ledger(forwarded), logs.on_the_budget()])
    }
}

impl GuardQuestion {
    fn read_logs(&mut self, findings: &Findings) -> Result<Logs, VerifyError> {
        let mut logs = Logs {
            sound: Vec::new(),
            faults: Vec::new(),
            is_pinned: !self.pinned.is_empty(),
        };
        for path in &self.paths {
            let file = open(path, "Verifying a guard's log")?;
            match self.audit.check_log(file.documents, &findings.cards) {
                Ok(log) => logs.sound.push(log),
                Err(GuardLogError::Unsound(why)) => {
                    logs.faults.push(format!("{}: {why}", path.display()));
                }
                Err(error) => return Err(error).at(path),
            }
        }
        for guard in &self.pinned {
            if !logs.sound.iter().any(|log| log.guard == *guard) {
                logs.faults
                    .push(format!("no sound log of the guard {guard} was given"));
            }
        }
        Ok(logs)
    }
}

impl Logs {
    fn sum(&self, count: impl Fn(&GuardFindings) -> u64) -> u64 {
        self.sound.iter().map(count).sum()
    }

    fn on_the_ledger(&self, forwarded: u64) -> Answer {
        let checked = self.sum(|log| log.recorded);
        let unchecked = forwarded.saturating_sub(checked);
        let mut answer = self.verdict_on_the_ledger().say(format!(
            "Of the ledger's {}, {checked} went through a guard, and {unchecked} did not.",
            counted(forwarded, "forwarded call")
        ));
        if unchecked > 0 {
            answer = answer.warn(format!(
                "The guards' logs do not cover {}. Where no guard stands, a call could run and not be in the ledger.",
                counted(unchecked, "forwarded call")
            ));
        }
        let unanswered = self.sum(|log| log.unanswered);
        if unanswered > 0 {
            answer = answer.say(format!(
                "The logs do not say what came of {}. That is so when a call is still running, or its guard is \
                 stopped first.",
                counted(unanswered, "checked call")
            ));
        }
        if !self.is_pinned {
            answer = answer.warn(
                "No guard's fingerprint was given, so the operator could have written the guard's log.",
            );
        }
        answer = answer
            .count(0, "calls that the gateway sent on", forwarded)
            .count(1, "checked by a guard", checked)
            .count(1, "checked by none", unchecked);
        for log in &self.sound {
            answer = answer.detail(guard_name(log), described(log));
            if log.allowed_elicited {
                answer = answer.limit(format!(
                    "That a person gave each approval: the guard of {} was told to take the gateway's word for some.",
                    servers(log)
                ));
            }
        }
        answer
            .limit(
                "That nothing ran at a server with no guard, by a way round a guard, or outside the time that its log \
                 covers.",
            )
            .json(json!({
                "checked": checked,
                "unchecked": unchecked,
                "guardsGiven": self.is_pinned,
                "logs": self.sound.iter().map(to_json).collect::<Vec<_>>(),
            }))
    }

    fn verdict_on_the_ledger(&self) -> Answer {
        let ran = self.sum(GuardFindings::ran);
        let unrecorded = self.sum(|log| log.unrecorded.count());
        if unrecorded > 0 || !self.faults.is_empty() {
            return self.with_faults(ran, unrecorded);
        }
        let sentence = format!("The ledger has every call that a guard ran: {ran} in all.");
        if !self.is_pinned {
            let sentence = "The ledger has every call in the log that was given, but nothing shows whose log it is.";
            Answer::not_checked(Topic::Guard, sentence).ask_for(
                "Ask the guard's keeper, and not the operator, for `zkmcp guard fingerprint`, and give it as `--guard`.",
            )
        } else if ran == 0 {
            Answer::yes(Topic::Guard, sentence)
                .warn("The guards' logs have no calls, so they vouch for none in the ledger.")
        } else {
            Answer::yes(Topic::Guard, sentence)
        }
    }

    fn with_faults(&self, ran: u64, unrecorded: u64) -> Answer {
        let sentence = if unrecorded > 0 {
            format!(
                "The ledger does not account for {unrecorded} of the {} that a guard ran.",
                counted(ran, "call")
            )
        } else {
            "A guard's log is damaged, missing, or not that guard's.".into()
        };
        let mut answer = Answer::no(Topic::Guard, sentence);
        let after_ledger = self.sum(|log| log.after_ledger);
        if after_ledger > 0 {
            answer = answer
                .say(format!(
                    "The ledger's export ends too early to have {after_ledger} of them. Either it was exported \
                     before the guard's log was, or it has lost its end."
                ))
                .warn("The ledger may have been exported too early. Check again with a new export before you blame anyone.")
                .ask_for(
                    "Ask the operator for a new export of the ledger, and check it against the same guard's log. A \
                     call that is still missing was never recorded, or was removed.",
                );
        }
        for fault in &self.faults {
            answer = answer.fault(fault);
        }
        for log in &self.sound {
            for missing in log.unrecorded.listed() {
                let why = discrepancy_in_words(missing.discrepancy);
                answer = answer.fault(format!("{}, {why}", call_in_words(log, &missing.call)));
            }
            answer = answer.more_faults(log.unrecorded.unlisted());
        }
        answer
    }

    fn on_the_budget(&self) -> Answer {
        let metered = self.sum(|log| log.metered);
        let understated = self.sum(|log| log.understated.count());
        let answer = if understated > 0 {
            self.over_budget(metered, understated)
        } else if !self.faults.is_empty() || self.sum(|log| log.unrecorded.count()) > 0 {
            Answer::not_checked(
                Topic::Budget,
                "The guards' logs do not all agree with the ledger.",
            )
            .ask_for("Ask for what the question before this one lacks, and check again.")
        } else if !self.is_pinned {
            Answer::not_checked(
                Topic::Budget,
                "Nothing shows that the log which was given is a guard's.",
            )
            .ask_for("Ask the guard's keeper for its fingerprint, and give it as `--guard`.")
        } else if metered == 0 {
            Answer::not_checked(Topic::Budget, "No call that a guard ran counts towards a budget.")
                .ask_for("Ask the operator which servers have a budget, and their guards' keepers for their logs.")
        } else {
            let sentence = format!(
                "A guard kept its own count of {} with a budget or a rate, and it never came to more than the \
                 amount that the policy was shown.",
                counted(metered, "call")
            );
            Answer::yes(Topic::Budget, sentence).limit(
                "That a budget held across servers, or across agents' names: each guard counts only its own calls, \
                 under the name that the gateway gives. How large the budget is, only the policy says.",
            )
        };
        answer.json(json!({ "metered": metered, "understated": understated }))
    }

    fn over_budget(&self, metered: u64, understated: u64) -> Answer {
        let sentence = format!(
            "At {understated} of {} with a budget or a rate, a guard had counted more than the gateway stated. So \
             the policy was shown too small an amount, and the budget may have been passed.",
            counted(metered, "call")
        );
        let mut answer = Answer::no(Topic::Budget, sentence);
        for log in &self.sound {
            for call in log.understated.listed() {
                let call = call_in_words(log, call);
                answer = answer.fault(format!(
                    "{call}, and by then more was used than the gateway stated"
                ));
            }
            answer = answer.more_faults(log.understated.unlisted());
        }
        answer
    }
}

fn servers(log: &GuardFindings) -> String {
    some_of(&log.servers, log.servers.len() as u64)
}

fn guard_name(log: &GuardFindings) -> String {
    format!("Guard of {}", servers(log))
}

fn described(log: &GuardFindings) -> String {
    format!(
        "It ran {} from {} to {}, each within {} s of its receipt's time. Its fingerprint is {}.",
        counted(log.ran(), "call"),
        moment(log.began),
        moment(log.ended),
        log.max_age,
        log.guard
    )
}

fn call_in_words(log: &GuardFindings, call: &RanCall) -> String {
    format!(
        "call {} ran at {} (entry {} of the guard of {})",
        call.nullifier,
        moment(call.time),
        call.entry,
        servers(log)
    )
}

fn discrepancy_in_words(discrepancy: Discrepancy) -> &'static str {
    match discrepancy {
        Discrepancy::Absent => "with a receipt that the gateway signed, and is not in the ledger",
        Discrepancy::Replaced => {
            "with a receipt that the gateway signed, and the ledger has something else under its id"
        }
        Discrepancy::UnknownCard => {
            "under a card that the ledger does not have, and is not in the ledger"
        }
        Discrepancy::Unsigned => {
            "and is not in the ledger; but the gateway did not sign it, so the guard's log is what is wrong"
        }
        Discrepancy::RanAgain => {
            "and had run before, though the ledger has it once; guards of one server must share one state"
        }
    }
}

fn to_json(log: &GuardFindings) -> Value {
    json!({
        "guard": log.guard,
        "servers": log.servers,
        "entries": log.entries,
        "began": log.began,
        "ended": log.ended,
        "ran": log.ran(),
        "notInLedger": log.unrecorded.count(),
        "afterLedger": log.after_ledger,
        "unanswered": log.unanswered,
        "metered": log.metered,
        "understated": log.understated.count(),
    })
}
