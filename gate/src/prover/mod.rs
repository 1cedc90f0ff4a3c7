//! The gateway's end of the gRPC contract. Nothing that comes back is trusted.

mod pool;
mod transport;
mod verifier;

use std::{sync::Arc, time::Duration};

use pool::Pool;
use tonic::Status;
pub(crate) use verifier::Verifier;
use zkmcp_proto::{
    ConsiderRequest, ProveRequest, Token,
    prove_response::Decision,
    prover_server::{Prover, ProverServer},
};
use zkmcp_receipt::{Code, Proof};

use crate::{refusal::Failure, setup_error::SetupError};

/// What each proof beyond the first adds to a request's deadline.
const EACH_FURTHER_PROOF: Duration = Duration::from_millis(200);

pub struct ProverLink {
    pool: Pool,
    capacity: usize,
    timeout: Duration,
    /// Others hold this while the prover warms up.
    warming: Arc<()>,
}

impl ProverLink {
    /// A prover in this process, behind the same encoding as a remote one.
    pub fn local(server: ProverServer<impl Prover>, timeout: Duration) -> Self {
        Self {
            pool: Pool::new([(String::new(), Box::new(server) as _)]),
            capacity: cores() + 1,
            timeout,
            warming: Arc::default(),
        }
    }

    /// The gateway does not call itself ready while this lives.
    pub fn warming_up(&self) -> impl Send + use<> {
        self.warming.clone()
    }

    pub fn remote(
        urls: &[String],
        authority_pem: Option<&str>,
        token: &Token,
        timeout: Duration,
    ) -> Result<Self, SetupError> {
        let member =
            |url: &String| Ok((url.clone(), transport::remote(url, authority_pem, token, urls.len() > 1)?));
        let members = urls.iter().map(member).collect::<Result<Vec<_>, SetupError>>()?;
        // Their cores are not known here.
        let capacity = (2 * cores()).clamp(6, 64) * urls.len();
        Ok(Self { pool: Pool::new(members), capacity, timeout, warming: Arc::default() })
    }

    /// How many requests keep the provers busy. More would only wait there, where agents do not take turns.
    pub(crate) fn capacity(&self) -> usize {
        self.capacity
    }

    /// How long a request may take.
    pub(crate) fn patience(&self, request: &ProveRequest, parts: u32) -> Duration {
        let proofs = request.checks.len() as u32 * parts;
        self.timeout + EACH_FURTHER_PROOF * proofs.saturating_sub(1)
    }

    /// Why it would prove nothing under this card, if it would not.
    pub async fn check(&self, card: &zkmcp_receipt::Card) -> Result<(), String> {
        let policy_commitment = card.commitment().0.into();
        let checks = vec![Default::default()];
        let request = ConsiderRequest { policy_commitment, checks, cases: vec![Default::default()] };
        self.consider(request).await.map(drop).map_err(|failure| failure.cause().into())
    }

    pub(crate) async fn is_serving(&self) -> bool {
        !self.is_warming_up() && self.pool.is_serving().await
    }

    fn is_warming_up(&self) -> bool {
        Arc::strong_count(&self.warming) > 1
    }

    /// What the prover says of each case.
    pub(crate) async fn consider(&self, request: ConsiderRequest) -> Result<Vec<bool>, Failure> {
        let asking = self
            .pool
            .ask(self.timeout, request, |one, request| async move { one.transport.consider(request).await });
        Ok(asking.await.map_err(|status| failure(&status))?.allowed)
    }

    /// What the prover says are the proofs of each check.
    pub(crate) async fn prove(&self, request: ProveRequest, parts: u32) -> Result<Vec<Vec<Proof>>, Failure> {
        let deadline = self.patience(&request, parts);
        let asking = self
            .pool
            .ask(deadline, request, |one, request| async move { one.transport.prove(request).await });
        let response = asking.await.map_err(|status| match status.code() {
            tonic::Code::DeadlineExceeded if self.is_warming_up() => Failure::new(
                Code::ProverUnavailable,
                "the prover's tables are still being built, here or by another process",
            ),
            _ => failure(&status),
        })?;
        let garbage = || Failure::new(Code::VerificationFailed, "the prover's answer is not a proof");
        match response.decision.ok_or_else(garbage)? {
            Decision::Denied(_) => Err(Failure::denied()),
            Decision::Allowed(allowed) => {
                let checks = allowed
                    .checks
                    .iter()
                    .map(|check| check.proofs.iter().map(|proof| Proof::from_bytes(proof)).collect());
                checks.collect::<Option<_>>().ok_or_else(garbage)
            }
        }
    }
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

fn failure(status: &Status) -> Failure {
    use tonic::Code::*;
    let root = std::iter::successors(std::error::Error::source(status), |error| error.source()).last();
    let (code, told) = match status.code() {
        FailedPrecondition => {
            (Code::InvalidPolicyState, "the prover does not hold the policy that the card commits to")
        }
        Unauthenticated | PermissionDenied => {
            (Code::ProverUnavailable, "the prover does not accept this gateway's token")
        }
        ResourceExhausted => (Code::ProverUnavailable, "the prover is overloaded"),
        DeadlineExceeded | Cancelled => (Code::ProverUnavailable, "the prover did not answer in time"),
        Internal | InvalidArgument if root.is_none() => {
            (Code::GenerationFailed, "the prover could not make the proof")
        }
        _ => (Code::ProverUnavailable, "the prover cannot be reached"),
    };
    Failure::new(code, told)
        .logging(format!("{told}: {}", root.map_or(status.message().to_owned(), ToString::to_string)))
}
