//! A stream of JSON documents: JSON Lines, or the same pretty-printed.

use std::io::{self, BufRead, Read};

use serde::Deserialize;
use serde_json::value::RawValue;

/// An opening of the largest call fits, even pretty-printed.
const MAX_DOCUMENT_BYTES: usize = 64 << 20;

pub struct Document {
    /// The line that it starts on.
    pub line: usize,
    pub json: Box<RawValue>,
}

/// Yields each document, and ends after the first error, which names its line.
pub struct Documents<R> {
    reader: R,
    line: usize,
    taken: usize,
    failed: bool,
}

impl<R: BufRead> Documents<R> {
    pub fn new(mut reader: R) -> io::Result<Self> {
        const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
        if reader.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
            reader.consume(BYTE_ORDER_MARK.len());
        }
        Ok(Self {
            reader,
            line: 1,
            taken: 0,
            failed: false,
        })
    }

    /// Skips white space, and tells whether anything follows it.
    fn has_more(&mut self) -> io::Result<bool> {
        self.taken = 0;
        while self
            .reader
            .fill_buf()?
            .first()
            .is_some_and(u8::is_ascii_whitespace)
        {
            self.read_exact(&mut [0])?;
        }
        Ok(!self.reader.fill_buf()?.is_empty())
    }

    fn read_document(&mut self) -> io::Result<Document> {
        if !self.reader.fill_buf()?.starts_with(b"{") {
            return Err(invalid("expected JSON objects in UTF-8, one after another"));
        }
        let line = self.line;
        match Deserialize::deserialize(&mut serde_json::Deserializer::from_reader(self)) {
            Ok(json) => Ok(Document { line, json }),
            Err(error) if error.is_io() => Err(error.into()),
            Err(error) if error.is_eof() => {
                Err(invalid("the file ends in the middle of a JSON object"))
            }
            Err(error) => Err(invalid(
                error
                    .to_string()
                    .split(" at line ")
                    .next()
                    .unwrap_or_default(),
            )),
        }
    }
}

fn invalid(why: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, why)
}

impl<R: BufRead> Read for Documents<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.line += buffer
            .iter()
            .take(count)
            .filter(|byte| **byte == b'\n')
            .count();
        self.taken += count;
        if self.taken > MAX_DOCUMENT_BYTES {
            Err(invalid("a JSON object is larger than 64 MiB"))
        } else {
            Ok(count)
        }
    }
}

impl<R: BufRead> Iterator for Documents<R> {
    type Item = io::Result<Document>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.failed {
            return None;
        }
        let document = match self.has_more() {
            Ok(false) => return None,
            Ok(true) => self.read_document(),
            Err(error) => Err(error),
        };
        self.failed = document.is_err();
        Some(
            document.map_err(|error| {
                io::Error::new(error.kind(), format!("line {}: {error}", self.line))
            }),
        )
    }
}
