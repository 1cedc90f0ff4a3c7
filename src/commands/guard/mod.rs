//! `zkmcp guard`.

mod keeper;

use std::{ffi::OsString, path::PathBuf, sync::Arc};

use clap::Args;
use jiff::SignedDuration;
use keeper::{KeeperCommand, default_state};
use url::Url;
use zkmcp_directory::{
    OperatorError,
    config::{Host, duration},
    files,
};
use zkmcp_gate::{Caller, Clock, Guard, GuardParts, http_client};
use zkmcp_gateway::{
    Decider, Front, Identity, Limits, Names, Remote, Route, ServerCommand, Target, stop_signal,
};

use crate::{
    commands::{
        exit::Exit,
        flags::{TlsFlags, TrustFlags},
        listen::{own_url, relay_stdio, run_front},
        runtime::{bind, block_on, block_on_all_cores, cannot_listen},
        values::server_name,
    },
    terminal::log,
};

#[derive(Args)]
#[command(subcommand_negates_reqs = true, args_conflicts_with_subcommands = true)]
pub(crate) struct GuardFlags {
    #[command(subcommand)]
    keeper: Option<KeeperCommand>,
    #[command(flatten)]
    trust: Option<TrustFlags>,
    /// The name that the gateway knows this server by
    #[arg(long, value_name = "NAME", value_parser = server_name, required = true)]
    server: Option<String>,
    /// Where the guard keeps its key, its log and the used receipts [default: state/guard-NAME.sqlite beside the card]
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// How far a receipt's time may be from this machine's clock
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = duration)]
    max_age: SignedDuration,
    /// Take the gateway's word for an approval that was given in a client's dialog, and has no signature
    #[arg(long)]
    allow_elicited: bool,
    /// Serve Streamable HTTP at /mcp/NAME on HOST:PORT, in place of standard input and output
    #[arg(long, value_name = "ADDR")]
    pub(super) listen: Option<String>,
    /// The bearer token that the gateway must send; beyond loopback there has to be one
    #[arg(long, value_name = "FILE", requires = "listen")]
    token_file: Option<PathBuf>,
    /// A name that the gateway reaches this guard by, beside its address
    #[arg(long, value_name = "NAME", requires = "listen")]
    host: Vec<String>,
    #[command(flatten)]
    tls: TlsFlags,
    /// The server's Streamable HTTP endpoint, in place of a command
    #[arg(long, value_parser = zkmcp_gate::safe_url, conflicts_with = "command")]
    url: Option<Url>,
    /// The command that starts the server
    #[arg(last = true, required_unless_present = "url", value_name = "CMD")]
    command: Vec<OsString>,
}

fn open_route(flags: &GuardFlags) -> Result<Route, OperatorError> {
    let (Some(trust), Some(server)) = (&flags.trust, &flags.server) else {
        return Err(OperatorError::wrong("a guard needs --card and --server"));
    };
    let beside_card = default_state(&trust.card, server);
    let parts = GuardParts {
        server: server.clone(),
        card: trust.card.clone(),
        state: flags.state.clone().unwrap_or(beside_card),
        pins: trust.pins(),
        max_age: flags.max_age,
        allows_elicited: flags.allow_elicited,
        clock: Clock::system(),
    };
    let guard = Arc::new(Guard::open(parts).map_err(OperatorError::wrong)?);
    tracing::info!("the fingerprint of this guard is {}", guard.fingerprint());
    let target = match &flags.url {
        None => Target::Command(ServerCommand {
            command: flags.command.clone(),
            log_stderr: log::is_json(),
            ..Default::default()
        }),
        Some(url) => Target::Remote(Arc::new(Remote {
            remedy: "a guard sends its server no credentials".into(),
            client: http_client(url, None).map_err(OperatorError::Wrong)?,
            url: url.clone(),
            headers: Default::default(),
            tokens: None,
            moved: Default::default(),
        })),
    };
    Ok(Route::new(
        Decider::Guard {
            guard,
            server: server.clone(),
        },
        target,
    ))
}

pub(crate) fn run(flags: GuardFlags) -> Exit {
    if let Some(command) = &flags.keeper {
        return keeper::run(command);
    }
    let route = open_route(&flags)?;
    let GuardFlags {
        listen,
        token_file,
        host,
        tls,
        ..
    } = flags;
    let tls = tls.read()?;
    let Some(address) = listen else {
        if tls.is_some() {
            return Err(OperatorError::wrong("--tls-cert needs --listen"));
        }
        return block_on(relay_stdio(route, Caller::default()));
    };
    let token = token_file.as_deref().map(files::read_token).transpose()?;
    let hosts = host
        .into_iter()
        .map(|host| Host::try_from(host).map(|host| host.0))
        .collect::<Result<_, _>>();
    let hosts = hosts.map_err(|why| OperatorError::Wrong(format!("--host: {why}")))?;
    block_on_all_cores(async {
        let stop = stop_signal()?;
        let listener = bind(&address, tls).await?;
        if token.is_none() && !listener.address.ip().is_loopback() {
            return Err(cannot_listen(
                &address,
                "beyond loopback it needs --token-file",
            ));
        }
        let names = Names {
            base: own_url(&listener)?,
            hosts,
            origins: Vec::new(),
        };
        run_front(
            Front::new(
                vec![route],
                Identity::gateway(token.as_ref()),
                names,
                Limits::default(),
            ),
            listener,
            stop,
        )
        .await
    })
}
