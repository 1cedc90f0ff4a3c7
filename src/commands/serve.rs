//! `zkmcp serve`.

use std::sync::Arc;

use clap::Args;
use zkmcp_console::{Console, PublicSettings};
use zkmcp_directory::{
    At, Directory, OperatorError, config::Config, layout, setup, upstream, witnesses::Witnessing,
};
use zkmcp_facts::HOST;
use zkmcp_gateway::{
    Decider, Front, Identity, Issuer, Names, Route, Tls, serve_metrics, stop_signal,
};

use crate::commands::{
    exit::Exit,
    flags::{TlsFlags, WorkspaceFlag},
    listen::{own_url, run_front},
    runtime::{bind, block_on_all_cores},
};

#[derive(Args)]
pub(crate) struct ServeFlags {
    /// HOST:PORT [default: as in zkmcp.toml, or else 127.0.0.1:8740]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Where Prometheus finds /metrics [default: as in zkmcp.toml, or else nowhere]
    #[arg(long, value_name = "ADDR")]
    metrics_listen: Option<String>,
    #[command(flatten)]
    tls: TlsFlags,
    #[command(flatten)]
    workspace: WorkspaceFlag,
}

const USUAL_ADDRESS: &str = "127.0.0.1:8740";

pub(crate) fn run(directory: &Directory, arguments: &ServeFlags) -> Exit {
    let mut config = Config::load_here(directory)?;
    config.workspace.clone_from(&arguments.workspace.folder);
    let config = Arc::new(config);
    directory.existing(layout::CARD)?;
    if config.joined.is_some() {
        return Err(directory.only_at_the_gate());
    }
    let own = &config.serve;
    let names = || {
        config
            .servers
            .iter()
            .filter(|(_, own)| own.is_reachable())
            .map(|(name, _)| name)
    };
    if names().next().is_none() && !own.offers_gate() {
        return Err(
            "it has no server with a `command` or a `url`; `zkmcp init --server NAME` adds one",
        )
        .at(&config.path());
    }
    for (name, own) in &config.servers {
        if !own.is_reachable() && name != HOST {
            tracing::warn!("`{name}` has no `command` or `url`, and is not served");
        }
    }
    let targets = names()
        .map(|name| upstream::target(&config, name, Vec::new()))
        .collect::<Result<Vec<_>, _>>()?;
    let settings = names()
        .map(|name| setup::settings(&config, name, None))
        .collect::<Result<Vec<_>, _>>()?;
    let callers = setup::callers(&config);
    let tls = tls(&config, &arguments.tls)?;
    let console = PublicSettings::of(&config).at(&config.path())?;
    let issuer = issuer(&config)?;
    let fetching_keys = issuer.as_ref().map(Issuer::keep_keys_fresh);
    let known = config.clone();
    let identity = Identity::agents(directory.file(layout::BEARERS), issuer, move |agent| {
        setup::caller(&known, agent)
    })
    .map_err(OperatorError::wrong)?;
    block_on_all_cores(async {
        let stop = stop_signal()?;
        if let Some(task) = fetching_keys {
            tokio::spawn(task);
        }
        let address = arguments.listen.as_deref().or(own.listen.as_deref());
        let listener = bind(address.unwrap_or(USUAL_ADDRESS), tls).await?;
        let services =
            setup::services(directory, &config, &settings, &callers, own.max_queue()).await?;
        if let Some(address) = arguments
            .metrics_listen
            .as_ref()
            .or(own.metrics_listen.as_ref())
        {
            let metrics = bind(address, None).await?;
            tracing::info!("metrics are at {}/metrics", metrics.url());
            tokio::spawn(serve_metrics(metrics));
        }
        let names = Names {
            base: match &own.public_url {
                Some(public) => public.0.clone(),
                None => own_url(&listener)?,
            },
            hosts: own.hosts.iter().map(|host| host.0.clone()).collect(),
            origins: own.origins.iter().map(|origin| origin.0.clone()).collect(),
        };
        let routes = settings.iter().zip(targets).map(|(settings, target)| {
            Route::new(
                Decider::Gate {
                    services: services.clone(),
                    settings: settings.clone(),
                },
                target,
            )
        });
        let mut front = Front::new(routes.collect(), identity, names, own.limits());
        if let Some(office) = setup::office(&config, &services.gate) {
            front.offer_gate(office);
        }
        if let Some(public) = console {
            let url = public.url().clone();
            front.add_pages(Console::public(config.clone(), public).await?.router());
            tracing::info!("the console is at {url}");
        }
        let witnessing = Witnessing::start(&config)?;
        let exit = run_front(front, listener, stop).await;
        witnessing.finish().await;
        exit
    })
}

/// The flags take the place of the settings.
fn tls(config: &Config, flags: &TlsFlags) -> Result<Option<Tls>, OperatorError> {
    let given = flags.read()?;
    let certificate = config.pem(config.serve.tls_cert.as_ref())?;
    let key = config.pem(config.serve.tls_key.as_ref())?;
    if given.is_some() {
        return Ok(given);
    }
    match (certificate, key) {
        (Some(certificate), Some(key)) => Ok(Some(Tls { certificate, key })),
        (None, None) => Ok(None),
        _ => Err("`tls_cert` and `tls_key` go together").at(&config.path()),
    }
}

fn issuer(config: &Config) -> Result<Option<Issuer>, OperatorError> {
    let Some(auth) = &config.auth else {
        return Ok(None);
    };
    let authority = config.pem(auth.ca_file.as_ref())?;
    let mut issuer = Issuer::new(auth.clone(), authority.as_deref()).at(&config.path())?;
    if config.require_scopes {
        issuer.require_scopes().at(&config.path())?;
    }
    Ok(Some(issuer))
}
