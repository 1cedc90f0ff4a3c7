//! Reading a proof's lines in step with the export's calls.

use zkmcp_receipt::{Documents, Faults};

use super::format::CallLine;

pub(super) struct Numbered {
    /// Where it starts in the file.
    pub(super) line: usize,
    pub(super) call: CallLine,
}

pub(super) struct Lines<'a> {
    documents: Documents<'a>,
    ahead: Option<Numbered>,
    /// A line could not be read, and so neither can those after it.
    pub(super) is_broken: bool,
}

impl<'a> Lines<'a> {
    pub(super) fn new(documents: Documents<'a>) -> Self {
        Self {
            documents,
            ahead: None,
            is_broken: false,
        }
    }

    /// The line for this entry of the log. A line for an earlier one is a fault.
    pub(super) fn take(&mut self, entry: u64, faults: &mut Faults) -> Option<Numbered> {
        loop {
            let next = self.next(faults)?;
            if next.call.entry == entry {
                return Some(next);
            }
            if next.call.entry > entry {
                self.ahead = Some(next);
                return None;
            }
            faults.push(next.is_stray());
        }
    }

    /// Whether the last [`Self::take`] found nothing more to read.
    pub(super) fn has_ended(&self) -> bool {
        self.ahead.is_none()
    }

    pub(super) fn next(&mut self, faults: &mut Faults) -> Option<Numbered> {
        if let Some(ahead) = self.ahead.take() {
            return Some(ahead);
        }
        for document in self.documents.by_ref() {
            match document {
                Ok(document) => match CallLine::parse(document.json.get()) {
                    Ok(call) => {
                        let line = document.line;
                        return Some(Numbered { line, call });
                    }
                    Err(fault) => {
                        faults.push(format!("the proof's line {}: {fault}", document.line))
                    }
                },
                Err(error) => {
                    self.is_broken = true;
                    faults.push(format!("the proof's {error}"));
                }
            }
        }
        None
    }
}

impl Numbered {
    pub(super) fn is_stray(&self) -> String {
        format!(
            "the proof's line {} is about entry {}, which is not the next allowed call: \
             a line was added, repeated or moved",
            self.line, self.call.entry
        )
    }
}
