//! Leave to run one call.

use std::{collections::BTreeMap, sync::Arc};

use serde_json::value::RawValue;
use zkmcp_facts::{Call, Digest};
use zkmcp_ledger::{Cleared, Honoured};
use zkmcp_receipt::{Opening, Receipt, ResultSalt};

use crate::{
    fleet::Verified,
    refusal::{Failure, Refusal},
};

/// It holds the very call that was recorded, and whoever runs the call takes it from here.
///
/// ```
/// fn call_of(permit: &zkmcp_gate::Permit) -> &zkmcp_facts::Call {
///     permit.call()
/// }
/// ```
///
/// It cannot be turned to another call:
///
/// ```compile_fail
/// fn for_another(mut permit: zkmcp_gate::Permit, other: zkmcp_facts::Call) {
///     *permit.call() = other;
/// }
/// ```
///
/// It cannot be copied:
///
/// ```compile_fail
/// fn twice(permit: &zkmcp_gate::Permit) -> zkmcp_gate::Permit {
///     permit.clone()
/// }
/// ```
///
/// And nothing but this crate makes one, from what only the ledger makes:
///
/// ```compile_fail
/// fn forge(cleared: zkmcp_ledger::Cleared) -> zkmcp_gate::Permit {
///     zkmcp_gate::Permit::cleared(cleared, None, false)
/// }
/// ```
pub struct Permit {
    opening: Arc<Opening>,
    receipt: Option<Box<Receipt>>,
    warning: Option<Box<Refusal>>,
    untrusted: bool,
}

impl Permit {
    pub(crate) fn cleared(cleared: Cleared, warning: Option<Failure>, untrusted: bool) -> Self {
        let opening = cleared.opening().clone();
        Self {
            receipt: cleared.receipt().cloned().map(Box::new),
            warning: warning.map(|failure| Box::new(Refusal::new(failure, opening.nullifier))),
            opening,
            untrusted,
        }
    }

    /// A guard has verified the receipt for this opening, and has spent it.
    pub(crate) fn honoured(_: Honoured, opening: Opening, receipt: Receipt) -> Self {
        Self {
            opening: Arc::new(opening),
            receipt: Some(Box::new(receipt)),
            warning: None,
            untrusted: false,
        }
    }

    /// A laptop has checked what its team's gate answered.
    pub(crate) fn verified(verified: Verified, warning: Option<Failure>, untrusted: bool) -> Self {
        let (opening, receipt) = verified.into_parts();
        Self {
            receipt: receipt.map(Box::new),
            warning: warning.map(|failure| Box::new(Refusal::new(failure, opening.nullifier))),
            opening: Arc::new(opening),
            untrusted,
        }
    }

    pub(crate) fn opening(&self) -> &Opening {
        &self.opening
    }

    pub fn call(&self) -> &Call {
        &self.opening.call
    }

    pub fn decision(&self) -> Digest {
        self.opening.nullifier
    }

    /// `None` if its mode lets the call through without a proof.
    pub fn receipt(&self) -> Option<&Receipt> {
        self.receipt.as_deref()
    }

    /// In `warn` mode, what `strict` would have said.
    pub fn warning(&self) -> Option<&Refusal> {
        self.warning.as_deref()
    }

    /// The policy allows the call only because its client will ask a person first.
    pub fn is_prompted(&self) -> bool {
        self.opening.context.prompted
    }

    /// What comes back taints the agent.
    pub fn is_untrusted(&self) -> bool {
        self.untrusted
    }

    pub fn result_salt(&self) -> ResultSalt {
        ResultSalt::of(&self.opening)
    }

    /// The opening less its call. A guard puts in the call that it is asked to run, so the arguments travel once.
    pub fn opening_for_guard(&self) -> Result<String, serde_json::Error> {
        let whole = serde_json::to_string(&*self.opening)?;
        let mut members: BTreeMap<&str, &RawValue> = serde_json::from_str(&whole)?;
        members.remove("call");
        serde_json::to_string(&members)
    }
}
