//! `zkmcp agent`: the bearer tokens that `serve` takes.

use clap::Subcommand;
use serde_json::json;
use zkmcp_directory::{
    Directory, OperatorError,
    config::Config,
    files::{self, Readers},
    layout,
    words::counted,
};
use zkmcp_facts::{Shown, suggestion};
use zkmcp_gateway::{Bearer, Bearers};

use crate::{
    commands::{exit::Exit, flags::Format, values::agent_name},
    terminal::output::{note, say, say_json},
};

#[derive(Subcommand)]
pub(crate) enum AgentCommand {
    /// Make a bearer token for an agent, and print it, once; its other tokens stay valid
    Add {
        /// The agent, as a policy names it
        #[arg(value_parser = agent_name)]
        name: String,
    },
    /// List the agents that have tokens
    List(Format),
    /// Revoke an agent's tokens; running gateways refuse them from the next request on
    Revoke {
        /// The agent
        name: String,
        /// Only the token with this id, as `agent list` shows it
        #[arg(long, value_name = "ID")]
        token: Option<String>,
    },
}

/// It tells nothing of the token.
fn id(bearer: &Bearer) -> String {
    bearer.digest.to_string().chars().skip(2).take(12).collect()
}

pub(crate) fn run(directory: &Directory, command: AgentCommand) -> Exit {
    directory.check_has_own_card()?;
    match command {
        AgentCommand::Add { name } => add(directory, &name)?,
        AgentCommand::List(format) => list(directory, format)?,
        AgentCommand::Revoke { name, token } => revoke(directory, &name, token.as_deref())?,
    }
    Ok(0)
}

fn read(directory: &Directory) -> Result<Bearers, OperatorError> {
    Bearers::read(&directory.file(layout::BEARERS)).map_err(OperatorError::wrong)
}

fn save(directory: &Directory, file: &Bearers) -> Result<(), OperatorError> {
    files::write_json(&directory.file(layout::BEARERS), file, Readers::Owner)
}

fn add(directory: &Directory, name: &str) -> Result<(), OperatorError> {
    let _lock = directory.lock()?;
    let mut file = read(directory)?;
    let others = file
        .bearers
        .iter()
        .filter(|bearer| bearer.agent == name)
        .count();
    let token = file.add(name).map_err(OperatorError::wrong)?;
    save(directory, &file)?;
    say(token.as_str());
    note(
        "zkmcp: this token is not shown again; the agent sends it as `Authorization: Bearer TOKEN`",
    );
    if others > 0 {
        let older = counted(others, "older token");
        note(format_args!(
            "zkmcp: `{}` has {older} too, until `zkmcp agent revoke`",
            Shown(name)
        ));
    }
    Ok(())
}

fn list(directory: &Directory, format: Format) -> Result<(), OperatorError> {
    let bearers = read(directory)?.bearers;
    let config = Config::load(directory)?;
    if format.json {
        let row = |bearer: &Bearer| {
            json!({
                "agent": bearer.agent,
                "id": id(bearer),
                "created": bearer.created,
                "groups": config.groups(&bearer.agent),
            })
        };
        return Ok(say_json(&bearers.iter().map(row).collect::<Vec<_>>())?);
    }
    for bearer in &bearers {
        let groups = Vec::from_iter(config.groups(&bearer.agent)).join(", ");
        let groups = if groups.is_empty() {
            groups
        } else {
            format!("  in {}", Shown(&groups))
        };
        say(format_args!(
            "{}  {}  {}{groups}",
            id(bearer),
            bearer.created,
            Shown(&bearer.agent)
        ));
    }
    if bearers.is_empty() {
        note("zkmcp: no agent has a token; `zkmcp agent add NAME` makes one");
    }
    Ok(())
}

fn revoke(directory: &Directory, name: &str, token: Option<&str>) -> Result<(), OperatorError> {
    let _lock = directory.lock()?;
    let mut file = read(directory)?;
    let is_meant = |bearer: &mut Bearer| {
        bearer.agent == name && token.is_none_or(|token| token.eq_ignore_ascii_case(&id(bearer)))
    };
    let revoked = file.bearers.extract_if(.., is_meant).count();
    if revoked == 0 {
        let agents = file.bearers.iter().map(|bearer| bearer.agent.as_str());
        let hint = suggestion(name, agents.filter(|other| *other != name));
        return Err(OperatorError::No(format!(
            "`{}` has no such token{hint}",
            Shown(name)
        )));
    }
    save(directory, &file)?;
    say(format_args!(
        "Revoked {} of `{}`.",
        counted(revoked, "token"),
        Shown(name)
    ));
    Ok(())
}
