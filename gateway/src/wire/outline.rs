//! The top level of a message, found without parsing it. It tells whose an unusable message was.

use super::object::id_key;

/// Of a message's top level. A message has four at most, and a line of log seldom more than dozens.
const MAX_MEMBERS: usize = 1024;

/// How far into JSON's strings and brackets some bytes have led.
#[derive(Default)]
pub(super) struct Nesting {
    depth: usize,
    deepest: usize,
    place: Place,
}

#[derive(Clone, Copy, Default)]
enum Place {
    #[default]
    Outside,
    InString,
    AfterBackslash,
}

impl Nesting {
    /// Reads past the end of the next member or element of the top level, and returns what follows.
    fn end_of_part<'b>(&mut self, mut bytes: &'b [u8]) -> Option<&'b [u8]> {
        while let [byte, rest @ ..] = bytes {
            bytes = rest;
            match (self.place, *byte) {
                (Place::InString, b'"') => self.place = Place::Outside,
                (Place::InString, b'\\') => self.place = Place::AfterBackslash,
                (Place::AfterBackslash, _) | (Place::Outside, b'"') => self.place = Place::InString,
                (Place::Outside, b'{' | b'[') => {
                    self.depth += 1;
                    if self.depth > self.deepest {
                        self.deepest = self.depth;
                    }
                }
                (Place::Outside, b'}' | b']') if self.depth > 1 => self.depth -= 1,
                (Place::Outside, b'}' | b']') if self.depth == 1 => {
                    self.depth = 0;
                    return Some(rest);
                }
                (Place::Outside, b',') if self.depth == 1 => return Some(rest),
                _ => {}
            }
        }
        None
    }

    /// Reads past the bracket that closes the top level, and returns what follows.
    pub(super) fn end_of_document<'b>(&mut self, mut bytes: &'b [u8]) -> Option<&'b [u8]> {
        loop {
            bytes = self.end_of_part(bytes)?;
            if self.depth == 0 {
                return Some(bytes);
            }
        }
    }
}

/// How many levels of brackets there are.
pub(super) fn depth(mut bytes: &[u8]) -> usize {
    let mut nesting = Nesting::default();
    while let Some(rest) = nesting.end_of_part(bytes) {
        bytes = rest;
    }
    nesting.deepest
}

/// The whole members or elements in what follows an opening bracket.
pub(super) fn parts(mut inside: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut nesting = Nesting {
        depth: 1,
        ..Nesting::default()
    };
    std::iter::from_fn(move || {
        if nesting.depth == 0 {
            return None;
        }
        let rest = nesting.end_of_part(inside)?;
        let part = inside.get(..inside.len() - rest.len() - 1)?;
        inside = rest;
        Some(part.trim_ascii())
    })
}

/// What follows `bracket`, if the bytes are one document that opens with it.
pub(super) fn inside(bytes: &[u8], bracket: u8) -> Option<&[u8]> {
    let inside = after_opening(bytes, bracket)?;
    let rest = Nesting::default().end_of_document(bytes)?;
    rest.trim_ascii().is_empty().then_some(inside)
}

fn after_opening(bytes: &[u8], bracket: u8) -> Option<&[u8]> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    bytes.trim_ascii_start().strip_prefix(&[bracket])
}

/// Where the first whole member of the top level starts in the last bytes of an object. They are read
/// backwards, since only at their end is it known that no string is open.
fn last_members(tail: &[u8]) -> &[u8] {
    let mut members: &[u8] = &[];
    let mut depth = 0_usize;
    let mut in_string = false;
    let mut unread = tail;
    while let [before @ .., byte] = unread {
        let is_escaped = || {
            before
                .iter()
                .rev()
                .take_while(|byte| **byte == b'\\')
                .count()
                % 2
                == 1
        };
        match byte {
            b'"' if !is_escaped() => in_string = !in_string,
            _ if in_string => {}
            b'}' | b']' => depth += 1,
            b'{' | b'[' => depth = depth.saturating_sub(1),
            b',' if depth == 1 => members = tail.split_at(unread.len()).1,
            _ => {}
        }
        unread = before;
    }
    members
}

/// What a message's top level says, as far as that can be made out.
#[derive(Clone, Default)]
pub(crate) struct Outline {
    /// As it was spelt.
    pub(crate) id: Option<String>,
    pub(crate) method: Option<String>,
    /// It has `"jsonrpc": "2.0"`.
    pub(crate) is_json_rpc: bool,
    /// It has a `result` or an `error`, or may have one in the part that was skipped.
    pub(crate) may_answer: bool,
}

impl Outline {
    pub(super) fn of(message: &[u8]) -> Self {
        let mut outline = Self::default();
        outline.take_members(inside(message, b'{').unwrap_or_default());
        outline
    }

    /// Of a message whose middle was skipped unread.
    pub(super) fn of_ends(head: &[u8], tail: &[u8]) -> Self {
        let mut outline = Self {
            may_answer: true,
            ..Self::default()
        };
        if let Some(first_members) = after_opening(head, b'{') {
            outline.take_members(first_members);
            outline.take_members(last_members(tail));
        }
        outline
    }

    fn take_members(&mut self, members: &[u8]) {
        let string = |json: &[u8]| serde_json::from_slice::<String>(json).ok();
        for member in parts(members).take(MAX_MEMBERS) {
            // None of the keys that matter has a colon in it.
            let Some(colon) = memchr::memchr(b':', member) else {
                continue;
            };
            let key = member.split_at(colon).0;
            let value = member.split_at(colon + 1).1.trim_ascii();
            match string(key).as_deref() {
                Some("id") => {
                    self.id = str::from_utf8(value)
                        .ok()
                        .filter(|id| id_key(id).is_some())
                        .map(str::to_owned);
                }
                Some("method") => self.method = string(value),
                Some("jsonrpc") => self.is_json_rpc = string(value).as_deref() == Some("2.0"),
                Some("result" | "error") => self.may_answer = true,
                _ => {}
            }
        }
    }
}
