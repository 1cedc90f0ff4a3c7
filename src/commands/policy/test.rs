//! `zkmcp policy test`, and `policy.tests.toml`.

use std::collections::{BTreeMap, BTreeSet};

use clap::Args;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{json, value::to_raw_value};
use zkmcp_directory::{
    At, Directory, FirstVersion, OperatorError, approvers,
    config::{Config, parse_toml},
    files::MAX_SMALL_FILE,
    layout,
    policy::{
        claims::{KeptClaim, Standing, kept_claims, weigh_kept},
        judge::{ClearVerdict, Judge, Judgement, Paths},
        sources::{SourceFile, Sources},
    },
};
use zkmcp_facts::{Call, Context, Method, Pool, Shown, Tally, Usage, parse_decimal, suggestion};
use zkmcp_receipt::MAX_APPROVALS;

use super::rejection::reject;
use crate::{
    commands::{
        exit::{Exit, answer},
        flags::{Format, WorkspaceFlag},
    },
    terminal::output::{say, say_json},
};

#[derive(Args)]
pub(crate) struct TestFlags {
    #[command(flatten)]
    pub(super) workspace: WorkspaceFlag,
    #[command(flatten)]
    pub(super) format: Format,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Tests {
    #[serde(rename = "version")]
    _version: FirstVersion,
    test: Vec<Test>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Test {
    name: Option<String>,
    server: String,
    tool: Option<String>,
    prompt: Option<String>,
    resource: Option<String>,
    #[serde(default)]
    arguments: toml::Table,
    agent: Option<String>,
    groups: Option<BTreeSet<String>>,
    approvals: Option<u32>,
    /// How many people of each group have approved.
    #[serde(default)]
    approved_by: BTreeMap<String, u32>,
    /// Who has approved, in place of those numbers.
    approvers: Option<Vec<String>>,
    /// What was spent before this call.
    #[serde(default)]
    usage: toml::Table,
    #[serde(default)]
    tainted: bool,
    #[serde(default)]
    prompted: bool,
    time: Option<toml::Value>,
    expect: ClearVerdict,
}

pub(super) fn run(directory: &Directory, config: &Config, format: Format) -> Exit {
    let file = SourceFile::read(directory.existing(layout::TESTS)?, MAX_SMALL_FILE)?;
    let tests = parse_toml::<Tests>(&file.path, &file.text)?.test;
    let claims = kept_claims(directory)?;
    let sources = Sources::read(directory)?;
    sources
        .compile(config, |valid| {
            let mut results = Vec::new();
            let mut failed = 0;
            for (test, number) in tests.iter().zip(1..) {
                let name = test.name.clone().unwrap_or_else(|| format!("test {number}"));
                let judgement = test
                    .judge(&Judge::from(&valid), config)
                    .map_err(|failure| format!("{}: {}", Shown(&name), failure.message()))
                    .at(&file.path)?;
                let passed = judgement.verdict == test.expect;
                failed += usize::from(!passed);
                if format.json {
                    results.push(
                        json!({ "name": name, "passed": passed, "expected": test.expect, "got": judgement }),
                    );
                } else if passed {
                    say(format_args!("ok      {}", Shown(&name)));
                } else {
                    let got = judgement.verdict.past();
                    let expected = test.expect.past();
                    say(format_args!(
                        "FAILED  {}: it is {got}, not {expected}: {}",
                        Shown(&name),
                        judgement.reason
                    ));
                }
            }
            let weigh = |claim| weigh_kept(claim, &sources.policy, &valid);
            let claims: Vec<_> = claims.iter().map(weigh).collect();
            failed += claims.iter().filter(|kept| !kept.standing.holds()).count();
            if !format.json {
                claims.iter().for_each(say_how_it_stands);
            }
            let passed = tests.len() + claims.len() - failed;
            if format.json {
                say_json(&json!({
                    "ok": failed == 0,
                    "passed": passed,
                    "failed": failed,
                    "tests": results,
                    "claims": claims,
                }))?;
            } else if tests.is_empty() && claims.is_empty() {
                say(format_args!("{} has no [[test]] yet", file.path.display()));
            } else {
                say(format_args!("{passed} passed, {failed} failed"));
            }
            answer(failed == 0)
        })
        .unwrap_or_else(|remarks| reject(&remarks, format))
}

fn say_how_it_stands(claim: &KeptClaim) {
    let (result, how) = match claim.standing {
        Standing::Attestable => ("ok    ", "holds, and can be attested"),
        Standing::BeyondTheMethod => ("ok    ", "holds, but cannot be attested"),
        Standing::False => ("FAILED", "is false"),
        Standing::Undecided => ("FAILED", "may be false"),
        Standing::Invalid => ("FAILED", "has errors"),
    };
    say(format_args!(
        "{result}  the claim {} {how}",
        Shown(&claim.file)
    ));
    claim.remarks.iter().for_each(say);
}

/// A text that starts with this has the workspace's path there, so that a test serves every checkout.
const WORKSPACE_MARK: &str = "{workspace}";

fn fill_in_workspace(value: &mut toml::Value, root: Option<&str>) -> Result<(), OperatorError> {
    match value {
        toml::Value::String(text) if text.starts_with(WORKSPACE_MARK) => {
            let none = "there is no workspace here; run this in a project, or give --workspace";
            let root = root.ok_or_else(|| OperatorError::wrong(none))?;
            text.replace_range(..WORKSPACE_MARK.len(), root);
        }
        toml::Value::Array(items) => {
            for item in items {
                fill_in_workspace(item, root)?;
            }
        }
        toml::Value::Table(table) => {
            for (_, item) in table.iter_mut() {
                fill_in_workspace(item, root)?;
            }
        }
        _ => {}
    }
    Ok(())
}

impl Test {
    fn judge(&self, judge: &Judge, config: &Config) -> Result<Judgement, OperatorError> {
        let (method, name) = match (&self.tool, &self.prompt, &self.resource) {
            (Some(tool), None, None) => (Method::CallTool, tool),
            (None, Some(prompt), None) => (Method::GetPrompt, prompt),
            (None, None, Some(uri)) => (Method::ReadResource, uri),
            _ => {
                return Err(OperatorError::wrong(
                    "a test names one `tool`, `prompt` or `resource`",
                ));
            }
        };
        // Every call to a misspelt server is denied, so a test that expects a denial would pass.
        if judge
            .normalizer
            .servers()
            .all(|server| server != self.server)
        {
            let hint = suggestion(&self.server, judge.normalizer.servers());
            return Err(OperatorError::Wrong(format!(
                "facts.toml declares no server `{}`{hint}",
                Shown(&self.server)
            )));
        }
        let instant = self.time.as_ref().map(|time| {
            time.as_str()
                .map_or_else(|| time.to_string(), str::to_owned)
                .parse::<Timestamp>()
        });
        let instant = instant.transpose().map_err(|_| {
            OperatorError::wrong(
                "`time` needs a date, a time and an offset, as in 2026-12-25T09:00:00Z",
            )
        })?;
        let agent = self.agent.as_deref().unwrap_or("default");
        let groups = self.groups.clone().unwrap_or_else(|| config.groups(agent));
        judge
            .normalizer
            .check_groups(agent, &groups)
            .map_err(OperatorError::Wrong)?;
        let disk = config.disk(&self.server)?;
        let mut arguments = toml::Value::from(self.arguments.clone());
        fill_in_workspace(&mut arguments, disk.workspace().root())?;
        let call = Call {
            server: self.server.clone(),
            method,
            name: name.clone(),
            arguments: to_raw_value(&arguments).map_err(OperatorError::wrong)?,
        };
        if let Some(name) = self
            .usage
            .keys()
            .find(|name| judge.normalizer.usage(name).is_none())
        {
            let hint = suggestion(
                name,
                judge
                    .normalizer
                    .usages()
                    .iter()
                    .map(|usage| usage.name.as_str()),
            );
            return Err(OperatorError::Wrong(format!(
                "facts.toml declares no usage `{}`{hint}",
                Shown(name)
            )));
        }
        let (tally, pool) = self.approvals(judge, config, agent)?;
        let context = Context {
            approvals: tally.approvals,
            approved_by: tally.approved_by,
            usage: judge.usage(&call, |usage| self.spent(usage))?,
            tainted: self.tainted,
            prompted: self.prompted,
            ..Context::new(
                agent,
                groups,
                judge
                    .normalizer
                    .time(instant.unwrap_or_else(Timestamp::now)),
            )
        };
        judge.judge(&call, context, Paths::Resolve(&disk), &pool)
    }

    /// The approvals that the call has, and who could add theirs. Unless a test names its approvers it is about the
    /// policy alone, and every group is taken to have enough people.
    fn approvals(
        &self,
        judge: &Judge,
        config: &Config,
        agent: &str,
    ) -> Result<(Tally, Pool), OperatorError> {
        let declared = judge.normalizer.approver_groups();
        if let Some(names) = &self.approvers {
            if self.approvals.is_some() || !self.approved_by.is_empty() {
                return Err(OperatorError::wrong(
                    "`approvers` stands in place of `approvals` and `approved_by`",
                ));
            }
            let team = approvers::read_all(&config.directory)?;
            let named = approvers::find_each(&team, names)?;
            let panel = team.panel(agent, declared);
            return Ok((panel.tally(&named), panel.pool(&named)));
        }
        if let Some(group) = self
            .approved_by
            .keys()
            .find(|group| !declared.contains(group))
        {
            let hint = suggestion(group, declared.iter().map(String::as_str));
            return Err(OperatorError::Wrong(format!(
                "`{}` is not among the `approver_groups` of facts.toml{hint}",
                Shown(group)
            )));
        }
        let mut approved_by = self.approved_by.clone();
        approved_by.retain(|_, count| *count > 0);
        let in_all = approved_by.values().copied().fold(0, u32::saturating_add);
        let tally = Tally {
            approvals: self.approvals.unwrap_or(in_all),
            approved_by,
        };
        let kinds = declared.iter().map(|group| BTreeSet::from([group.clone()]));
        let kinds = kinds.chain([BTreeSet::new()]);
        let people = kinds.flat_map(|groups| vec![groups; MAX_APPROVALS as usize]);
        Ok((tally, Pool::new(MAX_APPROVALS, people)))
    }

    fn spent(&self, usage: &Usage) -> Result<i64, OperatorError> {
        let Some(given) = self.usage.get(&usage.name) else {
            return Ok(0);
        };
        let text = given
            .as_str()
            .map_or_else(|| given.to_string(), str::to_owned);
        let amount = if usage.decimal {
            parse_decimal(&text).ok()
        } else {
            text.parse().ok()
        };
        amount.filter(|amount| *amount >= 0).ok_or_else(|| {
            OperatorError::Wrong(format!(
                "`{}` is not an amount of the usage `{}`",
                Shown(&text),
                usage.name
            ))
        })
    }
}
