//! `zkmcp login`: OAuth's authorization code flow, for a remote server.

use std::{io::IsTerminal, path::PathBuf};

use clap::Args;
use url::Url;
use zkmcp_directory::{
    Directory,
    config::Config,
    login_flow::{LoginFlow, LoginOptions},
};

use crate::{
    commands::{
        exit::Exit,
        runtime::{bind, block_on},
        values::server_name,
    },
    terminal::output::{note, say},
};

#[derive(Args)]
pub(crate) struct LoginFlags {
    /// A server with a `url` in zkmcp.toml
    #[arg(value_parser = server_name)]
    server: String,
    /// A client that is registered already [default: register one]
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// That client's secret, if it has one
    #[arg(long, value_name = "FILE", requires = "client_id")]
    client_secret_file: Option<PathBuf>,
    /// A scope to ask for [default: those that the server names]
    #[arg(long)]
    scope: Vec<String>,
    /// The port of the redirect URI, http://127.0.0.1:PORT/callback [default: a free one]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// Keep the login encrypted, under the vault's key
    #[arg(long)]
    vault: bool,
    /// Only print the address to open
    #[arg(long)]
    no_browser: bool,
}

pub(crate) fn run(directory: &Directory, arguments: &LoginFlags) -> Exit {
    let config = Config::load(directory)?;
    let server = &arguments.server;
    let options = LoginOptions {
        client_id: arguments.client_id.as_deref(),
        client_secret_file: arguments.client_secret_file.as_deref(),
        scopes: &arguments.scope,
        in_vault: arguments.vault,
    };
    let flow = LoginFlow::prepare(&config, server, options, note)?;
    let show = |address: &Url| {
        note("Open this address in a browser on this machine:");
        say(address);
        if !arguments.no_browser && std::io::stderr().is_terminal() {
            _ = open::that_detached(address.as_str());
        }
    };
    block_on(async {
        let listener = bind(&format!("127.0.0.1:{}", arguments.port), None).await?;
        flow.run(listener, &show).await
    })?;
    say(format_args!(
        "Logged in to `{server}`. Running gateways use the login from their next request."
    ));
    Ok(0)
}
