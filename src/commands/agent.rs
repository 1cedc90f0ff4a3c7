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
        #[arg(value_parser = agent_name)]
        name: String,
    },
    /// List the agents that have tokens
    List(Format),
    /// Revoke an agent's tokens; running gateways refuse them from the next request on
    Revoke {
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
    directory.existing(layout::CARD)?;
    let path = directory.file(layout::BEARERS);
    let _lock = (!matches!(command, AgentCommand::List(_))).then(|| directory.lock()).transpose()?;
    let mut file = Bearers::read(&path).map_err(OperatorError::wrong)?;
    let save = |file: &Bearers| files::write_json(&path, file, Readers::Owner);
    match command {
        AgentCommand::Add { name } => {
            let others = file.bearers.iter().filter(|bearer| bearer.agent == name).count();
            let token = file.add(&name).map_err(OperatorError::wrong)?;
            save(&file)?;
            say(token.as_str());
            note("zkmcp: this token is not shown again; the agent sends it as `Authorization: Bearer TOKEN`");
            if others > 0 {
                note(format_args!(
                    "zkmcp: `{}` has {} too, until `zkmcp agent revoke`",
                    Shown(&name),
                    counted(others, "older token")
                ));
            }
        }
        AgentCommand::List(format) => {
            let config = Config::load(directory)?;
            if format.json {
                let row = |bearer: &Bearer| json!({ "agent": bearer.agent, "id": id(bearer), "created": bearer.created, "groups": config.groups(&bearer.agent) });
                say_json(&file.bearers.iter().map(row).collect::<Vec<_>>())?;
                return Ok(0);
            }
            for bearer in &file.bearers {
                let groups = Vec::from_iter(config.groups(&bearer.agent)).join(", ");
                let groups = if groups.is_empty() { groups } else { format!("  in {}", Shown(&groups)) };
                say(format_args!("{}  {}  {}{groups}", id(bearer), bearer.created, Shown(&bearer.agent)));
            }
            if file.bearers.is_empty() {
                note("zkmcp: no agent has a token; `zkmcp agent add NAME` makes one");
            }
        }
        AgentCommand::Revoke { name, token } => {
            let is_meant = |bearer: &mut Bearer| {
                bearer.agent == name
                    && token.as_ref().is_none_or(|token| token.eq_ignore_ascii_case(&id(bearer)))
            };
            let revoked = file.bearers.extract_if(.., is_meant).count();
            if revoked == 0 {
                let hint = suggestion(
                    &name,
                    file.bearers.iter().map(|bearer| bearer.agent.as_str()).filter(|other| *other != name),
                );
                return Err(OperatorError::No(format!("`{}` has no such token{hint}", Shown(&name))));
            }
            save(&file)?;
            say(format_args!("Revoked {} of `{}`.", counted(revoked, "token"), Shown(&name)));
        }
    }
    Ok(0)
}
