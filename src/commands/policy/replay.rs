//! `zkmcp policy replay`.

use std::{
    collections::{HashMap, VecDeque},
    path::PathBuf,
};

use clap::Args;
use jiff::Timestamp;
use serde_json::json;
use zkmcp_directory::{
    Directory, OperatorError,
    config::Config,
    policy::{
        judge::{Judge, Judgement, Paths, Ruling},
        sources::Sources,
    },
    words::counted,
};
use zkmcp_facts::{Context, Usage};
use zkmcp_ledger::{Listed, Reader};
use zkmcp_receipt::{Code, Opening, Outcome};

use super::rejection::reject;
use crate::{
    commands::{
        exit::{Exit, answer},
        flags::{Format, Which},
        ledger,
    },
    terminal::output::{say, say_json},
};

#[derive(Args)]
pub(crate) struct ReplayFlags {
    /// The draft policy [default: the directory's policy.cedar]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The draft facts [default: the directory's facts.toml]
    #[arg(long, value_name = "FILE")]
    facts: Option<PathBuf>,
    /// The draft floor [default: the directory's floor.cedar, if there is one]
    #[arg(long, value_name = "FILE")]
    floor: Option<PathBuf>,
    /// Exit with 1 if any call would be treated differently
    #[arg(long)]
    fail_on_change: bool,
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    format: Format,
}

/// One usage of one agent, or of all: the millisecond and the amount of each call in it, and their total.
#[derive(Default)]
struct Window(VecDeque<(i64, i64)>, i128);

/// The draft, with the usage that it would have counted over the calls so far.
struct Draft<'a> {
    judge: Judge<'a>,
    config: &'a Config,
    windows: HashMap<(String, Option<String>), Window>,
}

impl Draft<'_> {
    /// The groups, the time zone and the usage are the draft's; the rest of the context is as it was.
    fn judge(
        &mut self,
        row: &Listed,
        Opening { call, context, .. }: Opening,
    ) -> Result<Judgement, OperatorError> {
        let Self { judge, config, windows } = self;
        let instant = Timestamp::from_second(context.time.unix).map_err(OperatorError::wrong)?;
        let agent = context.agent.clone();
        let key = |usage: &Usage| (usage.name.clone(), usage.per_agent.then(|| agent.clone()));
        let usage = judge.usage(&call, |usage| {
            let Window(calls, total) = windows.entry(key(usage)).or_default();
            let since = judge.normalizer.window_start(usage, instant);
            while let Some((_, amount)) = calls.pop_front_if(|(time, _)| *time < since) {
                *total -= i128::from(amount);
            }
            Ok(i64::try_from(*total).unwrap_or(i64::MAX))
        })?;
        let context =
            Context { groups: config.groups(&agent), time: judge.normalizer.time(instant), usage, ..context };
        let disk = (row.outcome != Outcome::Allowed).then(|| config.disk(&call.server)).transpose()?;
        let judgement = judge.judge(&call, context, Paths::Recorded(disk.as_ref()))?;
        for (usage, amount) in judge
            .adds(&call)
            .into_iter()
            .filter(|(_, amount)| *amount > 0 && judgement.verdict == Ruling::Allow)
        {
            let Window(calls, total) = windows.entry(key(usage)).or_default();
            calls.push_back((instant.as_millisecond(), amount));
            *total += i128::from(amount);
        }
        Ok(judgement)
    }
}

pub(super) fn run(directory: &Directory, config: &Config, arguments: ReplayFlags) -> Exit {
    let ReplayFlags { policy, facts, floor, fail_on_change, which, format } = arguments;
    let reader = Reader::open(&config.ledger()?)?;
    let filter = which.into();
    Sources::read_drafts(directory, [facts, policy, floor])?.compile(config, |valid| {
        let mut draft = Draft { judge: Judge::from(&valid), config, windows: HashMap::new() };
        let mut changes = Vec::new();
        let [mut replayed, mut newly_refused, mut newly_allowed, mut pruned, mut not_by_policy] = [0u64; 5];
        reader.list(&filter, |row| {
            let forwarded = matches!(row.outcome, Outcome::Allowed | Outcome::Unenforced);
            let by_policy = matches!(row.code, Some(Code::Denied | Code::InvalidRequest | Code::ApprovalRequired));
            match reader.opening(row.nullifier)? {
                _ if row.outcome == Outcome::Approved => {}
                None => pruned += 1,
                // A prover that was down or a garbled message says nothing about any policy.
                Some(opening) if opening.call.is_quoted() || !(forwarded || by_policy) => not_by_policy += 1,
                Some(opening) => {
                    let Judgement { verdict, reason, .. } = draft.judge(&row, opening)?;
                    replayed += 1;
                    if forwarded != (verdict == Ruling::Allow) {
                        *if forwarded { &mut newly_refused } else { &mut newly_allowed } += 1;
                        match format.json {
                            true => changes.push(json!({ "recorded": row, "verdict": verdict, "reason": reason })),
                            false => say(format_args!("{}\n  would be {}: {reason}", ledger::in_words(&row), verdict.past())),
                        }
                    }
                }
            }
            Ok::<_, OperatorError>(())
        })?;
        let passes = !fail_on_change || newly_refused + newly_allowed == 0;
        if format.json {
            say_json(&json!({
                "replayed": replayed, "newlyRefused": newly_refused, "newlyAllowed": newly_allowed,
                "pruned": pruned, "notByPolicy": not_by_policy, "changes": changes,
            }))?;
            return answer(passes);
        }
        say(format_args!(
            "Replayed {}: {newly_refused} that went through would be refused, and {newly_allowed} that were refused would be allowed.",
            counted(replayed, "call")
        ));
        if pruned + not_by_policy > 0 {
            say(format_args!(
                "Not replayed: {pruned} whose openings are pruned, and {not_by_policy} refused for another reason than the policy."
            ));
        }
        answer(passes)
    }).unwrap_or_else(|remarks| reject(&remarks, format))
}
