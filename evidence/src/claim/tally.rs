//! Verifying calls' proofs in batches, and counting the calls in their order.

use zkmcp_circuits::PublicInputs;
use zkmcp_receipt::{Capped, Faults, Proof, Verifier};

use super::findings::{ClaimCounts, DatedCall, ProvedRun};

/// So many proofs, or so many calls, wait to be verified together.
const BATCH: usize = 2048;

/// What is known of a call before its proofs are verified.
pub(super) enum Standing {
    Offered {
        line: usize,
        statements: Vec<(PublicInputs, Proof)>,
    },
    Fails,
    Pruned,
    Unenforced,
    Unproved,
}

pub(super) struct Tally {
    verifier: Verifier,
    waiting: Vec<(DatedCall, Standing)>,
    statements: Vec<(PublicInputs, Proof)>,
    pub(super) counts: ClaimCounts,
    pub(super) failing: Capped<DatedCall, 100>,
    pub(super) last_run: Option<ProvedRun>,
}

impl Tally {
    pub(super) fn new(verifier: Verifier) -> Self {
        Self {
            verifier,
            waiting: Vec::new(),
            statements: Vec::new(),
            counts: ClaimCounts::default(),
            failing: Capped::default(),
            last_run: None,
        }
    }

    pub(super) fn add(&mut self, call: DatedCall, standing: Standing, faults: &mut Faults) {
        if let Standing::Offered { statements, .. } = &standing {
            self.statements.extend(statements);
        }
        self.waiting.push((call, standing));
        if self.statements.len().max(self.waiting.len()) >= BATCH {
            self.flush(faults);
        }
    }

    pub(super) fn flush(&mut self, faults: &mut Faults) {
        let mut verdicts = self.verifier.verify(&self.statements).into_iter();
        self.statements.clear();
        for (call, standing) in self.waiting.drain(..) {
            let run = self.last_run.take();
            match standing {
                Standing::Offered { line, statements } => {
                    let own = verdicts.by_ref().take(statements.len());
                    if own.filter(|valid| *valid).count() == statements.len() {
                        self.counts.proved += 1;
                        self.last_run = Some(ProvedRun {
                            since: run.map_or(call.time, |run| run.since),
                            calls: run.map_or(1, |run| run.calls + 1),
                        });
                    } else {
                        self.counts.unproved += 1;
                        faults.push(format!(
                            "the proof's line {line} does not verify for call {}: it was changed, \
                             or made for another call or another claim",
                            call.id
                        ));
                    }
                }
                Standing::Fails => {
                    self.counts.failing += 1;
                    self.failing.push(call);
                }
                Standing::Pruned => self.counts.pruned += 1,
                Standing::Unenforced => self.counts.unenforced += 1,
                Standing::Unproved => self.counts.unproved += 1,
            }
        }
    }

    /// For when the header does not hold: what verified then proves nothing.
    pub(super) fn discredit(&mut self) {
        self.counts.unproved += std::mem::take(&mut self.counts.proved);
        self.last_run = None;
    }
}
