//! `zkmcp prover`.

use clap::Args;
use zkmcp_directory::{
    Directory, OperatorError,
    config::Config,
    held::{Holdings, Lifetime},
};
use zkmcp_gateway::{Tls, stop_signal};
use zkmcp_prover::Service;

use crate::commands::{
    exit::Exit,
    flags::TlsFlags,
    runtime::{block_on, cannot_listen},
};

#[derive(Args)]
pub(crate) struct ProverFlags {
    /// HOST:PORT or unix:PATH; beyond loopback it needs TLS
    #[arg(long, value_name = "ADDR")]
    listen: String,
    #[command(flatten)]
    tls: TlsFlags,
}

pub(crate) fn run(directory: &Directory, arguments: &ProverFlags) -> Exit {
    let config = Config::load(directory)?;
    let held = Holdings::open(directory, config.state_dir(), Lifetime::ManyCalls)?;
    let token = config.prover_token()?;
    let tls = arguments
        .tls
        .read()?
        .map(|Tls { certificate, key }| zkmcp_prover::ProverTls { certificate, key });
    block_on(async {
        let cannot = |error| cannot_listen(&arguments.listen, error);
        let listener = zkmcp_prover::ProverListener::bind(&arguments.listen, tls)
            .await
            .map_err(cannot)?;
        held.warm_up().map_err(OperatorError::Wrong)?;
        let stop = stop_signal()?;
        tracing::info!("the prover is listening on {}", listener.address());
        listener
            .serve(Service::new(held), &token, async { _ = stop.await })
            .await
            .map_err(cannot)?;
        Ok(0)
    })
}
