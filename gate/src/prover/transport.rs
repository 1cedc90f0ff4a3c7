//! The way to one prover: in this process, or over the network.

use std::time::Duration;

use tonic::{
    Request, Response, Status,
    metadata::AsciiMetadataValue,
    transport::{Certificate, Channel, ClientTlsConfig, Endpoint},
};
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};
use zkmcp_proto::{
    ConsiderRequest, ConsiderResponse, ProveRequest, ProveResponse, Token,
    prover_client::ProverClient,
    prover_server::{Prover, ProverServer},
};

use crate::{setup_error::SetupError, web::is_loopback};

/// Where another prover could take the call, one that is silent for twice this counts as lost.
const PING: Duration = Duration::from_secs(2);
/// For TCP, and again for TLS.
const CONNECTING: Duration = Duration::from_secs(4);

pub(super) type Answered<T> = Result<Response<T>, Status>;

#[tonic::async_trait]
pub(super) trait Transport: Send + Sync {
    async fn prove(&self, request: Request<ProveRequest>) -> Answered<ProveResponse>;
    async fn consider(&self, request: Request<ConsiderRequest>) -> Answered<ConsiderResponse>;

    async fn is_serving(&self) -> bool {
        true
    }
}

#[tonic::async_trait]
impl<T: Prover> Transport for ProverServer<T> {
    async fn prove(&self, request: Request<ProveRequest>) -> Answered<ProveResponse> {
        ProverClient::new(self.clone()).prove(request).await
    }

    async fn consider(&self, request: Request<ConsiderRequest>) -> Answered<ConsiderResponse> {
        ProverClient::new(self.clone()).consider(request).await
    }
}

#[tonic::async_trait]
impl Transport for (Channel, AsciiMetadataValue) {
    async fn prove(&self, mut request: Request<ProveRequest>) -> Answered<ProveResponse> {
        request.metadata_mut().insert("authorization", self.1.clone());
        ProverClient::new(self.0.clone()).prove(request).await
    }

    async fn consider(&self, mut request: Request<ConsiderRequest>) -> Answered<ConsiderResponse> {
        request.metadata_mut().insert("authorization", self.1.clone());
        ProverClient::new(self.0.clone()).consider(request).await
    }

    async fn is_serving(&self) -> bool {
        let answer = HealthClient::new(self.0.clone()).check(HealthCheckRequest::default()).await;
        answer.is_ok_and(|answer| answer.get_ref().status() == ServingStatus::Serving)
    }
}

/// It connects when it is first used, and again whenever the connection is lost.
pub(super) fn remote(
    url: &str,
    authority_pem: Option<&str>,
    token: &Token,
    has_peers: bool,
) -> Result<Box<dyn Transport>, SetupError> {
    let wrong = |why: &dyn std::fmt::Display| SetupError(format!("prover.url `{url}`: {why}"));
    let mut endpoint =
        Endpoint::from_shared(url.to_owned()).map_err(|error| wrong(&error))?.connect_timeout(CONNECTING);
    if has_peers {
        endpoint = endpoint.http2_keep_alive_interval(PING).keep_alive_timeout(PING);
    }
    let loopback = endpoint.uri().host().is_some_and(is_loopback);
    match endpoint.uri().scheme_str() {
        _ if url.starts_with("unix:") => {}
        Some("http") if loopback => {}
        Some("https") => {
            let trusting = |pem| ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem));
            let tls = authority_pem.map_or_else(|| ClientTlsConfig::new().with_native_roots(), trusting);
            endpoint = endpoint.tls_config(tls.timeout(CONNECTING)).map_err(|error| wrong(&error))?;
        }
        _ => return Err(wrong(&"use https://HOST:PORT, http:// on loopback, or unix:PATH")),
    }
    let mut header = AsciiMetadataValue::try_from(token.expose_header()).map_err(|error| wrong(&error))?;
    header.set_sensitive(true);
    Ok(Box::new((endpoint.connect_lazy(), header)))
}
