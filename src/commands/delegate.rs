//! `zkmcp delegate`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use jiff::SignedDuration;
use zkmcp_directory::{
    Directory, OperatorError,
    config::Config,
    delegations::{self, Bounds, ListedToken, Revoked, TokenName},
    files::{self, Readers},
};
use zkmcp_facts::Shown;
use zkmcp_gate::{DelegationToken, check_scope, names_effects};

use crate::{
    commands::{
        exit::Exit,
        flags::Format,
        values::{A_YEAR, agent_name, lifetime, server_name},
    },
    terminal::output::{note, say, say_json},
};

#[derive(Args)]
#[command(subcommand_negates_reqs = true)]
pub(crate) struct DelegateFlags {
    #[command(subcommand)]
    command: Option<DelegateCommand>,
    /// The agent that may use it [default, with a scope of effects: default]
    #[arg(long, value_name = "NAME", value_parser = agent_name, required_unless_present_all = ["scope", "ttl"], requires_all = ["scope", "ttl"])]
    agent: Option<String>,
    #[command(flatten)]
    bounds: BoundsFlags,
}

#[derive(Args)]
pub(crate) struct BoundsFlags {
    /// What it covers: `resolve` covers `resolve` and `resolve.entity`, `effects/read` covers calls that only read, and `*` covers all
    #[arg(long, value_name = "SCOPE,..", value_delimiter = ',', value_parser = |text: &str| check_scope(text.trim()))]
    scope: Vec<String>,
    /// How long it lasts, such as 2h
    #[arg(long, value_name = "DURATION", value_parser = lifetime::<A_YEAR>)]
    ttl: Option<SignedDuration>,
    /// The servers that it covers [default: all]
    #[arg(long, value_name = "NAME,..", value_delimiter = ',', value_parser = |text: &str| server_name(text.trim()))]
    server: Vec<String>,
    /// Where to write it [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl BoundsFlags {
    fn has_effects(&self) -> bool {
        self.scope.iter().any(|scope| names_effects(scope))
    }

    fn bounds(&self) -> Bounds {
        Bounds {
            scopes: self.scope.clone(),
            servers: self.server.clone(),
            lifetime: self.ttl,
        }
    }
}

#[derive(Subcommand)]
pub(crate) enum DelegateCommand {
    /// Write a token that covers less than another; this needs no key and no directory
    Narrow {
        /// The token
        file: PathBuf,
        #[command(flatten)]
        bounds: BoundsFlags,
    },
    /// List the tokens that were made here and have not expired
    List(Format),
    /// Revoke a token, and all that were narrowed from it
    Revoke {
        /// Its id, or the first digits of one that `delegate list` shows
        #[arg(required_unless_present = "token_file", conflicts_with = "token_file")]
        id: Option<String>,
        /// The token itself, in place of its id
        #[arg(long, value_name = "FILE")]
        token_file: Option<PathBuf>,
    },
}

pub(crate) fn run(
    directory: &Directory,
    DelegateFlags {
        command,
        agent,
        bounds,
    }: DelegateFlags,
) -> Exit {
    match (command, agent) {
        (None, Some(agent)) => issue(directory, &agent, &bounds),
        (None, None) if bounds.has_effects() => issue(directory, "default", &bounds),
        (None, None) => Err(OperatorError::wrong("give --agent")),
        (Some(_), Some(_)) => Err(OperatorError::wrong("--agent is only for a new token")),
        (Some(DelegateCommand::Narrow { file, bounds }), _) => narrow(&file, &bounds),
        (Some(DelegateCommand::List(format)), _) => list(directory, format.json),
        (Some(DelegateCommand::Revoke { id, token_file }), _) => {
            revoke(directory, &id.unwrap_or_default(), token_file.as_deref())
        }
    }?;
    Ok(0)
}

fn hand_out(token: &DelegationToken, out: Option<&Path>) -> Result<(), OperatorError> {
    match out {
        Some(path) => files::write(
            path,
            zeroize::Zeroizing::new(format!("{}\n", token.expose())).as_bytes(),
            Readers::Owner,
        )?,
        None => say(token.expose()),
    }
    note(format_args!(
        "zkmcp: the token's id, to revoke it by, is {}",
        token.id().map_err(OperatorError::Wrong)?
    ));
    Ok(())
}

fn issue(directory: &Directory, agent: &str, flags: &BoundsFlags) -> Result<(), OperatorError> {
    directory.check_has_own_card()?;
    let config = Config::load(directory)?;
    // A client's own tools have no way to show a token.
    let standing = flags.has_effects() && flags.out.is_none();
    let token = delegations::issue(&config, agent, flags.bounds(), standing)?;
    if standing {
        note(format_args!(
            "zkmcp: in strict mode, this confines each call of `{}` that needs no token, until it expires or is revoked",
            Shown(agent)
        ));
    } else if !config
        .agents
        .get(agent)
        .is_some_and(|own| own.needs_delegation)
    {
        note(format_args!(
            "zkmcp: `{}` can call without a token until its [agents] table has `needs_delegation = true`",
            Shown(agent)
        ));
    }
    hand_out(&token, flags.out.as_deref())
}

fn narrow(path: &Path, flags: &BoundsFlags) -> Result<(), OperatorError> {
    if flags.scope.is_empty() && flags.server.is_empty() && flags.ttl.is_none() {
        return Err(OperatorError::wrong("give --scope, --server or --ttl"));
    }
    let token = delegations::narrow(path, flags.bounds())?;
    hand_out(&token, flags.out.as_deref())
}

fn list(directory: &Directory, json: bool) -> Result<(), OperatorError> {
    let tokens = delegations::list(directory)?;
    if json {
        return Ok(say_json(&tokens)?);
    }
    if tokens.is_empty() {
        note("No token is in force.");
    }
    for ListedToken { issued, revoked } in tokens {
        let on = if issued.servers.is_empty() {
            String::new()
        } else {
            format!(" on {}", issued.servers.join(","))
        };
        let state = match (revoked, issued.standing) {
            (true, _) => "  revoked",
            (false, true) => "  standing",
            (false, false) => "",
        };
        say(format_args!(
            "{}  until {}  {}  {}{on}{state}",
            issued.id,
            issued.expires,
            Shown(&issued.agent),
            issued.scopes.join(",")
        ));
    }
    Ok(())
}

fn revoke(directory: &Directory, id: &str, token_file: Option<&Path>) -> Result<(), OperatorError> {
    let name = token_file.map_or(TokenName::Id(id), TokenName::File);
    let (id, caution) = match delegations::revoke(directory, name)? {
        Revoked::Known(id) => (id, ""),
        Revoked::Unlisted(id) => (
            id,
            " It is not listed here, so check that it is a narrowed token's id.",
        ),
    };
    say(format_args!(
        "Revoked {id}, and every token narrowed from it.{caution}"
    ));
    Ok(())
}
