//! Accepting connections, with TLS or without, and bounding what one that says nothing can hold.

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpSocket},
    sync::Semaphore,
    time::timeout,
};
use tokio_rustls::TlsAcceptor;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

const MAX_CONNECTIONS: usize = 30_000;
const MAX_HEAD_BYTES: usize = 128 << 10;

/// For a request's head, and so also for a connection between two requests. Load balancers keep theirs
/// for 60 s, and have to be the first to close.
const HEAD_PATIENCE: Duration = Duration::from_secs(75);
const HANDSHAKE_PATIENCE: Duration = Duration::from_secs(10);

/// In PEM.
pub struct Tls {
    pub certificate: String,
    pub key: String,
}

pub struct Listener {
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
    pub address: SocketAddr,
}

/// The address at which a connection reached us.
#[derive(Clone, Copy)]
pub(super) struct Reached(pub(super) Option<SocketAddr>);

impl Listener {
    pub async fn bind(address: &str, tls: Option<Tls>) -> io::Result<Self> {
        let tls = match &tls {
            Some(tls) => Some(acceptor(tls)?),
            None => None,
        };
        let address = tokio::net::lookup_host(address)
            .await?
            .min_by_key(SocketAddr::is_ipv6);
        let address = address.ok_or_else(|| io::Error::other("it has no address"))?;
        let socket = if address.is_ipv4() {
            TcpSocket::new_v4()
        } else {
            TcpSocket::new_v6()
        }?;
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        let socket = socket.listen(4096)?;
        allow_many_files();
        Ok(Self {
            address: socket.local_addr()?,
            socket,
            tls,
        })
    }

    pub fn is_tls(&self) -> bool {
        self.tls.is_some()
    }

    pub fn url(&self) -> String {
        format!(
            "{}://{}",
            if self.is_tls() { "https" } else { "http" },
            self.address
        )
    }

    /// Each request has the `SocketAddr` of its peer among its extensions.
    pub async fn serve(self, router: Router, closing: CancellationToken) {
        let connections = TaskTracker::new();
        let room = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        while let Some(accepted) = closing.run_until_cancelled(self.socket.accept()).await {
            let (stream, peer) = match accepted {
                Ok(accepted) => accepted,
                Err(error) => {
                    tracing::warn!("a connection could not be accepted: {error}");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    continue;
                }
            };
            let Ok(place) = room.clone().try_acquire_owned() else {
                continue;
            };
            _ = stream.set_nodelay(true);
            let reached = Reached(stream.local_addr().ok());
            let router = router.clone();
            let tls = self.tls.clone();
            let closing = closing.clone();
            connections.spawn(async move {
                match tls {
                    None => converse(stream, router, reached, peer, closing).await,
                    Some(tls) => {
                        if let Ok(Ok(stream)) =
                            timeout(HANDSHAKE_PATIENCE, Box::pin(tls.accept(stream))).await
                        {
                            Box::pin(converse(stream, router, reached, peer, closing)).await;
                        }
                    }
                }
                drop(place);
            });
        }
        connections.close();
        _ = timeout(Duration::from_secs(2), connections.wait()).await;
    }
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    router: Router,
    reached: Reached,
    peer: SocketAddr,
    closing: CancellationToken,
) {
    let addresses = (Extension(reached), Extension(peer));
    let service = TowerToHyperService::new(tower_layer::Layer::layer(&addresses, router));
    let mut builder = http1::Builder::new();
    builder
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_PATIENCE)
        .max_buf_size(MAX_HEAD_BYTES);
    let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(stream), service));
    if closing
        .run_until_cancelled(connection.as_mut())
        .await
        .is_none()
    {
        connection.as_mut().graceful_shutdown();
        _ = connection.await;
    }
}

fn acceptor(tls: &Tls) -> io::Result<TlsAcceptor> {
    let chain: Vec<_> = CertificateDer::pem_slice_iter(tls.certificate.as_bytes())
        .flatten()
        .collect();
    if chain.is_empty() {
        return Err(io::Error::other("the certificate is not in PEM"));
    }
    let key = PrivateKeyDer::from_pem_slice(tls.key.as_bytes())
        .map_err(|_| io::Error::other("the key is not in PEM"))?;
    let config =
        rustls::ServerConfig::builder_with_provider(Arc::new(zkmcp_gate::crypto_provider()))
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key));
    Ok(Arc::new(config.map_err(io::Error::other)?).into())
}

/// The usual soft limit of 1,024 open files is too low for a thousand agents.
fn allow_many_files() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource::Nofile, Rlimit, getrlimit, setrlimit};
        let Rlimit { current, maximum } = getrlimit(Nofile);
        let wanted = maximum.unwrap_or(u64::MAX).min(65_536);
        if current.is_some_and(|current| current < wanted) {
            _ = setrlimit(
                Nofile,
                Rlimit {
                    current: Some(wanted),
                    maximum,
                },
            );
        }
    }
}
