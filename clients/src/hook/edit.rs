//! What a file of settings says once it has the hook, and once it has it no longer.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use zkmcp_directory::{
    At, OperatorError,
    entries::{HookHabits, KeyPath, MadeHook, Nesting},
};

use super::entry::{self, HOOKS, HookEntry};
use crate::{file::ClientFile, rewrite::Ourselves};

/// The hook that one file is to have.
pub(crate) struct HookStep {
    /// The whole file with it.
    pub(crate) value: Value,
    pub(crate) made: MadeHook,
}

pub(crate) struct Installer<'a> {
    pub(crate) habits: &'a HookHabits,
    pub(crate) file: &'a ClientFile,
    pub(crate) us: &'a Ourselves,
    pub(crate) earlier: Option<&'a MadeHook>,
    pub(crate) accept_edits: bool,
}

impl Installer<'_> {
    pub(crate) fn step(&self) -> Result<HookStep, OperatorError> {
        let Self { habits, file, .. } = self;
        if let Some(key) = file.repeated_key(&[HOOKS.into()]) {
            return Err(format!("`{key}` is written twice")).at(&file.path);
        }
        let present = entry::all(habits, &file.value);
        // One with no --dir was written by hand, for the usual directory.
        let is_ours = |entry: &&HookEntry| {
            entry.flag("--dir").is_none() || is_for(entry, self.us, self.earlier)
        };
        let present: Vec<_> = present.iter().filter(is_ours).collect();
        let usual = entry::usual(habits, &self.command(&present));

        let mut value = file.value.clone();
        let mut made = self.earlier.cloned().unwrap_or_default();
        if !file.path.exists() {
            made.created = topmost_missing(&file.path);
        }
        if let Some(version) = habits.version {
            member(&mut value, &["version"], json!(version), &mut made.added);
        }
        for event in habits.events {
            let of_event = || present.iter().filter(|entry| entry.event == *event);
            if let Some(kept) = of_event().find(|entry| self.can_stay(entry, &usual)) {
                made.events.insert(kept.event.clone(), kept.value.clone());
                continue;
            }
            for entry in of_event().rev() {
                remove(habits, &mut value, entry);
            }
            member(&mut value, &[HOOKS], json!({}), &mut made.added);
            // Last, since Codex knows the hooks that a person trusts by their places in the list.
            member(&mut value, &[HOOKS, event], json!([]), &mut made.added)
                .and_then(Value::as_array_mut)
                .ok_or_else(|| format!("`{HOOKS}` is not a table with a list for {event}"))
                .at(&file.path)?
                .push(usual.clone());
            made.events.insert((*event).into(), usual.clone());
        }
        Ok(HookStep { value, made })
    }

    fn command(&self, present: &[&HookEntry]) -> String {
        let Ourselves { program, dir, .. } = self.us;
        let client = self.file.client.name();
        let mut words = vec![program, "hook", "--client", client, "--dir", dir];
        let agreed_agent = present
            .iter()
            .find(|entry| self.is_agreed(entry))
            .and_then(|entry| entry.flag("--agent"));
        if let Some(agent) = self.us.agent.as_deref().or(agreed_agent) {
            words.extend(["--agent", agent]);
        }
        shell_command(&words)
    }

    fn is_agreed(&self, entry: &HookEntry) -> bool {
        let agreed = self.earlier.and_then(|made| made.events.get(&entry.event));
        self.accept_edits || agreed.is_some_and(|agreed| entry.weakened_key(agreed).is_none())
    }

    fn can_stay(&self, entry: &HookEntry, usual: &Value) -> bool {
        let agent = self.us.agent.as_deref();
        let has_agent = agent.is_none() || agent == entry.flag("--agent");
        let has_moved = entry.missing_program().is_some() || self.us.outlasts(entry.program());
        entry.weakened_key(usual).is_none() || self.is_agreed(entry) && has_agent && !has_moved
    }
}

/// Every client runs the tool after any other failure than status 2, such as that of a program
/// that is gone. The shell's own complaint gives the text without which some ignore that too.
pub(crate) fn shell_command(words: &[&str]) -> String {
    Vec::from_iter(words.iter().copied().map(quoted)).join(" ") + " || exit 2"
}

/// `shell_words::quote` leaves braces bare, and bash would expand them.
fn quoted(word: &str) -> String {
    if word.contains('{') {
        format!("'{}'", word.replace('\'', r"'\''"))
    } else {
        shell_words::quote(word).into()
    }
}

/// Whether it is the hook of our directory.
fn is_for(entry: &HookEntry, us: &Ourselves, earlier: Option<&MadeHook>) -> bool {
    let agreed = earlier.and_then(|made| made.events.get(&entry.event));
    entry.flag("--dir") == Some(&us.dir) || agreed == Some(&entry.value)
}

fn topmost_missing(path: &Path) -> Option<PathBuf> {
    let missing = path.ancestors().take_while(|path| !path.exists());
    missing.last().map(PathBuf::from)
}

/// The value at `at`. If its table lacks it, it is `empty`, and is noted in `added`.
fn member<'a>(
    file: &'a mut Value,
    at: &[&str],
    empty: Value,
    added: &mut Vec<KeyPath>,
) -> Option<&'a mut Value> {
    let (key, above) = at.split_last()?;
    let table = above.iter().try_fold(file, |value, key| value.get_mut(key));
    let table = table?.as_object_mut()?;
    let at: KeyPath = at.iter().map(ToString::to_string).collect();
    if !table.contains_key(*key) && !added.contains(&at) {
        added.push(at);
    }
    Some(table.entry(*key).or_insert(empty))
}

/// Takes out a handler, and its group if that has no other. The later ones move up.
fn remove(habits: &HookHabits, file: &mut Value, entry: &HookEntry) -> Option<()> {
    let listed = file.get_mut(HOOKS)?.get_mut(&entry.event)?.as_array_mut()?;
    if habits.nesting == Nesting::Grouped {
        let group = listed.get_mut(entry.index)?;
        let handlers = group.get_mut(HOOKS)?.as_array_mut()?;
        handlers.remove(entry.index_in_group);
        if !handlers.is_empty() {
            return Some(());
        }
    }
    listed.remove(entry.index);
    Some(())
}

/// The whole file without the hook of our directory.
pub(crate) fn without_hook(file: &ClientFile, us: &Ourselves, made: Option<&MadeHook>) -> Value {
    let mut value = file.value.clone();
    let Some(habits) = file.client.hook_habits() else {
        return value;
    };
    for entry in entry::all(habits, &file.value).iter().rev() {
        if is_for(entry, us, made) {
            remove(habits, &mut value, entry);
        }
    }
    for at in made.iter().flat_map(|made| made.added.iter().rev()) {
        remove_if_unused(&mut value, at);
    }
    value
}

fn remove_if_unused(file: &mut Value, at: &[String]) -> Option<()> {
    let has_hooks = file.get(HOOKS).is_some();
    let (key, above) = at.split_last()?;
    let table = above.iter().try_fold(file, |value, key| value.get_mut(key));
    let table = table?.as_object_mut()?;
    let is_used = match table.get(key)? {
        Value::Array(handlers) => !handlers.is_empty(),
        Value::Object(events) => !events.is_empty(),
        // The file's `version`.
        _ => has_hooks,
    };
    if !is_used {
        table.shift_remove(key);
    }
    Some(())
}
