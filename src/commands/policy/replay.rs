//! `zkmcp policy replay`.

use std::{
    collections::{BTreeSet, HashMap, VecDeque},
    path::PathBuf,
};

use clap::Args;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use zkmcp_directory::{
    Directory, OperatorError, approvers,
    config::Config,
    policy::{
        judge::{ClearVerdict, Judge, Judgement, Paths},
        sources::{Drafts, Sources},
    },
    words::counted,
};
use zkmcp_facts::{Context, Usage};
use zkmcp_ledger::{Filter, Listed, Reader};
use zkmcp_receipt::{Code, Opening, Outcome, Team};

use super::rejection::reject;
use crate::{
    commands::{
        exit::{Exit, answer},
        flags::{Format, Which, WorkspaceFlag},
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
    pub(super) workspace: WorkspaceFlag,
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
    team: Team,
    windows: HashMap<(String, Option<String>), Window>,
}

impl Draft<'_> {
    /// The groups of the agent and of its `signers`, the time zone and the usage are the draft's. The rest of the
    /// context is as it was.
    fn judge(
        &mut self,
        row: &Listed,
        Opening {
            call, mut context, ..
        }: Opening,
        signers: &BTreeSet<String>,
    ) -> Result<Judgement, OperatorError> {
        let Self {
            judge,
            config,
            team,
            windows,
        } = self;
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
        let panel = team.panel(&agent, judge.normalizer.approver_groups());
        if !signers.is_empty() {
            context.approved_by = panel.tally(signers).approved_by;
        }
        let context = Context {
            groups: config.groups(&agent),
            time: judge.normalizer.time(instant),
            usage,
            ..context
        };
        let mut disk = config.disk(&call.server)?;
        if let Some(effects) = &context.effects {
            disk = disk.in_workspace(effects.workspace.clone());
        }
        let paths = if !judge.can_reuse_effects(&call, &context) {
            Paths::Resolve(&disk)
        } else if row.outcome == Outcome::Allowed || context.effects.is_some() {
            Paths::Recorded(None)
        } else {
            Paths::Recorded(Some(&disk))
        };
        let judgement = judge.judge(&call, context, paths, &panel.pool(signers))?;
        for (usage, amount) in judge
            .adds(&call)
            .into_iter()
            .filter(|(_, amount)| *amount > 0 && judgement.verdict == ClearVerdict::Allow)
        {
            let Window(calls, total) = windows.entry(key(usage)).or_default();
            calls.push_back((instant.as_millisecond(), amount));
            *total += i128::from(amount);
        }
        Ok(judgement)
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Tally {
    replayed: u64,
    newly_refused: u64,
    newly_allowed: u64,
    pruned: u64,
    not_by_policy: u64,
    /// As text they are printed at once, and not kept.
    changes: Vec<Value>,
}

pub(super) fn run(directory: &Directory, config: &Config, arguments: ReplayFlags) -> Exit {
    let ReplayFlags {
        policy,
        facts,
        floor,
        fail_on_change,
        which,
        format,
        ..
    } = arguments;
    let reader = Reader::open(&config.ledger()?)?;
    let sources = Sources::read_drafts(
        directory,
        Drafts {
            facts,
            policy,
            floor,
        },
    )?;
    let replayed = sources.compile(config, |valid| {
        let draft = Draft {
            judge: Judge::from(&valid),
            config,
            team: approvers::read_all(directory)?,
            windows: HashMap::new(),
        };
        replay(draft, &reader, &which.into(), format)
    });
    let tally = match replayed {
        Ok(tally) => tally?,
        Err(remarks) => return reject(&remarks, format),
    };
    if format.json {
        say_json(&tally)?;
    } else {
        sum_up(&tally);
    }
    answer(!fail_on_change || tally.newly_refused + tally.newly_allowed == 0)
}

fn replay(
    mut draft: Draft,
    reader: &Reader,
    filter: &Filter,
    format: Format,
) -> Result<Tally, OperatorError> {
    let mut tally = Tally::default();
    reader.list(filter, |row| -> Result<(), OperatorError> {
        if row.outcome == Outcome::Approved {
            return Ok(());
        }
        let Some(opening) = reader.opening(row.nullifier)? else {
            tally.pruned += 1;
            return Ok(());
        };
        let forwarded = matches!(row.outcome, Outcome::Allowed | Outcome::Unenforced);
        let by_policy = matches!(
            row.code,
            Some(Code::Denied | Code::InvalidRequest | Code::ApprovalRequired)
        );
        // A prover that was down or a garbled message says nothing about any policy.
        if opening.call.is_quoted() || !(forwarded || by_policy) {
            tally.not_by_policy += 1;
            return Ok(());
        }
        let mut signers = BTreeSet::new();
        if !opening.warrants.is_empty() {
            let card = reader.card(row.nullifier)?;
            signers = opening.approvers(&card).map_err(OperatorError::wrong)?;
        }
        let Judgement {
            verdict,
            reason,
            summary,
            ..
        } = draft.judge(&row, opening, &signers)?;
        tally.replayed += 1;
        if forwarded == (verdict == ClearVerdict::Allow) {
            return Ok(());
        }
        if forwarded {
            tally.newly_refused += 1;
        } else {
            tally.newly_allowed += 1;
        }
        if format.json {
            tally
                .changes
                .push(json!({ "recorded": row, "verdict": verdict, "reason": reason }));
        } else {
            // An allowed call's reason is about its first check, which need not be the one that has changed.
            let why = if forwarded { reason } else { summary };
            say(format_args!(
                "{}\n  would be {}: {why}",
                ledger::in_words(&row),
                verdict.past()
            ));
        }
        Ok(())
    })?;
    Ok(tally)
}

fn sum_up(tally: &Tally) {
    let Tally {
        replayed,
        newly_refused,
        newly_allowed,
        pruned,
        not_by_policy,
        ..
    } = tally;
    say(format_args!(
        "Replayed {}: {newly_refused} that went through would be refused, \
         and {newly_allowed} that were refused would be allowed.",
        counted(replayed, "call")
    ));
    if pruned + not_by_policy > 0 {
        say(format_args!(
            "Not replayed: {pruned} whose openings are pruned, \
             and {not_by_policy} refused for another reason than the policy."
        ));
    }
}
