//! The opening: what one decision's commitments hide. It never holds a rule or a rule's salt.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use zkmcp_circuits::{Digest, Element, Salt};
use zkmcp_facts::{Call, Context, Facts, Json, Normalizer, Tally, Value};

use crate::{
    card::Card,
    fault::Fault,
    receipt::ReceiptBody,
    versioned::Versioned,
    warrant::{Warrant, call_digest},
};

/// A normalizer, and the salt of the digest that a card has of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SaltedNormalizer {
    salt: Salt,
    definition: Box<RawValue>,
}

impl SaltedNormalizer {
    pub fn new(normalizer: &Normalizer) -> Result<Self, Fault> {
        let definition = RawValue::from_string(normalizer.to_json().map_err(bad_normalizer)?)
            .map_err(bad_normalizer)?;
        Ok(Self {
            salt: Salt::random(),
            definition,
        })
    }

    /// Its JSON, which says nothing until [`Self::digest`] has been held against a card.
    pub fn definition(&self) -> &str {
        self.definition.get()
    }

    pub fn digest(&self) -> Result<Digest, Fault> {
        Ok(self.salt.commit(
            "normalizer",
            Json::parse(self.definition.get())
                .map_err(bad_normalizer)?
                .canonical()
                .as_bytes(),
        ))
    }

    /// The normalizer, if it is the one that the card commits to.
    pub fn open(&self, card: &Card) -> Result<Normalizer, Fault> {
        if self.digest()? != card.normalizer() {
            return Err(Fault::Opening(
                "its normalizer is not the one that the card commits to".into(),
            ));
        }
        Normalizer::from_json(self.definition.get()).map_err(bad_normalizer)
    }
}

fn bad_normalizer(why: impl ToString) -> Fault {
    Fault::malformed("normalizer", why)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Opening {
    version: u32,
    pub nullifier: Digest,
    pub call: Call,
    pub context: Context,
    pub salt: Salt,
    pub normalizer: SaltedNormalizer,
    /// Those that an allowed call spent, or the one that an approval gave.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warrants: Vec<Warrant>,
}

/// What an opening was found to show.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Opened {
    pub nullifier: Digest,
    pub call: Call,
    pub context: Context,
    /// Whose signatures were verified.
    pub approvers: BTreeSet<String>,
    /// Its approvals, usage and taint, as a policy sees them.
    #[serde(skip)]
    pub standing: BTreeMap<String, Value>,
    /// Each check's facts. A refused call may have none.
    pub checks: Vec<BTreeMap<String, Value>>,
    /// What the normalizer or the floor has against the call. With a receipt there is nothing.
    pub objection: Option<String>,
    /// What today's reader of commands and statements finds in the call that was not judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disagreement: Option<String>,
    /// How its hour or weekday is not that of its time. Zone data differs between builds, so this
    /// need not be a lie.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wrong_hour: Option<String>,
}

struct Recomputed {
    opened: Opened,
    /// To the facts of each check.
    commitments: Vec<Element>,
    /// What the people who signed come to, by the card.
    signed: Tally,
}

impl Opening {
    pub fn new(
        nullifier: Digest,
        call: Call,
        context: Context,
        salt: Salt,
        normalizer: SaltedNormalizer,
    ) -> Self {
        Self {
            version: 1,
            nullifier,
            call,
            context,
            salt,
            normalizer,
            warrants: Vec::new(),
        }
    }

    pub fn parse(text: &str) -> Result<Self, Fault> {
        let stored = Versioned::read("opening", text)?;
        match stored.version {
            1 => stored.parse(),
            _ => Err(stored.unknown()),
        }
    }

    pub fn execution_commitment(&self) -> Result<Digest, Fault> {
        #[derive(Serialize)]
        struct Execution<'a> {
            call: &'a Call,
            context: &'a Context,
        }
        let canonical = Json::canonical_of(&Execution {
            call: &self.call,
            context: &self.context,
        });
        Ok(self.salt.commit(
            "execution",
            canonical
                .map_err(|error| Fault::malformed("call", error))?
                .as_bytes(),
        ))
    }

    /// The salt of a check, counted from 1. A prover that learns it learns no other salt.
    pub fn facts_salt(&self, check: usize) -> Element {
        self.salt.derive("facts-salt", check)
    }

    /// Shows that a receipt's commitments are those of this exact call, and that it passes the
    /// floor. The receipt's proofs and signature are checked apart from this.
    pub fn open_receipt(&self, card: &Card, body: &ReceiptBody) -> Result<Opened, Fault> {
        self.check_commitment(body.nullifier, body.execution_commitment)?;
        self.open_facts(card, &self.normalizer.open(card)?, body)
    }

    fn open_facts(
        &self,
        card: &Card,
        normalizer: &Normalizer,
        body: &ReceiptBody,
    ) -> Result<Opened, Fault> {
        let Recomputed {
            opened,
            commitments,
            signed,
        } = self.recompute(card, normalizer)?;
        if self.context.time.unix != body.issued_at.as_second() {
            return Err(Fault::Opening("its time is not the receipt's".into()));
        }
        // An elicited approval stands alone, since it may be from the same person as a signed one.
        let approvals = if self.context.elicited {
            usize::from(self.warrants.is_empty())
        } else {
            opened.approvers.len()
        };
        if approvals != self.context.approvals as usize || self.context.elicited && approvals == 0 {
            return Err(Fault::Opening(
                "the approvals that it counts are not those that it has signatures for".into(),
            ));
        }
        if signed.approved_by != self.context.approved_by {
            return Err(Fault::Opening(
                "its counts for the groups of approvers are not those that the card gives its signers".into(),
            ));
        }
        if self
            .warrants
            .first()
            .is_some_and(|first| first.nullifier() != body.nullifier)
        {
            return Err(Fault::Opening(
                "its nullifier is not that of its first warrant".into(),
            ));
        }
        if commitments != body.facts_commitments {
            return Err(Fault::Opening(
                "the proved facts are not the facts of this call".into(),
            ));
        }
        match opened.objection {
            Some(objection) => Err(Fault::Floor(objection)),
            None => Ok(opened),
        }
    }

    /// As [`Self::open_receipt`], for one who is about to run the call. A receipt under an earlier
    /// normalizer is valid by the rules of its time, and may still not cover all that a server reads.
    pub fn open_to_run(&self, card: &Card, body: &ReceiptBody) -> Result<Opened, Fault> {
        self.open_to_run_with(card, &self.normalizer.open(card)?, body)
    }

    /// As [`Self::open_to_run`], for one who has opened the card's `normalizer` already.
    pub fn open_to_run_with(
        &self,
        card: &Card,
        normalizer: &Normalizer,
        body: &ReceiptBody,
    ) -> Result<Opened, Fault> {
        self.check_commitment(body.nullifier, body.execution_commitment)?;
        let opened = self.open_facts(card, normalizer, body)?;
        if let Some(doubt) = opened.disagreement.as_ref().or(opened.wrong_hour.as_ref()) {
            return Err(Fault::Opening(doubt.clone()));
        }
        normalizer
            .read_to_run(&self.call)
            .map_err(|invalid| Fault::Opening(invalid.to_string()))?;
        Ok(opened)
    }

    /// Shows which call a decision with no receipt was about.
    pub fn open_decision(
        &self,
        card: &Card,
        nullifier: Digest,
        execution_commitment: Digest,
    ) -> Result<Opened, Fault> {
        self.check_commitment(nullifier, execution_commitment)?;
        Ok(self.recompute(card, &self.normalizer.open(card)?)?.opened)
    }

    /// The nullifiers of its warrants after the first.
    pub fn also_spent(&self) -> Vec<Digest> {
        self.warrants
            .iter()
            .skip(1)
            .map(Warrant::nullifier)
            .collect()
    }

    /// Those whose signatures it has. One that does not hold is an error.
    pub fn approvers(&self, card: &Card) -> Result<BTreeSet<String>, Fault> {
        let mut names = BTreeSet::new();
        if self.warrants.is_empty() {
            return Ok(names);
        }
        let call = call_digest(&self.call)?;
        for warrant in &self.warrants {
            let name = warrant
                .check(card, &self.context.agent, call, self.context.time.unix)
                .map_err(|unfit| Fault::Opening(format!("a warrant does not hold: {unfit}")))?;
            if !names.insert(name.to_owned()) {
                return Err(Fault::Opening(
                    "two of its warrants are from one approver".into(),
                ));
            }
        }
        Ok(names)
    }

    fn check_commitment(
        &self,
        nullifier: Digest,
        execution_commitment: Digest,
    ) -> Result<(), Fault> {
        if self.nullifier != nullifier {
            return Err(Fault::Opening(format!(
                "it is for another decision, {}",
                self.nullifier
            )));
        }
        if self.execution_commitment()? != execution_commitment {
            return Err(Fault::Opening(
                "its call or context is not the one that was committed to".into(),
            ));
        }
        Ok(())
    }

    fn recompute(&self, card: &Card, normalizer: &Normalizer) -> Result<Recomputed, Fault> {
        let mut objection = None;
        let checks = self.checks(normalizer).unwrap_or_else(|why| {
            objection = Some(why);
            Vec::new()
        });
        let mut commitments = Vec::new();
        for (number, facts) in (1..).zip(&checks) {
            objection = objection.or_else(|| card.floor()?.check(facts).err());
            match facts.atoms() {
                Ok(check) => commitments.push(check.commitment(self.facts_salt(number))),
                Err(too_large) => objection = objection.or(Some(too_large.to_string())),
            }
        }
        let opened = Opened {
            nullifier: self.nullifier,
            call: self.call.clone(),
            context: self.context.clone(),
            approvers: self.approvers(card)?,
            standing: normalizer.standing(&self.context),
            checks: checks.iter().map(Facts::described).collect(),
            objection,
            disagreement: self.disagreement(normalizer, card),
            wrong_hour: self.wrong_hour(normalizer),
        };
        let panel = card
            .team()
            .panel(&self.context.agent, normalizer.approver_groups());
        Ok(Recomputed {
            signed: panel.tally(&opened.approvers),
            opened,
            commitments,
        })
    }

    fn disagreement(&self, normalizer: &Normalizer, card: &Card) -> Option<String> {
        self.context.effects.as_ref()?;
        let reading = normalizer.read(&self.call).ok()??;
        reading.disagreement(&self.context, card.floor())
    }

    /// Without a time zone, no rule can read the hour or the weekday.
    fn wrong_hour(&self, normalizer: &Normalizer) -> Option<String> {
        if !normalizer.has_time() {
            return None;
        }
        let given = self.context.time;
        let judged = format!(
            "it was judged for hour {} of weekday {}",
            given.hour, given.weekday
        );
        if normalizer.knows_its_zone().is_err() {
            return Some(format!(
                "{judged}, in a time zone that this zkmcp does not know"
            ));
        }
        let Ok(instant) = Timestamp::from_second(given.unix) else {
            return Some(format!("{judged}, and its time is no date"));
        };
        let found = normalizer.time(instant);
        (found.hour != given.hour || found.weekday != given.weekday).then(|| {
            format!(
                "{judged}, but in the policy's time zone {instant} is in hour {} of weekday {}",
                found.hour, found.weekday
            )
        })
    }

    /// The call's checks, or what the normalizer has against it.
    fn checks<'a>(&'a self, normalizer: &'a Normalizer) -> Result<Vec<Facts<'a>>, String> {
        let reading = normalizer
            .read(&self.call)
            .map_err(|error| error.to_string())?;
        let reading = reading.ok_or("no facts are declared for this call")?;
        reading
            .checks(&self.context)
            .map_err(|error| error.to_string())
    }
}
