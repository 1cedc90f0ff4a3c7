//! Getting one call's proofs from the provers, in its agent's turns.

use tokio::time::Instant;
use zkmcp_proto::{Atoms, Case, ConsiderRequest, ProveRequest};
use zkmcp_receipt::{Card, Proof};

use super::{backlog::Backlog, queue::QueuePlace};
use crate::{prover::ProverLink, refusal::Failure};

/// A call with more checks than this is large: it is proved check by check.
const SMALL: usize = 4;

pub(crate) fn is_large(request: &ProveRequest) -> bool {
    request.checks.len() > SMALL
}

pub(crate) struct Proving<'a> {
    pub(crate) prover: &'a ProverLink,
    pub(crate) backlog: &'a Backlog,
    pub(crate) place: &'a QueuePlace<'a>,
    pub(crate) agent: &'a str,
    /// Other agents' calls wait for it then, so it does not wait for its own agent's large ones.
    pub(crate) has_ticket: bool,
    pub(crate) card: &'a Card,
}

impl Proving<'_> {
    /// What the provers say are the proofs of each check.
    pub(crate) async fn proofs(&self, request: ProveRequest) -> Result<Vec<Vec<Proof>>, Failure> {
        if !is_large(&request) {
            let _turn = self.place.turn_to_prove().await;
            return self.prover.prove(request, self.card).await;
        }
        let deadline = Instant::now() + self.prover.patience(&request, self.card.parts());
        self.check_all_are_allowed(&request).await?;
        let share = self.backlog.add(self.agent, request.checks.len() as u32);
        let check_by_check = async {
            let _large = if self.has_ticket {
                None
            } else {
                Some(self.place.large_turn().await)
            };
            let mut proofs = Vec::new();
            for check in request.checks {
                let one = ProveRequest {
                    policy_commitment: request.policy_commitment.clone(),
                    checks: vec![check],
                };
                let _turn = self.place.turn_to_prove_large().await;
                proofs.extend(self.prover.prove(one, self.card).await?);
                share.one_proved();
            }
            Ok(proofs)
        };
        tokio::select! {
            proofs = check_by_check => proofs,
            () = share.falls_behind(deadline) => {
                Err(Failure::overloaded("large calls ahead of it to prove it in time"))
            }
        }
    }

    /// So that a denial costs no proof, and its time does not tell which check failed.
    async fn check_all_are_allowed(&self, request: &ProveRequest) -> Result<(), Failure> {
        let whole = ConsiderRequest {
            policy_commitment: request.policy_commitment.clone(),
            checks: request
                .checks
                .iter()
                .map(|check| Atoms {
                    atoms: check.atoms.clone(),
                })
                .collect(),
            cases: vec![Case::default()],
        };
        match self.prover.consider(whole).await?.as_slice() {
            [true] => Ok(()),
            _ => Err(Failure::denied()),
        }
    }
}
