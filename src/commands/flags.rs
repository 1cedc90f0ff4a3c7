//! The flags that several commands share.

use std::path::PathBuf;

use clap::Args;
use jiff::{SignedDuration, Timestamp};
use zkmcp_directory::{
    Directory, OperatorError,
    approvers::check_name,
    files::{self, MAX_SMALL_FILE},
    locked::Locked,
};
use zkmcp_gateway::Tls;
use zkmcp_ledger::Filter;
use zkmcp_receipt::Outcome;
pub(crate) use zkmcp_verify::{SampleFlags, TrustFlags};

use crate::{
    commands::values::{agent_name, lifetime, server_name, time, word},
    terminal::passphrase::Passphrase,
};

#[derive(Args, Clone, Copy)]
pub(crate) struct Format {
    /// Print JSON
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Args)]
pub(crate) struct RouteFlags {
    /// The server's name in zkmcp.toml and facts.toml
    #[arg(long, value_name = "NAME", value_parser = server_name)]
    pub(crate) server: String,
    /// Who the policy takes the caller to be
    #[arg(long, value_name = "NAME", default_value = "default", value_parser = agent_name)]
    pub(crate) agent: String,
    /// A delegation token that every call must be within; it is read at each call
    #[arg(long, value_name = "FILE")]
    pub(crate) token_file: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) workspace: WorkspaceFlag,
}

#[derive(Args)]
pub(crate) struct WorkspaceFlag {
    /// The folder that a policy calls $WORKSPACE [default: the server's `workspace`, or else this repository or folder]
    #[arg(id = "workspace", long = "workspace", value_name = "DIR")]
    pub(crate) folder: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct TlsFlags {
    /// The certificate chain, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    pub(crate) tls_cert: Option<PathBuf>,
    /// The certificate's key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    pub(crate) tls_key: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct SignerFlags {
    /// The approver, whose key is in the directory
    #[arg(long = "as", value_name = "NAME", value_parser = check_name, required_unless_present = "key")]
    pub(crate) name: Option<String>,
    /// A key from `approver keygen`, in place of --as
    #[arg(long, value_name = "FILE", conflicts_with = "name")]
    pub(crate) key: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) passphrase: Passphrase,
    /// How long the approval lasts [default: as in zkmcp.toml, or else 10m]
    #[arg(long, value_name = "DURATION", value_parser = lifetime::<24>)]
    pub(crate) ttl: Option<SignedDuration>,
}

impl SignerFlags {
    pub(crate) fn locked_key(&self, directory: &Directory) -> Result<Locked, OperatorError> {
        match &self.key {
            Some(path) => Locked::read(path.clone()),
            None => Locked::of(directory, self.name.as_deref().unwrap_or_default()),
        }
    }
}

/// Which decisions.
#[derive(Args)]
pub(crate) struct Which {
    /// Only this agent's
    #[arg(long, value_name = "NAME")]
    pub(crate) agent: Option<String>,
    /// Only on this server
    #[arg(long, value_name = "NAME")]
    pub(crate) server: Option<String>,
    /// Only on this tool, prompt or URI
    #[arg(long)]
    pub(crate) tool: Option<String>,
    /// Only allowed, denied, held, approved or unenforced ones
    #[arg(long, value_parser = word::<Outcome>)]
    pub(crate) outcome: Option<Outcome>,
    /// From this time on: 2026-12-25T09:00:00Z, a date in UTC, or an age such as 7d
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub(crate) since: Option<Timestamp>,
    /// Before this time
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub(crate) until: Option<Timestamp>,
    /// Only the latest N
    #[arg(long, value_name = "N")]
    pub(crate) last: Option<u32>,
}

impl TlsFlags {
    pub(crate) fn read(&self) -> Result<Option<Tls>, OperatorError> {
        let (Some(certificate), Some(key)) = (&self.tls_cert, &self.tls_key) else {
            return Ok(None);
        };
        let certificate = files::read(certificate, MAX_SMALL_FILE)?;
        let key = files::read(key, MAX_SMALL_FILE)?;
        Ok(Some(Tls { certificate, key }))
    }
}

impl From<Which> for Filter {
    fn from(which: Which) -> Self {
        let Which {
            agent,
            server,
            tool,
            outcome,
            since,
            until,
            last,
        } = which;
        Self {
            nullifier: None,
            agent,
            server,
            name: tool,
            outcome,
            since,
            until,
            last,
            conceal: false,
        }
    }
}
