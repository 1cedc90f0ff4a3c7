//! Verifying an exported ledger, as a stream.

mod batch;
mod export;

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use batch::verify_under_one_card;
use export::{FORMAT, Footer, Header};
pub use export::{export_footer, export_header};
use jiff::Timestamp;
use rayon::prelude::*;
use zkmcp_circuits::Digest;

use crate::{
    Card, Checkpoint, Code, Decision, Document, Entry, Event, Fault, Frontier, Outcome, Sample,
    UnverifiedCheckpoint, checkpoint::origin, entry::ReadEntry, fault::parse_versioned,
};

/// Entries are verified together until there are this many, or this many bytes of them.
const BATCH: (usize, usize) = (2048, 4 << 20);

/// A fault, and where in the export it is.
#[derive(Debug, thiserror::Error)]
#[error("line {line}, where entry {entry} belongs: {fault}")]
pub struct Located {
    pub line: usize,
    pub entry: u64,
    pub fault: Fault,
}

/// A decision that was asked for, with the card that it was made under.
pub struct Found {
    pub decision: Decision,
    pub card: Arc<Card>,
}

/// What a valid export holds.
#[derive(Default)]
pub struct Summary {
    pub checkpoint: Option<Checkpoint>,
    pub cards: Vec<Arc<Card>>,
    pub period: Option<(Timestamp, Timestamp)>,
    pub outcomes: BTreeMap<Outcome, u64>,
    /// For each minute since 1970 that has decisions, how many of each of [`Outcome::ALL`].
    pub minutes: BTreeMap<i64, [u32; Outcome::ALL.len()]>,
    pub codes: BTreeMap<Code, u64>,
    pub found: HashMap<Digest, Found>,
    pub sample: Option<Vec<Digest>>,
}

pub struct Audit {
    owner: Digest,
    earlier: Vec<UnverifiedCheckpoint>,
    wanted: HashSet<Digest>,
    sample: Option<Sample>,
    summary: Summary,
    origin: String,
    frontier: Frontier,
    /// Half of each decision's nullifier, hashed, with its entry and its line. Sorted at the end, it
    /// takes less memory than a set.
    nullifiers: Vec<([u8; 16], u64, usize)>,
    pending: Vec<Document>,
    pending_bytes: usize,
    line: usize,
}

impl Audit {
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
            origin: String::new(),
            frontier: Frontier::default(),
            nullifiers: Vec::new(),
            pending: Vec::new(),
            pending_bytes: 0,
            line: 0,
        }
    }

    pub fn feed(&mut self, document: Document) -> Result<(), Located> {
        if self.line == 0 {
            self.line = document.line;
            return match parse_versioned::<Header>("ledger export", document.json.get()) {
                Ok(header) if header.format == FORMAT => Ok(()),
                Err(fault @ Fault::Version { .. }) => Err(self.here(fault)),
                _ => Err(self.wrong("the file does not start with the header of a ledger export")),
            };
        }
        self.pending_bytes += document.json.get().len();
        self.pending.push(document);
        if self.pending.len() >= BATCH.0 || self.pending_bytes >= BATCH.1 { self.flush() } else { Ok(()) }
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
        self.nullifiers.sort_unstable();
        let repeats = self.nullifiers.array_windows().filter(|[first, second]| first.0 == second.0);
        if let Some([(_, first, _), (_, entry, line)]) = repeats.min_by_key(|[_, second]| second.1) {
            return Err(Located {
                line: *line,
                entry: *entry,
                fault: Fault::Ledger(format!("it repeats the nullifier of entry {first}")),
            });
        }
        self.summary.sample = self.sample.map(Sample::chosen);
        Ok(self.summary)
    }

    /// Verifies what has been fed, and reports the earliest fault in it.
    pub fn flush(&mut self) -> Result<(), Located> {
        self.pending_bytes = 0;
        let documents = std::mem::take(&mut self.pending);
        let read: Vec<_> = documents.par_iter().map(|document| Entry::read(document.json.get())).collect();
        let mut placed = Vec::new();
        let mut order = Ok(());
        for (document, read) in documents.iter().zip(read) {
            self.line = document.line;
            match self.place(document, read) {
                Ok(entry) => placed.extend(entry.map(|(entry, card)| (document.line, entry, card))),
                Err(fault) => {
                    order = Err(self.here(fault));
                    break;
                }
            }
        }
        // A changed entry also breaks the chain at the next one, so signatures are reported first.
        placed.chunk_by(|a, b| Arc::ptr_eq(&a.2, &b.2)).try_for_each(verify_under_one_card)?;
        order
    }

    /// The checks that depend on order. Returns an entry with the card in force.
    fn place(
        &mut self,
        document: &Document,
        read: Result<ReadEntry, Fault>,
    ) -> Result<Option<(ReadEntry, Arc<Card>)>, Fault> {
        if self.summary.checkpoint.is_some() {
            return Err(Fault::Ledger("something follows the final checkpoint".into()));
        }
        let read = match read {
            Ok(read) => read,
            Err(fault) => {
                return serde_json::from_str(document.json.get())
                    .map_err(|_| fault)
                    .and_then(|footer| self.close(&footer))
                    .map(|()| None);
            }
        };
        let entry = &read.entry;
        let size = self.frontier.size();
        if entry.index != size {
            let what = if entry.index < size { "repeated or moved" } else { "dropped or moved" };
            return Err(Fault::Ledger(format!("entry {} stands here: an entry was {what}", entry.index)));
        }
        if entry.previous != self.frontier.root() {
            return Err(Fault::Ledger(
                "it does not follow from the entries before it: it was changed, or is from another history"
                    .into(),
            ));
        }
        if let Event::Card(card) = &entry.event {
            self.change_card(Card::parse(card.get())?)?;
        }
        let card = self
            .summary
            .cards
            .last()
            .cloned()
            .ok_or_else(|| Fault::Ledger("a ledger starts with a card".into()))?;
        if let Event::Decision(decision) = &entry.event {
            self.count(entry, decision, &card);
        }
        if size == 0 {
            self.origin = origin(read.leaf);
        }
        let (first, last) = self.summary.period.unwrap_or((entry.time.0, entry.time.0));
        self.summary.period = Some((first.min(entry.time.0), last.max(entry.time.0)));
        self.frontier.push(read.leaf);
        self.pass_earlier(&read, &card)?;
        Ok(Some((read, card)))
    }

    fn change_card(&mut self, card: Card) -> Result<(), Fault> {
        if card.owner() != self.owner {
            return Err(Fault::Ledger(format!("its card has another owner, {}", card.owner())));
        }
        if let Some(last) = self.summary.cards.last().filter(|last| last.serial() >= card.serial()) {
            return Err(Fault::Ledger(format!(
                "card {} follows card {}: a ledger never goes back",
                card.serial(),
                last.serial()
            )));
        }
        self.summary.cards.push(Arc::new(card));
        Ok(())
    }

    fn count(&mut self, entry: &Entry, decision: &Decision, card: &Arc<Card>) {
        *self.summary.outcomes.entry(decision.outcome).or_default() += 1;
        let minute = self.summary.minutes.entry(entry.time.0.as_second().div_euclid(60)).or_default();
        minute
            .iter_mut()
            .zip(Outcome::ALL)
            .for_each(|(count, outcome)| *count += u32::from(outcome == decision.outcome));
        decision.code.into_iter().for_each(|code| *self.summary.codes.entry(code).or_default() += 1);
        for nullifier in decision.also_spent.iter().chain([&decision.nullifier]) {
            let hashed = Digest::labelled("seen", &[&nullifier.0]).0;
            self.nullifiers.push((hashed.first_chunk().copied().unwrap_or_default(), entry.index, self.line));
        }
        self.sample.iter_mut().for_each(|sample| sample.offer(entry.index, decision.nullifier));
        if self.wanted.contains(&decision.nullifier) {
            self.summary
                .found
                .insert(decision.nullifier, Found { decision: decision.clone(), card: card.clone() });
        }
    }

    fn current(&self) -> Checkpoint {
        Checkpoint { origin: self.origin.clone(), size: self.frontier.size(), root: self.frontier.root() }
    }

    /// Holds the log against each kept checkpoint that ends with the entry just added.
    fn pass_earlier(&mut self, last: &ReadEntry, card: &Card) -> Result<(), Fault> {
        let size = self.frontier.size();
        for earlier in
            self.earlier.extract_if(.., |earlier| earlier.claimed().size == size).collect::<Vec<_>>()
        {
            last.verify(card.gateway_key())?;
            if earlier.claimed().origin != self.origin {
                return Err(Fault::Ledger(
                    "the kept checkpoint is of another ledger, or this one was begun again".into(),
                ));
            }
            earlier.verify(card.gateway_key())?;
            if *earlier.claimed() != self.current() {
                return Err(Fault::Ledger(format!(
                    "the first {size} entries are not those of the kept checkpoint: the ledger was forked"
                )));
            }
        }
        Ok(())
    }

    fn close(&mut self, footer: &Footer) -> Result<(), Fault> {
        let checkpoint = UnverifiedCheckpoint::parse(&footer.checkpoint)?;
        let claimed = checkpoint.claimed();
        let size = self.frontier.size();
        if claimed.size != size {
            return Err(Fault::Ledger(format!(
                "the final checkpoint covers {} entries, and the export has {size}",
                claimed.size
            )));
        }
        checkpoint.verify(
            self.summary
                .cards
                .last()
                .ok_or_else(|| Fault::Ledger("the ledger is empty".into()))?
                .gateway_key(),
        )?;
        if *claimed != self.current() {
            return Err(Fault::Ledger("the final checkpoint is of other entries than these".into()));
        }
        self.summary.checkpoint = Some(self.current());
        Ok(())
    }

    fn here(&self, fault: Fault) -> Located {
        Located { line: self.line, entry: self.frontier.size(), fault }
    }

    fn wrong(&self, why: impl Into<String>) -> Located {
        self.here(Fault::Ledger(why.into()))
    }
}
