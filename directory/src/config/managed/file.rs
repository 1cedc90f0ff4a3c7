//! Reading the managed settings.

use std::{
    collections::BTreeMap,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Deserializer, de::Error};
use toml::{Table, Value};
use url::Url;
use zkmcp_facts::{Digest, HOST, Shown, check_server_name};

use super::custody::Administrator;
use crate::{
    config::{
        strictness::{SERVER_KEYS, Tightening, TighteningFile, check_known},
        values::{Origin, SafeUrl, fingerprint, parse_toml},
    },
    entries::ClientApp,
    error::{At, OperatorError},
    files::{self, MAX_SMALL_FILE},
    version::FirstVersion,
};

/// No flag and no variable moves it. It is not in `/etc/zkmcp`, which is often the directory of a
/// gateway, and belongs to that gateway's account.
pub const MANAGED_FILE: &str = if cfg!(windows) {
    r"C:\Program Files\zkMCP\managed.toml"
} else if cfg!(target_os = "macos") {
    "/Library/Application Support/zkMCP/managed.toml"
} else {
    "/etc/zkmcp-managed.toml"
};

const TABLES: &[&str] = &["version", "gate", "hook", "servers"];
const WAY_KEYS: &[&str] = &["command", "url"];

/// What an administrator requires of everyone on this machine.
pub struct Managed {
    pub gate: Option<RequiredGate>,
    pub hook: HookDemands,
    /// The servers that have a table, which may say how to reach them.
    pub servers: BTreeMap<String, ManagedServer>,
    pub(super) tightening: TighteningFile,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RequiredGate {
    #[serde(deserialize_with = "safe_origin")]
    pub url: Url,
    #[serde(deserialize_with = "owners_fingerprint")]
    pub owner: Digest,
    /// This and the next are only what `join` takes when it has no flag for them.
    pub ca_file: Option<PathBuf>,
    pub client_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HookDemands {
    /// The clients that must have the hook.
    pub required: Vec<ClientApp>,
    pub(super) skip_prompts: Option<bool>,
}

#[derive(Deserialize)]
pub struct ManagedServer {
    #[serde(default)]
    pub(super) command: Vec<String>,
    pub(super) url: Option<SafeUrl>,
}

impl ManagedServer {
    /// Whether the administrator has said how to reach it.
    pub fn is_fixed(&self) -> bool {
        self.url.is_some() || !self.command.is_empty()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Demands {
    #[serde(rename = "version")]
    _version: FirstVersion,
    gate: Option<RequiredGate>,
    hook: HookDemands,
    servers: BTreeMap<String, ManagedServer>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ServerTightenings {
    servers: BTreeMap<String, Tightening>,
}

impl Managed {
    /// This machine's. A file that is there and cannot be trusted or read is an error.
    pub fn read() -> Result<Option<Self>, OperatorError> {
        Self::read_kept_by(Path::new(MANAGED_FILE), Administrator::ROOT).map_err(|failure| {
            OperatorError::Wrong(format!(
                "this machine's managed settings cannot be used, so tell its administrator. {failure}"
            ))
        })
    }

    pub(super) fn read_kept_by(
        path: &Path,
        administrator: Administrator,
    ) -> Result<Option<Self>, OperatorError> {
        if let Err(error) = path.symlink_metadata()
            && error.kind() == ErrorKind::NotFound
        {
            return Ok(None);
        }
        administrator.check_file(path).at(path)?;
        Self::read_draft(path).map(Some)
    }

    /// A file that is yet to be installed, whoever it belongs to.
    pub fn read_draft(path: &Path) -> Result<Self, OperatorError> {
        let text = files::read(path, MAX_SMALL_FILE)?;
        check_keys(&parse_toml(path, &text)?).at(path)?;
        let demands: Demands = parse_toml(path, &text)?;
        demands.check().at(path)?;
        let ServerTightenings { servers } = parse_toml(path, &text)?;
        Ok(Self {
            gate: demands.gate,
            hook: demands.hook,
            servers: demands.servers,
            tightening: TighteningFile {
                path: path.into(),
                all: parse_toml(path, &text)?,
                servers,
            },
        })
    }

    pub fn path(&self) -> &Path {
        &self.tightening.path
    }
}

impl Demands {
    fn check(&self) -> Result<(), String> {
        for (name, own) in &self.servers {
            let in_table = |why: &str| format!("[servers.{:.200}]: {why}", Shown(name));
            check_server_name(name).map_err(|why| in_table(&why.to_string()))?;
            if own.url.is_some() && !own.command.is_empty() {
                return Err(in_table("give a `command` or a `url`, and not both"));
            }
            if name == HOST && own.is_fixed() {
                return Err(in_table(
                    "it stands for a client's own tools, and has no `command` or `url`",
                ));
            }
        }
        let mut required = self.hook.required.iter();
        if let Some(client) = required.find(|client| client.hook_habits().is_none()) {
            return Err(format!(
                "[hook]: {client} has no hooks of its own, so take it out of `required`"
            ));
        }
        let authority = self.gate.as_ref().and_then(|gate| gate.ca_file.as_ref());
        if authority.is_some_and(|path| path.is_relative()) {
            return Err("[gate]: `ca_file` must be an absolute path".into());
        }
        Ok(())
    }
}

/// A misspelt key would otherwise require nothing, and say nothing.
fn check_keys(file: &Table) -> Result<(), String> {
    const AMONG: &str = "the managed settings";
    if file.is_empty() {
        return Err(
            "it is empty, as a copy that failed would be; to require nothing, remove it".into(),
        );
    }
    check_known("", file, &[SERVER_KEYS, TABLES].concat(), AMONG)?;
    let servers = file.get("servers").and_then(Value::as_table);
    for (name, own) in servers.into_iter().flatten() {
        if let Some(own) = own.as_table() {
            let known = [SERVER_KEYS, WAY_KEYS].concat();
            check_known(&format!("servers.{name}."), own, &known, AMONG)?;
        }
    }
    Ok(())
}

fn safe_origin<'de, D: Deserializer<'de>>(value: D) -> Result<Url, D::Error> {
    let Origin(url) = Origin::deserialize(value)?;
    zkmcp_gate::safe_url(url.as_str()).map_err(D::Error::custom)
}

fn owners_fingerprint<'de, D: Deserializer<'de>>(value: D) -> Result<Digest, D::Error> {
    fingerprint(&String::deserialize(value)?).map_err(D::Error::custom)
}
