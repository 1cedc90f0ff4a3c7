//! One level of a JSON object, with its values left as the text that they were sent as.

use std::{borrow::Cow, collections::HashSet, fmt};

use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;
use zkmcp_facts::Shown;

/// Only zkMCP writes keys with this prefix.
const OUR_PREFIX: &str = "io.zkmcp/";

pub(crate) struct Object<'a> {
    text: &'a str,
    members: Vec<(String, &'a str)>,
}

struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(String, &'a str)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let mut members = Vec::new();
        let mut seen = HashSet::new();
        while let Some((key, value)) = map.next_entry::<String, &RawValue>()? {
            if !seen.insert(key.clone()) {
                return Err(M::Error::custom(format!("the key `{:.80}` appears twice", Shown(&key))));
            }
            members.push((key, value.get()));
        }
        Ok(members)
    }
}

impl<'a> Object<'a> {
    pub(crate) fn parse(text: &'a str) -> Result<Self, String> {
        let mut deserializer = serde_json::Deserializer::from_str(text);
        let members =
            deserializer.deserialize_map(Members).and_then(|members| deserializer.end().map(|()| members));
        Ok(Self { text, members: members.map_err(|error| format!("{:.200}", Shown(&error.to_string())))? })
    }

    /// As [`Self::parse`], with anything but an object taken for an empty one.
    pub(crate) fn of(text: &'a str) -> Self {
        Self::parse(text).unwrap_or(Self { text: "{}", members: Vec::new() })
    }

    pub(crate) fn text(&self) -> &'a str {
        self.text
    }

    pub(crate) fn members(&self) -> impl Iterator<Item = (&str, &'a str)> {
        self.members.iter().map(|(key, value)| (key.as_str(), *value))
    }

    pub(crate) fn get(&self, wanted: &str) -> Option<&'a str> {
        self.members().find(|(key, _)| *key == wanted).map(|(_, value)| value)
    }

    /// As [`Self::get`], with `null` the same as absent.
    pub(crate) fn given(&self, key: &str) -> Option<&'a str> {
        self.get(key).filter(|value| *value != "null")
    }

    pub(crate) fn string(&self, key: &str) -> Option<String> {
        serde_json::from_str(self.get(key)?).ok()
    }

    /// The object at `key`, or an empty one.
    pub(crate) fn object(&self, key: &str) -> Self {
        Self::of(self.get(key).unwrap_or("{}"))
    }

    /// Whether it is a result that asks for input.
    pub(crate) fn wants_input(&self) -> bool {
        self.string("resultType").as_deref() == Some("input_required")
    }

    pub(crate) fn without(&self, keys: &[&str]) -> String {
        if keys.iter().all(|key| self.get(key).is_none()) {
            return self.text.into();
        }
        write_object(self.members().filter(|(key, _)| !keys.contains(key)))
    }

    /// The text with one member set, and every other byte as it was.
    pub(crate) fn with(&self, key: &str, value: &str) -> String {
        if let Some(old) = self.get(key) {
            let (before, rest) = self.text.split_at(old.as_ptr().addr() - self.text.as_ptr().addr());
            return [before, value, rest.split_at(old.len()).1].concat();
        }
        let open = self.text.trim_end().strip_suffix('}').unwrap_or(self.text);
        let comma = if self.members.is_empty() { "" } else { "," };
        [open, comma, &quoted(key), ":", value, "}"].concat()
    }

    /// The text, with the other side's `io.zkmcp/*` keys taken out of the object at `key` (such as
    /// `_meta`), and `ours` put in. Where something else than an object is there, it is left alone.
    pub(crate) fn with_our_keys(&self, key: &str, ours: &[(&str, String)]) -> Result<Cow<'a, str>, String> {
        let inner = self.given(key).unwrap_or("{}");
        if !inner.starts_with('{') {
            return Ok(self.text.into());
        }
        let inner = Object::parse(inner)?;
        let is_ours = |key: &str| key.to_uppercase().to_lowercase().starts_with(OUR_PREFIX);
        if ours.is_empty() && !inner.members().any(|(key, _)| is_ours(key)) {
            return Ok(self.text.into());
        }
        let theirs = inner.members().filter(|(key, _)| !is_ours(key));
        Ok(self
            .with(key, &write_object(theirs.chain(ours.iter().map(|(key, value)| (*key, value.as_str())))))
            .into())
    }
}

/// An object of these keys and JSON texts.
pub(crate) fn write_object<'m>(members: impl IntoIterator<Item = (&'m str, &'m str)>) -> String {
    let members: Vec<_> = members.into_iter().collect();
    // A text that grew by itself would take twice its size. The last byte is for the end of a line.
    let length: usize = members.iter().map(|(key, value)| key.len() + value.len() + 4).sum();
    let mut text = String::with_capacity(length + 2);
    text.push('{');
    for (key, value) in members {
        text.extend([if text.len() > 1 { "," } else { "" }, &quoted(key), ":", value]);
    }
    text + "}"
}

/// Text as a JSON string.
pub(crate) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The texts of an array's elements; none, if it is something else.
pub(crate) fn elements(array: Option<&str>) -> Vec<&str> {
    let elements: Vec<&RawValue> =
        array.and_then(|array| serde_json::from_str(array).ok()).unwrap_or_default();
    elements.into_iter().map(RawValue::get).collect()
}

/// What identifies a request, however its id is spelt. `None` unless it is a short string or a number.
pub(crate) fn id_key(id: &str) -> Option<String> {
    const MAX_BYTES: usize = 1024;
    let plain = id.len() <= MAX_BYTES
        && id.starts_with(|first: char| first == '"' || first == '-' || first.is_ascii_digit());
    plain.then(|| zkmcp_facts::Json::parse(id).ok()).flatten().map(|id| id.canonical())
}
