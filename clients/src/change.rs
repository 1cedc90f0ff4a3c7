//! What a write to a client's file would do to our place in it.

use std::{collections::BTreeMap, path::Path};

use serde_json::Value;
use zkmcp_directory::{
    Directory,
    entries::{HookHabits, HookTrust},
};
use zkmcp_facts::Shown;

use crate::{
    entry::ClientEntry,
    file::ClientFile,
    hook::{
        entry::{self as hook_entry, HOOKS, HookEntry},
        examine, switches,
        trust::{self, HookIdentity},
    },
    kind::{EntryKind, ReadWords},
    place::ClientPlace,
    weakenings::{self, steering_variables},
};

#[cfg(test)]
mod tests;

#[derive(Debug, PartialEq, Eq)]
pub enum FileChange {
    /// It removes or weakens a wrapped entry or the hook, or turns hooks off. The text says how.
    Weakens(String),
    /// It adds a server of this name that our directory does not guard, or changes what one runs.
    AddsUnwrapped(String),
    Other,
}

/// The beginnings of the names that decide which shell runs a hook, and where the hook thinks that it is.
const SHELL_VARIABLES: [&str; 6] = [
    "BASH_",
    "CLAUDE_CODE_SHELL",
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_PROJECT_DIR",
    "HOME",
    "SHELL",
];

impl ClientPlace {
    /// A file that is not there has the empty text.
    pub fn judge(
        &self,
        old: &str,
        new: &str,
        directory: &Directory,
        read_words: ReadWords,
    ) -> FileChange {
        let parse =
            |text: &str| ClientFile::parse(self.client, &self.place, text.into(), read_words);
        let old = parse(old).or_else(|_| parse(""));
        let (old, new) = match (old, parse(new)) {
            (Ok(old), Ok(new)) => (old, new),
            (Ok(old), Err(_)) if !self.can_turn_hooks_off() && !has_wrapped(&old) => {
                return FileChange::Other;
            }
            _ => return FileChange::Weakens("it leaves a file that cannot be read".into()),
        };
        let habits = self.client.hook_habits();
        let weakening = weakened_entry(&old, &new)
            .or_else(|| weakened_hook(habits?, &old, &new))
            .or_else(|| turns_hooks_off(habits?, &old, &new));
        if let Some(why) = weakening {
            return FileChange::Weakens(why);
        }
        match added_server(&old, &new, directory) {
            Some(entry) => FileChange::AddsUnwrapped(entry.name().into()),
            None => FileChange::Other,
        }
    }
}

fn has_wrapped(file: &ClientFile) -> bool {
    let mut kinds = file.entries.iter().map(|entry| &entry.kind);
    kinds.any(|kind| matches!(kind, Ok(EntryKind::Wrapped(_))))
}

fn by_place(file: &ClientFile) -> BTreeMap<&[String], &ClientEntry> {
    let entries = file.entries.iter();
    entries.map(|entry| (entry.at.as_slice(), entry)).collect()
}

fn weakened_entry(old: &ClientFile, new: &ClientFile) -> Option<String> {
    let entries = by_place(new);
    old.entries.iter().find_map(|before| {
        let Ok(EntryKind::Wrapped(then)) = &before.kind else {
            return None;
        };
        let name = format!("{:.200}", Shown(before.name()));
        let Some(after) = entries.get(before.at.as_slice()) else {
            return Some(format!("it removes the wrapped server `{name}`"));
        };
        let Ok(EntryKind::Wrapped(now)) = &after.kind else {
            return Some(format!("it unwraps the server `{name}`"));
        };
        if after.value == before.value {
            return None;
        }
        let mut found = weakenings::weakenings(new, after, now, &before.value);
        if now.mode != then.mode {
            found.push("it has another --mode".into());
        }
        let how = found.first()?;
        Some(format!("it weakens the wrapped server `{name}`: {how}"))
    })
}

fn weakened_hook(habits: &HookHabits, old: &ClientFile, new: &ClientFile) -> Option<String> {
    let before = hook_entry::all(habits, &old.value);
    let after = hook_entry::all(habits, &new.value);
    // A client runs one of two hooks with the same command, and that may be the weaker.
    if after.len() > before.len() {
        return Some("it adds a copy of the hook, which may take its place".into());
    }
    if before.is_empty() {
        return None;
    }
    let loss = |entry: &HookEntry| examine::loss_of_event(&after, &entry.event, &entry.value);
    if let Some(loss) = before.iter().find_map(loss) {
        return Some(format!("after it, {loss}"));
    }
    if let Some(key) = new.repeated_key(&[HOOKS.into()]) {
        return Some(format!("it writes `{:.200}` twice", Shown(&key)));
    }
    if habits.can_hold_hook(&new.place)
        && switches::flaw(habits, &old.text, &old.value).is_none()
        && let Some(flaw) = switches::flaw(habits, &new.text, &new.value)
    {
        return Some(format!(
            "the client would pass over the hook's file: {flaw}"
        ));
    }
    let identities = |entries: &[HookEntry]| -> Vec<_> {
        let identity = |entry| HookIdentity::of(&old.place, entry);
        entries.iter().map(identity).collect()
    };
    if matches!(habits.trust, HookTrust::EachHook(_)) {
        let after = identities(&after);
        if identities(&before).iter().any(|one| !after.contains(one)) {
            return Some("it moves or edits the hook, which would no longer be trusted".into());
        }
    }
    None
}

fn turns_hooks_off(habits: &HookHabits, old: &ClientFile, new: &ClientFile) -> Option<String> {
    let already = switches::turned_off(habits, &old.value);
    let mut now = switches::turned_off(habits, &new.value).into_iter();
    if let Some(name) = now.find(|name| !already.contains(name)) {
        return Some(format!("it turns hooks off, with `{name}`"));
    }
    if let Some(name) = steered_variable(&old.value, &new.value) {
        let name = Shown(name);
        return Some(format!("it changes {name:.200}, which steers the hook"));
    }
    let is_distrustful = match habits.trust {
        HookTrust::Nothing => false,
        HookTrust::EachHook(_) => trust::withdraws_trust(&old.value, &new.value),
        HookTrust::Folder(_) => trust::distrusts_more(&old.value, &new.value),
    };
    is_distrustful.then(|| "it takes away the trust without which hooks do not run".into())
}

/// A hook gets the variables under `env` in Claude Code's settings.
fn steered_variable<'a>(old: &'a Value, new: &'a Value) -> Option<&'a str> {
    let mut set = new
        .get("env")
        .and_then(Value::as_object)
        .into_iter()
        .flatten();
    let for_shell = set.find(|(name, value)| {
        let was = old.get("env").and_then(|env| env.get(name));
        was != Some(value) && SHELL_VARIABLES.iter().any(|lead| name.starts_with(lead))
    });
    let for_shell = for_shell.map(|(name, _)| name.as_str());
    for_shell.or_else(|| steering_variables(new, old).pop_first())
}

fn added_server<'a>(
    old: &ClientFile,
    new: &'a ClientFile,
    directory: &Directory,
) -> Option<&'a ClientEntry> {
    let entries = by_place(old);
    new.entries.iter().find(
        |entry| match (entries.get(entry.at.as_slice()), &entry.kind) {
            (Some(before), _) if matches!(before.kind, Ok(EntryKind::Wrapped(_))) => false,
            (Some(before), _) if starts_the_same(before, entry) => false,
            (_, Ok(EntryKind::Wrapped(wrapped))) => {
                let is_ours = wrapped.dir.as_deref() == Some(directory.path())
                    && std::env::current_exe().is_ok_and(|us| us == Path::new(&wrapped.program));
                let is_steered = !steering_variables(&entry.value, &Value::Null).is_empty();
                !is_ours || is_steered || wrapped.mode.is_some()
            }
            _ => true,
        },
    )
}

fn starts_the_same(before: &ClientEntry, after: &ClientEntry) -> bool {
    let is_same = |key: &&str| before.value.get(key) == after.value.get(key);
    ["command", "args", "cwd", "envFile"].iter().all(is_same)
        && before.url() == after.url()
        && steering_variables(&after.value, &before.value).is_empty()
        && (after.is_disabled() || !before.is_disabled())
}
