//! Finding a tool's arguments by the keys in its client's row.

use serde_json::{Map, Value};

#[derive(Clone, Copy)]
pub(super) struct Arguments<'a>(pub(super) &'a Map<String, Value>);

impl<'a> Arguments<'a> {
    /// A list stands for its items, and null for nothing.
    pub(super) fn values(self, key: &str) -> Vec<&'a Value> {
        let (first, rest) = key
            .split_once('/')
            .map_or((key, None), |(first, rest)| (first, Some(rest)));
        let found = match self.0.get(first) {
            None | Some(Value::Null) => &[],
            Some(Value::Array(items)) => items.as_slice(),
            Some(value) => std::slice::from_ref(value),
        };
        match rest {
            None => found.iter().collect(),
            Some(rest) => found
                .iter()
                .filter_map(Value::as_object)
                .flat_map(|inner| Self(inner).values(rest))
                .collect(),
        }
    }

    /// Those that are not empty, under any of these keys.
    pub(super) fn texts(self, keys: &[&str]) -> Result<Vec<&'a str>, String> {
        let mut texts = Vec::new();
        for key in keys {
            for value in self.values(key) {
                texts.push(
                    value
                        .as_str()
                        .ok_or_else(|| format!("its `{key}` is not text"))?,
                );
            }
        }
        texts.retain(|text| !text.is_empty());
        Ok(texts)
    }

    pub(super) fn text(self, key: &str) -> Result<Option<&'a str>, String> {
        match self.0.get(key) {
            None | Some(Value::Null) => Ok(None),
            Some(Value::String(text)) => Ok(Some(text)),
            Some(_) => Err(format!("its `{key}` is not text")),
        }
    }

    /// Some clients take the word in a string too.
    pub(super) fn is(self, key: &str, wanted: bool) -> bool {
        self.values(key).into_iter().any(|value| {
            *value == wanted || value.as_str().and_then(|word| word.parse().ok()) == Some(wanted)
        })
    }
}
