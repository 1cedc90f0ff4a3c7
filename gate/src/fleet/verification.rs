//! The laptop's own check of a permit. Nothing else on a laptop makes one.

use std::{panic::resume_unwind, thread};

use zkmcp_facts::{DiskRefusal, LaptopMark, OnDisk, Shown};
use zkmcp_receipt::{Code, Fault, Opening, Receipt};

use super::verdict::Leave;
use crate::{
    attempt::{Attempt, Prompt},
    cards::Active,
    mode::Mode,
    normalize::{check_base, read},
    permit::Permit,
    refusal::Failure,
};

/// What the laptop sent, and so what the answer must be about.
pub(super) struct Asked {
    pub(super) attempt: Attempt,
    pub(super) mark: LaptopMark,
    pub(super) disk: Result<OnDisk, DiskRefusal>,
    /// The tighter of the signed one and the laptop's own.
    pub(super) mode: Mode,
    pub(super) untrusted: bool,
}

/// An opening of the laptop's own call that has passed every check here.
pub(crate) struct Verified {
    opening: Opening,
    receipt: Option<Receipt>,
}

impl Verified {
    pub(crate) fn into_parts(self) -> (Opening, Option<Receipt>) {
        (self.opening, self.receipt)
    }
}

#[derive(Debug, thiserror::Error)]
enum Falsehood {
    #[error("it is for another request than this one")]
    OtherRequest,
    #[error(
        "it has no receipt, and the owner has signed no mode that lets this call through without one"
    )]
    Unproved,
    #[error("it counts on a person at this client, who was not asked")]
    Unasked,
    #[error("it leaves out some of what the call reaches on this disk")]
    OtherDisk,
    #[error("no receipt can cover this call: {0}")]
    Unprovable(String),
    #[error(transparent)]
    Receipt(#[from] Fault),
}

/// This verifies proofs, so it does not run on the async runtime.
pub(super) fn verify(active: &Active, asked: Asked, leave: Leave) -> Result<Permit, Failure> {
    if let Some(barred) = asked.attempt.barred {
        return Err(barred);
    }
    let call = asked.attempt.call.clone();
    let mut opening = Opening::new(
        leave.decision,
        call,
        leave.context,
        leave.salt,
        active.salted.clone(),
    );
    opening.warrants = leave.warrants;
    check(active, &asked, &opening, leave.receipt.as_ref()).map_err(|falsehood| {
        let told = format!(
            "the answer of the team's gate does not verify: {:.300}",
            Shown(&falsehood.to_string())
        );
        Failure::new(Code::VerificationFailed, told)
    })?;
    let untrusted = asked.untrusted || leave.untrusted || active.taints(&opening);
    let verified = Verified {
        opening,
        receipt: leave.receipt,
    };
    Ok(Permit::verified(
        verified,
        leave.warning.map(Failure::from),
        untrusted,
    ))
}

fn check(
    active: &Active,
    asked: &Asked,
    opening: &Opening,
    receipt: Option<&Receipt>,
) -> Result<(), Falsehood> {
    let Asked { attempt, disk, .. } = asked;
    let context = &opening.context;
    if context.laptop != Some(asked.mark) {
        return Err(Falsehood::OtherRequest);
    }
    if context.elicited && attempt.prompt != Prompt::Approved
        || context.prompted && attempt.prompt != Prompt::ClientCanAsk
    {
        return Err(Falsehood::Unasked);
    }
    let Some(receipt) = receipt else {
        let reaches_our_files = matches!(disk, Err(DiskRefusal::Protected));
        let needs_proof = reaches_our_files || !attempt.secret_arguments.is_empty();
        return if asked.mode.lets_through_unproved(needs_proof) {
            Ok(())
        } else {
            Err(Falsehood::Unproved)
        };
    };
    // Much of a pairing is on one thread, so the opening is checked meanwhile.
    thread::scope(|scope| {
        let proofs = scope.spawn(|| receipt.verify(&active.card));
        check_opening(active, asked, opening, receipt)?;
        Ok(proofs.join().unwrap_or_else(|panic| resume_unwind(panic))?)
    })
}

/// The commitment covers the call and the nonce, and each proof is bound to the commitment.
fn check_opening(
    active: &Active,
    asked: &Asked,
    opening: &Opening,
    receipt: &Receipt,
) -> Result<(), Falsehood> {
    let Active {
        card, normalizer, ..
    } = active;
    opening.open_to_run_with(card, normalizer, &receipt.body())?;
    let reading = read(active, &asked.attempt)
        .and_then(|reading| check_base(&asked.attempt, reading))
        .map_err(|failure| Falsehood::Unprovable(failure.told))?;
    match &asked.disk {
        Ok(seen) if seen.is_in(&opening.context, &reading, card.floor()) => Ok(()),
        _ => Err(Falsehood::OtherDisk),
    }
}
