//! `zkmcp policy explain`.

use clap::Args;
use serde_json::{json, value::RawValue};
use zkmcp_directory::{
    Directory, OperatorError, approvers,
    config::Config,
    policy::{
        Role, grounds_of,
        judge::{ClearVerdict, Judge, Judgement, Paths},
        sources::Sources,
    },
    words::{UNKNOWN_AGENT, facts_in_words},
};
use zkmcp_facts::{Call, Context, Method, Shown};
use zkmcp_gate::{Clock, is_over, meter};
use zkmcp_ledger::Reader;

use super::rejection::reject;
use crate::{
    commands::{
        exit::{Exit, answer},
        flags::{Format, WorkspaceFlag},
    },
    terminal::output::{note, say, say_json},
};

#[derive(Args)]
pub(crate) struct ExplainFlags {
    /// A recorded decision, explained by the policy that was in force
    #[arg(conflicts_with_all = ["server", "tool", "arguments", "agent", "approvals", "approvers", "tainted"], required_unless_present = "server")]
    decision_id: Option<String>,
    /// The server of a call to try against the sources as they stand
    #[arg(long, value_name = "NAME", requires = "tool")]
    server: Option<String>,
    /// The tool that it calls
    #[arg(long, requires = "server")]
    tool: Option<String>,
    /// Its arguments
    #[arg(long, value_name = "JSON", default_value = "{}")]
    arguments: String,
    /// The agent that makes it
    #[arg(long, value_name = "NAME", default_value = "default")]
    agent: String,
    /// How many people have approved it
    #[arg(long, value_name = "N", default_value_t = 0)]
    approvals: u32,
    /// An approver who has approved it, in place of --approvals; may be repeated
    #[arg(long = "approver", value_name = "NAME", conflicts_with = "approvals")]
    approvers: Vec<String>,
    /// Take the agent to have read untrusted content [default: as the ledger has it]
    #[arg(long)]
    tainted: bool,
    #[command(flatten)]
    pub(super) workspace: WorkspaceFlag,
    #[command(flatten)]
    format: Format,
}

pub(super) fn run(directory: &Directory, config: &Config, arguments: &ExplainFlags) -> Exit {
    let (Some(server), Some(tool)) = (&arguments.server, &arguments.tool) else {
        return recorded(
            config,
            arguments.decision_id.as_deref().unwrap_or_default(),
            arguments.format,
        );
    };
    let given = RawValue::from_string(arguments.arguments.clone())
        .map_err(|error| OperatorError::Wrong(format!("--arguments is not JSON: {error}")))?;
    let call = Call {
        server: server.clone(),
        method: Method::CallTool,
        name: tool.clone(),
        arguments: given,
    };
    Sources::read(directory)?
        .compile(config, |valid| {
            let judge = Judge::from(&valid);
            let agent = &arguments.agent;
            let now = Clock::system().now();
            let reader = Reader::if_any(&config.ledger()?)?;
            let spent = |usage: &_| match &reader {
                Some(reader) => Ok(reader.spent(&meter(judge.normalizer, usage, agent, now))?),
                None => Ok(0),
            };
            let taints = match &reader {
                Some(reader) => reader.taints(agent)?,
                None => Vec::new(),
            };
            let team = approvers::read_all(directory)?;
            let named = approvers::find_each(&team, &arguments.approvers)?;
            let panel = team.panel(agent, judge.normalizer.approver_groups());
            let signed = panel.tally(&named);
            let context = Context {
                approvals: arguments.approvals.max(signed.approvals),
                approved_by: signed.approved_by,
                usage: judge.usage(&call, spent)?,
                tainted: arguments.tainted
                    || taints.iter().any(|taint| !is_over(taint, now.as_second())),
                ..Context::new(agent, config.groups(agent), judge.normalizer.time(now))
            };
            let disk = config.disk(server)?;
            let judgement =
                judge.judge(&call, context, Paths::Resolve(&disk), &panel.pool(&named))?;
            if arguments.format.json {
                say_json(&judgement)?;
            } else {
                say(format_args!(
                    "By the sources as they stand, this call is {}",
                    in_words(&judgement)
                ));
            }
            let has_groups = !judge.normalizer.approver_groups().is_empty();
            if judgement.verdict == ClearVerdict::Hold && has_groups && !panel.knows_the_agent() {
                note(format_args!("zkmcp: {UNKNOWN_AGENT}"));
            }
            answer(judgement.verdict == ClearVerdict::Allow)
        })
        .unwrap_or_else(|remarks| reject(&remarks, arguments.format))
}

fn recorded(config: &Config, id: &str, format: Format) -> Exit {
    let reader = Reader::open(&config.ledger()?)?;
    let nullifier = reader.find(id)?;
    let pruned =
        || OperatorError::wrong("that decision's opening has been pruned, so its facts are gone");
    let listed = reader.listed(nullifier)?;
    let listed = listed
        .filter(|row| row.agent.is_some())
        .ok_or_else(pruned)?;
    let grounds = grounds_of(config, &reader, nullifier)?;
    let Some(judgement) = &grounds.judgement else {
        return Err(OperatorError::Wrong(grounds.summary));
    };
    if format.json {
        say_json(&json!({
            "recorded": listed,
            "verdict": judgement.verdict,
            "reason": judgement.reason,
            "why": grounds.summary,
            "rules": grounds.rules,
            "checks": judgement.checks,
        }))?;
    } else {
        say(format_args!(
            "Recorded: {}",
            crate::commands::ledger::in_words(&listed)
        ));
        if grounds.summary != judgement.summary {
            say(format_args!("Why: {}", grounds.summary));
        }
        say(format_args!(
            "By the policy of card {}, it is {}",
            listed.card_serial,
            in_words(judgement)
        ));
    }
    answer(judgement.verdict == ClearVerdict::Allow)
}

fn in_words(judgement: &Judgement) -> String {
    let checks = judgement.checks.iter().zip(1..).map(|(check, number)| {
        format!(
            "\n  check {number}: {}: {}",
            facts_in_words(&check.facts),
            check.reason
        )
    });
    let details: String = if judgement.checks.len() > 1 {
        checks.collect()
    } else {
        String::new()
    };
    let missed = judgement
        .rules
        .iter()
        .filter(|rule| rule.role != Role::Allows);
    let told: String = missed
        .filter_map(|rule| rule.reason.as_deref())
        .map(|reason| format!("\n  the agent is told: \"{}\"", Shown(reason)))
        .collect();
    format!(
        "{}: {}{told}{details}",
        judgement.verdict.past(),
        judgement.reason
    )
}
