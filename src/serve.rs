//! The commands that keep running: `wrap`, `serve`, `guard` and `prover`.

use std::{path::Path, sync::Arc};

use url::Url;
use zkmcp_directory::{
    At, Directory, OperatorError,
    config::{Config, Host},
    files::{self, MAX_SMALL_FILE},
    held::Holdings,
    layout, setup, upstream,
};
use zkmcp_gate::{Caller, Clock, Guard, GuardParts, http_client};
use zkmcp_gateway::{
    Decider, Front, Identity, Issuer, Limits, Listener, Names, Remote, Route, ServerCommand, Target, Tls,
    relay_stream, serve_metrics, stop_signal,
};
use zkmcp_prover::Service;

use crate::{
    cli,
    commands::exit::Exit,
    runtime::{bind, block_on, block_on_all_cores, cannot_listen},
    terminal::log,
};

const USUAL_ADDRESS: &str = "127.0.0.1:8740";

async fn relay_stdio(route: Route, caller: Caller) -> Exit {
    Ok(relay_stream(Arc::new(route), caller, tokio::io::stdin(), tokio::io::stdout(), stop_signal()?).await?)
}

pub(crate) fn wrap(directory: &Directory, arguments: cli::Wrap) -> Exit {
    let config = Config::load_here(directory)?;
    let cli::Route { server, agent, token_file } = arguments.route;
    directory.existing(layout::CARD)?;
    let target = upstream::target(&config, &server, arguments.command)?;
    let settings = [setup::settings(&config, &server, arguments.mode)?];
    let caller = [Caller { token_file, ..setup::local_caller(&config, &agent) }];
    block_on(async {
        let services =
            setup::services(directory, &config, &settings, &caller, setup::ONE_CLIENTS_QUEUE).await?;
        let [settings] = settings;
        let [caller] = caller;
        relay_stdio(Route::new(Decider::Gate { services, settings }, target), caller).await
    })
}

pub(crate) fn serve(directory: &Directory, arguments: &cli::Serve) -> Exit {
    let config = Arc::new(Config::load_here(directory)?);
    directory.existing(layout::CARD)?;
    let (own, names) =
        (&config.serve, || config.servers.iter().filter(|(_, own)| own.is_reachable()).map(|(name, _)| name));
    if names().next().is_none() {
        return Err("it has no server with a `command` or a `url`; `zkmcp init --server NAME` adds one")
            .at(&config.path());
    }
    for (name, _) in config.servers.iter().filter(|(_, own)| !own.is_reachable()) {
        tracing::warn!("`{name}` has no `command` or `url`, and is not served");
    }
    let targets =
        names().map(|name| upstream::target(&config, name, Vec::new())).collect::<Result<Vec<_>, _>>()?;
    let settings = names().map(|name| setup::settings(&config, name, None)).collect::<Result<Vec<_>, _>>()?;
    let callers: Vec<_> = config.agents.keys().map(|agent| setup::caller(&config, agent)).collect();
    let tls = match (
        read_tls(&arguments.tls)?,
        config.pem(own.tls_cert.as_ref())?,
        config.pem(own.tls_key.as_ref())?,
    ) {
        (None, Some(certificate), Some(key)) => Some(Tls { certificate, key }),
        (None, Some(_), None) | (None, None, Some(_)) => {
            return Err("`tls_cert` and `tls_key` go together").at(&config.path());
        }
        (given, ..) => given,
    };
    let issuer = issuer(&config)?;
    let fetching_keys = issuer.as_ref().map(Issuer::keep_keys_fresh);
    let known = config.clone();
    let identity =
        Identity::agents(directory.file(layout::BEARERS), issuer, move |agent| setup::caller(&known, agent))
            .map_err(OperatorError::wrong)?;
    block_on_all_cores(async {
        let stop = stop_signal()?;
        if let Some(task) = fetching_keys {
            tokio::spawn(task);
        }
        let listener = bind(
            arguments.listen.as_ref().or(own.listen.as_ref()).map_or(USUAL_ADDRESS, String::as_str),
            tls,
        )
        .await?;
        let services = setup::services(directory, &config, &settings, &callers, own.max_queue()).await?;
        if let Some(address) = arguments.metrics_listen.as_ref().or(own.metrics_listen.as_ref()) {
            let metrics = bind(address, None).await?;
            tracing::info!("metrics are at {}/metrics", metrics.url());
            tokio::spawn(serve_metrics(metrics));
        }
        let names = Names {
            base: own
                .public_url
                .as_ref()
                .map_or_else(|| own_url(&listener), |public| Ok(public.0.clone()))?,
            hosts: own.hosts.iter().map(|host| host.0.clone()).collect(),
            origins: own.origins.iter().map(|origin| origin.0.clone()).collect(),
        };
        let routes = settings.iter().zip(targets).map(|(settings, target)| {
            Route::new(Decider::Gate { services: services.clone(), settings: settings.clone() }, target)
        });
        run_front(Front::new(routes.collect(), identity, names, own.limits()), listener, stop).await
    })
}

fn issuer(config: &Config) -> Result<Option<Issuer>, OperatorError> {
    let Some(auth) = &config.auth else { return Ok(None) };
    let authority = config.pem(auth.ca_file.as_ref())?;
    let mut issuer = Issuer::new(auth.clone(), authority.as_deref()).at(&config.path())?;
    if config.require_scopes {
        issuer.require_scopes().at(&config.path())?;
    }
    Ok(Some(issuer))
}

fn own_url(listener: &Listener) -> Result<Url, OperatorError> {
    listener.url().parse().map_err(OperatorError::wrong)
}

async fn run_front(front: Front, listener: Listener, stop: impl Future<Output = i32>) -> Exit {
    if !listener.is_tls() && !listener.address.ip().is_loopback() {
        tracing::warn!(
            "there is no TLS, so tokens and calls cross the network in the clear unless a proxy adds it"
        );
    }
    tracing::info!("listening on {}", listener.url());
    front.serve(listener, async { _ = stop.await }).await;
    Ok(0)
}

fn read_tls(flags: &cli::Tls) -> Result<Option<Tls>, OperatorError> {
    let pem = |path: &Path| files::read(path, MAX_SMALL_FILE);
    let given = flags.tls_cert.as_ref().zip(flags.tls_key.as_ref());
    given.map(|(certificate, key)| Ok(Tls { certificate: pem(certificate)?, key: pem(key)? })).transpose()
}

pub(crate) fn guard(arguments: cli::Guard) -> Exit {
    let cli::Guard {
        trust,
        server,
        state,
        max_age,
        allow_elicited,
        listen,
        token_file,
        host,
        tls,
        url,
        command,
    } = arguments;
    let state =
        state.unwrap_or_else(|| trust.card.with_file_name("state").join(format!("guard-{server}.sqlite")));
    let pins = trust.pins();
    let parts = GuardParts {
        card: trust.card,
        state,
        pins,
        max_age,
        allows_elicited: allow_elicited,
        clock: Clock::system(),
    };
    let guard = Arc::new(Guard::open(parts).map_err(OperatorError::wrong)?);
    std::thread::Builder::new().spawn(zkmcp_circuits::warm_up)?;
    let target = match url {
        None => Target::Command(ServerCommand { command, log_stderr: log::is_json(), ..Default::default() }),
        Some(url) => Target::Remote(Arc::new(Remote {
            remedy: "a guard sends its server no credentials".into(),
            client: http_client(&url, None).map_err(OperatorError::Wrong)?,
            url,
            headers: Default::default(),
            tokens: None,
        })),
    };
    let route = Route::new(Decider::Guard { guard, server }, target);
    let tls = read_tls(&tls)?;
    let Some(address) = listen else {
        return if tls.is_some() {
            Err(OperatorError::wrong("--tls-cert needs --listen"))
        } else {
            block_on(relay_stdio(route, Caller::default()))
        };
    };
    let token = token_file.as_deref().map(files::read_token).transpose()?;
    let hosts =
        host.into_iter().map(|host| Host::try_from(host).map(|host| host.0)).collect::<Result<_, _>>();
    let hosts = hosts.map_err(|why| OperatorError::Wrong(format!("--host: {why}")))?;
    block_on_all_cores(async {
        let stop = stop_signal()?;
        let listener = bind(&address, tls).await?;
        if token.is_none() && !listener.address.ip().is_loopback() {
            return Err(cannot_listen(&address, "beyond loopback it needs --token-file"));
        }
        let names = Names { base: own_url(&listener)?, hosts, origins: Vec::new() };
        run_front(
            Front::new(vec![route], Identity::gateway(token.as_ref()), names, Limits::default()),
            listener,
            stop,
        )
        .await
    })
}

pub(crate) fn prover(directory: &Directory, arguments: &cli::Prover) -> Exit {
    let config = Config::load(directory)?;
    let held = Holdings::open(directory, config.state_dir())?;
    let token = config.prover_token()?;
    let tls =
        read_tls(&arguments.tls)?.map(|Tls { certificate, key }| zkmcp_prover::Tls { certificate, key });
    block_on(async {
        let cannot = |error| cannot_listen(&arguments.listen, error);
        let listener = zkmcp_prover::Listener::bind(&arguments.listen, tls).await.map_err(cannot)?;
        held.warm_up().map_err(OperatorError::Wrong)?;
        let stop = stop_signal()?;
        tracing::info!("the prover is listening on {}", listener.address());
        listener.serve(Service::new(held), &token, async { _ = stop.await }).await.map_err(cannot)?;
        Ok(0)
    })
}
