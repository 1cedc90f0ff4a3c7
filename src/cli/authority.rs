//! The flags of `approver`, `queue` and `delegate`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use jiff::SignedDuration;
use zkmcp_directory::{Directory, OperatorError, approvers::check_name, locked::Locked};
use zkmcp_gate::check_scope;

use super::Format;
use crate::commands::values::*;

const A_YEAR: i64 = 366 * 24;

#[derive(Args)]
pub(crate) struct Passphrase {
    /// A file with the passphrase, in place of the prompt
    #[arg(long, value_name = "FILE")]
    pub(crate) passphrase_file: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct Signer {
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

#[derive(Subcommand)]
pub(crate) enum Approver {
    /// Make a person's key under a passphrase, and put it in a new card
    Add {
        #[arg(value_parser = check_name)]
        name: String,
        #[command(flatten)]
        passphrase: Passphrase,
        /// What `approver keygen` printed on their own machine, in place of a new key
        #[arg(long, value_name = "KEY", conflicts_with = "passphrase_file", allow_hyphen_values = true)]
        public_key: Option<String>,
    },
    /// List the approvers of the card
    List(Format),
    /// Take a person out, in a new card; their unused warrants are then void
    Remove {
        #[arg(value_parser = check_name)]
        name: String,
    },
    /// Make a key on an approver's own machine, and print its public half
    Keygen {
        /// Where to write it
        #[arg(long, value_name = "FILE")]
        key: PathBuf,
        #[command(flatten)]
        passphrase: Passphrase,
    },
    /// Print a warrant for one exact call, to be sent with it in _meta["io.zkmcp/approval-token"]
    Sign(Sign),
}

#[derive(Args)]
pub(crate) struct Sign {
    /// The call, as `queue show --json` wrote it
    #[arg(required_unless_present = "server", conflicts_with_all = ["server", "tool", "arguments", "agent"])]
    pub(crate) file: Option<PathBuf>,
    /// The call's server, in place of a file
    #[arg(long, value_name = "NAME", value_parser = server_name, requires = "tool")]
    pub(crate) server: Option<String>,
    /// The tool that it calls
    #[arg(long, requires = "server")]
    pub(crate) tool: Option<String>,
    /// All its arguments
    #[arg(long, value_name = "JSON", default_value = "{}")]
    pub(crate) arguments: String,
    /// The agent that makes it
    #[arg(long, value_name = "NAME", default_value = "default", value_parser = agent_name)]
    pub(crate) agent: String,
    #[command(flatten)]
    pub(crate) signer: Signer,
}

#[derive(Subcommand)]
pub(crate) enum Queue {
    /// List the calls that wait for approval, oldest first
    List {
        /// Also those that are approved, and wait for their agent to retry
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Show one with every argument
    Show {
        /// Its approval id, or the first digits of that
        id: String,
        #[command(flatten)]
        format: Format,
    },
    /// Sign a warrant for one; it runs, once, when its agent retries it
    Approve {
        /// Its approval id, or the first digits of that
        id: String,
        #[command(flatten)]
        signer: Signer,
    },
    /// Refuse one
    Deny {
        /// Its approval id, or the first digits of that
        id: String,
        /// For how long a retry is refused, and not queued [default: as long as an approval lasts]
        #[arg(long = "for", value_name = "DURATION", value_parser = lifetime::<A_YEAR>)]
        length: Option<SignedDuration>,
    },
}

#[derive(Args)]
#[command(subcommand_negates_reqs = true)]
pub(crate) struct Delegate {
    #[command(subcommand)]
    pub(crate) command: Option<Delegation>,
    /// The agent that may use it
    #[arg(long, value_name = "NAME", value_parser = agent_name, required = true, requires_all = ["scope", "ttl"])]
    pub(crate) agent: Option<String>,
    #[command(flatten)]
    pub(crate) bounds: Bounds,
}

#[derive(Args)]
pub(crate) struct Bounds {
    /// What it covers: `resolve` covers `resolve` and `resolve.entity`, and `*` covers all
    #[arg(long, value_name = "SCOPE,..", value_delimiter = ',', value_parser = |text: &str| check_scope(text.trim()))]
    pub(crate) scope: Vec<String>,
    /// How long it lasts, such as 2h
    #[arg(long, value_name = "DURATION", value_parser = lifetime::<A_YEAR>)]
    pub(crate) ttl: Option<SignedDuration>,
    /// The servers that it covers [default: all]
    #[arg(long, value_name = "NAME,..", value_delimiter = ',', value_parser = |text: &str| server_name(text.trim()))]
    pub(crate) server: Vec<String>,
    /// Where to write it [default: standard output]
    #[arg(long, value_name = "FILE")]
    pub(crate) out: Option<PathBuf>,
}

#[derive(Subcommand)]
pub(crate) enum Delegation {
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

impl Signer {
    pub(crate) fn locked_key(&self, directory: &Directory) -> Result<Locked, OperatorError> {
        match &self.key {
            Some(path) => Locked::read(path.clone()),
            None => Locked::of(directory, self.name.as_deref().unwrap_or_default()),
        }
    }
}
