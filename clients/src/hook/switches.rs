//! What keeps a client from running a hook that is there.

use serde_json::Value;
use zkmcp_directory::entries::{HookHabits, OffWhen, Switch};
use zkmcp_facts::Shown;

use super::entry::HOOKS;
use crate::document::BOM;

/// The names of the settings in a file that turn hooks off.
pub(crate) fn turned_off(habits: &HookHabits, file: &Value) -> Vec<String> {
    let mut names = Vec::new();
    for Switch { at, off } in habits.switches {
        let found = settings(file, at).into_iter();
        let found = found.filter(|setting| is_off(*off, setting.value));
        names.extend(found.map(|setting| format!("{:.200}", Shown(&setting.keys.join(".")))));
    }
    // Where a client merges its files, such a value takes the place of another file's hooks.
    match file.get(HOOKS) {
        Some(Value::Object(events)) => {
            let is_spoilt = |event: &&&str| events.get(**event).is_some_and(|all| !all.is_array());
            let spoilt = habits.events.iter().filter(is_spoilt);
            names.extend(spoilt.map(|event| format!("{HOOKS}.{event}")));
        }
        Some(_) => names.push(HOOKS.into()),
        None => {}
    }
    names
}

struct Setting<'a> {
    keys: Vec<&'a str>,
    value: &'a Value,
}

fn settings<'a>(file: &'a Value, at: &[&str]) -> Vec<Setting<'a>> {
    let mut found = vec![Setting {
        keys: Vec::new(),
        value: file,
    }];
    for wanted in at {
        for above in std::mem::take(&mut found) {
            let members = above.value.as_object().into_iter().flatten();
            for (key, value) in members.filter(|(key, _)| *wanted == "*" || key == wanted) {
                let keys = [above.keys.as_slice(), &[key.as_str()]].concat();
                found.push(Setting { keys, value });
            }
        }
    }
    found
}

/// A value of another type may be a variable, or be converted, so only a plain one is taken as harmless.
fn is_off(off: OffWhen, value: &Value) -> bool {
    match (off, value) {
        (OffWhen::Set, Value::Null | Value::Bool(false)) => false,
        (OffWhen::Set, Value::String(text)) => !["", "0", "false"].contains(&text.as_str()),
        (OffWhen::Set, _) => true,
        (OffWhen::Cleared, value) => *value != true,
        (OffWhen::Listed, value) => value.to_string().contains("zkmcp"),
    }
}

/// Why the client would pass over a file of hooks that we can read.
pub(crate) fn flaw(habits: &HookHabits, text: &str, file: &Value) -> Option<String> {
    let form = &habits.form;
    let body = text.strip_prefix(BOM).unwrap_or(text);
    if !form.bom && body.len() < text.len() {
        return Some("it begins with a byte order mark".into());
    }
    if !form.comments && serde_json::from_str::<Value>(body).is_err() {
        return Some("it has a comment or a trailing comma".into());
    }
    if let Some(version) = habits.version
        && file.get("version").is_some_and(|stated| *stated != version)
    {
        return Some(format!("its `version` is not {version}"));
    }
    let known = form.keys?;
    let mut keys = file.as_object()?.keys();
    let other = keys.find(|key| !known.contains(&key.as_str()))?;
    Some(format!("it has the key `{:.200}`", Shown(other)))
}
