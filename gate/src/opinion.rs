//! Asking a prover what the policy would allow, from a thread that may block.

use std::sync::Arc;

use tokio::{
    runtime::Handle,
    sync::{OwnedSemaphorePermit, Semaphore},
};
use zkmcp_facts::{Atom, Check, Opinion, Pool};
use zkmcp_proto::{Atoms, Case, ConsiderRequest};
use zkmcp_receipt::Card;

use crate::{prover::ProverLink, refusal::Failure};

/// So many full checks fit in one request.
const CASES_AT_ONCE: usize = 500;

/// A prover in this process needs a blocking thread to answer, so those that wait for it must never
/// be all that the runtime has.
const WAITING_THREADS: usize = 8;

pub(crate) struct Advisers {
    prover: Arc<ProverLink>,
    threads: Arc<Semaphore>,
}

/// The default has no prover, and takes every effect to be allowed.
#[derive(Default)]
pub(crate) struct Adviser(Option<Line>);

struct Line {
    prover: Arc<ProverLink>,
    runtime: Handle,
    _thread: OwnedSemaphorePermit,
}

impl Advisers {
    pub(crate) fn new(prover: Arc<ProverLink>) -> Self {
        Self {
            prover,
            threads: Arc::new(Semaphore::new(WAITING_THREADS)),
        }
    }

    pub(crate) async fn next(&self) -> Adviser {
        let thread = self.threads.clone().acquire_owned().await.ok();
        Adviser(thread.map(|thread| Line {
            prover: self.prover.clone(),
            runtime: Handle::current(),
            _thread: thread,
        }))
    }
}

impl Adviser {
    /// Without a prover it allows nothing.
    pub(crate) fn consider(&self, request: ConsiderRequest) -> Result<Vec<bool>, Failure> {
        match &self.0 {
            Some(line) => line.runtime.block_on(line.prover.consider(request)),
            None => Ok(Vec::new()),
        }
    }

    /// It fails if some question of `work` went unanswered.
    pub(crate) fn consult<T>(
        &self,
        card: &Card,
        pool: &Pool,
        work: impl FnOnce(&mut Opinion) -> T,
    ) -> Result<T, Failure> {
        let mut failure = None;
        let mut allows = |checks: &[Check]| {
            let mut answers = Vec::new();
            for chunk in checks.chunks(CASES_AT_ONCE) {
                if let (Some(line), None) = (&self.0, &failure) {
                    let asking = line.prover.consider(request(card, chunk));
                    match line.runtime.block_on(asking) {
                        Ok(allowed) => answers.extend(allowed),
                        Err(error) => failure = Some(error),
                    }
                }
            }
            answers.resize(checks.len(), true);
            answers
        };
        let outcome = work(&mut Opinion {
            floor: card.floor(),
            pool,
            allows: &mut allows,
        });
        failure.map_or(Ok(outcome), Err)
    }
}

fn request(card: &Card, checks: &[Check]) -> ConsiderRequest {
    let case = |check: &Check| Case {
        atoms: bytes(check.atoms().iter().copied()),
        ..Default::default()
    };
    ConsiderRequest {
        policy_commitment: card.commitment().0.into(),
        checks: vec![Atoms::default()],
        cases: checks.iter().map(case).collect(),
    }
}

pub(crate) fn bytes(atoms: impl IntoIterator<Item = Atom>) -> Vec<Vec<u8>> {
    atoms
        .into_iter()
        .map(|atom| atom.to_bytes().into())
        .collect()
}
