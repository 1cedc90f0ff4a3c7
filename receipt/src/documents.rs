//! A stream of JSON documents: JSON Lines, or the same pretty-printed.

use std::io::{self, BufRead, BufReader, Read};

use serde::Deserialize;
use serde_json::value::RawValue;

/// An opening of the largest call fits, even pretty-printed.
const MAX_DOCUMENT_BYTES: usize = 64 << 20;
const BUFFER_BYTES: usize = 256 << 10;

pub struct Document {
    /// The line that it starts on.
    pub line: usize,
    pub json: Box<RawValue>,
}

/// Yields each document, and ends after the first error, which names its line.
pub struct Documents<'a> {
    /// Generic code would be compiled in the crate that calls it, and the command's is hardly optimized.
    reader: BufReader<Box<dyn Read + 'a>>,
    line: usize,
    taken: usize,
    failed: bool,
}

impl<'a> Documents<'a> {
    pub fn new(reader: impl Read + 'a) -> io::Result<Self> {
        let reader: Box<dyn Read + 'a> = Box::new(reader);
        let mut reader = BufReader::with_capacity(BUFFER_BYTES, reader);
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
        if let Some(json) = self.take_from_buffer() {
            return Ok(Document { line, json });
        }
        match Deserialize::deserialize(&mut serde_json::Deserializer::from_reader(self)) {
            Ok(json) => Ok(Document { line, json }),
            Err(error) if error.is_io() => Err(error.into()),
            Err(error) if error.is_eof() => Err(invalid(
                "the file ends in the middle of the record that starts here: its end was cut off",
            )),
            Err(_) => Err(invalid(
                "the record that starts here was cut short or damaged, and is not whole JSON",
            )),
        }
    }

    /// The next document, if it is sound and all in the buffer. From a reader, `serde_json` takes
    /// one byte at a time.
    fn take_from_buffer(&mut self) -> Option<Box<RawValue>> {
        let mut parser = serde_json::Deserializer::from_slice(self.reader.buffer());
        let json = Box::<RawValue>::deserialize(&mut parser).ok()?;
        self.line += json.get().matches('\n').count();
        self.reader.consume(json.get().len());
        Some(json)
    }
}

fn invalid(why: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, why)
}

impl Read for Documents<'_> {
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

impl Iterator for Documents<'_> {
    type Item = io::Result<Document>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.failed {
            return None;
        }
        let has_more = self.has_more();
        let line = self.line;
        let document = match has_more {
            Ok(false) => return None,
            Ok(true) => self.read_document(),
            Err(error) => Err(error),
        };
        self.failed = document.is_err();
        Some(
            document.map_err(|error| io::Error::new(error.kind(), format!("line {line}: {error}"))),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn documents_and_their_lines_are_the_same_wherever_the_buffer_ends() {
        let text = b"{\"a\":\"}\"}\r\n\n{\n \"b\": [1,\n2]\n}{}\n{\"c\":\n,}\n{}";
        let expected = [
            "1: {\"a\":\"}\"}",
            "3: {\n \"b\": [1,\n2]\n}",
            "6: {}",
            "line 7: the record that starts here was cut short or damaged, and is not whole JSON",
        ];
        for cut in 0..=text.len() {
            let (first, rest) = text.split_at(cut);
            let read: Vec<_> = Documents::new(first.chain(rest))
                .unwrap()
                .map(|document| match document {
                    Ok(Document { line, json }) => format!("{line}: {json}"),
                    Err(error) => error.to_string(),
                })
                .collect();
            assert_eq!(read, expected, "cut at {cut}");
        }
    }
}
