//! `zkmcp delegate`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use zkmcp_directory::{
    At, Directory, OperatorError,
    config::Config,
    files::{self, Readers},
    layout,
};
use zkmcp_facts::{Digest, Shown};
use zkmcp_gate::{
    Clock, DelegationToken, Delegations, Grant, Issued, Narrowing, check_scope, names_effects,
};
use zkmcp_receipt::SecretKey;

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
    bounds: Bounds,
}

#[derive(Args)]
pub(crate) struct Bounds {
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

impl Bounds {
    fn has_effects(&self) -> bool {
        self.scope.iter().any(|scope| names_effects(scope))
    }
}

#[derive(Subcommand)]
pub(crate) enum DelegateCommand {
    /// Write a token that covers less than another; this needs no key and no directory
    Narrow {
        /// The token
        file: PathBuf,
        #[command(flatten)]
        bounds: Bounds,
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
        (None, Some(agent)) => issue(directory, agent, bounds),
        (None, None) if bounds.has_effects() => issue(directory, "default".into(), bounds),
        (None, None) => Err(OperatorError::wrong("give --agent")),
        (Some(_), Some(_)) => Err(OperatorError::wrong("--agent is only for a new token")),
        (Some(DelegateCommand::Narrow { file, bounds }), _) => narrow(&file, bounds),
        (Some(DelegateCommand::List(format)), _) => list(directory, format.json),
        (Some(DelegateCommand::Revoke { id, token_file }), _) => {
            revoke(directory, &id.unwrap_or_default(), token_file.as_deref())
        }
    }?;
    Ok(0)
}

fn read(directory: &Directory) -> Result<Option<Delegations>, OperatorError> {
    directory.existing(layout::CARD)?;
    Delegations::read(&directory.file(layout::DELEGATIONS)).map_err(OperatorError::wrong)
}

fn save(directory: &Directory, file: &Delegations) -> Result<(), OperatorError> {
    files::write_json(&directory.file(layout::DELEGATIONS), file, Readers::Owner)
}

/// A token counts whole seconds.
fn expiry(bounds: &Bounds) -> Option<Timestamp> {
    Timestamp::from_second(Clock::system().now().as_second() + bounds.ttl?.as_secs()).ok()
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

fn issue(directory: &Directory, agent: String, bounds: Bounds) -> Result<(), OperatorError> {
    directory.existing(layout::CARD)?;
    let config = Config::load(directory)?;
    let _lock = directory.lock()?;
    let file = read(directory)?;
    let key_path = directory.file(layout::DELEGATION_KEY);
    match (key_path.exists(), &file) {
        (false, None) => files::write(
            &key_path,
            SecretKey::generate().to_file_text().as_bytes(),
            Readers::Owner,
        )?,
        (false, Some(_)) => {
            return Err("it is not here; only the machine with the root key makes tokens")
                .at(&key_path);
        }
        _ => {}
    }
    // A client's own tools have no way to show a token.
    let standing = bounds.has_effects() && bounds.out.is_none();
    if standing {
        note(format_args!(
            "zkmcp: until it expires or is revoked, this confines every call of `{}` that needs no token, in strict mode",
            Shown(&agent)
        ));
    } else if !config
        .agents
        .get(&agent)
        .is_some_and(|own| own.needs_delegation)
    {
        note(format_args!(
            "zkmcp: `{}` can call without a token until its [agents] table has `needs_delegation = true`",
            Shown(&agent)
        ));
    }
    let grant = Grant {
        agent,
        expires: expiry(&bounds).unwrap_or_default(),
        servers: bounds.server,
        scopes: bounds.scope,
    };
    let root = directory.secret_key(layout::DELEGATION_KEY)?;
    let (mut file, token) = Delegations::issue(file, &root, grant, Clock::system().now())
        .at(&directory.file(layout::DELEGATIONS))?;
    if let Some(issued) = file.issued.last_mut() {
        issued.standing = standing;
    }
    save(directory, &file)?;
    hand_out(&token, bounds.out.as_deref())
}

fn narrow(path: &Path, bounds: Bounds) -> Result<(), OperatorError> {
    if bounds.scope.is_empty() && bounds.server.is_empty() && bounds.ttl.is_none() {
        return Err(OperatorError::wrong("give --scope, --server or --ttl"));
    }
    let narrowing = Narrowing {
        agent: None,
        expires: expiry(&bounds),
        servers: bounds.server,
        scopes: bounds.scope,
    };
    hand_out(
        &DelegationToken::read(path)
            .at(path)?
            .narrow(&narrowing)
            .at(path)?,
        bounds.out.as_deref(),
    )
}

fn list(directory: &Directory, json: bool) -> Result<(), OperatorError> {
    let (issued, revoked) = read(directory)?
        .map(|file| (file.issued, file.revoked))
        .unwrap_or_default();
    let mut rows = Vec::new();
    for Issued {
        id,
        agent,
        servers,
        scopes,
        expires,
        standing,
    } in issued
        .iter()
        .filter(|issued| issued.expires > Clock::system().now())
    {
        rows.push(json!({
            "id": id,
            "agent": agent,
            "servers": servers,
            "scopes": scopes,
            "expires": expires,
            "standing": standing,
            "revoked": revoked.contains(id),
        }));
        if !json {
            let on = if servers.is_empty() {
                String::new()
            } else {
                format!(" on {}", servers.join(","))
            };
            let state = if revoked.contains(id) {
                "  revoked"
            } else if *standing {
                "  standing"
            } else {
                ""
            };
            say(format_args!(
                "{id}  until {expires}  {}  {}{on}{state}",
                Shown(agent),
                scopes.join(",")
            ));
        }
    }
    if json {
        say_json(&rows)?;
    } else if rows.is_empty() {
        note("No token is in force.");
    }
    Ok(())
}

/// A whole id need not be listed: that of a narrowed token never is.
fn revoke(directory: &Directory, id: &str, token_file: Option<&Path>) -> Result<(), OperatorError> {
    directory.existing(layout::CARD)?;
    let _lock = directory.lock()?;
    let mut file =
        read(directory)?.ok_or_else(|| OperatorError::No("no token has been made here".into()))?;
    let start = format!(
        "0x{}",
        id.trim().to_ascii_lowercase().trim_start_matches("0x")
    );
    let listed: Vec<_> = file
        .issued
        .iter()
        .map(|issued| issued.id)
        .filter(|id| start.len() >= 8 && id.to_string().starts_with(&start))
        .collect();
    let id = match (token_file, listed.as_slice()) {
        (Some(path), _) => DelegationToken::read(path).at(path)?.id().at(path)?,
        (_, [only]) => *only,
        _ => start.parse::<Digest>().map_err(|_| {
            OperatorError::No(
                "no one token's id starts so; give six or more digits of one from `zkmcp delegate list`"
                    .into(),
            )
        })?,
    };
    let unlisted = if token_file.is_none() && listed.is_empty() {
        " It is not listed here, so check that it is a narrowed token's id."
    } else {
        ""
    };
    file.revoked.insert(id);
    save(directory, &file)?;
    say(format_args!(
        "Revoked {id}, and every token narrowed from it.{unlisted}"
    ));
    Ok(())
}
