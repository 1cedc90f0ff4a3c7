//! The gRPC service: it evaluates the policy, and proves what that allows.

use std::{sync::Arc, time::Instant};

use tokio::{
    sync::{Semaphore, SemaphorePermit},
    task::spawn_blocking,
};
use tonic::{Request, Response, Status};
use zkmcp_circuits::{Atom, Check, Digest, Element, MAX_ATOMS, MAX_CHECKS, PublicInputs, Witness};
use zkmcp_policy::{Committed, Miss};
use zkmcp_proto::{self as proto, Knowledge, MAX_CASES, prove_response::Decision, prover_server};

use crate::{engine::Engine, error::ProverError};

/// Requests that may wait or be worked on. One more is refused at once.
const QUEUE: usize = 256;

/// Above the largest request that fits the circuit, which has each of a call's checks twice.
const MAX_REQUEST_BYTES: usize = 1 << 20;

/// Where a prover gets what it holds for a card. These may block, and an error goes to the gateway.
pub trait Policies: Send + Sync + 'static {
    fn rules(&self, policy_commitment: Digest) -> Result<Arc<Committed>, String>;
    fn engine(&self, policy_commitment: Digest) -> Result<Arc<Engine>, String>;
}

#[derive(Clone)]
pub struct Service {
    policies: Arc<dyn Policies>,
    queue: Arc<Semaphore>,
    /// Taken for one proof at a time, in order of arrival, so a large call holds up no small one.
    workers: Arc<Semaphore>,
}

/// One check, with a witness for each part.
struct Provable {
    witnesses: Vec<Witness>,
    public: PublicInputs,
}

enum Evaluation {
    Allowed(Vec<Provable>),
    /// The policy denies some check, so nothing is hashed or proved.
    Denied,
}

impl Service {
    pub fn new(policies: Arc<dyn Policies>) -> Self {
        let workers = Arc::new(Semaphore::new(rayon::current_num_threads() + 1));
        Self {
            policies,
            queue: Arc::new(Semaphore::new(QUEUE)),
            workers,
        }
    }

    /// The service with no authentication, for a gateway in the same process.
    pub fn into_server(self) -> prover_server::ProverServer<Self> {
        prover_server::ProverServer::new(self).max_decoding_message_size(MAX_REQUEST_BYTES)
    }

    fn join_queue(&self) -> Result<SemaphorePermit<'_>, Status> {
        self.queue
            .try_acquire()
            .map_err(|_| Status::resource_exhausted("the prover's queue is full"))
    }

    async fn prove_one(
        &self,
        commitment: Digest,
        public: PublicInputs,
        witness: Witness,
    ) -> Result<Vec<u8>, Status> {
        let worker = self
            .workers
            .clone()
            .acquire_owned()
            .await
            .map_err(|_| Status::unavailable("the prover is stopping"))?;
        let policies = self.policies.clone();
        let proof = spawn_blocking(move || {
            let _worker = worker;
            let prove = || {
                let engine = policies.engine(commitment).map_err(Status::internal)?;
                let start = Instant::now();
                let proof = engine.prove(&public, &witness);
                tracing::debug!("stage proof {} us", start.elapsed().as_micros());
                Ok::<_, Status>(proof)
            };
            let proof = match prove()? {
                // The next engine has tables that are built afresh.
                Err(ProverError::Damaged) => prove()?,
                proof => proof,
            };
            proof.map_err(|error| Status::internal(error.to_string()))
        });
        Ok(proof.await.map_err(failed)??.to_vec())
    }
}

#[tonic::async_trait]
impl prover_server::Prover for Service {
    /// When a deadline passes or the caller hangs up, tonic drops this future, and no further proof starts.
    async fn prove(
        &self,
        request: Request<proto::ProveRequest>,
    ) -> Result<Response<proto::ProveResponse>, Status> {
        let _place = self.join_queue()?;
        let request = request.into_inner();
        let commitment = commitment(request.policy_commitment)?;
        let policies = self.policies.clone();
        let evaluate = move || {
            evaluate(
                &*policies
                    .rules(commitment)
                    .map_err(Status::failed_precondition)?,
                &request.checks,
            )
        };
        let Evaluation::Allowed(allowed) = spawn_blocking(evaluate).await.map_err(failed)?? else {
            return Ok(Response::new(proto::ProveResponse {
                decision: Some(Decision::Denied(proto::Denied {})),
            }));
        };
        let mut checks = Vec::new();
        for Provable { witnesses, public } in allowed {
            let mut proofs = Vec::new();
            for (part, witness) in (1..).zip(witnesses) {
                proofs.push(
                    self.prove_one(commitment, PublicInputs { part, ..public }, witness)
                        .await?,
                );
            }
            checks.push(proto::CheckProofs { proofs });
        }
        Ok(Response::new(proto::ProveResponse {
            decision: Some(Decision::Allowed(proto::Allowed { checks })),
        }))
    }

    async fn consider(
        &self,
        request: Request<proto::ConsiderRequest>,
    ) -> Result<Response<proto::ConsiderResponse>, Status> {
        let _place = self.join_queue()?;
        let mut request = request.into_inner();
        let commitment = commitment(std::mem::take(&mut request.policy_commitment))?;
        let policies = self.policies.clone();
        let consider = move || {
            consider(
                &*policies
                    .rules(commitment)
                    .map_err(Status::failed_precondition)?,
                &request,
            )
        };
        Ok(Response::new(proto::ConsiderResponse {
            allowed: spawn_blocking(consider).await.map_err(failed)??,
        }))
    }

    async fn explain(
        &self,
        request: Request<proto::ExplainRequest>,
    ) -> Result<Response<proto::ExplainResponse>, Status> {
        let _place = self.join_queue()?;
        let mut request = request.into_inner();
        let commitment = commitment(std::mem::take(&mut request.policy_commitment))?;
        let policies = self.policies.clone();
        let explain = move || {
            let policy = policies.rules(commitment);
            explain(&*policy.map_err(Status::failed_precondition)?, &request)
        };
        Ok(Response::new(proto::ExplainResponse {
            reasons: spawn_blocking(explain).await.map_err(failed)??,
        }))
    }
}

fn commitment(bytes: Vec<u8>) -> Result<Digest, Status> {
    bytes
        .try_into()
        .map(Digest)
        .map_err(|_| Status::invalid_argument("a policy commitment has 32 bytes"))
}

fn decode_atoms<'a>(atoms: impl IntoIterator<Item = &'a Vec<u8>>) -> Option<Check> {
    let atoms = atoms
        .into_iter()
        .take(MAX_ATOMS + 1)
        .map(|atom| Atom::from_bytes(atom))
        .collect::<Option<Vec<_>>>();
    Check::new(atoms.filter(|atoms| atoms.len() <= MAX_ATOMS)?).ok()
}

fn malformed() -> Status {
    Status::invalid_argument(format!(
        "expected 1 to {MAX_CHECKS} checks of at most {MAX_ATOMS} field elements"
    ))
}

fn consider(policy: &Committed, request: &proto::ConsiderRequest) -> Result<Vec<bool>, Status> {
    if !(1..=MAX_CHECKS).contains(&request.checks.len()) {
        return Err(malformed());
    }
    if request.cases.len() > MAX_CASES || request.cases.len() * request.checks.len() > 4 * MAX_CASES
    {
        return Err(Status::invalid_argument("there are too many cases"));
    }
    let allows = |case: &proto::Case| {
        let mut allowed = true;
        // Each check is decoded, so that a malformed one is refused whatever the policy says.
        for check in &request.checks {
            let check =
                decode_atoms(check.atoms.iter().chain(&case.atoms)).ok_or_else(malformed)?;
            if allowed {
                allowed = match case.knowledge() {
                    Knowledge::Whole => policy.rules().allows(&check),
                    known => policy.might_allow(&check, known == Knowledge::CallerAndName),
                };
            }
        }
        Ok(allowed)
    };
    request.cases.iter().map(allows).collect()
}

fn explain(policy: &Committed, request: &proto::ExplainRequest) -> Result<Vec<String>, Status> {
    let count = request.checks.len();
    if !(1..=MAX_CHECKS).contains(&count) || request.approved.len() != count {
        return Err(malformed());
    }
    let decode = |checks: &[proto::Atoms]| {
        let decoded = checks.iter().map(|check| decode_atoms(&check.atoms));
        decoded.collect::<Option<Vec<_>>>().ok_or_else(malformed)
    };
    let checks = decode(&request.checks)?;
    let approved = decode(&request.approved)?;
    let miss = if request.held {
        Miss::Held
    } else {
        Miss::Refused
    };
    let told = policy.reasons().told(miss, &checks, &approved);
    Ok(told.into_iter().map(str::to_owned).collect())
}

fn failed(_: tokio::task::JoinError) -> Status {
    Status::internal("the prover failed")
}

fn evaluate(policy: &Committed, checks: &[proto::Check]) -> Result<Evaluation, Status> {
    let decode = |check: &proto::Check| {
        let [salt, binding, facts_commitment] =
            [&check.salt, &check.binding, &check.facts_commitment]
                .map(|bytes| Element::from_bytes(bytes));
        let public = PublicInputs {
            root: policy.root(),
            facts_commitment: facts_commitment?,
            binding: binding?,
            part: 1,
        };
        Some((decode_atoms(&check.atoms)?, salt?, public))
    };
    let checks = checks
        .iter()
        .take(MAX_CHECKS + 1)
        .map(decode)
        .collect::<Option<Vec<_>>>();
    let checks = checks
        .filter(|checks| (1..=MAX_CHECKS).contains(&checks.len()))
        .ok_or_else(malformed)?;
    let mut allowed = Vec::new();
    for (check, salt, public) in checks {
        match policy.witnesses(&check, salt) {
            Some(witnesses) => allowed.push(Provable { witnesses, public }),
            None => return Ok(Evaluation::Denied),
        }
    }
    Ok(Evaluation::Allowed(allowed))
}
