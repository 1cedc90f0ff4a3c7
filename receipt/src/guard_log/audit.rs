//! Holding guards' logs against a ledger. Memory grows with the ledger's allowed calls, and not with the logs.

use std::{collections::HashSet, sync::Arc};

use jiff::Timestamp;
use zkmcp_circuits::Digest;
use zkmcp_facts::check_server_name;

use super::{
    event::{GuardEvent, Metering, Ran, Started},
    findings::{Discrepancy, GuardFindings, RanCall, UnrecordedCall},
    reading::{GuardLogError, GuardLogReader},
    recorded::{RecordedCalls, Sighting},
};
use crate::{
    audit::watcher::{Logged, Watcher},
    card::Card,
    documents::Documents,
    entry::Entry,
    fault::Fault,
    log_kind::LogKind,
};

const MAX_SERVERS: usize = 1000;

/// It watches the pass over a ledger, and is then given each guard's log.
#[derive(Clone)]
pub struct GuardAudit {
    /// The fingerprints of the guards that are accepted. With none, any is.
    pinned: Vec<Digest>,
    recorded: RecordedCalls,
    ledger_end: Timestamp,
    origins: HashSet<String>,
}

impl Watcher for GuardAudit {
    fn entry(&mut self, entry: &Logged<'_>) {
        self.ledger_end = self.ledger_end.max(entry.time);
        if let (Some(decision), Some(receipt)) = (entry.decision(), entry.receipt()) {
            let signed = receipt.body().digest();
            self.recorded
                .add(decision.nullifier, signed, &decision.also_spent);
        }
    }
}

impl GuardAudit {
    pub fn new(pinned: Vec<Digest>) -> Self {
        Self {
            pinned,
            recorded: RecordedCalls::new(),
            ledger_end: Timestamp::MIN,
            origins: HashSet::new(),
        }
    }

    /// `cards` have the keys that a receipt which the ledger lacks may be signed with.
    pub fn check_log(
        &mut self,
        documents: Documents,
        cards: &[Arc<Card>],
    ) -> Result<GuardFindings, GuardLogError> {
        let reader = GuardLogReader::open(documents)?;
        let guard = reader.key.fingerprint();
        if !self.pinned.is_empty() && !self.pinned.contains(&guard) {
            return Err(GuardLogError::Unsound(format!(
                "it is signed by the guard {guard}, whose fingerprint is not one that was given"
            )));
        }
        if !self.origins.insert(reader.origin().into()) {
            return Err(GuardLogError::Repeated);
        }
        let mut comparison = Comparison {
            audit: self,
            cards,
            in_force: None,
            findings: GuardFindings::new(guard),
        };
        reader.read(&mut |entry| comparison.take(entry))?;
        Ok(comparison.findings)
    }
}

/// One log, as far as it has been read.
struct Comparison<'a> {
    audit: &'a mut GuardAudit,
    cards: &'a [Arc<Card>],
    in_force: Option<Digest>,
    findings: GuardFindings,
}

impl Comparison<'_> {
    fn take(&mut self, entry: &Entry<GuardEvent>) -> Result<(), Fault> {
        let time = entry.time.0;
        self.findings.entries += 1;
        self.findings.began = self.findings.began.min(time);
        self.findings.ended = self.findings.ended.max(time);
        match &entry.event {
            GuardEvent::Started(started) => self.started(started),
            GuardEvent::Card(commitment) => {
                self.in_force = Some(*commitment);
                Ok(())
            }
            GuardEvent::Ran(ran) => {
                let call = RanCall {
                    entry: entry.index,
                    nullifier: ran.nullifier,
                    time,
                };
                self.ran(call, ran)
            }
            GuardEvent::Answered { nullifier, .. } => self.answered(*nullifier),
        }
    }

    fn started(&mut self, started: &Started) -> Result<(), Fault> {
        let findings = &mut self.findings;
        let malformed = |why| Fault::malformed(LogKind::Guard.entry_name(), why);
        if started.guard_key.fingerprint() != findings.guard {
            return Err(malformed("it names another key than the first entry does"));
        }
        let server = &started.server;
        if check_server_name(server).is_err() {
            return Err(malformed("`server` is not a server's name"));
        }
        findings.servers.insert(server.clone());
        if findings.servers.len() > MAX_SERVERS {
            return Err(malformed("the log names more than 1,000 servers"));
        }
        findings.max_age = findings.max_age.max(started.max_age);
        findings.allowed_elicited |= started.allow_elicited;
        Ok(())
    }

    fn ran(&mut self, call: RanCall, ran: &Ran) -> Result<(), Fault> {
        if self.in_force != Some(ran.policy_commitment) {
            return Err(Fault::Ledger(
                "its receipt is not of the card that the guard had in force".into(),
            ));
        }
        let metering = ran.metering();
        self.findings.metered += u64::from(metering != Metering::Unmetered);
        if metering == Metering::Understated {
            self.findings.understated.push(call);
        }
        let recorded = &mut self.audit.recorded;
        match recorded.same_call(ran.nullifier, ran.digest(), &ran.also_spent) {
            Some(recorded) if recorded.sighting == Sighting::Unseen => {
                recorded.sighting = Sighting::Ran;
                self.findings.recorded += 1;
                self.findings.unanswered += 1;
            }
            Some(_) => self.findings.unrecorded.push(UnrecordedCall {
                call,
                discrepancy: Discrepancy::RanAgain,
            }),
            None => self.unrecorded(call, ran),
        }
        Ok(())
    }

    /// A call that is later than the ledger counts like any other. A ledger that was cut short, or put back from a
    /// backup, looks just like one that was exported too early.
    fn unrecorded(&mut self, call: RanCall, ran: &Ran) {
        let is_replaced = self.audit.recorded.with_nullifier(ran.nullifier).is_some();
        if !is_replaced && call.time.max(ran.issued_at.0) >= self.audit.ledger_end {
            self.findings.after_ledger += 1;
        }
        let mut cards = self.cards.iter();
        let discrepancy = match cards.find(|card| card.commitment() == ran.policy_commitment) {
            None => Discrepancy::UnknownCard,
            Some(card) if !ran.is_signed_under(card) => Discrepancy::Unsigned,
            Some(_) if is_replaced => Discrepancy::Replaced,
            Some(_) => Discrepancy::Absent,
        };
        self.findings
            .unrecorded
            .push(UnrecordedCall { call, discrepancy });
    }

    fn answered(&mut self, nullifier: Digest) -> Result<(), Fault> {
        match self.audit.recorded.with_nullifier(nullifier) {
            Some(recorded) if recorded.sighting == Sighting::Ran => {
                recorded.sighting = Sighting::Answered;
                self.findings.unanswered = self.findings.unanswered.saturating_sub(1);
                Ok(())
            }
            // The calls that the ledger lacks are not remembered, and it may be about one of those.
            _ if !self.findings.unrecorded.is_empty() => Ok(()),
            _ => Err(Fault::Ledger(
                "it answers a call that the guard did not run, or answers one twice".into(),
            )),
        }
    }
}
