//! A decision on its way into the ledger, and what the ledger gives for it.

use std::{ops::Deref, sync::Arc, time::Duration};

use zkmcp_receipt::{Code, Digest, Fault, Opening, Proved, Receipt};

use crate::{
    error::LedgerError,
    queue::{Hold, Queued},
    settled::Denial,
    standing::Premises,
};

/// A decision to record.
pub struct DecisionRecord {
    pub verdict: Disposition,
    pub policy_commitment: Digest,
    pub opening: CommittedOpening,
    /// `None` unless it is a gate's decision on an agent's call.
    pub premises: Option<Premises>,
    /// How long it took to reach.
    pub took: Option<Duration>,
}

pub enum Disposition {
    Allowed(Proved),
    Denied(Code),
    /// To be forwarded without a proof. In `warn` mode the code is what `strict` would have said.
    Unenforced(Option<Code>),
    /// It needs approval, and is to wait in the queue.
    Held(Hold),
    /// It needs approval, and its client is being asked.
    Asking,
    /// A person approves the waiting call of this id, with the opening's warrant.
    Approved(Digest),
    /// A person refuses the waiting call of this id, until this second.
    Declined {
        id: Digest,
        until: i64,
        denial: Denial,
    },
}

/// An opening with its execution commitment, which cannot be that of another.
pub struct CommittedOpening {
    opening: Box<Opening>,
    commitment: Digest,
}

/// What became of a record, which is on disk.
pub enum Recorded {
    Cleared(Cleared),
    /// The call waits for approval.
    Queued(Queued),
    /// It would wait, but its agent has too many calls waiting. It is recorded as denied.
    QueueFull,
    /// Nothing follows from it.
    Noted,
}

/// A call that is recorded as allowed or unenforced, and so may run.
///
/// ```
/// use zkmcp_ledger::{Cleared, Recorded};
///
/// fn cleared(recorded: Recorded) -> Option<Cleared> {
///     if let Recorded::Cleared(cleared) = recorded { Some(cleared) } else { None }
/// }
/// ```
///
/// Only the ledger makes one, so there is none for a denial, or for a call that was never recorded:
///
/// ```compile_fail
/// use zkmcp_ledger::Cleared;
///
/// fn unrecorded(opening: zkmcp_receipt::Opening) -> Cleared {
///     Cleared { opening: opening.into(), receipt: None }
/// }
/// ```
pub struct Cleared {
    pub(crate) opening: Arc<Opening>,
    pub(crate) receipt: Option<Box<Receipt>>,
}

impl DecisionRecord {
    /// The gateway's key must sign no proof but one about this very record.
    pub(crate) fn check_proof(&self) -> Result<(), LedgerError> {
        let Disposition::Allowed(proved) = &self.verdict else {
            return Ok(());
        };
        let body = proved.body();
        let is_about_it = body.policy_commitment == self.policy_commitment
            && body.execution_commitment == self.opening.commitment
            && body.nullifier == self.opening.nullifier
            && body.issued_at.as_second() == self.opening.context.time.unix;
        if is_about_it {
            Ok(())
        } else {
            Err(LedgerError::Refused(
                "the proof is about another call".into(),
            ))
        }
    }
}

impl CommittedOpening {
    pub fn new(opening: Opening) -> Result<Self, Fault> {
        Ok(Self {
            commitment: opening.execution_commitment()?,
            opening: Box::new(opening),
        })
    }

    pub fn commitment(&self) -> Digest {
        self.commitment
    }

    /// Under this id, and showing no warrant. The commitment covers neither.
    pub fn without_warrants(mut self, nullifier: Digest) -> Self {
        self.opening.nullifier = nullifier;
        self.opening.warrants.clear();
        self
    }

    pub(crate) fn cleared(self, receipt: Option<Receipt>) -> Cleared {
        Cleared {
            opening: self.opening.into(),
            receipt: receipt.map(Box::new),
        }
    }
}

impl Deref for CommittedOpening {
    type Target = Opening;

    fn deref(&self) -> &Opening {
        &self.opening
    }
}

impl Cleared {
    pub fn opening(&self) -> &Arc<Opening> {
        &self.opening
    }

    pub fn receipt(&self) -> Option<&Receipt> {
        self.receipt.as_deref()
    }
}
