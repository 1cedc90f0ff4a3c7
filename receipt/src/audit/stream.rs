//! Reading an export as a stream, with the checks that depend on the order of its entries.

use std::{collections::HashSet, sync::Arc};

use rayon::prelude::*;
use zkmcp_circuits::Digest;

use super::{
    batch::{PlacedEntry, verify_under_one_card},
    chain::Chain,
    cosigned::Cosigned,
    export::{Footer, check_header},
    ids::Ids,
    summary::{Found, Summary},
    watcher::Watcher,
};
use crate::{
    card::Card,
    checkpoint::UnverifiedCheckpoint,
    documents::Document,
    entry::{DecisionEntry, Entry, Event, ReadEntry},
    fault::{Fault, Located},
    log_kind::LogKind,
    sample::Sample,
};

/// Entries are verified together until there are this many, or this many bytes of them.
const BATCH_ENTRIES: usize = 2048;
const BATCH_BYTES: usize = 4 << 20;

pub struct Audit<'a> {
    owner: Digest,
    earlier: Vec<UnverifiedCheckpoint>,
    wanted: HashSet<Digest>,
    sample: Option<Sample>,
    summary: Summary,
    chain: Chain,
    ids: Ids,
    watchers: Vec<&'a mut dyn Watcher>,
    /// The final checkpoint, once it is verified and until the watchers have seen it.
    footer: Option<UnverifiedCheckpoint>,
    /// Verified checkpoints that end with the last entry of the batch before.
    carried: Vec<UnverifiedCheckpoint>,
    version: u64,
    pending: Vec<Document>,
    pending_bytes: usize,
    line: usize,
}

impl<'a> Audit<'a> {
    /// Every card must be `owner`'s, and the log must extend each `earlier` checkpoint. The
    /// decisions with `wanted` nullifiers are kept in the summary.
    pub fn new(
        owner: Digest,
        earlier: Vec<UnverifiedCheckpoint>,
        wanted: HashSet<Digest>,
        sample: Option<Sample>,
    ) -> Self {
        Self {
            owner,
            earlier,
            wanted,
            sample,
            summary: Summary::default(),
            chain: Chain::new(LogKind::Ledger),
            ids: Ids::default(),
            watchers: Vec::new(),
            footer: None,
            carried: Vec::new(),
            version: 0,
            pending: Vec::new(),
            pending_bytes: 0,
            line: 0,
        }
    }

    pub fn show_to(&mut self, watcher: &'a mut dyn Watcher) {
        self.watchers.push(watcher);
    }

    pub fn feed(&mut self, document: Document) -> Result<(), Located> {
        if self.line == 0 {
            self.line = document.line;
            self.version = check_header(LogKind::Ledger, document.json.get())
                .map_err(|fault| self.here(fault))?;
            return Ok(());
        }
        self.pending_bytes += document.json.get().len();
        self.pending.push(document);
        if self.pending.len() >= BATCH_ENTRIES || self.pending_bytes >= BATCH_BYTES {
            self.flush()
        } else {
            Ok(())
        }
    }

    pub fn finish(mut self) -> Result<Summary, Located> {
        self.flush()?;
        if self.summary.checkpoint.is_none() {
            return Err(self.wrong("the export ends here with no checkpoint: its end was cut off"));
        }
        if let Some(earlier) = self.earlier.first() {
            let size = earlier.claimed().size;
            return Err(self.wrong(format!(
                "the ledger ends here, but the kept checkpoint covers {size} entries: entries were removed"
            )));
        }
        self.ids.check_none_repeats()?;
        self.summary.sample = self.sample.map(Sample::drawn);
        Ok(self.summary)
    }

    /// Verifies what has been fed, and reports the earliest fault in it.
    pub(crate) fn flush(&mut self) -> Result<(), Located> {
        self.pending_bytes = 0;
        let documents = std::mem::take(&mut self.pending);
        let read: Vec<_> = documents
            .par_iter()
            .map(|document| Entry::read(document.json.get()))
            .collect();
        let mut placed = Vec::new();
        let mut order = Ok(());
        for (document, read) in documents.iter().zip(read) {
            self.line = document.line;
            if let Err(fault) = self.take(document, read, &mut placed) {
                order = Err(self.here(fault));
                break;
            }
        }
        // A changed entry also breaks the chain at the next one, so signatures are reported first.
        placed
            .chunk_by(|a, b| Arc::ptr_eq(&a.card, &b.card))
            .try_for_each(verify_under_one_card)?;
        order?;
        let carried = std::mem::take(&mut self.carried);
        for watcher in &mut self.watchers {
            carried.iter().for_each(|note| watcher.checkpoint(note));
            for entry in &placed {
                entry.show(self.chain.origin(), &mut **watcher);
            }
            if let Some(footer) = &self.footer {
                watcher.checkpoint(footer);
            }
        }
        self.footer = None;
        Ok(())
    }

    /// What is not an entry can only be a cosigned checkpoint or the footer.
    fn take(
        &mut self,
        document: &Document,
        read: Result<ReadEntry, Fault>,
        placed: &mut Vec<PlacedEntry>,
    ) -> Result<(), Fault> {
        if self.summary.checkpoint.is_some() {
            return Err(Fault::Ledger(
                "something follows the final checkpoint".into(),
            ));
        }
        match read {
            Ok(read) => placed.push(self.place(read)?),
            Err(_) if let Ok(line) = serde_json::from_str::<Cosigned>(document.json.get()) => {
                let card = self.summary.cards.last().map(Arc::as_ref);
                let note = line.check(self.version, &self.chain.checkpoint(), card)?;
                match placed.last_mut() {
                    Some(entry) => entry.checkpoints.push(note),
                    None => self.carried.push(note),
                }
            }
            Err(fault) => {
                let footer = serde_json::from_str(document.json.get()).map_err(|_| fault)?;
                self.close(&footer)?;
            }
        }
        Ok(())
    }

    fn place(&mut self, read: ReadEntry) -> Result<PlacedEntry, Fault> {
        let entry = &read.entry;
        self.chain.check_next(&read)?;
        if let Event::Card(card) = &entry.event {
            self.change_card(Card::parse(card.get())?)?;
        }
        let Some(card) = self.summary.cards.last().cloned() else {
            return Err(Fault::Ledger("a ledger starts with a card".into()));
        };
        match &entry.event {
            Event::Decision(decision) => self.count(entry, decision, &card),
            Event::Upstream { nullifier, .. } if !self.ids.was_forwarded(nullifier) => {
                read.verify(card.gateway_key())?;
                return Err(Fault::Ledger(format!(
                    "it has a server's answer to call {nullifier}, which no earlier decision let through"
                )));
            }
            _ => {}
        }
        self.summary.include(entry, &card);
        self.chain.push(read.leaf);
        let checkpoints = self.pass_earlier(&read, &card)?;
        Ok(PlacedEntry {
            line: self.line,
            read,
            card,
            root: self.chain.root(),
            checkpoints,
        })
    }

    fn change_card(&mut self, card: Card) -> Result<(), Fault> {
        if card.owner() != self.owner {
            return Err(Fault::Ledger(format!(
                "its card has another owner, {}",
                card.owner()
            )));
        }
        if let Some(last) = self
            .summary
            .cards
            .last()
            .filter(|last| last.serial() >= card.serial())
        {
            return Err(Fault::Ledger(format!(
                "card {} follows card {}: a ledger never goes back",
                card.serial(),
                last.serial()
            )));
        }
        self.summary.cards.push(Arc::new(card));
        Ok(())
    }

    fn count(&mut self, entry: &Entry, decision: &DecisionEntry, card: &Arc<Card>) {
        self.ids.spend(decision, entry.index, self.line);
        if let Some(sample) = &mut self.sample {
            sample.offer(entry.index, decision.nullifier, decision.outcome);
        }
        if self.wanted.contains(&decision.nullifier) {
            self.summary.found.insert(
                decision.nullifier,
                Found {
                    decision: decision.clone(),
                    time: entry.time.0,
                    card: card.clone(),
                },
            );
        }
    }

    /// Holds the log against each kept checkpoint that ends with the entry just added, and returns those.
    fn pass_earlier(
        &mut self,
        last: &ReadEntry,
        card: &Card,
    ) -> Result<Vec<UnverifiedCheckpoint>, Fault> {
        let size = self.chain.size();
        let due: Vec<_> = self
            .earlier
            .extract_if(.., |earlier| earlier.claimed().size == size)
            .collect();
        for earlier in &due {
            last.verify(card.gateway_key())?;
            if earlier.claimed().origin != self.chain.origin() {
                return Err(Fault::Ledger(
                    "the kept checkpoint is of another ledger, or this one was begun again".into(),
                ));
            }
            earlier.verify(card.gateway_key())?;
            if *earlier.claimed() != self.chain.checkpoint() {
                return Err(Fault::Ledger(format!(
                    "the first {size} entries are not those of the kept checkpoint: the ledger was forked"
                )));
            }
        }
        Ok(due)
    }

    fn close(&mut self, footer: &Footer) -> Result<(), Fault> {
        let gateway = self.summary.cards.last().map(|card| card.gateway_key());
        let checkpoint = self.chain.check_final(&footer.checkpoint, gateway)?;
        self.summary.checkpoint = Some(self.chain.checkpoint());
        self.footer = Some(checkpoint);
        Ok(())
    }

    fn here(&self, fault: Fault) -> Located {
        Located {
            line: self.line,
            entry: self.chain.size(),
            fault,
        }
    }

    fn wrong(&self, why: impl Into<String>) -> Located {
        self.here(Fault::Ledger(why.into()))
    }
}
