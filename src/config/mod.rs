//! `zkmcp.toml`.

pub(crate) mod entries;
mod ledger;
mod mode;
mod project;
mod values;

use std::{
    collections::{BTreeMap, BTreeSet},
    num::NonZeroU16,
    path::{Path, PathBuf},
    time::Duration,
};

use jiff::SignedDuration;
use ledger::LedgerConfig;
use project::Project;
use serde::{Deserialize, de::DeserializeOwned};
use values::{ExtraMethod, Length, Origin, ProverUrls, SafeUrl};
use zkmcp_facts::Disk;
use zkmcp_gate::{Approvals, Mode, Webhook};
use zkmcp_gateway::{Defences, IssuerSettings, Limits, Pinning, Sampling, Scanning};
use zkmcp_proto::Token;

use crate::{
    directory::{self, Directory, MAX_SMALL_FILE},
    failure::{At, Failure},
    output::Remark,
};

pub(crate) use ledger::LEDGER_URL;
pub(crate) use mode::mode_name;
pub(crate) use project::Strictness;
pub(crate) use values::{FirstVersion, Host, expand, expand_with};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    #[serde(rename = "version")]
    _version: FirstVersion,
    mode: Option<Mode>,
    pins: Pinning,
    scan: Scanning,
    mask_secrets: bool,
    refuse_sampling: Sampling,
    state_dir: Option<PathBuf>,
    pub(crate) decisions_tool: bool,
    hide_tools: bool,
    pub(crate) refusals_as_errors: bool,
    /// A JWT must have the scopes that `[auth]` names. It stands outside that table so that `init` can set it.
    pub(crate) require_scopes: bool,
    pub(crate) approvals: ApprovalsConfig,
    ledger: LedgerConfig,
    pub(crate) prover: ProverConfig,
    pub(crate) serve: ServeConfig,
    pub(crate) auth: Option<IssuerSettings>,
    pub(crate) servers: BTreeMap<String, ServerConfig>,
    pub(crate) agents: BTreeMap<String, AgentConfig>,
    #[serde(skip)]
    pub(crate) directory: Directory,
    #[serde(skip)]
    projects: Vec<Project>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ProverConfig {
    pub(crate) url: ProverUrls,
    pub(crate) ca_file: Option<PathBuf>,
    token_file: Option<PathBuf>,
    timeout: Option<Length<600>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ApprovalsConfig {
    ttl: Option<Length<86_400>>,
    max_waiting: Option<NonZeroU16>,
    conceal: bool,
    prompt_timeout: Option<Length<3600>>,
    webhook: Option<WebhookConfig>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WebhookConfig {
    url: SafeUrl,
    secret: String,
}

pub(crate) const USUAL_WARRANT: SignedDuration = SignedDuration::from_mins(10);

impl ApprovalsConfig {
    pub(crate) fn ttl(&self) -> SignedDuration {
        self.ttl.and_then(|ttl| ttl.0.try_into().ok()).unwrap_or(USUAL_WARRANT)
    }

    pub(crate) fn prompt_timeout(&self) -> Duration {
        self.prompt_timeout.map_or(Duration::from_secs(120), |timeout| timeout.0)
    }

    pub(crate) fn settings(&self) -> Result<Approvals, String> {
        let webhook =
            self.webhook.as_ref().map(|hook| Webhook::new(hook.url.0.clone(), expand(&hook.secret)?.trim()));
        Ok(Approvals {
            max_waiting: self.max_waiting.map_or(32, |max| max.get().into()),
            conceal: self.conceal,
            webhook: webhook.transpose().map_err(|why| format!("the webhook: {why}"))?,
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ServeConfig {
    pub(crate) listen: Option<String>,
    pub(crate) metrics_listen: Option<String>,
    pub(crate) tls_cert: Option<PathBuf>,
    pub(crate) tls_key: Option<PathBuf>,
    pub(crate) public_url: Option<Origin>,
    pub(crate) hosts: Vec<Host>,
    pub(crate) origins: Vec<Origin>,
    max_queue: Option<NonZeroU16>,
    max_children: Option<NonZeroU16>,
    max_sessions: Option<NonZeroU16>,
    child_idle: Option<Length<A_YEAR>>,
    session_idle: Option<Length<A_YEAR>>,
}

const A_YEAR: u64 = 366 * 24 * 60 * 60;

impl ServeConfig {
    pub(crate) fn max_queue(&self) -> usize {
        self.max_queue.map_or(1024, |max| max.get().into())
    }

    pub(crate) fn limits(&self) -> Limits {
        let usual = Limits::default();
        Limits {
            max_children: self.max_children.map_or(usual.max_children, |max| max.get().into()),
            max_sessions: self.max_sessions.map_or(usual.max_sessions, |max| max.get().into()),
            child_idle: self.child_idle.map_or(usual.child_idle, |idle| idle.0),
            session_idle: self.session_idle.map_or(usual.session_idle, |idle| idle.0),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ServerConfig {
    pub(crate) command: Vec<String>,
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) url: Option<SafeUrl>,
    /// What follows the `?` of `url`, with variables as in `headers`.
    pub(crate) query: Option<String>,
    /// `${NAME}` in a value is that variable of our environment.
    pub(crate) headers: BTreeMap<String, String>,
    /// Each is sent only if its variables are set, and then in place of one of `headers`.
    pub(crate) optional_headers: BTreeMap<String, String>,
    /// Where no client starts it, it still gets the folder and the variables of the entry that was wrapped.
    pub(crate) from_client: bool,
    pub(crate) ca_file: Option<PathBuf>,
    pub(crate) mode: Option<Mode>,
    pins: Option<Pinning>,
    scan: Option<Scanning>,
    mask_secrets: Option<bool>,
    refuse_sampling: Option<Sampling>,
    allow_methods: Vec<ExtraMethod>,
    resolve_links: Option<bool>,
    pub(crate) guarded: bool,
    pub(crate) send_receipt: Option<bool>,
    pub(crate) untrusted: bool,
}

impl ServerConfig {
    /// False if only a client can start it.
    pub(crate) fn is_reachable(&self) -> bool {
        self.url.is_some() || !self.command.is_empty() || self.from_client
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AgentConfig {
    pub(crate) groups: BTreeSet<String>,
    pub(crate) needs_delegation: bool,
    pub(crate) trusted_clients: BTreeSet<String>,
}

impl Strictness {
    pub(crate) fn defences(&self) -> Defences {
        let Self { pins, scan, mask_secrets, refuse_sampling, .. } = *self;
        // Every message names its method by a reference that lives as long as the process does.
        let methods = Vec::from_iter(self.allow_methods.iter().map(|method| &*method.clone().leak())).leak();
        Defences { pins, scan, mask_secrets, refuse_sampling, methods }
    }
}

/// A TOML file's error points at its line.
pub(crate) fn parse_toml<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T, Failure> {
    toml::from_str(text).map_err(|error| {
        Failure::wrong(Remark::new(true, path, error.message()).pointing(text, error.span()))
    })
}

impl Config {
    /// Every key has a default, so the file need not exist.
    pub(crate) fn load(directory: &Directory) -> Result<Self, Failure> {
        let path = directory.file(directory::CONFIG);
        let text = directory::read_optional(&path, MAX_SMALL_FILE)?.unwrap_or_default();
        let mut config = Self { directory: directory.clone(), ..parse_toml(&path, &text)? };
        config.forget_unwrapped();
        Ok(config)
    }

    /// `from_client` says nothing once the server's last entry is unwrapped.
    fn forget_unwrapped(&mut self) {
        if !self.servers.values().any(|own| own.from_client) {
            return;
        }
        // A damaged record must not stop the servers that clients start. Whatever needs it reports it.
        let Ok(record) = entries::Record::read(&self.directory) else { return };
        let wrapped = record.files.iter().flat_map(|file| &file.entries);
        let wrapped: BTreeSet<_> = wrapped.map(|made| &made.server).collect();
        for (name, own) in &mut self.servers {
            own.from_client &= wrapped.contains(name);
        }
    }

    /// As [`Self::load`], tightened by the project that we run in.
    pub(crate) fn load_here(directory: &Directory) -> Result<Self, Failure> {
        let mut config = Self::load(directory)?;
        project::apply_all(&mut config).map(|()| config)
    }

    pub(crate) fn project_files(&self) -> impl Iterator<Item = &Path> {
        self.projects.iter().map(|project| project.path.as_path())
    }

    /// By this file alone: of one server, or of any that has no settings of its own.
    fn users_strictness(&self, server: Option<&str>) -> Strictness {
        let none = ServerConfig::default();
        let own = server.and_then(|server| self.servers.get(server)).unwrap_or(&none);
        Strictness {
            mode: own.mode.unwrap_or(self.usual_mode()),
            pins: own.pins.unwrap_or(self.pins),
            scan: own.scan.unwrap_or(self.scan),
            mask_secrets: own.mask_secrets.unwrap_or(self.mask_secrets),
            refuse_sampling: own.refuse_sampling.unwrap_or(self.refuse_sampling),
            untrusted: own.untrusted,
            hide_tools: self.hide_tools,
            allow_methods: own.allow_methods.iter().map(|method| method.0.clone()).collect(),
        }
    }

    pub(crate) fn strictness(&self, server: &str) -> Strictness {
        self.tightened(server, None)
    }

    /// For a gateway that is starting, whose log says which `mode` it passes over.
    pub(crate) fn strictness_in(&self, server: &str, mode: Option<Mode>) -> Strictness {
        if let (None, Some(overriding)) = (mode, self.overriding(server)) {
            tracing::warn!("{overriding}");
        }
        self.tightened(server, mode)
    }

    /// A flag's `mode` takes the place of this file's, and a project can tighten it too.
    fn tightened(&self, server: &str, mode: Option<Mode>) -> Strictness {
        let mut strictness = self.users_strictness(Some(server));
        strictness.mode = mode.unwrap_or(strictness.mode);
        self.projects.iter().for_each(|project| project.tighten(server, &mut strictness));
        strictness
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.directory.file(directory::CONFIG)
    }

    /// The text of a certificate or a key that this file names.
    pub(crate) fn pem(&self, named: Option<&PathBuf>) -> Result<Option<String>, Failure> {
        named.map(|path| directory::read(&self.directory.file(path), MAX_SMALL_FILE)).transpose()
    }

    pub(crate) fn state_dir(&self) -> PathBuf {
        self.directory.file(self.state_dir.as_deref().unwrap_or(Path::new("state")))
    }

    pub(crate) fn groups(&self, agent: &str) -> BTreeSet<String> {
        self.agents.get(agent).map(|agent| agent.groups.clone()).unwrap_or_default()
    }

    pub(crate) fn disk(&self, server: &str) -> Result<Disk, Failure> {
        let shared = self
            .servers
            .get(server)
            .is_none_or(|server| server.resolve_links.unwrap_or(server.url.is_none()));
        Disk::new(shared, &[self.directory.path(), &self.state_dir()]).at(self.directory.path())
    }

    pub(crate) fn prover_timeout(&self) -> Duration {
        self.prover.timeout.map_or(Duration::from_secs(20), |timeout| timeout.0)
    }

    pub(crate) fn prover_token(&self) -> Result<Token, Failure> {
        directory::read_token(
            &self
                .directory
                .file(self.prover.token_file.as_deref().unwrap_or(Path::new(directory::PROVER_TOKEN))),
        )
    }
}
