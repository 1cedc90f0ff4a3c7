//! The flags of the commands that carry calls, and of those that let agents and servers in.

use std::{ffi::OsString, path::PathBuf};

use clap::{Args, Subcommand};
use jiff::SignedDuration;
use url::Url;
use zkmcp_directory::config::duration;
use zkmcp_gate::Mode;

use super::{Format, Trust};
use crate::commands::values::*;

#[derive(Args)]
pub(crate) struct Route {
    /// The server's name in zkmcp.toml and facts.toml
    #[arg(long, value_name = "NAME", value_parser = server_name)]
    pub(crate) server: String,
    /// Who the policy takes the caller to be
    #[arg(long, value_name = "NAME", default_value = "default", value_parser = agent_name)]
    pub(crate) agent: String,
    /// A delegation token that every call must be within; it is read at each call
    #[arg(long, value_name = "FILE")]
    pub(crate) token_file: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct Wrap {
    #[command(flatten)]
    pub(crate) route: Route,
    /// strict, warn or audit [default: as in zkmcp.toml, or else strict]
    #[arg(long, value_parser = word::<Mode>)]
    pub(crate) mode: Option<Mode>,
    /// The command that starts the server [default: as in zkmcp.toml]
    #[arg(last = true, value_name = "CMD")]
    pub(crate) command: Vec<OsString>,
}

#[derive(Args)]
pub(crate) struct Call {
    #[command(flatten)]
    pub(crate) route: Route,
    /// The tool to call
    #[arg(long)]
    pub(crate) tool: String,
    /// Its arguments
    #[arg(long, value_name = "JSON", default_value = "{}")]
    pub(crate) arguments: String,
}

#[derive(Args)]
pub(crate) struct Prover {
    /// HOST:PORT or unix:PATH; beyond loopback it needs TLS
    #[arg(long, value_name = "ADDR")]
    pub(crate) listen: String,
    #[command(flatten)]
    pub(crate) tls: Tls,
}

#[derive(Args)]
pub(crate) struct Guard {
    #[command(flatten)]
    pub(crate) trust: Trust,
    /// The name that the gateway knows this server by
    #[arg(long, value_name = "NAME", value_parser = server_name)]
    pub(crate) server: String,
    /// Where used receipts are remembered [default: state/guard-NAME.sqlite beside the card]
    #[arg(long, value_name = "FILE")]
    pub(crate) state: Option<PathBuf>,
    /// How far a receipt's time may be from this machine's clock
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = duration)]
    pub(crate) max_age: SignedDuration,
    /// Take the gateway's word for an approval that was given in a client's dialog, and has no signature
    #[arg(long)]
    pub(crate) allow_elicited: bool,
    /// Serve Streamable HTTP at /mcp/NAME on HOST:PORT, in place of standard input and output
    #[arg(long, value_name = "ADDR")]
    pub(crate) listen: Option<String>,
    /// The bearer token that the gateway must send; beyond loopback there has to be one
    #[arg(long, value_name = "FILE", requires = "listen")]
    pub(crate) token_file: Option<PathBuf>,
    /// A name that the gateway reaches this guard by, beside its address
    #[arg(long, value_name = "NAME", requires = "listen")]
    pub(crate) host: Vec<String>,
    #[command(flatten)]
    pub(crate) tls: Tls,
    /// The server's Streamable HTTP endpoint, in place of a command
    #[arg(long, value_parser = zkmcp_gate::safe_url, conflicts_with = "command")]
    pub(crate) url: Option<Url>,
    /// The command that starts the server
    #[arg(last = true, required_unless_present = "url", value_name = "CMD")]
    pub(crate) command: Vec<OsString>,
}

#[derive(Args)]
pub(crate) struct Tls {
    /// The certificate chain, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    pub(crate) tls_cert: Option<PathBuf>,
    /// The certificate's key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    pub(crate) tls_key: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct Serve {
    /// HOST:PORT [default: as in zkmcp.toml, or else 127.0.0.1:8740]
    #[arg(long, value_name = "ADDR")]
    pub(crate) listen: Option<String>,
    /// Where Prometheus finds /metrics [default: as in zkmcp.toml, or else nowhere]
    #[arg(long, value_name = "ADDR")]
    pub(crate) metrics_listen: Option<String>,
    #[command(flatten)]
    pub(crate) tls: Tls,
}

#[derive(Subcommand)]
pub(crate) enum Agent {
    /// Make a bearer token for an agent, and print it, once; its other tokens stay valid
    Add {
        #[arg(value_parser = agent_name)]
        name: String,
    },
    /// List the agents that have tokens
    List(Format),
    /// Revoke an agent's tokens; running gateways refuse them from the next request on
    Revoke {
        name: String,
        /// Only the token with this id, as `agent list` shows it
        #[arg(long, value_name = "ID")]
        token: Option<String>,
    },
}

#[derive(Args)]
pub(crate) struct Login {
    /// A server with a `url` in zkmcp.toml
    #[arg(value_parser = server_name)]
    pub(crate) server: String,
    /// A client that is registered already [default: register one]
    #[arg(long, value_name = "ID")]
    pub(crate) client_id: Option<String>,
    /// That client's secret, if it has one
    #[arg(long, value_name = "FILE", requires = "client_id")]
    pub(crate) client_secret_file: Option<PathBuf>,
    /// A scope to ask for [default: those that the server names]
    #[arg(long)]
    pub(crate) scope: Vec<String>,
    /// The port of the redirect URI, http://127.0.0.1:PORT/callback [default: a free one]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    pub(crate) port: u16,
    /// Keep the login encrypted, under the vault's key
    #[arg(long)]
    pub(crate) vault: bool,
    /// Only print the address to open
    #[arg(long)]
    pub(crate) no_browser: bool,
}
