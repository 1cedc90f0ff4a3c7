//! A project's `.zkmcp.toml`. It comes with a checkout, from anyone, so it can only tighten.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use serde::Deserialize;
use toml::{Table, Value};
use zkmcp_facts::Shown;

use super::{
    file::Config,
    strictness::{SERVER_KEYS, Tightening, TighteningFile, check_known},
    values::parse_toml,
};
use crate::{
    error::{At, OperatorError},
    files::{self, MAX_SMALL_FILE},
    layout::Directory,
    version::FirstVersion,
};

const FILE: &str = ".zkmcp.toml";
const AGENT_KEYS: [&str; 2] = ["needs_delegation", "trusted_clients"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tables {
    #[serde(rename = "version")]
    _version: FirstVersion,
    servers: BTreeMap<String, Tightening>,
    agents: BTreeMap<String, AgentTightening>,
}

#[derive(Deserialize)]
struct AgentTightening {
    needs_delegation: Option<bool>,
    trusted_clients: Option<BTreeSet<String>>,
}

impl Config {
    /// As [`Self::load`], tightened by the files in the working directory and above it, as far up as the
    /// root of a repository.
    pub fn load_here(directory: &Directory) -> Result<Self, OperatorError> {
        let mut config = Self::load(directory)?;
        // A client may start us in a folder that is gone.
        let Ok(here) = std::env::current_dir() else {
            return Ok(config);
        };
        for folder in here.ancestors() {
            let path = folder.join(FILE);
            if path.is_symlink() || path.exists() {
                // A link to a pipe or a terminal would be read for ever.
                if !path.is_file() {
                    return Err("it is not a plain file").at(&path);
                }
                apply(&mut config, &path, &files::read(&path, MAX_SMALL_FILE)?)?;
            }
            if folder.join(".git").exists() {
                break;
            }
        }
        Ok(config)
    }
}

fn apply(config: &mut Config, path: &Path, text: &str) -> Result<(), OperatorError> {
    check_keys(&parse_toml(path, text)?).at(path)?;
    let all: Tightening = parse_toml(path, text)?;
    let Tables {
        servers, agents, ..
    } = parse_toml(path, text)?;
    let loosens = |key: String| {
        Err(format!(
            "`{}` would loosen your own setting, and a project can only tighten",
            Shown(&key)
        ))
        .at(path)
    };
    if let Some(key) = all.loosens(&config.users_strictness(None)) {
        return loosens(key.into());
    }
    for (server, own) in &servers {
        if let Some(key) = own.loosens(&config.users_strictness(Some(server))) {
            return loosens(format!("servers.{server}.{key}"));
        }
    }
    for (
        name,
        AgentTightening {
            needs_delegation,
            trusted_clients,
        },
    ) in agents
    {
        let agent = config.agents.entry(name.clone()).or_default();
        if needs_delegation.is_some_and(|wanted| !wanted && agent.needs_delegation) {
            return loosens(format!("agents.{name}.needs_delegation"));
        }
        agent.needs_delegation |= needs_delegation.unwrap_or_default();
        match trusted_clients {
            Some(kept)
                if kept.is_subset(&agent.trusted_clients)
                    || agent.trusted_clients.contains("*") =>
            {
                agent.trusted_clients = kept;
            }
            Some(_) => return loosens(format!("agents.{name}.trusted_clients")),
            None => {}
        }
    }
    config.projects.push(TighteningFile {
        path: path.into(),
        all,
        servers,
    });
    Ok(())
}

/// Any other key could name a command, a prover or a group, and none of those is tighter than another.
fn check_keys(file: &Table) -> Result<(), String> {
    const AMONG: &str = "the settings that a project can tighten";
    let known = [SERVER_KEYS, &["version", "servers", "agents"]].concat();
    check_known("", file, &known, AMONG)?;
    for (group, known) in [("servers", SERVER_KEYS), ("agents", &AGENT_KEYS)] {
        for (name, own) in file
            .get(group)
            .and_then(Value::as_table)
            .into_iter()
            .flatten()
        {
            if let Some(own) = own.as_table() {
                check_known(&format!("{group}.{name}."), own, known, AMONG)?;
            }
        }
    }
    Ok(())
}
