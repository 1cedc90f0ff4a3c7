//! Verifying the prover's answers. Under load they wait for each other, since a batch costs a third as much.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::sync::oneshot;
use zkmcp_receipt::{Code, Fault, Proof, Proved, ReceiptBody, verify_proofs};

use crate::{cards::Active, lock, refusal::Failure};

const LARGEST_BATCH: usize = 32;
/// How long a call waits for each further one of its batch.
const PATIENCE: Duration = Duration::from_millis(12);

struct Unverified {
    active: Arc<Active>,
    body: ReceiptBody,
    proofs: Vec<Vec<Proof>>,
    reply: oneshot::Sender<Result<Proved, Fault>>,
}

#[derive(Default)]
pub(crate) struct BatchVerifier(Mutex<Vec<Unverified>>);

impl BatchVerifier {
    /// `backlog` is the number of calls that wait for a decision. A batch is a third of them, so the prover
    /// never runs dry, and with no backlog nothing waits.
    pub(crate) async fn verify(
        &self,
        active: Arc<Active>,
        body: ReceiptBody,
        proofs: Vec<Vec<Proof>>,
        backlog: usize,
    ) -> Result<Proved, Failure> {
        let (reply, mut verdict) = oneshot::channel();
        let size = (backlog / 3).min(LARGEST_BATCH);
        let gathered = {
            let mut waiting = lock(&self.0);
            waiting.push(Unverified {
                active,
                body,
                proofs,
                reply,
            });
            waiting.len()
        };
        let verdict = if gathered < size
            && let Ok(verdict) = tokio::time::timeout(PATIENCE * size as u32, &mut verdict).await
        {
            // Another call has filled the batch, and verified it.
            verdict
        } else {
            let batch = std::mem::take(&mut *lock(&self.0));
            tokio::task::spawn_blocking(move || verify_all(batch));
            verdict.await
        };
        let refuse = |cause: String| {
            Failure::new(Code::VerificationFailed, "the proof does not verify").logging(cause)
        };
        verdict
            .map_err(|error| refuse(error.to_string()))?
            .map_err(|fault| refuse(fault.to_string()))
    }
}

fn verify_all(mut batch: Vec<Unverified>) {
    while let Some(active) = batch.first().map(|first| first.active.clone()) {
        let mut bodies = Vec::new();
        let mut replies = Vec::new();
        for one in batch.extract_if(.., |one| Arc::ptr_eq(&one.active, &active)) {
            bodies.push((one.body, one.proofs));
            replies.push(one.reply);
        }
        for (verdict, reply) in verify_proofs(&active.card, bodies).into_iter().zip(replies) {
            _ = reply.send(verdict);
        }
    }
}
