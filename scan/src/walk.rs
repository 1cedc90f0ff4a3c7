//! One pass over the text of valid JSON, with no tree and no recursion.

use std::{borrow::Cow, fmt};

use serde::de::{Deserialize, Deserializer, Visitor};

#[derive(Clone, Copy)]
pub(crate) struct WalkLimits {
    pub(crate) depth: usize,
    pub(crate) values: usize,
}

pub(crate) const MESSAGE: WalkLimits = WalkLimits {
    depth: 1000,
    values: 2_000_000,
};
pub(crate) const DEFINITION: WalkLimits = WalkLimits {
    depth: 64,
    values: 20_000,
};

/// Why something cannot be checked.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Excess {
    #[error("it is nested more than {0} levels deep, which is too deep to check")]
    Depth(usize),
    #[error("it holds more than {0} values, which is too many to check")]
    Values(usize),
    #[error("it is not valid JSON")]
    Syntax,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place<'a> {
    Key,
    /// A string, with its key. That is empty in an array.
    Value(&'a str),
    Number,
}

impl Place<'_> {
    /// Whether it stands between two pieces of prose, and a reader would pass over it.
    pub(crate) fn is_scaffolding(self) -> bool {
        matches!(self, Self::Key | Self::Value("type" | "mimeType" | "role"))
    }
}

/// A string that may hold half a surrogate pair, as one that JavaScript has cut short does.
struct Text<'a>(Cow<'a, [u8]>);

struct Bytes;

impl<'a> Visitor<'a> for Bytes {
    type Value = Text<'a>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_borrowed_bytes<E>(self, bytes: &'a [u8]) -> Result<Text<'a>, E> {
        Ok(Text(bytes.into()))
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Text<'a>, E> {
        Ok(Text(bytes.to_vec().into()))
    }
}

impl<'a> Deserialize<'a> for Text<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(Bytes)
    }
}

/// The string that `json` starts with, and the length of its literal.
fn string(json: &str) -> Option<(Cow<'_, str>, usize)> {
    let mut stream = serde_json::Deserializer::from_str(json).into_iter();
    let text = match stream.next()?.ok()? {
        Text(Cow::Borrowed(bytes)) => json.get(1..=bytes.len())?.into(),
        Text(Cow::Owned(bytes)) => String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
            .into(),
    };
    Some((text, stream.byte_offset()))
}

/// Visits each key, string and number. If `visit` gives other text for any, this returns the JSON with it.
pub(crate) fn rewrite(
    json: &str,
    limits: WalkLimits,
    mut visit: impl FnMut(Place, &str) -> Option<String>,
) -> Result<Option<String>, Excess> {
    let mut out = String::new();
    let mut copied = 0;
    let mut at = 0;
    let mut depth = 0usize;
    let mut values = 0;
    let mut key = Cow::from("");
    while let Some((&first, rest)) = json.as_bytes().get(at).zip(json.get(at..)) {
        let mut length = 1;
        match first {
            b'{' | b'[' => {
                depth += 1;
                values += 1;
                key = "".into();
            }
            b'}' | b']' => depth = depth.saturating_sub(1),
            b',' => key = "".into(),
            b'"' => {
                let text;
                (text, length) = string(rest).ok_or(Excess::Syntax)?;
                let is_key = rest
                    .get(length..)
                    .is_some_and(|after| after.trim_start().starts_with(':'));
                if let Some(new) = visit(
                    if is_key {
                        Place::Key
                    } else {
                        Place::Value(&key)
                    },
                    &text,
                ) {
                    out.push_str(json.get(copied..at).unwrap_or_default());
                    out.push_str(&serde_json::Value::from(new).to_string());
                    copied = at + length;
                }
                if is_key { key = text } else { values += 1 }
            }
            b'-' | b'0'..=b'9' | b't' | b'f' | b'n' => {
                let word = rest.split([',', '}', ']']).next().unwrap_or(rest);
                length = word.len();
                values += 1;
                if !first.is_ascii_alphabetic() {
                    visit(Place::Number, word);
                }
            }
            _ => {}
        }
        at += length;
        if depth > limits.depth {
            return Err(Excess::Depth(limits.depth));
        }
        if values > limits.values {
            return Err(Excess::Values(limits.values));
        }
    }
    Ok((copied > 0).then(|| out + json.get(copied..).unwrap_or_default()))
}
