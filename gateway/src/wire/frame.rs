//! Reading messages of bounded size. Of one that cannot be used, enough is kept to tell whose it was.

use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};
use zkmcp_facts::MAX_DEPTH;

use super::outline::{self, Nesting, Outline};

pub(crate) const MAX_MESSAGE_BYTES: usize = 16 << 20;

/// What is kept of the end of a message that is too large. Many programs write the id last.
const TAIL_BYTES: usize = 16 << 10;

/// The messages in one array.
const MAX_BATCH: usize = 1000;

pub(crate) struct Frame {
    /// The message on one line, or what is wrong with it.
    pub(crate) text: Result<String, String>,
    pub(crate) is_too_large: bool,
    /// What is left of a message that has no text.
    remains: Outline,
}

impl Frame {
    fn usable(text: String) -> Self {
        Self {
            text: Ok(text),
            is_too_large: false,
            remains: Outline::default(),
        }
    }

    fn unusable(why: String, remains: Outline) -> Self {
        Self {
            text: Err(why),
            is_too_large: false,
            remains,
        }
    }

    pub(crate) fn outline(&self) -> Outline {
        match &self.text {
            Ok(text) => Outline::of(text.as_bytes()),
            Err(_) => self.remains.clone(),
        }
    }

    /// The messages in it, if it is an array, and otherwise itself.
    pub(crate) fn unbatched(self) -> Vec<Self> {
        let Some(batch) = self
            .text
            .as_ref()
            .ok()
            .and_then(|text| outline::inside(text.as_bytes(), b'['))
        else {
            return vec![self];
        };
        let messages = outline::parts(batch).take(MAX_BATCH);
        messages
            .map(|message| Self::usable(String::from_utf8_lossy(message).into_owned()))
            .collect()
    }
}

/// What becomes of bytes that are not UTF-8.
#[derive(Clone, Copy)]
enum BadBytes {
    /// A server could read them otherwise than we do.
    Refused,
    /// By U+FFFD, as a client would do. The client then reads only what we have read.
    Replaced,
}

/// A message as it arrives. Past the limit, all but its last bytes are dropped unread.
pub(crate) struct Draft {
    bytes: Vec<u8>,
    limit: usize,
    bad_bytes: BadBytes,
    nesting: Nesting,
}

impl Draft {
    /// For a client's message.
    pub(crate) fn new(limit: usize) -> Self {
        Self {
            bytes: Vec::new(),
            limit,
            bad_bytes: BadBytes::Refused,
            nesting: Nesting::default(),
        }
    }

    pub(crate) fn of_server() -> Self {
        Self {
            bad_bytes: BadBytes::Replaced,
            ..Self::new(MAX_MESSAGE_BYTES)
        }
    }

    pub(crate) fn push(&mut self, piece: &[u8]) {
        self.bytes.extend_from_slice(piece);
        let tail = self.bytes.len().saturating_sub(TAIL_BYTES);
        if tail > self.limit {
            self.bytes.drain(self.limit..tail);
        }
    }

    /// Takes `piece` as far as the end of a JSON document, and if it holds one returns the rest.
    /// A document that is too large takes all that follows it.
    pub(crate) fn push_document<'p>(&mut self, piece: &'p [u8]) -> Option<&'p [u8]> {
        let rest = if self.bytes.len() > self.limit {
            None
        } else {
            self.nesting.end_of_document(piece)
        };
        self.push(
            piece
                .split_at(piece.len() - rest.unwrap_or_default().len())
                .0,
        );
        rest
    }

    /// What has arrived, unless it is blank. The draft starts again.
    pub(crate) fn take(&mut self) -> Option<Frame> {
        self.nesting = Nesting::default();
        let bytes = std::mem::take(&mut self.bytes);
        if bytes.len() > self.limit {
            return Some(self.too_large(&bytes));
        }
        if outline::depth(&bytes) > MAX_DEPTH {
            let why = format!("the message is nested more than {MAX_DEPTH} levels deep");
            return Some(Frame::unusable(why, Outline::of(&bytes)));
        }
        let text = match (String::from_utf8(bytes), self.bad_bytes) {
            (Ok(text), _) => text,
            (Err(error), BadBytes::Replaced) => {
                String::from_utf8_lossy(error.as_bytes()).into_owned()
            }
            (Err(error), BadBytes::Refused) => {
                let why = "the message is not UTF-8".to_owned();
                return Some(Frame::unusable(why, Outline::of(error.as_bytes())));
            }
        };
        // U+FFFD takes three bytes for one.
        if text.len() > self.limit {
            return Some(self.too_large(text.as_bytes()));
        }
        if text.trim().is_empty() {
            return None;
        }
        Some(Frame::usable(on_one_line(text)))
    }

    fn too_large(&self, bytes: &[u8]) -> Frame {
        let head = bytes.split_at(self.limit).0;
        let tail = bytes.split_at(bytes.len().saturating_sub(TAIL_BYTES)).1;
        let why = format!(
            "the message is larger than the limit of {} MiB",
            self.limit >> 20
        );
        Frame {
            is_too_large: true,
            ..Frame::unusable(why, Outline::of_ends(head, tail))
        }
    }
}

/// JSON takes CR and LF for spaces, but a peer that reads lines would take either for the end of a
/// message, and so find a second message inside this one.
fn on_one_line(text: String) -> String {
    if text.starts_with('\u{feff}') || memchr::memchr2(b'\r', b'\n', text.as_bytes()).is_some() {
        return text
            .trim_start_matches('\u{feff}')
            .replace(['\r', '\n'], " ");
    }
    text
}

/// One message on each line.
pub(crate) struct Lines<R> {
    reader: BufReader<R>,
    draft: Draft,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub(crate) fn new(reader: R, draft: Draft) -> Self {
        Self {
            reader: BufReader::with_capacity(256 << 10, reader),
            draft,
        }
    }

    /// The next line that is not blank, or `None` at the end.
    pub(crate) async fn next(&mut self) -> Option<Frame> {
        loop {
            let Some(buffer) = self
                .reader
                .fill_buf()
                .await
                .ok()
                .filter(|buffer| !buffer.is_empty())
            else {
                return self.draft.take();
            };
            let newline = memchr::memchr(b'\n', buffer);
            let taken = newline.unwrap_or(buffer.len());
            self.draft.push(buffer.split_at(taken).0);
            self.reader.consume(taken + usize::from(newline.is_some()));
            if let Some(frame) = newline.and_then(|_| self.draft.take()) {
                return Some(frame);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(mut draft: Draft, bytes: &[u8]) -> Frame {
        for piece in bytes.chunks(1000) {
            draft.push(piece);
            assert!(draft.bytes.len() <= draft.limit + TAIL_BYTES);
        }
        draft.take().unwrap()
    }

    #[test]
    fn a_message_that_is_too_large_is_known_by_its_first_and_last_members() {
        let decoys =
            [r#"\",\"id\":9,\\"#.repeat(9000), "a".repeat(200)].map(|text| format!("\"{text}\""));
        let nested = format!("[{}0]", r#"{"a":"]}","id":9},"#.repeat(9000));
        for value in decoys.iter().chain([&nested, &"1".repeat(90_000)]) {
            for message in [
                format!(r#"{{"id":"a,\"}}","method":"m","params":{value}}}"#),
                format!(
                    r#"{{"method":"m","params":{value} , "id" : "a,\"}}","z":{{"b":1,"id":9}}}} "#
                ),
                format!(r#"{{"params":{value},"id":"a,\"}}","method":"m"}}"#),
            ] {
                let frame = frame(Draft::new(100), message.as_bytes());
                let Outline { id, method, .. } = frame.outline();
                assert!(frame.is_too_large);
                assert_eq!([id.unwrap(), method.unwrap()], [r#""a,\"}""#, "m"]);
            }
        }
    }

    #[test]
    fn an_id_that_the_limit_cuts_short_is_not_taken_for_another() {
        let message = format!(r#"{{"id":12,"result":"{}"}}"#, "a".repeat(90_000));
        assert_eq!(
            frame(Draft::new(r#"{"id":1"#.len()), message.as_bytes())
                .outline()
                .id,
            None
        );
    }

    #[test]
    fn bytes_that_are_not_utf_8_are_replaced_for_a_server_and_refused_for_a_client() {
        let message = b"{\"id\":1,\"a\":\"caf\xe9\"}";
        assert_eq!(
            frame(Draft::of_server(), message).text.unwrap(),
            "{\"id\":1,\"a\":\"caf\u{fffd}\"}"
        );
        let refused = frame(Draft::new(100), message);
        assert_eq!(refused.outline().id.unwrap(), "1");
        assert!(refused.text.is_err());
    }

    #[test]
    fn an_array_gives_its_messages_and_anything_else_itself() {
        let texts = |line: &str| -> Vec<_> {
            let frames = frame(Draft::of_server(), line.as_bytes()).unbatched();
            frames
                .into_iter()
                .map(|frame| frame.text.unwrap())
                .collect()
        };
        assert_eq!(
            texts(r#" [{"a":[1,2]}, {"b":"],"}] "#),
            [r#"{"a":[1,2]}"#, r#"{"b":"],"}"#]
        );
        assert_eq!(texts("[info] {}"), ["[info] {}"]);
    }
}
