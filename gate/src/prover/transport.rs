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
    ConsiderRequest, ConsiderResponse, ExplainRequest, ExplainResponse, ProveRequest,
    ProveResponse, Token,
    prover_client::ProverClient,
    prover_server::{Prover, ProverServer},
};
use zkmcp_receipt::Code;

use crate::{refusal::Failure, setup_error::SetupError, web::is_loopback};

/// Where another prover could take the call, one that is silent for twice this counts as lost.
const PING: Duration = Duration::from_secs(2);
/// For TCP, and again for TLS.
const CONNECTING: Duration = Duration::from_secs(4);

pub(super) type Answered<T> = Result<Response<T>, Status>;

#[tonic::async_trait]
pub(super) trait ProverTransport: Send + Sync {
    async fn prove(&self, request: Request<ProveRequest>) -> Answered<ProveResponse>;
    async fn consider(&self, request: Request<ConsiderRequest>) -> Answered<ConsiderResponse>;
    async fn explain(&self, request: Request<ExplainRequest>) -> Answered<ExplainResponse>;

    async fn is_serving(&self) -> bool {
        true
    }
}

#[tonic::async_trait]
impl<T: Prover> ProverTransport for ProverServer<T> {
    async fn prove(&self, request: Request<ProveRequest>) -> Answered<ProveResponse> {
        ProverClient::new(self.clone()).prove(request).await
    }

    async fn consider(&self, request: Request<ConsiderRequest>) -> Answered<ConsiderResponse> {
        ProverClient::new(self.clone()).consider(request).await
    }

    async fn explain(&self, request: Request<ExplainRequest>) -> Answered<ExplainResponse> {
        ProverClient::new(self.clone()).explain(request).await
    }
}

/// It connects when it is first used, and again whenever the connection is lost.
pub(super) struct RemoteProver {
    channel: Channel,
    authorization: AsciiMetadataValue,
}

#[tonic::async_trait]
impl ProverTransport for RemoteProver {
    async fn prove(&self, mut request: Request<ProveRequest>) -> Answered<ProveResponse> {
        request
            .metadata_mut()
            .insert("authorization", self.authorization.clone());
        ProverClient::new(self.channel.clone()).prove(request).await
    }

    async fn consider(&self, mut request: Request<ConsiderRequest>) -> Answered<ConsiderResponse> {
        request
            .metadata_mut()
            .insert("authorization", self.authorization.clone());
        ProverClient::new(self.channel.clone())
            .consider(request)
            .await
    }

    async fn explain(&self, mut request: Request<ExplainRequest>) -> Answered<ExplainResponse> {
        request
            .metadata_mut()
            .insert("authorization", self.authorization.clone());
        ProverClient::new(self.channel.clone())
            .explain(request)
            .await
    }

    async fn is_serving(&self) -> bool {
        let answer = HealthClient::new(self.channel.clone())
            .check(HealthCheckRequest::default())
            .await;
        answer.is_ok_and(|answer| answer.get_ref().status() == ServingStatus::Serving)
    }
}

impl RemoteProver {
    pub(super) fn new(
        url: &str,
        authority_pem: Option<&str>,
        token: &Token,
        has_peers: bool,
    ) -> Result<Self, SetupError> {
        let wrong = |why: &dyn std::fmt::Display| SetupError(format!("prover.url `{url}`: {why}"));
        let mut endpoint = Endpoint::from_shared(url.to_owned())
            .map_err(|error| wrong(&error))?
            .connect_timeout(CONNECTING);
        if has_peers {
            endpoint = endpoint
                .http2_keep_alive_interval(PING)
                .keep_alive_timeout(PING);
        }
        let loopback = endpoint.uri().host().is_some_and(is_loopback);
        match endpoint.uri().scheme_str() {
            _ if url.starts_with("unix:") => {}
            Some("http") if loopback => {}
            Some("https") => {
                let tls = match authority_pem {
                    Some(pem) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)),
                    None => ClientTlsConfig::new().with_native_roots(),
                };
                endpoint = endpoint
                    .tls_config(tls.timeout(CONNECTING))
                    .map_err(|error| wrong(&error))?;
            }
            _ => {
                return Err(wrong(
                    &"use https://HOST:PORT, http:// on loopback, or unix:PATH",
                ));
            }
        }
        let mut header =
            AsciiMetadataValue::try_from(token.expose_header()).map_err(|error| wrong(&error))?;
        header.set_sensitive(true);
        Ok(Self {
            channel: endpoint.connect_lazy(),
            authorization: header,
        })
    }
}

/// What a prover's error means for the call.
pub(super) fn failure(status: &Status) -> Failure {
    use tonic::Code::*;
    let root =
        std::iter::successors(std::error::Error::source(status), |error| error.source()).last();
    let (code, told) = match status.code() {
        FailedPrecondition => (
            Code::InvalidPolicyState,
            "the prover does not hold the policy that the card commits to",
        ),
        Unauthenticated | PermissionDenied => (
            Code::ProverUnavailable,
            "the prover does not accept this gateway's token",
        ),
        ResourceExhausted => (Code::ProverUnavailable, "the prover is overloaded"),
        DeadlineExceeded | Cancelled => {
            (Code::ProverUnavailable, "the prover did not answer in time")
        }
        Internal | InvalidArgument if root.is_none() => (
            Code::GenerationFailed,
            "the prover could not make the proof",
        ),
        _ => (Code::ProverUnavailable, "the prover cannot be reached"),
    };
    let cause = root.map_or(status.message().to_owned(), ToString::to_string);
    Failure::new(code, told).logging(format!("{told}: {cause}"))
}
