//! What the gate asks of its provers.

use std::{sync::Arc, time::Duration};

use zkmcp_proto::{
    Allowed, CheckProofs, ConsiderRequest, ExplainRequest, ProveRequest, Token,
    prove_response::Decision,
    prover_server::{Prover, ProverServer},
};
use zkmcp_receipt::{Card, Code, Proof};

use super::{
    pool::{Member, Pool},
    transport::{RemoteProver, failure},
};
use crate::{refusal::Failure, setup_error::SetupError};

/// What each proof beyond the first adds to a request's deadline.
const EACH_FURTHER_PROOF: Duration = Duration::from_millis(200);

pub struct ProverLink {
    pool: Pool,
    capacity: usize,
    timeout: Duration,
    is_remote: bool,
    /// Others hold this while the prover warms up.
    warming: Arc<()>,
}

impl ProverLink {
    /// A prover in this process, behind the same encoding as a remote one.
    pub fn local(server: ProverServer<impl Prover>, timeout: Duration) -> Self {
        Self {
            pool: Pool::new(vec![Member::new("", server)]),
            capacity: cores() + 1,
            timeout,
            is_remote: false,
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
        let mut members = Vec::new();
        for url in urls {
            members.push(Member::new(
                url,
                RemoteProver::new(url, authority_pem, token, urls.len() > 1)?,
            ));
        }
        // Their cores are not known here.
        let capacity = (2 * cores()).clamp(6, 64) * urls.len();
        Ok(Self {
            pool: Pool::new(members),
            capacity,
            timeout,
            is_remote: true,
            warming: Arc::default(),
        })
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
    pub async fn check(&self, card: &Card) -> Result<(), String> {
        let policy_commitment = card.commitment().0.into();
        let checks = vec![Default::default()];
        let request = ConsiderRequest {
            policy_commitment,
            checks,
            cases: vec![Default::default()],
        };
        self.consider(request)
            .await
            .map_err(|failure| failure.cause().to_owned())?;
        Ok(())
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
            .ask(self.timeout, request, |one, request| async move {
                one.transport.consider(request).await
            });
        Ok(asking.await.map_err(|status| failure(&status))?.allowed)
    }

    /// What the prover says are the policy's reasons.
    pub(crate) async fn explain(&self, request: ExplainRequest) -> Result<Vec<String>, Failure> {
        let asking = self
            .pool
            .ask(self.timeout, request, |one, request| async move {
                one.transport.explain(request).await
            });
        Ok(asking.await.map_err(|status| failure(&status))?.reasons)
    }

    /// What the prover says are the proofs of each check.
    pub(crate) async fn prove(
        &self,
        request: ProveRequest,
        card: &Card,
    ) -> Result<Vec<Vec<Proof>>, Failure> {
        let deadline = self.patience(&request, card.parts());
        let asked = request.checks.len();
        let asking = self.pool.ask(deadline, request, |one, request| async move {
            one.transport.prove(request).await
        });
        let response = asking.await.map_err(|status| match status.code() {
            tonic::Code::DeadlineExceeded if self.is_warming_up() => Failure::new(
                Code::ProverUnavailable,
                "the prover's tables are still being built, here or by another process",
            ),
            _ => failure(&status),
        })?;
        let garbage = || {
            Failure::new(
                Code::VerificationFailed,
                "the prover's answer is not a proof",
            )
        };
        let Decision::Allowed(allowed) = response.decision.ok_or_else(garbage)? else {
            return Err(Failure::denied());
        };
        let has_every_part = |check: &CheckProofs| check.proofs.len() == card.parts() as usize;
        if allowed.checks.len() != asked || !allowed.checks.iter().all(has_every_part) {
            return Err(garbage());
        }
        let proofs = if self.is_remote {
            // A prover knows the policy, and could spell it out in its choice of a proof's random bytes.
            let verifier = card.verifier().clone();
            let read = move || read_proofs(&allowed, |proof| verifier.rerandomize(&proof));
            tokio::task::spawn_blocking(read).await.unwrap_or_default()
        } else {
            read_proofs(&allowed, Some)
        };
        proofs.ok_or_else(garbage)
    }
}

fn read_proofs(
    allowed: &Allowed,
    prepare: impl Fn(Proof) -> Option<Proof>,
) -> Option<Vec<Vec<Proof>>> {
    let read = |bytes: &Vec<u8>| prepare(Proof::from_bytes(bytes)?);
    let checks = allowed.checks.iter();
    checks
        .map(|check| check.proofs.iter().map(read).collect())
        .collect()
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
