//! `zkmcp policy learn`.

use clap::Args;
use zkmcp_directory::{
    Directory, OperatorError,
    config::Config,
    layout,
    policy::{judge::Judge, sources::Sources},
    words::counted,
};
use zkmcp_facts::{Context, Tally};
use zkmcp_ledger::{Filter, Listed, Reader};
use zkmcp_policy::{Draft, Fate, Learner, Scope};
use zkmcp_receipt::{Code, Opening, Outcome};

use super::rejection::reject;
use crate::{
    commands::{
        exit::Exit,
        flags::{Format, Which},
    },
    terminal::output::{note, say},
};

#[derive(Args)]
pub(crate) struct LearnFlags {
    /// Draft only what the present policy does not allow, to add to it
    #[arg(long)]
    missing: bool,
    /// Learn also from calls that were refused, or that needed a person
    #[arg(long)]
    stopped: bool,
    #[command(flatten)]
    which: Which,
}

/// The recorded calls that the learner was not shown.
#[derive(Default)]
struct Skipped {
    pruned: u64,
    /// Today's `facts.toml` does not declare them, or cannot read them.
    unreadable: u64,
}

struct Lesson<'a> {
    judge: &'a Judge<'a>,
    config: &'a Config,
    learner: Learner<'a>,
    takes_stopped: bool,
    skipped: Skipped,
}

pub(super) fn run(directory: &Directory, config: &Config, flags: LearnFlags) -> Exit {
    let reader = Reader::if_any(&config.ledger()?)?.ok_or_else(nothing_recorded)?;
    let filter = Filter::from(flags.which);
    let scope = if flags.missing {
        Scope::Missing
    } else {
        Scope::Everything
    };
    let learned = Sources::read(directory)?.compile(config, |valid| {
        let judge = Judge::from(&valid);
        let mut lesson = Lesson {
            judge: &judge,
            config,
            learner: Learner::new(judge.normalizer, judge.policy, judge.floor, scope),
            takes_stopped: flags.stopped,
            skipped: Skipped::default(),
        };
        reader.list(&filter, |row| lesson.take(&reader, &row))?;
        let draft = match filter.agent {
            Some(_) => lesson.learner.draft_for_its_agents(),
            None => lesson.learner.draft(),
        };
        report(directory, &draft, &lesson.skipped, scope)
    });
    learned.unwrap_or_else(|remarks| reject(&remarks, Format { json: false }))
}

impl Lesson<'_> {
    fn take(&mut self, reader: &Reader, row: &Listed) -> Result<(), OperatorError> {
        let ran = matches!(row.outcome, Outcome::Allowed | Outcome::Unenforced);
        let by_policy = matches!(row.code, Some(Code::Denied | Code::ApprovalRequired));
        if !ran && !by_policy {
            return Ok(());
        }
        let Some(Opening { call, context, .. }) = reader.opening(row.nullifier)? else {
            self.skipped.pruned += 1;
            return Ok(());
        };
        let needed_a_person = context.approvals > 0 || context.prompted;
        let fate = if self.takes_stopped || ran && !needed_a_person {
            Fate::Ran
        } else {
            Fate::Stopped
        };
        // A call that only a budget stopped lacks no rule.
        let context = Context {
            groups: self.config.groups(&context.agent),
            usage: self.judge.usage(&call, |_| Ok(0))?,
            prompted: false,
            ..context.with(&Tally::default())
        };
        let reading = self.judge.normalizer.read(&call).ok().flatten();
        let Some(checks) = reading.and_then(|reading| reading.checks(&context).ok()) else {
            self.skipped.unreadable += 1;
            return Ok(());
        };
        self.learner
            .observe(&checks, fate)
            .map_err(OperatorError::wrong)
    }
}

fn nothing_recorded() -> OperatorError {
    OperatorError::No(
        "there is no recorded call to learn from; work as usual in `warn` mode first".into(),
    )
}

fn report(directory: &Directory, draft: &Draft, skipped: &Skipped, scope: Scope) -> Exit {
    let Skipped { pruned, unreadable } = skipped;
    if pruned + unreadable > 0 {
        note(format_args!(
            "Not read: {pruned} whose openings are pruned, and {unreadable} that facts.toml does not \
             declare or cannot read. `zkmcp policy replay` lists the latter."
        ));
    }
    if draft.calls == 0 {
        return Err(nothing_recorded());
    }
    say(draft);
    note(format_args!(
        "Drafted {} from {}, and left {} for you to decide.",
        counted(draft.rules(), "rule"),
        counted(draft.calls, "call"),
        draft.doubted()
    ));
    let policy = directory.file(layout::POLICY);
    let policy = policy.display();
    match scope {
        Scope::Everything => note(format_args!(
            "Next: read the draft, and put it in place of the permits in {policy}. Keep your forbids. \
             Then run `zkmcp policy replay`."
        )),
        Scope::Missing => note(format_args!(
            "The present policy allows {} of them.\n\
             Next: read the draft, and add it to {policy}. Then run `zkmcp policy replay`.",
            draft.allowed_already
        )),
    }
    Ok(0)
}
