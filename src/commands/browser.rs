//! What `login` and `join` share: a person logs in through their browser.

use std::{io::IsTerminal, path::PathBuf};

use clap::Args;
use url::Url;
use zkmcp_directory::{OperatorError, login_flow::LoginOptions};
use zkmcp_gateway::Listener;

use super::runtime::bind;
use crate::terminal::output::{note, say};

#[derive(Args)]
pub(super) struct BrowserFlags {
    /// A client that is registered already [default: register one]
    #[arg(long, value_name = "ID")]
    pub(super) client_id: Option<String>,
    /// That client's secret, if it has one
    #[arg(long, value_name = "FILE", requires = "client_id")]
    client_secret_file: Option<PathBuf>,
    /// A scope to ask for [default: those that the server names]
    #[arg(long)]
    scope: Vec<String>,
    /// The port of the redirect URI, http://127.0.0.1:PORT/callback [default: a free one]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// Only print the address to open
    #[arg(long)]
    no_browser: bool,
}

impl BrowserFlags {
    pub(super) fn options(&self) -> LoginOptions<'_> {
        LoginOptions {
            client_id: self.client_id.as_deref(),
            client_secret_file: self.client_secret_file.as_deref(),
            scopes: &self.scope,
            in_vault: false,
        }
    }

    /// Where the browser comes back to.
    pub(super) async fn listen(&self) -> Result<Listener, OperatorError> {
        bind(&format!("127.0.0.1:{}", self.port), None).await
    }

    pub(super) fn show(&self, address: &Url) {
        note("Open this address in a browser on this machine:");
        say(address);
        if !self.no_browser && std::io::stderr().is_terminal() {
            _ = open::that_detached(address.as_str());
        }
    }
}
