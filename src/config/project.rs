//! A project's `.zkmcp.toml`. It comes with a checkout, from anyone, so it can only tighten.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use serde::Deserialize;
use toml::{Table, Value};
use zkmcp_facts::{Shown, suggestion};
use zkmcp_gate::Mode;
use zkmcp_gateway::{Pinning, Sampling, Scanning};

use super::{Config, FirstVersion, parse_toml};
use crate::{
    directory::{self, MAX_SMALL_FILE},
    failure::{At, Failure},
};

const FILE: &str = ".zkmcp.toml";
const AGENT_KEYS: [&str; 2] = ["needs_delegation", "trusted_clients"];

/// Declares the settings whose values run from loose to tight, once for all that is done with them.
macro_rules! strictness {
    ($($key:ident: $kind:ty),*) => {
        /// How one server is treated.
        pub(crate) struct Strictness {
            $(pub(crate) $key: $kind,)*
            pub(crate) allow_methods: BTreeSet<String>,
        }

        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Tightening {
            $($key: Option<$kind>,)*
            allow_methods: Option<BTreeSet<String>>,
        }

        const SERVER_KEYS: &[&str] = &[$(stringify!($key),)* "allow_methods"];

        impl Tightening {
            fn apply(&self, to: &mut Strictness) {
                $(to.$key = self.$key.map_or(to.$key, |wanted| wanted.max(to.$key));)*
                to.allow_methods.retain(|method| self.allow_methods.as_ref().is_none_or(|kept| kept.contains(method)));
            }

            fn loosens(&self, users: &Strictness) -> Option<&'static str> {
                $(if self.$key.is_some_and(|wanted| wanted < users.$key) {
                    return Some(stringify!($key));
                })*
                self.allow_methods.as_ref().filter(|kept| !kept.is_subset(&users.allow_methods)).map(|_| "allow_methods")
            }
        }
    };
}

strictness!(mode: Mode, pins: Pinning, scan: Scanning, mask_secrets: bool, refuse_sampling: Sampling, untrusted: bool, hide_tools: bool);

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

pub(super) struct Project {
    pub(super) path: PathBuf,
    all: Tightening,
    servers: BTreeMap<String, Tightening>,
}

impl Project {
    pub(super) fn tighten(&self, server: &str, strictness: &mut Strictness) {
        [Some(&self.all), self.servers.get(server)]
            .into_iter()
            .flatten()
            .for_each(|own| own.apply(strictness));
    }
}

/// Those in the working directory and above it, as far up as the root of a repository.
pub(super) fn apply_all(config: &mut Config) -> Result<(), Failure> {
    // A client may start us in a folder that is gone.
    let Ok(here) = std::env::current_dir() else { return Ok(()) };
    for folder in here.ancestors() {
        let path = folder.join(FILE);
        if path.is_symlink() || path.exists() {
            // A link to a pipe or a terminal would be read for ever.
            path.is_file().then_some(()).ok_or("it is not a plain file").at(&path)?;
            apply(config, &path, &directory::read(&path, MAX_SMALL_FILE)?)?;
        }
        if folder.join(".git").exists() {
            break;
        }
    }
    Ok(())
}

fn apply(config: &mut Config, path: &Path, text: &str) -> Result<(), Failure> {
    check_keys(&parse_toml(path, text)?).at(path)?;
    let (all, Tables { servers, agents, .. }): (Tightening, _) =
        (parse_toml(path, text)?, parse_toml(path, text)?);
    let loosens = |key: String| {
        Err(format!("`{}` would loosen your own setting, and a project can only tighten", Shown(&key)))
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
    for (name, AgentTightening { needs_delegation, trusted_clients }) in agents {
        let agent = config.agents.entry(name.clone()).or_default();
        if needs_delegation.is_some_and(|wanted| !wanted && agent.needs_delegation) {
            return loosens(format!("agents.{name}.needs_delegation"));
        }
        agent.needs_delegation |= needs_delegation.unwrap_or_default();
        match trusted_clients {
            Some(kept) if kept.is_subset(&agent.trusted_clients) || agent.trusted_clients.contains("*") => {
                agent.trusted_clients = kept;
            }
            Some(_) => return loosens(format!("agents.{name}.trusted_clients")),
            None => {}
        }
    }
    config.projects.push(Project { path: path.into(), all, servers });
    Ok(())
}

/// Any other key could name a command, a prover or a group, and none of those is tighter than another.
fn check_keys(file: &Table) -> Result<(), String> {
    let check = |prefix: String, table: &Table, known: &[&str]| match table
        .keys()
        .find(|key| !known.contains(&key.as_str()))
    {
        None => Ok(()),
        Some(key) => Err(format!(
            "`{:.200}` is not among the settings that a project can tighten{}",
            Shown(&format!("{prefix}{key}")),
            suggestion(key, known.iter().copied())
        )),
    };
    check(String::new(), file, &[SERVER_KEYS, &["version", "servers", "agents"]].concat())?;
    for (group, known) in [("servers", SERVER_KEYS), ("agents", &AGENT_KEYS)] {
        for (name, own) in file.get(group).and_then(Value::as_table).into_iter().flatten() {
            own.as_table().map(|own| check(format!("{group}.{name}."), own, known)).transpose()?;
        }
    }
    Ok(())
}
