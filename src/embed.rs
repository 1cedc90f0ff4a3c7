//! The public API: the gateway inside a server's own process.

use std::{fmt, path::Path, sync::Arc};

use tokio::io::{AsyncRead, AsyncWrite, DuplexStream};
use tokio_util::task::TaskTracker;
use zkmcp_directory::{Directory, OperatorError, config::Config, setup, witnesses::Witnessing};
use zkmcp_gate::check_agent_name;
use zkmcp_gateway::{Decider, Route, Target, relay_stream};

/// Why a [`Gateway`] cannot be opened, or cannot take a client. It says what to do about it.
#[derive(Debug)]
pub struct Error(OperatorError);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.message())
    }
}

impl std::error::Error for Error {}

/// The authorization of `zkmcp wrap`, for one server in this process and any number of its clients.
///
/// It needs a Tokio runtime with I/O and time enabled, and logs through `tracing`.
pub struct Gateway {
    config: Config,
    decider: Decider,
    relays: TaskTracker,
    witnessing: Witnessing,
}

impl Gateway {
    /// Opens a directory that `zkmcp init` made. `server` is this server's name in its policy.
    pub async fn open(directory: impl AsRef<Path>, server: &str) -> Result<Self, Error> {
        let opening = async {
            zkmcp_facts::check_server_name(server).map_err(OperatorError::wrong)?;
            let directory = Directory::new(Some(directory.as_ref().into()))?;
            let config = Config::load(&directory)?;
            let settings = setup::settings(&config, server, None)?;
            let callers = setup::callers(&config);
            let services = setup::services(
                &directory,
                &config,
                std::slice::from_ref(&settings),
                &callers,
                setup::ONE_CLIENTS_QUEUE,
            )
            .await?;
            Ok(Self {
                witnessing: Witnessing::start(&config)?,
                config,
                decider: Decider::Gate { services, settings },
                relays: TaskTracker::new(),
            })
        };
        opening.await.map_err(Error)
    }

    /// Takes one client's input and output, which carry a JSON-RPC message on each line, and returns the
    /// stream to serve in their place. A guarded call comes out of it only with its receipt.
    ///
    /// `agent` is who the policy takes this client to be. It is for the program to know that.
    pub fn protect(
        &self,
        agent: &str,
        (input, output): (
            impl AsyncRead + Unpin + Send + 'static,
            impl AsyncWrite + Unpin + Send + 'static,
        ),
    ) -> Result<DuplexStream, Error> {
        check_agent_name(agent).map_err(|why| Error(OperatorError::wrong(why)))?;
        let (ours, servers) = tokio::io::duplex(64 << 10);
        let route = Arc::new(Route::new(
            self.decider.clone(),
            Target::Stream(Some(ours).into()),
        ));
        self.relays.spawn(relay_stream(
            route,
            setup::local_caller(&self.config, agent),
            input,
            output,
            std::future::pending(),
        ));
        Ok(servers)
    }

    /// Waits until each client has left or its stream is dropped, the last answers are written, and their
    /// outcomes are in the ledger.
    pub async fn close(self) {
        self.relays.close();
        self.relays.wait().await;
        self.witnessing.finish().await;
    }
}
