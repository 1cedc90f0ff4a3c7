//! JSON that has one reading, and its canonical form.
//!
//! `serde_json::Value` keeps the last of two equal keys and rounds numbers to doubles. Either would
//! let the gateway check one call while the server runs another.

use std::fmt::Write;

use crate::{number::Number, shown::Shown};

/// The deepest nesting of arrays and objects.
pub const MAX_DEPTH: usize = 1000;

/// The most values in one document, which bounds the memory of its tree.
const MAX_VALUES: usize = 2_000_000;

/// A document with exact numbers, and with each object's keys unique and in canonical order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Json {
    Null,
    Bool(bool),
    Number(Number),
    String(String),
    Array(Vec<Json>),
    Object(Vec<(String, Json)>),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum JsonError {
    #[error("it is not valid JSON at byte {0}")]
    Syntax(usize),
    #[error(
        "the string at byte {0} has a bad escape, a control character or half a surrogate pair"
    )]
    String(usize),
    #[error("the number at byte {0} is malformed, or has an exponent of more than nine digits")]
    Number(usize),
    #[error("the key `{:.80}` appears twice in one object", Shown(.0))]
    DuplicateKey(String),
    #[error("it is nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
    #[error("it holds more than {MAX_VALUES} values")]
    TooMany,
}

impl Json {
    pub fn parse(text: &str) -> Result<Self, JsonError> {
        let mut parser = Parser {
            text,
            at: 0,
            values: 0,
        };
        let value = parser.value(0)?;
        if parser.peek().is_some() {
            Err(JsonError::Syntax(parser.at))
        } else {
            Ok(value)
        }
    }

    /// The canonical form of what `serde_json` writes for `value`.
    pub fn canonical_of(value: &impl serde::Serialize) -> Result<String, JsonError> {
        Ok(
            Self::parse(&serde_json::to_string(value).map_err(|_| JsonError::Syntax(0))?)?
                .canonical(),
        )
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.members()
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, value)| value)
    }

    /// The value, or what its arrays hold at any depth. Null is no value.
    pub(crate) fn items(&self) -> Vec<&Self> {
        let mut found = Vec::new();
        let mut pending = vec![self];
        while let Some(next) = pending.pop() {
            match next {
                Self::Array(items) => pending.extend(items.iter().rev()),
                Self::Null => {}
                value => found.push(value),
            }
        }
        found
    }

    /// An object's members; none for any other value.
    pub fn members(&self) -> &[(String, Self)] {
        if let Self::Object(members) = self {
            members
        } else {
            &[]
        }
    }

    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "a boolean",
            Self::Number(_) => "a number",
            Self::String(_) => "a string",
            Self::Array(_) => "an array",
            Self::Object(_) => "an object",
        }
    }

    /// RFC 8785, except that a number keeps its exact value where a double would change it.
    pub fn canonical(&self) -> String {
        let mut text = String::new();
        self.write(&mut text);
        text
    }

    fn write(&self, out: &mut String) {
        // `serde_json` escapes a string exactly as RFC 8785 asks.
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        match self {
            Self::Null => out.push_str("null"),
            Self::Bool(value) => out.push_str(if *value { "true" } else { "false" }),
            Self::Number(number) => _ = write!(out, "{number}"),
            Self::String(text) => out.push_str(&quoted(text)),
            Self::Array(items) => {
                out.push('[');
                for (at, item) in items.iter().enumerate() {
                    out.push_str(if at == 0 { "" } else { "," });
                    item.write(out);
                }
                out.push(']');
            }
            Self::Object(members) => {
                out.push('{');
                for (at, (key, value)) in members.iter().enumerate() {
                    out.push_str(if at == 0 { "" } else { "," });
                    out.push_str(&quoted(key));
                    out.push(':');
                    value.write(out);
                }
                out.push('}');
            }
        }
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    values: usize,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        self.text.get(self.at..).unwrap_or_default()
    }

    fn peek(&mut self) -> Option<u8> {
        self.at = self.text.len()
            - self
                .rest()
                .trim_start_matches([' ', '\t', '\n', '\r'])
                .len();
        self.rest().bytes().next()
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.peek().is_some() && self.rest().starts_with(token);
        self.at += if found { token.len() } else { 0 };
        found
    }

    fn require(&mut self, token: &str) -> Result<(), JsonError> {
        if self.eat(token) {
            Ok(())
        } else {
            Err(JsonError::Syntax(self.at))
        }
    }

    fn value(&mut self, depth: usize) -> Result<Json, JsonError> {
        self.values += 1;
        match self.peek() {
            _ if self.values > MAX_VALUES => Err(JsonError::TooMany),
            Some(b'[' | b'{') if depth == MAX_DEPTH => Err(JsonError::TooDeep),
            Some(b'[') => self.array(depth + 1),
            Some(b'{') => self.object(depth + 1),
            _ => self.scalar(),
        }
    }

    fn array(&mut self, depth: usize) -> Result<Json, JsonError> {
        self.at += 1;
        let mut items = Vec::new();
        while !self.eat("]") {
            if !items.is_empty() {
                self.require(",")?;
            }
            items.push(self.value(depth)?);
        }
        Ok(Json::Array(items))
    }

    fn object(&mut self, depth: usize) -> Result<Json, JsonError> {
        self.at += 1;
        let mut members = Vec::new();
        while !self.eat("}") {
            if !members.is_empty() {
                self.require(",")?;
            }
            let key = self.string()?;
            self.require(":")?;
            members.push((key, self.value(depth)?));
        }
        sorted(members)
    }

    fn scalar(&mut self) -> Result<Json, JsonError> {
        match self.peek() {
            Some(b'"') => self.string().map(Json::String),
            Some(b'-' | b'0'..=b'9') => {
                let after = self
                    .rest()
                    .trim_start_matches(|c| matches!(c, '0'..='9' | '-' | '+' | '.' | 'e' | 'E'));
                let end = self.text.len() - after.len();
                let number = self
                    .text
                    .get(self.at..end)
                    .and_then(Number::parse)
                    .ok_or(JsonError::Number(self.at))?;
                self.at = end;
                Ok(Json::Number(number))
            }
            _ if self.eat("true") => Ok(Json::Bool(true)),
            _ if self.eat("false") => Ok(Json::Bool(false)),
            _ => {
                self.require("null")?;
                Ok(Json::Null)
            }
        }
    }

    fn string(&mut self) -> Result<String, JsonError> {
        if self.peek() != Some(b'"') {
            return Err(JsonError::Syntax(self.at));
        }
        let mut strings = serde_json::Deserializer::from_str(self.rest()).into_iter::<String>();
        let string = strings
            .next()
            .and_then(Result::ok)
            .ok_or(JsonError::String(self.at))?;
        self.at += strings.byte_offset();
        Ok(string)
    }
}

fn sorted(mut members: Vec<(String, Json)>) -> Result<Json, JsonError> {
    members.sort_by(|a, b| a.0.encode_utf16().cmp(b.0.encode_utf16()));
    match members.array_windows().find(|[a, b]| a.0 == b.0) {
        Some([(key, _), _]) => Err(JsonError::DuplicateKey(key.clone())),
        None => Ok(Json::Object(members)),
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng, rngs::StdRng, seq::SliceRandom};

    use super::*;

    fn canonical(text: &str) -> String {
        Json::parse(text).unwrap().canonical()
    }

    #[test]
    fn keys_sort_by_utf16_and_strings_have_one_spelling() {
        let text = " {\"\\ufb33\":1,\r\n\"\\ud83d\\ude00\":[ ],\"b\":\"\\u00e9\\/\\u001F\\n\\u007f\",\"a\":{\"\":null}} ";
        assert_eq!(
            canonical(text),
            "{\"a\":{\"\":null},\"b\":\"é/\\u001f\\n\u{7f}\",\"😀\":[],\"\u{fb33}\":1}"
        );
    }

    #[test]
    fn numbers_take_the_form_of_ecmascript_and_keep_their_value() {
        assert_eq!(
            canonical(
                "[5.0,5e0,-0.0,1E21,1e20,0.000001,1e-7,123.4500,-12e-10,1e400,9007199254740993,0.10000000000000000001]"
            ),
            "[5,5,0,1e+21,100000000000000000000,0.000001,1e-7,123.45,-1.2e-9,1e+400,9007199254740993,0.10000000000000000001]"
        );
    }

    #[test]
    fn a_key_that_appears_twice_in_any_spelling_is_refused() {
        let twice = Json::parse(r#"[{"x":{"path":1,"z":0,"p\u0061th":2}}]"#);
        assert_eq!(twice, Err(JsonError::DuplicateKey("path".into())));
    }

    #[test]
    fn limits_are_refusals() {
        let nested = |depth| format!("{}1{}", "{\"a\":".repeat(depth), "}".repeat(depth));
        assert_eq!(canonical(&nested(MAX_DEPTH)), nested(MAX_DEPTH));
        assert_eq!(Json::parse(&nested(MAX_DEPTH + 1)), Err(JsonError::TooDeep));
        assert_eq!(Json::parse(&"[".repeat(1_000_000)), Err(JsonError::TooDeep));
        assert_eq!(
            Json::parse(&format!("[{}null]", "null,".repeat(MAX_VALUES))),
            Err(JsonError::TooMany)
        );
        assert_eq!(Json::parse("1e1234567890"), Err(JsonError::Number(0)));
        assert_eq!(Json::parse(r#""\ud800""#), Err(JsonError::String(0)));
    }

    #[test]
    fn the_grammar_is_that_of_serde_json() {
        let tokens = [
            "[", "]", "{", "}", ",", ":", "\"a\"", "\"a\":", "0", "1", "-", ".", "e", "+", " ",
            "null", "true", "\"", "\\",
        ];
        let mut rng = StdRng::seed_from_u64(1);
        let mut valid = 0;
        for _ in 0..200_000 {
            let text: String = (0..rng.gen_range(1..7))
                .map(|_| *tokens.choose(&mut rng).unwrap())
                .collect();
            let theirs = serde_json::from_str::<serde::de::IgnoredAny>(&text);
            assert_eq!(Json::parse(&text).is_ok(), theirs.is_ok(), "{text}");
            if theirs.is_ok() {
                assert_eq!(Json::parse(&canonical(&text)), Json::parse(&text));
                valid += 1;
            }
        }
        assert!(valid > 1000);
    }
}
