//! The messages in an HTTP response's body: server-sent events, or JSON.
//!
//! The crates that parse event streams buffer an event of any size. Here one that is too large keeps
//! its outline, so that it fails its own call and no other.

use std::time::Duration;

use super::frame::{Draft, Frame};

/// Of a line that is not data.
const MAX_FIELD_BYTES: usize = 4096;

pub(crate) struct Events {
    data: Draft,
    /// The current line, up to its `data:` if it has one.
    field: Vec<u8>,
    after_cr: bool,
    /// The event has a type other than `message`.
    foreign: bool,
    id: Option<Vec<u8>>,
    /// Of the last whole event, to resume after.
    pub(crate) last_id: Option<Vec<u8>>,
    pub(crate) retry: Option<Duration>,
}

impl Events {
    pub(crate) fn new() -> Self {
        Self {
            data: Draft::of_server(),
            field: Vec::new(),
            after_cr: false,
            foreign: false,
            id: None,
            last_id: None,
            retry: None,
        }
    }

    /// Drops an event that the end of its stream cut short.
    pub(crate) fn restart(&mut self) {
        let last_id = self.last_id.take();
        *self = Self {
            id: last_id.clone(),
            last_id,
            retry: self.retry,
            ..Self::new()
        };
    }

    pub(crate) fn push_json(&mut self, mut chunk: &[u8]) -> Vec<Frame> {
        let mut frames = Vec::new();
        while let Some(rest) = self.data.push_document(chunk) {
            frames.extend(self.data.take());
            chunk = rest;
        }
        frames
    }

    /// What is left at the end of a body of JSON, such as a document that was too large.
    pub(crate) fn end_json(&mut self) -> Option<Frame> {
        self.data.take()
    }

    pub(crate) fn push_stream(&mut self, mut chunk: &[u8]) -> Vec<Frame> {
        let mut frames = Vec::new();
        while !chunk.is_empty() {
            let length = memchr::memchr2(b'\r', b'\n', chunk).map_or(chunk.len(), |end| end + 1);
            let (piece, rest) = chunk.split_at(length);
            chunk = rest;
            if std::mem::replace(&mut self.after_cr, piece.ends_with(b"\r")) && piece == b"\n" {
                continue;
            }
            let line = piece.strip_suffix(b"\r").or(piece.strip_suffix(b"\n"));
            self.push_line(line.unwrap_or(piece));
            frames.extend(line.and_then(|_| self.end_line()));
        }
        frames
    }

    fn push_line(&mut self, mut piece: &[u8]) {
        while self.field != b"data:"
            && self.field.len() < MAX_FIELD_BYTES
            && let Some((byte, rest)) = piece.split_first()
        {
            self.field.push(*byte);
            piece = rest;
            if self.field == "\u{feff}".as_bytes() {
                self.field.clear();
            }
        }
        if self.field == b"data:" {
            self.data.push(piece);
        }
    }

    fn end_line(&mut self) -> Option<Frame> {
        let line = std::mem::take(&mut self.field);
        if line.is_empty() {
            self.last_id.clone_from(&self.id);
            let foreign = std::mem::take(&mut self.foreign);
            return self.data.take().filter(|_| !foreign);
        }
        let line = String::from_utf8_lossy(&line);
        let (name, value) = line.split_once(':').unwrap_or((&line, ""));
        match (name, value.strip_prefix(' ').unwrap_or(value)) {
            ("data", _) => self.data.push(b"\n"),
            ("event", kind) => self.foreign = !matches!(kind, "" | "message"),
            ("id", id) => self.id = Some(id.into()).filter(|_| !id.is_empty()),
            ("retry", millis) => {
                self.retry = millis
                    .parse()
                    .ok()
                    .map(Duration::from_millis)
                    .or(self.retry)
            }
            _ => {}
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(
        text: &str,
        size: usize,
        push: fn(&mut Events, &[u8]) -> Vec<Frame>,
    ) -> (Vec<String>, Events) {
        let mut events = Events::new();
        let frames: Vec<_> = text
            .as_bytes()
            .chunks(size)
            .flat_map(|chunk| push(&mut events, chunk))
            .collect();
        (
            frames
                .into_iter()
                .map(|frame| frame.text.unwrap().replace(' ', ""))
                .collect(),
            events,
        )
    }

    #[test]
    fn a_stream_reads_the_same_with_any_line_ends_and_however_it_is_cut() {
        let stream = "\u{feff}data: {\"a\":\ndata:1}\n\n: hello\n\nid: 7\nretry: 250\ndata:\n\n\
                      event: other\ndata: no\n\nevent: message\ndata: {}\n\nid: 8\ndata: {\"cut\"";
        for end in ["\n", "\r\n", "\r"] {
            for size in 1..12 {
                let (messages, events) =
                    read(&stream.replace('\n', end), size, Events::push_stream);
                assert_eq!(messages, ["{\"a\":1}", "{}"]);
                assert_eq!(
                    (events.last_id.unwrap(), events.retry.unwrap().as_millis()),
                    (b"7".into(), 250)
                );
            }
        }
    }

    #[test]
    fn a_json_document_ends_where_its_brackets_close() {
        for size in 1..12 {
            let (messages, _) = read(
                "{\r\n  \"a\": [\"}\\\"\"]\r\n}\n{}\n",
                size,
                Events::push_json,
            );
            assert_eq!(messages, ["{\"a\":[\"}\\\"\"]}", "{}"]);
        }
    }
}
