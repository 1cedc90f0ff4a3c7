//! `zkmcp login`: OAuth's authorization code flow, for a remote server.

use clap::Args;
use zkmcp_directory::{
    Directory,
    config::Config,
    login_flow::{LoginFlow, LoginOptions},
};

use crate::{
    commands::{browser::BrowserFlags, exit::Exit, runtime::block_on, values::server_name},
    terminal::output::{note, say},
};

#[derive(Args)]
pub(crate) struct LoginFlags {
    /// A server with a `url` in zkmcp.toml
    #[arg(value_parser = server_name)]
    server: String,
    #[command(flatten)]
    browser: BrowserFlags,
    /// Keep the login encrypted, under the vault's key
    #[arg(long)]
    vault: bool,
}

pub(crate) fn run(directory: &Directory, arguments: &LoginFlags) -> Exit {
    let config = Config::load(directory)?;
    let LoginFlags {
        server, browser, ..
    } = arguments;
    let options = LoginOptions {
        in_vault: arguments.vault,
        ..browser.options()
    };
    let flow = LoginFlow::prepare(&config, server, options, note)?;
    block_on(async {
        let listener = browser.listen().await?;
        flow.run(listener, &|address| browser.show(address)).await
    })?;
    say(format_args!(
        "Logged in to `{server}`. Running gateways use the login from their next request."
    ));
    Ok(0)
}
