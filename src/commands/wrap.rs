//! `zkmcp wrap`.

use std::ffi::OsString;

use clap::Args;
use zkmcp_directory::{
    Directory, config::Config, fleet, layout, setup, upstream, witnesses::Witnessing,
};
use zkmcp_gate::{Caller, Mode};
use zkmcp_gateway::{Decider, Route};

use crate::commands::{
    exit::Exit, flags::RouteFlags, listen::relay_stdio, runtime::block_on, values::word,
};

#[derive(Args)]
pub(crate) struct WrapFlags {
    #[command(flatten)]
    pub(crate) route: RouteFlags,
    /// strict, warn or audit [default: as in zkmcp.toml, or else strict]
    #[arg(long, value_parser = word::<Mode>)]
    pub(crate) mode: Option<Mode>,
    /// The command that starts the server [default: as in zkmcp.toml]
    #[arg(last = true, value_name = "CMD")]
    pub(crate) command: Vec<OsString>,
}

pub(crate) fn run(directory: &Directory, arguments: WrapFlags) -> Exit {
    let mut config = Config::load_here(directory)?;
    let RouteFlags {
        server,
        agent,
        token_file,
        workspace,
    } = arguments.route;
    config.workspace = workspace.folder;
    config.check_gate()?;
    directory.existing(layout::CARD)?;
    zkmcp_clients::check_required_hooks(&config)?;
    let target = match config.joined {
        Some(_) => fleet::target(&config, &server, arguments.command)?,
        None => upstream::target(&config, &server, arguments.command)?,
    };
    let settings = [setup::settings(&config, &server, arguments.mode)?];
    let caller = [Caller {
        token_file,
        ..setup::local_caller(&config, &agent)
    }];
    block_on(async {
        let services = setup::services(
            directory,
            &config,
            &settings,
            &caller,
            setup::ONE_CLIENTS_QUEUE,
        )
        .await?;
        let [settings] = settings;
        let [caller] = caller;
        let witnessing = Witnessing::start(&config)?;
        let route = Route::new(Decider::Gate { services, settings }, target);
        let exit = relay_stdio(route, caller).await;
        witnessing.finish().await;
        exit
    })
}
