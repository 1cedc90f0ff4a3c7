//! Reading the export of a guard's log as a stream: its header, signatures, order and checkpoint.

use std::io;

use rayon::prelude::*;

use super::event::GuardEvent;
use crate::{
    audit::{
        chain::Chain,
        export::{Footer, check_header},
    },
    documents::{Document, Documents},
    entry::{Entry, ReadEntry},
    fault::{Fault, Located},
    log_kind::LogKind,
    signing::PublicKey,
};

/// A call of 256 checks takes a fiftieth of this.
const MAX_ENTRY_BYTES: usize = 1 << 20;

/// Signatures are verified together until there are this many, or this many bytes of entries.
const BATCH_ENTRIES: usize = 2048;
const BATCH_BYTES: usize = 4 << 20;

/// Why a log was not read to its end.
#[derive(Debug, thiserror::Error)]
pub enum GuardLogError {
    /// It is not even a stream of JSON.
    #[error(transparent)]
    Unreadable(io::Error),
    #[error(
        "it is an export of the same log as one that was given before it; give only the later one"
    )]
    Repeated,
    #[error("{0}")]
    Unsound(String),
}

impl From<Located> for GuardLogError {
    fn from(located: Located) -> Self {
        Self::Unsound(located.to_string())
    }
}

/// A log of which the first entry has been read and verified.
pub(super) struct GuardLogReader<'a> {
    documents: Documents<'a>,
    pub(super) key: PublicKey,
    chain: Chain,
    first: Option<Entry<GuardEvent>>,
    line: usize,
    is_closed: bool,
}

impl<'a> GuardLogReader<'a> {
    pub(super) fn open(mut documents: Documents<'a>) -> Result<Self, GuardLogError> {
        let Some(header) = documents.next() else {
            return Err(GuardLogError::Unsound("the file is empty".into()));
        };
        let header = header.map_err(GuardLogError::Unreadable)?;
        let at = |line, fault| Located {
            line,
            entry: 0,
            fault,
        };
        check_header(LogKind::Guard, header.json.get()).map_err(|fault| at(header.line, fault))?;
        let Some(first) = documents.next() else {
            return Err(at(header.line, cut_off()).into());
        };
        let first = first.map_err(damaged)?;
        let here = |fault| at(first.line, fault);
        let read = read_entry(&first).map_err(here)?;
        let GuardEvent::Started(started) = &read.entry.event else {
            let fault = Fault::Ledger("a guard's log begins with `started`".into());
            return Err(here(fault).into());
        };
        let key = started.guard_key;
        let mut chain = Chain::new(LogKind::Guard);
        read.verify(&key).map_err(here)?;
        chain.check_next(&read).map_err(here)?;
        chain.push(read.leaf);
        Ok(Self {
            documents,
            key,
            chain,
            first: Some(read.entry),
            line: first.line,
            is_closed: false,
        })
    }

    pub(super) fn origin(&self) -> &str {
        self.chain.origin()
    }

    /// Hands on each entry once it has verified, and ends at the earliest fault.
    pub(super) fn read(
        mut self,
        visit: &mut dyn FnMut(&Entry<GuardEvent>) -> Result<(), Fault>,
    ) -> Result<(), GuardLogError> {
        if let Some(first) = self.first.take() {
            visit(&first).map_err(|fault| Located {
                entry: 0,
                ..self.here(fault)
            })?;
        }
        let mut batch = Vec::new();
        let mut bytes = 0;
        let mut ending = Ok(());
        while let Some(document) = self.documents.next() {
            match document {
                Ok(document) => {
                    bytes += document.json.get().len();
                    batch.push(document);
                }
                Err(error) => ending = Err(damaged(error)),
            }
            if batch.len() >= BATCH_ENTRIES || bytes >= BATCH_BYTES {
                self.take_batch(&batch, visit)?;
                batch.clear();
                bytes = 0;
            }
        }
        self.take_batch(&batch, visit)?;
        ending?;
        if self.is_closed {
            Ok(())
        } else {
            Err(self.here(cut_off()).into())
        }
    }

    fn take_batch(
        &mut self,
        batch: &[Document],
        visit: &mut dyn FnMut(&Entry<GuardEvent>) -> Result<(), Fault>,
    ) -> Result<(), Located> {
        let key = self.key;
        let verified: Vec<_> = batch
            .par_iter()
            .map(|document| {
                let read = read_entry(document)?;
                read.verify(&key)?;
                Ok(read)
            })
            .collect();
        for (document, read) in batch.iter().zip(verified) {
            self.line = document.line;
            self.take(document, read, visit)
                .map_err(|fault| self.here(fault))?;
        }
        Ok(())
    }

    /// What is not an entry can only be the footer.
    fn take(
        &mut self,
        document: &Document,
        read: Result<ReadEntry<GuardEvent>, Fault>,
        visit: &mut dyn FnMut(&Entry<GuardEvent>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if self.is_closed {
            return Err(Fault::Ledger(
                "something follows the final checkpoint".into(),
            ));
        }
        match read {
            Ok(read) => {
                self.chain.check_next(&read)?;
                visit(&read.entry)?;
                self.chain.push(read.leaf);
            }
            Err(fault) if document.json.get().len() > MAX_ENTRY_BYTES => return Err(fault),
            Err(fault) => {
                let footer: Footer =
                    serde_json::from_str(document.json.get()).map_err(|_| fault)?;
                self.chain
                    .check_final(&footer.checkpoint, Some(&self.key))?;
                self.is_closed = true;
            }
        }
        Ok(())
    }

    fn here(&self, fault: Fault) -> Located {
        Located {
            line: self.line,
            entry: self.chain.size(),
            fault,
        }
    }
}

fn read_entry(document: &Document) -> Result<ReadEntry<GuardEvent>, Fault> {
    let text = document.json.get();
    if text.len() > MAX_ENTRY_BYTES {
        let what = LogKind::Guard.entry_name();
        return Err(Fault::malformed(what, "it is larger than 1 MiB"));
    }
    Entry::read(text)
}

fn cut_off() -> Fault {
    Fault::Ledger("the export ends here with no checkpoint: its end was cut off".into())
}

fn damaged(error: io::Error) -> GuardLogError {
    GuardLogError::Unsound(error.to_string())
}
