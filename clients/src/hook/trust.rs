//! The trust without which Codex and Gemini CLI run no hook. Only a person gives it: we only read it.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::entry::{HOOKS, HookEntry};

/// Codex's timeout for a handler that states none.
const USUAL_TIMEOUT: u64 = 600;

const DISTRUSTED: &str = "DO_NOT_TRUST";

/// How Codex knows a hook that a person has trusted.
#[derive(PartialEq)]
pub(crate) struct HookIdentity {
    key: String,
    hash: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    Trusted,
    Untrusted,
    Disabled,
}

impl HookIdentity {
    /// As `codex-rs/hooks/src/engine/discovery.rs` makes it. CI compares it with what Codex says.
    pub(crate) fn of(place: &Path, entry: &HookEntry) -> Self {
        let event = snake_case(&entry.event);
        let mut handler = entry.handler().as_object().cloned().unwrap_or_default();
        handler.entry("async").or_insert(false.into());
        handler.entry("timeout").or_insert(USUAL_TIMEOUT.into());
        let mut identity = json!({ "event_name": event, HOOKS: [handler] });
        if let (Some(identity), Some(matcher)) =
            (identity.as_object_mut(), entry.value.get("matcher"))
        {
            identity.insert("matcher".into(), matcher.clone());
        }
        identity.sort_all_objects();
        Self {
            key: format!(
                "{}:{event}:{}:{}",
                place.display(),
                entry.index,
                entry.index_in_group
            ),
            hash: format!("sha256:{:x}", Sha256::digest(identity.to_string())),
        }
    }

    /// By the user's `config.toml`.
    pub(crate) fn standing(&self, config: &Value) -> Standing {
        match states(config).and_then(|states| states.get(&self.key)) {
            Some(state) if is_disabled(state) => Standing::Disabled,
            Some(state) if hash(state).is_some_and(|hash| *hash == *self.hash) => Standing::Trusted,
            _ => Standing::Untrusted,
        }
    }
}

fn snake_case(event: &str) -> String {
    let mut name = String::new();
    for letter in event.chars() {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}

fn states(config: &Value) -> Option<&Map<String, Value>> {
    config.get(HOOKS)?.get("state")?.as_object()
}

fn hash(state: &Value) -> Option<&Value> {
    state.get("trusted_hash")
}

fn is_disabled(state: &Value) -> bool {
    state.get("enabled").is_some_and(|enabled| *enabled != true)
}

/// Whether some hook that Codex ran under the old `config.toml` may not run under the new.
pub(crate) fn withdraws_trust(old: &Value, new: &Value) -> bool {
    let none = Map::new();
    let old = states(old).unwrap_or(&none);
    let new = states(new).unwrap_or(&none);
    let loses_hash = old.iter().any(|(key, state)| {
        hash(state).is_some() && !is_disabled(state) && new.get(key).and_then(hash) != hash(state)
    });
    // Codex trims a key, so one with spaces can stand in for another.
    let is_harmful = |(key, state): (&String, &Value)| {
        (is_disabled(state) || key.trim() != key) && old.get(key) != Some(state)
    };
    loses_hash || new.iter().any(is_harmful)
}

/// Whether Gemini's new rules distrust a folder that the old did not.
pub(crate) fn distrusts_more(old: &Value, new: &Value) -> bool {
    let mut rules = new.as_object().into_iter().flatten();
    rules.any(|(folder, rule)| rule == DISTRUSTED && old.get(folder) != Some(rule))
}

/// The folder whose rule keeps Gemini from trusting `project`. The rule with the longest path counts.
pub(crate) fn distrusted_folder(rules: &Value, project: &Path) -> Option<PathBuf> {
    let applies = |(folder, rule): &(&String, &Value)| match Path::new(folder).parent() {
        Some(parent) if *rule == "TRUST_PARENT" => project.starts_with(parent),
        _ => project.starts_with(folder),
    };
    let rules = rules.as_object()?.iter().filter(applies);
    let (folder, rule) = rules.max_by_key(|(folder, _)| folder.len())?;
    (rule == DISTRUSTED).then(|| folder.into())
}
