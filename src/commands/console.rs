//! `zkmcp console`.

use std::sync::Arc;

use clap::Args;
use tokio_util::sync::CancellationToken;
use zkmcp_console::Console;
use zkmcp_directory::{Directory, OperatorError, config::Config};
use zkmcp_gateway::stop_signal;

use super::{exit::Exit, queue::account};
use crate::{
    commands::runtime::{bind, block_on},
    terminal::output::{note, say},
};

#[derive(Args)]
pub(crate) struct ConsoleFlags {
    /// HOST:PORT, on loopback
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    listen: String,
}

pub(crate) fn run(directory: &Directory, flags: &ConsoleFlags) -> Exit {
    let config = Config::load(directory)?;
    block_on(async {
        let stop = stop_signal()?;
        let (console, link) = Console::local(Arc::new(config), account()).await?;
        require_loopback(&flags.listen).await?;
        let listener = bind(&flags.listen, None).await?;
        note("Open this link. It works once; for another browser, start the console again.");
        say(format_args!("{}{link}", listener.url()));
        let closing = CancellationToken::new();
        tokio::join!(listener.serve(console.router(), closing.clone()), async {
            stop.await;
            closing.cancel();
        });
        Ok(0)
    })
}

async fn require_loopback(address: &str) -> Result<(), OperatorError> {
    let mut addresses = tokio::net::lookup_host(address)
        .await
        .map_err(|error| OperatorError::Wrong(format!("--listen: {error}")))?;
    if !addresses.all(|address| address.ip().is_loopback()) {
        return Err(OperatorError::wrong(
            "the console listens only on loopback; for other machines set `serve.console`, or use an SSH tunnel",
        ));
    }
    Ok(())
}
