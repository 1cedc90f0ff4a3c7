//! What a guard's log holds. No type here has room for an argument, an agent or an amount.

use serde::{Deserialize, Serialize};
use zkmcp_circuits::{Digest, Element};

use crate::{
    card::Card,
    entry::Answer,
    log_kind::{LogEvent, LogKind},
    opening::Opening,
    receipt::{Receipt, ReceiptBody, Second},
    signing::{PublicKey, Signature},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum GuardEvent {
    /// The first entry is one.
    Started(Box<Started>),
    /// The policy commitment of the card that is in force from here on.
    Card(Digest),
    Ran(Box<Ran>),
    Answered {
        nullifier: Digest,
        answer: Answer,
        /// `None` unless the server answered.
        result: Option<Digest>,
    },
}

impl LogEvent for GuardEvent {
    const KIND: LogKind = LogKind::Guard;
}

/// How one process of the guard was started.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Started {
    pub guard_key: PublicKey,
    pub server: String,
    /// The fingerprints that it holds each card against.
    pub owner: Option<Digest>,
    pub keys: Vec<Digest>,
    /// In seconds.
    pub max_age: u64,
    pub allow_elicited: bool,
}

/// What a guard's own count says of the usages that a call was proved with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metering {
    /// The call adds to no usage.
    Unmetered,
    Held,
    /// The calls that the guard ran add up to more than the gateway said.
    Understated,
}

/// A call whose receipt was spent: all of that receipt but its proofs, which the ledger has.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Ran {
    pub(super) policy_commitment: Digest,
    execution_commitment: Digest,
    pub(super) nullifier: Digest,
    pub(super) issued_at: Second,
    facts_commitments: Vec<Element>,
    signature: Signature,
    pub(super) also_spent: Vec<Digest>,
    metered: bool,
    meter_held: bool,
}

impl Ran {
    pub fn new(receipt: &Receipt, also_spent: Vec<Digest>, metering: Metering) -> Self {
        let body = receipt.body();
        Self {
            policy_commitment: body.policy_commitment,
            execution_commitment: body.execution_commitment,
            nullifier: body.nullifier,
            issued_at: Second::of(body.issued_at),
            facts_commitments: body.facts_commitments,
            signature: receipt.signature(),
            also_spent,
            metered: metering != Metering::Unmetered,
            meter_held: metering != Metering::Understated,
        }
    }

    pub fn metering(&self) -> Metering {
        if !self.meter_held {
            Metering::Understated
        } else if self.metered {
            Metering::Held
        } else {
            Metering::Unmetered
        }
    }

    /// What the gateway signed.
    pub(super) fn digest(&self) -> Digest {
        let body = ReceiptBody {
            policy_commitment: self.policy_commitment,
            execution_commitment: self.execution_commitment,
            nullifier: self.nullifier,
            issued_at: self.issued_at.0,
            facts_commitments: self.facts_commitments.clone(),
        };
        body.digest()
    }

    pub(super) fn is_signed_under(&self, card: &Card) -> bool {
        card.gateway_key()
            .verify("gateway", self.digest(), &self.signature)
            .is_ok()
    }
}

/// It hides one call's result in a guard's log. Whoever has the call's opening can derive it.
pub struct ResultSalt(Digest);

impl ResultSalt {
    pub fn of(opening: &Opening) -> Self {
        Self(opening.salt.commit("result-salt", &[]))
    }

    pub fn commit(&self, result: &str) -> Digest {
        Digest::labelled("result", &[&self.0.0, result.as_bytes()])
    }
}
