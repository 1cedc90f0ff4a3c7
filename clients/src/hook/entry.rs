//! One handler that runs `zkmcp hook`, for one event.

use std::path::Path;

use serde_json::{Map, Value, json};
use zkmcp_directory::entries::{FailClosed, HookHabits, Nesting};

/// The key of the table of events, and of a group's handlers.
pub(crate) const HOOKS: &str = "hooks";

/// They are shown to a person, and change nothing.
const LABELS: [&str; 2] = ["description", "statusMessage"];

pub(crate) struct HookEntry {
    pub(crate) event: String,
    /// Its place in the event's list, or that of its group.
    pub(crate) index: usize,
    /// Its place in its group.
    pub(crate) index_in_group: usize,
    /// As the event would list it if its group had no other handler.
    pub(crate) value: Value,
    words: Vec<String>,
}

/// What an event lists so that the client runs `command` for every tool.
pub(crate) fn usual(habits: &HookHabits, command: &str) -> Value {
    let mut handler = Map::new();
    handler.insert("type".into(), "command".into());
    handler.insert("command".into(), command.into());
    handler.insert("timeout".into(), habits.timeout.into());
    match habits.fail_closed {
        Some(FailClosed::Flag(key)) => _ = handler.insert(key.into(), true.into()),
        Some(FailClosed::Word(key, word)) => _ = handler.insert(key.into(), word.into()),
        None => {}
    }
    match habits.nesting {
        Nesting::Flat => handler.into(),
        Nesting::Grouped => json!({ HOOKS: [handler] }),
    }
}

/// Those of a whole file, for any directory.
pub(crate) fn all(habits: &HookHabits, file: &Value) -> Vec<HookEntry> {
    let events = file.get(HOOKS).and_then(Value::as_object);
    let mut found = Vec::new();
    for (event, listed) in events.into_iter().flatten() {
        for (index, element) in listed.as_array().into_iter().flatten().enumerate() {
            for (index_in_group, handler) in handlers(habits, element).iter().enumerate() {
                let Some(words) = our_words(handler) else {
                    continue;
                };
                found.push(HookEntry {
                    event: event.clone(),
                    index,
                    index_in_group,
                    value: alone(habits, element, handler),
                    words,
                });
            }
        }
    }
    found
}

fn handlers<'a>(habits: &HookHabits, element: &'a Value) -> &'a [Value] {
    match habits.nesting {
        Nesting::Flat => std::slice::from_ref(element),
        Nesting::Grouped => element
            .get(HOOKS)
            .and_then(Value::as_array)
            .map_or(&[], Vec::as_slice),
    }
}

fn alone(habits: &HookHabits, element: &Value, handler: &Value) -> Value {
    if habits.nesting == Nesting::Flat {
        return handler.clone();
    }
    let members = element.as_object().into_iter().flatten();
    let members = members.map(|(key, value)| match key.as_str() {
        HOOKS => (key.clone(), json!([handler])),
        _ => (key.clone(), value.clone()),
    });
    Value::Object(members.collect())
}

/// The words of a handler's command from our program on, if it runs `zkmcp hook`.
fn our_words(handler: &Value) -> Option<Vec<String>> {
    let mut words = shell_words::split(handler.get("command")?.as_str()?).ok()?;
    let is_us = |word: &String| {
        let program = Path::new(word);
        let name = program.file_name().unwrap_or_default();
        name.as_encoded_bytes().starts_with(b"zkmcp")
            || std::env::current_exe().is_ok_and(|us| us == program)
    };
    let words = words.split_off(words.iter().position(is_us)?);
    words.iter().any(|word| word == "hook").then_some(words)
}

impl HookEntry {
    pub(crate) fn handler(&self) -> &Value {
        self.value.pointer("/hooks/0").unwrap_or(&self.value)
    }

    /// The value of one of the command's flags, such as `--dir`.
    pub(crate) fn flag(&self, name: &str) -> Option<&str> {
        let mut words = self.words.iter();
        while let Some(word) = words.next() {
            match word.strip_prefix(name) {
                Some("") => return words.next().map(String::as_str),
                Some(rest) if rest.starts_with('=') => return rest.get(1..),
                _ => {}
            }
        }
        None
    }

    pub(crate) fn program(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    /// The program that it names by its path, if that is not there.
    pub(crate) fn missing_program(&self) -> Option<&str> {
        let program = self.program();
        let path = Path::new(program);
        (path.is_absolute() && !path.is_file()).then_some(program)
    }

    pub(crate) fn is_for_every_tool(&self) -> bool {
        matches_all(self.value.get("matcher"))
    }

    /// A setting in which it may do less than `agreed` did.
    pub(crate) fn weakened_key<'a>(&'a self, agreed: &'a Value) -> Option<&'a str> {
        weakened_key(agreed, &self.value)
    }
}

fn weakened_key<'a>(then: &'a Value, now: &'a Value) -> Option<&'a str> {
    let keys = |value: &'a Value| value.as_object().into_iter().flat_map(Map::keys);
    keys(then).chain(keys(now)).find_map(|key| {
        let is_as_good = match (key.as_str(), then.get(key), now.get(key)) {
            (_, then, now) if then == now => true,
            (HOOKS, Some(then), Some(now)) => match (then.get(0), now.get(0)) {
                (Some(then), Some(now)) => return weakened_key(then, now),
                _ => false,
            },
            ("matcher", _, now) => matches_all(now),
            ("timeout", Some(then), Some(now)) => is_longer(then, now),
            (key, _, now) => LABELS.contains(&key) && now.is_none_or(Value::is_string),
        };
        (!is_as_good).then_some(key.as_str())
    })
}

fn matches_all(matcher: Option<&Value>) -> bool {
    matcher.is_none_or(|matcher| matcher == "" || matcher == "*" || matcher == ".*")
}

/// Node takes a timer beyond 2^31 ms for one of 1 ms, so a huge timeout is a very short one.
fn is_longer(then: &Value, now: &Value) -> bool {
    match (then.as_u64(), now.as_u64()) {
        (Some(then), Some(now)) => (then..=then.saturating_mul(60)).contains(&now),
        _ => false,
    }
}
