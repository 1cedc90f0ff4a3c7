//! `zkmcp.toml`.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    time::Duration,
};

use serde::Deserialize;
use url::Url;
use zkmcp_gate::Mode;
use zkmcp_gateway::{IssuerSettings, Pinning, Sampling, Scanning};
use zkmcp_proto::Token;

use super::{
    managed::Managed,
    strictness::{Strictness, TighteningFile},
    tables::{
        AgentConfig, ApprovalsConfig, HookConfig, LedgerConfig, ProverConfig, ServeConfig,
        ServerConfig,
    },
    values::{Length, parse_toml},
    witnesses::Witnesses,
};
use crate::{
    entries::WrapRecord,
    error::{At, OperatorError},
    files::{self, MAX_SMALL_FILE},
    joined::Joined,
    layout::{self, Directory},
    version::FirstVersion,
};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(rename = "version")]
    _version: FirstVersion,
    pub(super) mode: Option<Mode>,
    pins: Pinning,
    scan: Scanning,
    mask_secrets: bool,
    refuse_sampling: Sampling,
    state_dir: Option<PathBuf>,
    gate_timeout: Option<Length<600>>,
    pub decisions_tool: bool,
    hide_tools: bool,
    pub refusals_as_errors: bool,
    /// A JWT must have the scopes that `[auth]` names. It stands outside that table so that `init` can set it.
    pub require_scopes: bool,
    pub approvals: ApprovalsConfig,
    pub(super) ledger: LedgerConfig,
    pub prover: ProverConfig,
    pub serve: ServeConfig,
    pub hook: HookConfig,
    pub auth: Option<IssuerSettings>,
    pub servers: BTreeMap<String, ServerConfig>,
    pub agents: BTreeMap<String, AgentConfig>,
    pub witnesses: Witnesses,
    #[serde(skip)]
    pub directory: Directory,
    #[serde(skip)]
    pub joined: Option<Joined>,
    #[serde(skip)]
    pub managed: Option<Managed>,
    #[serde(skip)]
    pub(super) projects: Vec<TighteningFile>,
    /// That of `--workspace`, which comes before a server's own.
    #[serde(skip)]
    pub workspace: Option<PathBuf>,
}

impl Config {
    /// Every key has a default, so the file need not exist.
    pub fn load(directory: &Directory) -> Result<Self, OperatorError> {
        Self::load_under(directory, Managed::read()?)
    }

    pub(super) fn load_under(
        directory: &Directory,
        managed: Option<Managed>,
    ) -> Result<Self, OperatorError> {
        let path = directory.file(layout::CONFIG);
        let text = files::read_optional(&path, MAX_SMALL_FILE)?.unwrap_or_default();
        let mut config = Self {
            directory: directory.clone(),
            joined: Joined::read(directory)?,
            ..parse_toml(&path, &text)?
        };
        config.approvals.check().at(&path)?;
        config.forget_unwrapped();
        if let Some(managed) = &managed {
            managed.impose(&mut config.servers, &mut config.hook);
        }
        config.managed = managed;
        Ok(config)
    }

    /// Whether the managed settings let this directory's gate decide calls.
    pub fn check_gate(&self) -> Result<(), OperatorError> {
        match (&self.managed, &self.joined) {
            (None, _) => Ok(()),
            (Some(managed), None) => managed.check_own_gate(),
            (Some(managed), Some(joined)) => managed.check_gate(&joined.url, joined.owner),
        }
    }

    /// `from_client` says nothing once the server's last entry is unwrapped.
    fn forget_unwrapped(&mut self) {
        if !self.servers.values().any(|own| own.from_client) {
            return;
        }
        // A damaged record must not stop the servers that clients start. Whatever needs it reports it.
        let Ok(record) = WrapRecord::read(&self.directory) else {
            return;
        };
        let wrapped = record.files.iter().flat_map(|file| &file.entries);
        let wrapped: BTreeSet<_> = wrapped.map(|made| &made.server).collect();
        for (name, own) in &mut self.servers {
            own.from_client &= wrapped.contains(name);
        }
    }

    pub fn project_files(&self) -> impl Iterator<Item = &Path> {
        self.projects.iter().map(|project| project.path.as_path())
    }

    /// By this file alone: of one server, or of any that has no settings of its own.
    pub(super) fn users_strictness(&self, server: Option<&str>) -> Strictness {
        let none = ServerConfig::default();
        let own = server
            .and_then(|server| self.servers.get(server))
            .unwrap_or(&none);
        Strictness {
            mode: own.mode.unwrap_or(self.usual_mode()),
            pins: own.pins.unwrap_or(self.pins),
            scan: own.scan.unwrap_or(self.scan),
            mask_secrets: own.mask_secrets.unwrap_or(self.mask_secrets),
            refuse_sampling: own.refuse_sampling.unwrap_or(self.refuse_sampling),
            untrusted: own.untrusted,
            hide_tools: self.hide_tools,
            allow_methods: own
                .allow_methods
                .iter()
                .map(|method| method.0.clone())
                .collect(),
        }
    }

    pub fn strictness(&self, server: &str) -> Strictness {
        self.tightened(server, None)
    }

    /// For a gateway that is starting, whose log says which `mode` it passes over.
    pub fn strictness_in(&self, server: &str, mode: Option<Mode>) -> Strictness {
        if let (None, Some(overriding)) = (mode, self.overriding(server)) {
            tracing::warn!("{overriding}");
        }
        self.tightened(server, mode)
    }

    /// The mode that a server with no settings of its own has, if the user's is `mode`.
    pub fn mode_given(&self, mode: Mode) -> Mode {
        self.tightened("", Some(mode)).mode
    }

    /// A flag's `mode` takes the place of this file's, and a project and the managed settings can tighten it too.
    fn tightened(&self, server: &str, mode: Option<Mode>) -> Strictness {
        let mut strictness = self.users_strictness(Some(server));
        strictness.mode = mode.unwrap_or(strictness.mode);
        for project in &self.projects {
            project.tighten(server, &mut strictness);
        }
        if let Some(managed) = &self.managed {
            managed.tighten(server, &mut strictness);
        }
        strictness
    }

    /// Where `serve` offers the console, if it does. It ends in a slash.
    pub fn console_url(&self) -> Option<Url> {
        let public = self.serve.public_url.as_ref()?;
        public
            .0
            .join("/console/")
            .ok()
            .filter(|_| self.serve.console)
    }

    pub fn path(&self) -> PathBuf {
        self.directory.file(layout::CONFIG)
    }

    /// The text of a certificate or a key that this file names.
    pub fn pem(&self, named: Option<&PathBuf>) -> Result<Option<String>, OperatorError> {
        named
            .map(|path| files::read(&self.directory.file(path), MAX_SMALL_FILE))
            .transpose()
    }

    pub fn state_dir(&self) -> PathBuf {
        self.directory
            .file(self.state_dir.as_deref().unwrap_or(Path::new("state")))
    }

    pub fn groups(&self, agent: &str) -> BTreeSet<String> {
        self.agents
            .get(agent)
            .map(|agent| agent.groups.clone())
            .unwrap_or_default()
    }

    /// For a joined laptop to get an answer from its gate.
    pub fn gate_timeout(&self) -> Duration {
        self.gate_timeout
            .map_or(Duration::from_secs(20), |timeout| timeout.0)
    }

    pub fn prover_timeout(&self) -> Duration {
        self.prover
            .timeout
            .map_or(Duration::from_secs(20), |timeout| timeout.0)
    }

    pub fn prover_token(&self) -> Result<Token, OperatorError> {
        files::read_token(
            &self.directory.file(
                self.prover
                    .token_file
                    .as_deref()
                    .unwrap_or(Path::new(layout::PROVER_TOKEN)),
            ),
        )
    }
}
