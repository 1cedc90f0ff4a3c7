//! The prover on a socket of its own, for gateways that authenticate.

use std::time::Duration;

use subtle::ConstantTimeEq;
use tokio::net::TcpListener;
use tonic::{
    Request, Status,
    service::interceptor::InterceptedService,
    transport::{Identity, Server, ServerTlsConfig, server::TcpIncoming},
};
use zkmcp_circuits::Digest;
use zkmcp_proto::{Token, prover_server::ProverServer};

use crate::{error::ProverError, service::Service};

/// No request is worked on for longer, whatever deadline it names.
const LONGEST_REQUEST: Duration = Duration::from_secs(15 * 60);

/// A certificate chain and its key, in PEM.
pub struct ProverTls {
    pub certificate: String,
    pub key: String,
}

enum Socket {
    Tcp(TcpListener),
    #[cfg(unix)]
    Unix(tokio::net::UnixListener),
}

pub struct ProverListener {
    socket: Socket,
    server: Server,
    address: String,
}

fn failed(error: impl std::error::Error) -> ProverError {
    let cause = error
        .source()
        .map(|cause| format!(": {cause}"))
        .unwrap_or_default();
    ProverError::Listen(format!("{error}{cause}"))
}

impl ProverListener {
    /// `address` is `HOST:PORT` or `unix:PATH`. Beyond loopback it needs TLS, since a request holds a
    /// call's atoms and the token.
    pub async fn bind(address: &str, tls: Option<ProverTls>) -> Result<Self, ProverError> {
        let mut server = Server::builder().timeout(LONGEST_REQUEST);
        if let Some(tls) = &tls {
            server = server
                .tls_config(
                    ServerTlsConfig::new().identity(Identity::from_pem(&tls.certificate, &tls.key)),
                )
                .map_err(failed)?;
        }
        #[cfg(unix)]
        if let Some(path) = address.strip_prefix("unix:") {
            return Ok(Self {
                socket: Socket::Unix(bind_unix(path.as_ref()).map_err(failed)?),
                server,
                address: address.into(),
            });
        }
        let addresses: Vec<_> = tokio::net::lookup_host(address)
            .await
            .map_err(failed)?
            .collect();
        if tls.is_none() && !addresses.iter().all(|address| address.ip().is_loopback()) {
            return Err(ProverError::Listen(
                "it is not a loopback address, so it needs TLS: give --tls-cert and --tls-key"
                    .into(),
            ));
        }
        let socket = TcpListener::bind(addresses.as_slice())
            .await
            .map_err(failed)?;
        let address = format!(
            "{}://{}",
            if tls.is_some() { "https" } else { "http" },
            socket.local_addr().map_err(failed)?
        );
        Ok(Self {
            socket: Socket::Tcp(socket),
            server,
            address,
        })
    }

    /// As a gateway's `prover.url` would have it.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// Serves until `stop`, and then finishes the requests in hand. Health checks need no token.
    pub async fn serve(
        mut self,
        service: Service,
        token: &Token,
        stop: impl Future<Output = ()>,
    ) -> Result<(), ProverError> {
        let fingerprint = |header: &[u8]| Digest::labelled("prover-token", &[header]).0;
        let expected = fingerprint(token.expose_header().as_bytes());
        let authenticate = move |request: Request<()>| {
            let shown = fingerprint(
                request
                    .metadata()
                    .get("authorization")
                    .map_or(&[], |header| header.as_bytes()),
            );
            if shown.ct_eq(&expected).into() {
                Ok(request)
            } else {
                Err(Status::unauthenticated(
                    "the prover does not know this gateway's token",
                ))
            }
        };
        let (reporter, health) = tonic_health::server::health_reporter();
        reporter.set_serving::<ProverServer<Service>>().await;
        let router = self
            .server
            .add_service(health)
            .add_service(InterceptedService::new(service.into_server(), authenticate));
        match self.socket {
            Socket::Tcp(socket) => {
                router
                    .serve_with_incoming_shutdown(
                        TcpIncoming::from(socket).with_nodelay(Some(true)),
                        stop,
                    )
                    .await
            }
            #[cfg(unix)]
            Socket::Unix(socket) => {
                router
                    .serve_with_incoming_shutdown(
                        tokio_stream::wrappers::UnixListenerStream::new(socket),
                        stop,
                    )
                    .await
            }
        }
        .map_err(failed)
    }
}

/// Replaces a socket that a prover left behind, and nothing else.
#[cfg(unix)]
fn bind_unix(path: &std::path::Path) -> std::io::Result<tokio::net::UnixListener> {
    use std::os::unix::{fs::FileTypeExt, net::UnixStream};
    if path
        .symlink_metadata()
        .is_ok_and(|metadata| metadata.file_type().is_socket())
        && UnixStream::connect(path).is_err()
    {
        std::fs::remove_file(path)?;
    }
    tokio::net::UnixListener::bind(path)
}
