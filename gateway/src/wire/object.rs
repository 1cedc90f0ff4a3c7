//! One level of a JSON object, with its values left as the text that they were sent as.
//!
//! What is absent or `null` may count as empty. What cannot be read never does: a look-up finds nothing in
//! it, and whatever would list or change its members fails.

use std::{borrow::Cow, collections::HashSet, fmt, ops::Range};

use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde_json::{Value, value::RawValue};
use zkmcp_facts::Shown;

/// Only zkMCP writes keys with this prefix.
const OUR_PREFIX: &str = "io.zkmcp/";

/// The text of an object whose keys are distinct. It is parsed once, and knows where each value is.
#[derive(Clone)]
pub(crate) struct Object<'a> {
    text: Cow<'a, str>,
    members: Vec<Member>,
}

pub(crate) type OwnedObject = Object<'static>;

pub(crate) static EMPTY: OwnedObject = Object {
    text: Cow::Borrowed("{}"),
    members: Vec::new(),
};

#[derive(Clone)]
struct Member {
    key: Box<str>,
    value: Range<usize>,
}

struct MembersOf<'a>(&'a str);

impl<'a> Visitor<'a> for MembersOf<'a> {
    type Value = Vec<Member>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let mut members = Vec::new();
        let mut seen = HashSet::new();
        while let Some((key, value)) = map.next_entry::<Box<str>, &RawValue>()? {
            if !seen.insert(key.clone()) {
                return Err(M::Error::custom(format!(
                    "the key `{:.80}` appears twice",
                    Shown(&key)
                )));
            }
            let start = value.get().as_ptr().addr() - self.0.as_ptr().addr();
            members.push(Member {
                key,
                value: start..start + value.get().len(),
            });
        }
        Ok(members)
    }
}

fn described(error: serde_json::Error) -> String {
    format!("{:.200}", Shown(&error.to_string()))
}

impl<'a> Object<'a> {
    pub(crate) fn parse(text: impl Into<Cow<'a, str>>) -> Result<Self, String> {
        let text = text.into();
        let mut deserializer = serde_json::Deserializer::from_str(&text);
        let members = deserializer
            .deserialize_map(MembersOf(&text))
            .map_err(described)?;
        deserializer.end().map_err(described)?;
        Ok(Self { text, members })
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn into_text(self) -> String {
        self.text.into_owned()
    }

    pub(crate) fn owned(&self) -> OwnedObject {
        Object {
            text: self.text().to_owned().into(),
            members: self.members.clone(),
        }
    }

    /// Roughly what it takes beside its text, which for many short members is more than the text.
    pub(crate) fn index_bytes(&self) -> usize {
        64 * self.members.len()
    }

    pub(crate) fn members(&self) -> impl Iterator<Item = (&str, &str)> {
        self.members
            .iter()
            .map(|member| (&*member.key, &self.text[member.value.clone()]))
    }

    fn span(&self, key: &str) -> Option<Range<usize>> {
        self.members
            .iter()
            .find(|member| *member.key == *key)
            .map(|member| member.value.clone())
    }

    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        self.text.get(self.span(key)?)
    }

    /// As [`Self::get`], with `null` the same as absent.
    pub(crate) fn given(&self, key: &str) -> Option<&str> {
        self.find(&[key])
    }

    /// The value that these keys lead to, unless it is `null`.
    pub(crate) fn find(&self, path: &[&str]) -> Option<&str> {
        let (key, deeper) = path.split_first()?;
        find_in(self.get(key)?, deeper)
    }

    pub(crate) fn string(&self, key: &str) -> Option<String> {
        self.string_at(&[key])
    }

    pub(crate) fn string_at(&self, path: &[&str]) -> Option<String> {
        string_in(self.find(path)?, &[])
    }

    /// The object at `key`. It is empty if nothing is there.
    pub(crate) fn object(&self, key: &str) -> Result<Object<'_>, String> {
        Object::parse(self.given(key).unwrap_or("{}"))
    }

    /// The elements of the array at `key`. There are none if nothing is there.
    pub(crate) fn list(&self, key: &str) -> Result<Vec<&str>, String> {
        elements(self.given(key).unwrap_or("[]")).ok_or_else(|| format!("`{key}` must be a list"))
    }

    /// Whether it is a result that asks for input.
    pub(crate) fn wants_input(&self) -> bool {
        self.string("resultType").as_deref() == Some("input_required")
    }

    pub(crate) fn without(&self, keys: &[&str]) -> OwnedObject {
        if keys.iter().all(|key| self.get(key).is_none()) {
            return self.owned();
        }
        write_object(self.members().filter(|(key, _)| !keys.contains(key)))
    }

    /// With one member set to a JSON text, and every other byte as it was.
    pub(crate) fn with(&self, key: &str, value: &str) -> OwnedObject {
        let mut members = self.members.clone();
        let Some(old) = self.span(key) else {
            let open = self.text.trim_end().strip_suffix('}').unwrap_or(&self.text);
            let comma = if members.is_empty() { "" } else { "," };
            let text = [open, comma, &quoted(key), ":", value, "}"].concat();
            let end = text.len() - 1;
            members.push(Member {
                key: key.into(),
                value: end - value.len()..end,
            });
            return Object {
                text: text.into(),
                members,
            };
        };
        let moved = |at: usize| {
            if at < old.end {
                at
            } else {
                at - old.len() + value.len()
            }
        };
        for member in &mut members {
            member.value = moved(member.value.start)..moved(member.value.end);
        }
        let text = [&self.text[..old.start], value, &self.text[old.end..]].concat();
        Object {
            text: text.into(),
            members,
        }
    }

    pub(crate) fn with_list(
        &self,
        key: &str,
        elements: &[impl std::borrow::Borrow<str>],
    ) -> OwnedObject {
        self.with(key, &format!("[{}]", elements.join(",")))
    }

    /// As [`Self::with`], inside the objects that `path` leads through. Those that are absent are made.
    pub(crate) fn with_at(&self, path: &[&str], value: &str) -> Result<OwnedObject, String> {
        match path {
            [] => Err("no key is named".into()),
            [key] => Ok(self.with(key, value)),
            [key, deeper @ ..] => {
                Ok(self.with(key, self.object(key)?.with_at(deeper, value)?.text()))
            }
        }
    }

    /// With the other side's `io.zkmcp/*` keys taken out of the object at `key` (such as `_meta`), and
    /// `ours` put in. A value of another type has no keys, and is left alone.
    pub(crate) fn with_our_keys(
        &self,
        key: &str,
        ours: &[(&str, String)],
    ) -> Result<OwnedObject, String> {
        if self.given(key).is_some_and(|inner| !inner.starts_with('{')) {
            return Ok(self.owned());
        }
        let inner = self.object(key)?;
        let is_ours = |key: &str| key.to_uppercase().to_lowercase().starts_with(OUR_PREFIX);
        if ours.is_empty() && !inner.members().any(|(key, _)| is_ours(key)) {
            return Ok(self.owned());
        }
        let theirs = inner.members().filter(|(key, _)| !is_ours(key));
        let ours = ours.iter().map(|(key, value)| (*key, value.as_str()));
        Ok(self.with(key, write_object(theirs.chain(ours)).text()))
    }
}

/// An object of these keys and JSON texts. Of a key that comes twice, the first counts.
pub(crate) fn write_object<'k>(
    given: impl IntoIterator<Item = (&'k str, impl AsRef<str>)>,
) -> OwnedObject {
    let mut seen = HashSet::new();
    let given: Vec<_> = given
        .into_iter()
        .filter(|(key, _)| seen.insert(*key))
        .collect();
    // A text that grew by itself would take twice its size. The last byte is for the end of a line.
    let length: usize = given
        .iter()
        .map(|(key, value)| key.len() + value.as_ref().len() + 4)
        .sum();
    let mut text = String::with_capacity(length + 2);
    let mut members = Vec::new();
    text.push('{');
    for (key, value) in given {
        text.extend([if members.is_empty() { "" } else { "," }, &quoted(key), ":"]);
        let start = text.len();
        text.push_str(value.as_ref());
        members.push(Member {
            key: key.into(),
            value: start..text.len(),
        });
    }
    text.push('}');
    Object {
        text: text.into(),
        members,
    }
}

/// An object of values of our own.
pub(crate) fn object_of<'k>(members: impl IntoIterator<Item = (&'k str, Value)>) -> OwnedObject {
    write_object(
        members
            .into_iter()
            .map(|(key, value)| (key, value.to_string())),
    )
}

/// The value that these keys lead to in a JSON text, unless it is `null`.
pub(crate) fn find_in<'t>(mut json: &'t str, path: &[&str]) -> Option<&'t str> {
    for key in path {
        json = json.get(Object::parse(json).ok()?.span(key)?)?;
    }
    (json != "null").then_some(json)
}

pub(crate) fn string_in(json: &str, path: &[&str]) -> Option<String> {
    serde_json::from_str(find_in(json, path)?).ok()
}

/// The texts of an array's elements, if it is an array.
pub(crate) fn elements(json: &str) -> Option<Vec<&str>> {
    let elements: Vec<&RawValue> = serde_json::from_str(json).ok()?;
    Some(elements.into_iter().map(RawValue::get).collect())
}

/// Text as a JSON string.
pub(crate) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// What identifies a request, however its id is spelt. `None` unless it is a short string or a number.
pub(crate) fn id_key(id: &str) -> Option<String> {
    const MAX_BYTES: usize = 1024;
    let plain = id.len() <= MAX_BYTES
        && id.starts_with(|first: char| first == '"' || first == '-' || first.is_ascii_digit());
    if !plain {
        return None;
    }
    Some(zkmcp_facts::Json::parse(id).ok()?.canonical())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_moves_no_other_byte_and_each_member_is_still_found() {
        let object = Object::parse(r#" { "a" : 1.10, "\u0062": [ ], "c": null } "#).unwrap();
        for value in ["0", r#""a much longer one""#] {
            for key in ["a", "b", "c", "new"] {
                let changed = object.with(key, value).with("last", "2");
                assert!(
                    changed
                        .members()
                        .eq(Object::parse(changed.text()).unwrap().members())
                );
                assert_eq!(changed.get(key), Some(value));
            }
        }
        assert_eq!(
            object.with("b", "7").text(),
            r#" { "a" : 1.10, "\u0062": 7, "c": null } "#
        );
    }

    #[test]
    fn what_is_absent_is_empty_and_what_cannot_be_read_is_not() {
        let object = Object::parse(r#"{"none":null,"twice":{"a":1,"a":2},"word":"a"}"#).unwrap();
        for key in ["absent", "none"] {
            assert_eq!(
                object.with_at(&[key, "a"], "3").unwrap().find(&[key, "a"]),
                Some("3")
            );
            assert!(object.list(key).unwrap().is_empty());
        }
        for key in ["twice", "word"] {
            assert_eq!(object.find(&[key, "a"]), None);
            assert!(object.object(key).is_err() && object.list(key).is_err());
            assert!(object.with_at(&[key, "a"], "3").is_err());
        }
    }
}
