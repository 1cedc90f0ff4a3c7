//! Asking a prover what the policy would allow, from a thread that may block.

use std::sync::Arc;

use tokio::runtime::Handle;
use zkmcp_facts::{Atom, Check, Opinion};
use zkmcp_proto::{Atoms, Case, ConsiderRequest};
use zkmcp_receipt::{Card, MAX_APPROVALS};

use crate::{prover::ProverLink, refusal::Failure};

/// So many full checks fit in one request.
const CASES_AT_ONCE: usize = 500;

#[derive(Clone)]
pub(crate) struct Adviser {
    /// There is none in a mode that needs no prover. Everything then counts as allowed.
    prover: Option<Arc<ProverLink>>,
    runtime: Handle,
}

impl Adviser {
    pub(crate) fn new(prover: Option<Arc<ProverLink>>) -> Self {
        Self {
            prover,
            runtime: Handle::current(),
        }
    }

    /// It fails if some question of `work` went unanswered.
    pub(crate) fn consult<T>(
        &self,
        card: &Card,
        work: impl FnOnce(&mut Opinion) -> T,
    ) -> Result<T, Failure> {
        let mut failure = None;
        let mut allows = |checks: &[Check]| {
            let mut answers = Vec::new();
            for chunk in checks.chunks(CASES_AT_ONCE) {
                if let (Some(prover), None) = (&self.prover, &failure) {
                    match self.runtime.block_on(prover.consider(request(card, chunk))) {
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
            max_approvals: MAX_APPROVALS,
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
