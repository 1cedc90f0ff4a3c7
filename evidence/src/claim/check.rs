//! Checking a claim's proof while the export is read. Every public input comes from the export or
//! from the auditor's own copy of the claim, and none from the proof.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    sync::Arc,
};

use zkmcp_receipt::{
    Card, Checkpoint, Documents, Event, Fault, Faults, Logged, Outcome, Pins, ReceiptBody,
    UnverifiedCheckpoint, Verifier, Watcher, counted,
};

use super::{
    changes::FactChanges,
    compiled::{ClaimSource, CompileFault, CompiledClaim},
    findings::{Beyond, ClaimFindings, ClaimKeys, DatedCall},
    format::{CallResult, ClaimHeader, FormatFault},
    lines::{Lines, Numbered},
    statement::{Claimed, Target},
    tally::{Standing, Tally},
};

/// Why a proof is refused before any call is looked at.
#[derive(Debug, thiserror::Error)]
pub enum ClaimRefusal {
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    #[error(transparent)]
    Format(#[from] FormatFault),
    #[error("its header is damaged: {0}")]
    Header(#[from] Fault),
    #[error(transparent)]
    Compile(#[from] CompileFault),
    #[error(
        "it is the proof of another claim; the operator must prove the very file that you have"
    )]
    OtherClaim,
    #[error("it is a proof of the cards' own policies, and not of a claim")]
    OwnPolicy,
}

pub struct ClaimCheck<'a> {
    header: ClaimHeader,
    checkpoint: UnverifiedCheckpoint,
    claimed: Claimed,
    lines: Lines<'a>,
    tally: Tally,
    /// The ledger's cards under the proof's checkpoint, as far as the export has come.
    cards: Vec<Arc<Card>>,
    /// The tree for the card in force.
    target: Option<Target>,
    keys: ClaimKeys,
    /// The export's checkpoint after the last entry, or the proof's once that is reached.
    reached: Option<Checkpoint>,
    /// The calls for which the file had ended.
    cut_off: u64,
    /// The header is false, so no proof counts.
    is_discredited: bool,
    faults: Faults,
    gaps: BTreeMap<String, BTreeSet<u64>>,
    fact_changes: FactChanges,
}

impl<'a> ClaimCheck<'a> {
    /// Without a `source`, the proof must be of each card's own policy.
    pub fn begin(
        source: Option<&ClaimSource>,
        mut proof: Documents<'a>,
    ) -> Result<Self, ClaimRefusal> {
        let first = proof.next().ok_or(FormatFault::Empty)??;
        let header = ClaimHeader::parse(first.json.get())?;
        let checkpoint = UnverifiedCheckpoint::parse(&header.checkpoint)?;
        let verifier = Verifier::new(&header.verifying_key)?;
        let claimed = match source {
            Some(_) if header.id == Claimed::OwnPolicy.id() => return Err(ClaimRefusal::OwnPolicy),
            Some(source) => Claimed::Cedar(CompiledClaim::new(
                header.compiler,
                source,
                &header.normalizers,
            )?),
            None => Claimed::OwnPolicy,
        };
        if claimed.id() != header.id {
            return Err(ClaimRefusal::OtherClaim);
        }
        let keys = ClaimKeys {
            fingerprint: header.verifying_key.fingerprint(),
            is_pinned: false,
            origin: None,
            is_replaced: false,
        };
        Ok(Self {
            header,
            checkpoint,
            claimed,
            lines: Lines::new(proof),
            tally: Tally::new(verifier),
            cards: Vec::new(),
            target: None,
            keys,
            reached: None,
            cut_off: 0,
            is_discredited: false,
            faults: Faults::default(),
            gaps: BTreeMap::new(),
            fact_changes: FactChanges::default(),
        })
    }

    /// It counts only if the whole export has verified.
    pub fn finish(mut self, pins: &Pins) -> ClaimFindings {
        self.tally.flush(&mut self.faults);
        if self.cut_off > 0 && !self.lines.is_broken {
            self.faults.push(format!(
                "the proof ends early, with no line for {}: it was cut off, or never finished",
                counted(self.cut_off, "allowed call")
            ));
        }
        let beyond = self.check_the_end();
        self.check_keys(pins);
        if self.is_discredited {
            self.tally.discredit();
        }
        ClaimFindings {
            id: self.header.id,
            entries: self.size(),
            keys: self.keys,
            counts: self.tally.counts,
            failing: self.tally.failing,
            last_run: self.tally.last_run,
            beyond,
            faults: self.faults,
            warnings: match self.claimed {
                Claimed::Cedar(claim) => claim.warnings,
                Claimed::OwnPolicy => Vec::new(),
            },
            gaps: self.gaps,
            fact_changes: self.fact_changes,
        }
    }

    fn size(&self) -> u64 {
        self.checkpoint.claimed().size
    }

    fn discredit(&mut self, why: impl Into<String>) {
        self.is_discredited = true;
        self.faults.push(why.into());
    }

    fn take_card(&mut self, card: &Arc<Card>) {
        let place = self.cards.len();
        self.cards.push(card.clone());
        self.target = self.claimed.target(place, card);
        let Claimed::Cedar(claim) = &self.claimed else {
            return;
        };
        let serial = card.serial();
        let given = self.header.normalizers.get(place);
        let is_the_cards = given.is_some_and(|given| given.digest() == Ok(card.normalizer()));
        let Some(tree) = claim.tree(place).filter(|_| is_the_cards) else {
            return self.discredit(format!(
                "the proof does not have the list of facts that card {serial} was made with"
            ));
        };
        for gap in &tree.gaps {
            self.gaps.entry(gap.clone()).or_default().insert(serial);
        }
        if let Err(why) = self.fact_changes.take(serial, &tree.normalizer) {
            self.discredit(format!("the facts of card {serial} cannot be read: {why}"));
        }
    }

    /// Every normalizer has a say in what the claim's names mean, such as which tools are of a class.
    /// So one that no card in the export has would be taken on the operator's word.
    fn has_facts_of_no_card(&self) -> bool {
        let definitions = self.header.normalizers.iter().map(|each| each.definition());
        let of_cards: BTreeSet<_> = definitions.clone().take(self.cards.len()).collect();
        let mut further = definitions.skip(self.cards.len());
        further.any(|definition| !of_cards.contains(definition))
    }

    fn standing(&mut self, entry: u64, receipt: &ReceiptBody) -> Standing {
        let id = receipt.nullifier;
        let Some(Numbered { line, call }) = self.lines.take(entry, &mut self.faults) else {
            if self.lines.has_ended() {
                self.cut_off += 1;
            } else {
                let fault = format!("the proof has no line for call {id}, which is entry {entry}");
                self.faults.push(fault);
            }
            return Standing::Unproved;
        };
        if call.nullifier != id {
            let fault =
                format!("the proof's line {line} is not about call {id}, which belongs there");
            self.faults.push(fault);
            return Standing::Unproved;
        }
        let (proofs, target) = match (call.result, self.target) {
            (CallResult::Fails, _) => return Standing::Fails,
            (CallResult::Pruned, _) => return Standing::Pruned,
            (CallResult::Proved(_), None) => return Standing::Unproved,
            (CallResult::Proved(proofs), Some(target)) => (proofs, target),
        };
        let checks = receipt.facts_commitments.len();
        let parts = target.parts as usize;
        if proofs.len() != checks || proofs.iter().any(|of_check| of_check.len() != parts) {
            self.faults.push(format!(
                "the proof's line {line} does not cover all of call {id}, which takes {} for each of {}",
                counted(parts, "proof"),
                counted(checks, "check")
            ));
            return Standing::Unproved;
        }
        let inputs = target.inputs(receipt).into_iter();
        let statements = inputs.zip(proofs.into_iter().flatten()).collect();
        Standing::Offered { line, statements }
    }

    /// Holds the header against the export where the shorter of them ends, and reads what is left.
    fn check_the_end(&mut self) -> Option<Beyond> {
        let claimed = self.checkpoint.claimed().clone();
        let reached = self.reached.take().unwrap_or_else(|| Checkpoint {
            origin: String::new(),
            ..claimed.clone()
        });
        let is_longer = claimed.size > reached.size;
        let has_more_cards = self.header.normalizers.len() > self.cards.len();
        let signer = self.cards.last().map(|card| card.gateway_key());
        let is_signed = signer.is_some_and(|key| self.checkpoint.verify(key).is_ok());
        if claimed.origin != reached.origin {
            self.discredit("the proof was made for another ledger, or this one was begun again");
        } else if !is_longer && claimed.root != reached.root {
            self.discredit(format!(
                "the proof was made for another history: its first {} entries are not the export's",
                claimed.size
            ));
        } else if has_more_cards && !is_longer {
            self.discredit("the proof has a list of facts that is of no card in the ledger");
        } else if self.has_facts_of_no_card() {
            self.discredit(
                "the proof rests on the facts of a card that came after this export, \
                 so it can be checked only against a newer one",
            );
        } else if !is_signed && !has_more_cards {
            // A card that the export does not have may name another key.
            self.discredit("the gateway's signature on the proof's checkpoint does not verify");
        }

        let mut beyond = Beyond {
            entries: claimed.size.saturating_sub(reached.size),
            ..Beyond::default()
        };
        let mut next_entry = reached.size;
        while let Some(extra) = self.lines.next(&mut self.faults) {
            if (next_entry..claimed.size).contains(&extra.call.entry) {
                next_entry = extra.call.entry + 1;
                beyond.calls += 1;
                beyond.not_proved += u64::from(!matches!(extra.call.result, CallResult::Proved(_)));
            } else {
                self.faults.push(extra.is_stray());
            }
        }
        is_longer.then_some(beyond)
    }

    /// Whoever makes a key can forge under it, so one that the operator brings along is worth nothing.
    fn check_keys(&mut self, pins: &Pins) {
        let keys = self.keys.fingerprint;
        self.keys.is_pinned = pins.keys.contains(&keys);
        if self.keys.is_pinned {
            return;
        }
        if !pins.keys.is_empty() {
            self.discredit(format!(
                "the proof is under the keys {keys}, which are not among those that were given"
            ));
        } else if self.keys.origin.is_none() {
            self.discredit(format!(
                "the proof is under the keys {keys}, which are on no card in this export \
                 and were not given with --keys"
            ));
        }
    }
}

impl Watcher for ClaimCheck<'_> {
    fn entry(&mut self, entry: &Logged<'_>) {
        let is_covered = entry.index < self.size();
        if is_covered {
            self.reached = Some(entry.checkpoint());
        }
        if let Event::Card(_) = entry.event {
            let has_the_keys = *entry.card.verifying_key() == self.header.verifying_key;
            // A still later card can neither bring replaced keys back, nor give them a better origin.
            match self.keys.origin {
                None if has_the_keys => self.keys.origin = Some(entry.card.keys_origin().clone()),
                Some(_) if !has_the_keys => self.keys.is_replaced = true,
                _ => {}
            }
            if is_covered {
                self.take_card(entry.card);
            }
        }
        let Some(decision) = entry.decision() else {
            return;
        };
        let standing = match (entry.receipt(), decision.outcome) {
            (Some(receipt), _) if is_covered => self.standing(entry.index, &receipt.body()),
            (Some(_), _) => {
                self.tally.counts.later += 1;
                return;
            }
            (None, Outcome::Unenforced) => Standing::Unenforced,
            (None, _) => return,
        };
        let call = DatedCall {
            id: decision.nullifier,
            time: entry.time,
        };
        self.tally.add(call, standing, &mut self.faults);
    }
}
