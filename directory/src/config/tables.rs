//! The tables of `zkmcp.toml`.

use std::{
    collections::{BTreeMap, BTreeSet},
    num::NonZeroU16,
    path::PathBuf,
    time::Duration,
};

use jiff::SignedDuration;
use serde::Deserialize;
use url::Url;
use zkmcp_gate::{Approvals, Mode, Webhook, WebhookFormat, WebhookParts, safe_url};
use zkmcp_gateway::{Limits, Pinning, Sampling, Scanning};

use super::values::{ExtraMethod, Host, Length, Origin, ProverUrls, SafeUrl, expand};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProverConfig {
    pub url: ProverUrls,
    pub ca_file: Option<PathBuf>,
    pub(super) token_file: Option<PathBuf>,
    pub(super) timeout: Option<Length<600>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ApprovalsConfig {
    ttl: Option<Length<86_400>>,
    max_waiting: Option<NonZeroU16>,
    conceal: bool,
    prompt_timeout: Option<Length<3600>>,
    wait: Option<Length<600>>,
    webhook: Option<WebhookConfig>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WebhookConfig {
    /// `${NAME}` in this, the secret and the token is that variable of our environment.
    url: String,
    #[serde(default)]
    format: WebhookFormat,
    secret: Option<String>,
    token: Option<String>,
}

impl WebhookConfig {
    fn open(&self, console: Option<Url>) -> Result<Webhook, String> {
        let secret = self.secret.as_deref().map(expand).transpose()?;
        let token = self.token.as_deref().map(expand).transpose()?;
        Webhook::new(WebhookParts {
            url: expand(&self.url)?.trim(),
            format: self.format,
            secret: secret.as_ref().map(|secret| secret.trim()),
            token: token.as_ref().map(|token| token.trim()),
            console,
        })
    }
}

pub const USUAL_WARRANT: SignedDuration = SignedDuration::from_mins(10);

impl ApprovalsConfig {
    pub fn ttl(&self) -> SignedDuration {
        self.ttl
            .and_then(|ttl| ttl.0.try_into().ok())
            .unwrap_or(USUAL_WARRANT)
    }

    pub fn prompt_timeout(&self) -> Duration {
        self.prompt_timeout
            .map_or(Duration::from_secs(120), |timeout| timeout.0)
    }

    /// This is not left to the parser, whose errors quote their line: a webhook's URL is often a secret.
    pub(super) fn check(&self) -> Result<(), String> {
        if self.conceal && self.wait.is_some() {
            let why = "a call that waits would show what `conceal` hides";
            return Err(format!("[approvals]: {why}; remove `wait` or `conceal`"));
        }
        if let Some(hook) = self
            .webhook
            .as_ref()
            .filter(|hook| !hook.url.contains("${"))
        {
            safe_url(hook.url.trim()).map_err(|why| format!("the webhook: its url: {why}"))?;
        }
        Ok(())
    }

    /// `console` is the console's address, if `serve` offers one.
    pub fn settings(&self, console: Option<Url>) -> Result<Approvals, String> {
        let webhook = self.webhook.as_ref().map(|hook| hook.open(console));
        Ok(Approvals {
            max_waiting: self.max_waiting.map_or(32, |max| max.get().into()),
            conceal: self.conceal,
            wait: self.wait.map(|wait| wait.0),
            webhook: webhook
                .transpose()
                .map_err(|why| format!("the webhook: {why}"))?,
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HookConfig {
    /// A call that is proved runs without the client's own prompt.
    pub skip_prompts: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServeConfig {
    pub listen: Option<String>,
    pub metrics_listen: Option<String>,
    pub tls_cert: Option<PathBuf>,
    pub tls_key: Option<PathBuf>,
    pub public_url: Option<Origin>,
    pub hosts: Vec<Host>,
    pub origins: Vec<Origin>,
    pub console: bool,
    gate: Option<bool>,
    console_session: Option<Length<A_MONTH>>,
    /// Where a proxy in front writes the address of its client.
    pub client_address_header: Option<String>,
    max_queue: Option<NonZeroU16>,
    max_children: Option<NonZeroU16>,
    max_sessions: Option<NonZeroU16>,
    child_idle: Option<Length<A_YEAR>>,
    session_idle: Option<Length<A_YEAR>>,
}

const A_MONTH: u64 = 31 * 24 * 60 * 60;
const A_YEAR: u64 = 366 * 24 * 60 * 60;

impl ServeConfig {
    /// How long a person stays signed in to the console.
    pub fn console_session(&self) -> Duration {
        self.console_session
            .map_or(Duration::from_secs(12 * 60 * 60), |length| length.0)
    }

    /// Whether joined laptops may ask the gate.
    pub fn offers_gate(&self) -> bool {
        self.gate.unwrap_or(true)
    }

    pub fn max_queue(&self) -> usize {
        self.max_queue.map_or(1024, |max| max.get().into())
    }

    pub fn limits(&self) -> Limits {
        let usual = Limits::default();
        Limits {
            max_children: self
                .max_children
                .map_or(usual.max_children, |max| max.get().into()),
            max_sessions: self
                .max_sessions
                .map_or(usual.max_sessions, |max| max.get().into()),
            child_idle: self.child_idle.map_or(usual.child_idle, |idle| idle.0),
            session_idle: self.session_idle.map_or(usual.session_idle, |idle| idle.0),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerConfig {
    pub command: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub url: Option<SafeUrl>,
    /// What follows the `?` of `url`, with variables as in `headers`.
    pub query: Option<String>,
    /// `${NAME}` in a value is that variable of our environment.
    pub headers: BTreeMap<String, String>,
    /// Each is sent only if its variables are set, and then in place of one of `headers`.
    pub optional_headers: BTreeMap<String, String>,
    /// Where no client starts it, it still gets the folder and the variables of the entry that was wrapped.
    pub from_client: bool,
    pub ca_file: Option<PathBuf>,
    pub mode: Option<Mode>,
    pub(super) pins: Option<Pinning>,
    pub(super) scan: Option<Scanning>,
    pub(super) mask_secrets: Option<bool>,
    pub(super) refuse_sampling: Option<Sampling>,
    pub(super) allow_methods: Vec<ExtraMethod>,
    pub(super) resolve_links: Option<bool>,
    pub(super) workspace: Option<PathBuf>,
    pub guarded: bool,
    pub send_receipt: Option<bool>,
    pub untrusted: bool,
}

impl ServerConfig {
    /// False if only a client can start it.
    pub fn is_reachable(&self) -> bool {
        self.url.is_some() || !self.command.is_empty() || self.from_client
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentConfig {
    pub groups: BTreeSet<String>,
    pub needs_delegation: bool,
    pub trusted_clients: BTreeSet<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct LedgerConfig {
    pub(super) url: Option<String>,
    pub(super) ca_file: Option<PathBuf>,
}
