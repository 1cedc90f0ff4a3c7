//! The edits to a wrapped entry that take something from its protection.

use std::collections::BTreeSet;

use serde_json::Value;
use zkmcp_directory::config::mode_name;

use crate::{
    entry::ClientEntry,
    file::ClientFile,
    kind::{self, EntryKind, Wrapped},
    likeness,
};

/// The beginnings of the names that say which code runs, whom it trusts, or where its traffic goes.
const STEERING: [&str; 9] = [
    "ZKMCP_",
    "LD_",
    "DYLD_",
    "SSL_CERT_",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NODE_OPTIONS",
    "PYTHONPATH",
];
const HARMLESS: [&str; 3] = ["ZKMCP_LOG", "ZKMCP_LOG_FORMAT", "ZKMCP_KERNEL"];
/// With these our own gateway records elsewhere, or has another policy.
const OURS: [&str; 2] = ["ZKMCP_DIR", "ZKMCP_LEDGER_URL"];

/// `now` is what `entry` says today, and `agreed` what a person agreed to.
pub fn weakenings(
    file: &ClientFile,
    entry: &ClientEntry,
    now: &Wrapped,
    agreed: &Value,
) -> Vec<String> {
    let Ok(EntryKind::Wrapped(then)) = kind::read(file.client, agreed, file.read_words) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    if now.program != then.program {
        found.push(format!(
            "it runs {} in place of {}",
            now.program, then.program
        ));
    }
    if now.dir != then.dir {
        found.push("it no longer has the --dir that it was given".into());
    }
    if now.server != then.server {
        found.push(format!(
            "it was wrapped as `{}`, and now has the policy of `{}`",
            then.server, now.server
        ));
    }
    if now.agent != then.agent {
        found.push(format!(
            "with --agent it has the rights of `{}` in place of `{}`",
            now.agent, then.agent
        ));
    }
    if let Some(mode) = then.mode
        && now.mode.is_none_or(|now| now < mode)
    {
        found.push(format!("it no longer has --mode {}", mode_name(mode)));
    }
    if then.token_file.is_some() && now.token_file != then.token_file {
        found.push("it no longer has the --token-file that confined it".into());
    }
    let launch = file.launch(&entry.at, &entry.value);
    let folder = launch.folder().unwrap_or_default();
    if likeness::program(&now.command, &folder) != likeness::program(&then.command, &folder) {
        found.push("the server's command after `--` is another".into());
    }
    for (key, effect) in [
        ("cwd", "which `.zkmcp.toml` applies"),
        ("envFile", "its variables"),
    ] {
        if entry.value.get(key) != agreed.get(key) {
            found.push(format!("it has another `{key}`, which decides {effect}"));
        }
    }
    for name in steering_variables(&entry.value, agreed) {
        found.push(format!("its variable {name} is new, changed or gone"));
    }
    for name in launch.file_variables().unwrap_or_default().keys() {
        if name.starts_with("ZKMCP_") && steers(name) {
            found.push(format!("its `envFile` sets {name}"));
        }
    }
    found
}

fn steers(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    name == "PATH"
        || STEERING.iter().any(|lead| name.starts_with(lead)) && !HARMLESS.contains(&name.as_str())
}

/// Those that differ between two entries.
pub(crate) fn steering_variables<'a>(now: &'a Value, then: &'a Value) -> BTreeSet<&'a str> {
    let set = |entry: &'a Value| {
        entry
            .get("env")
            .and_then(Value::as_object)
            .into_iter()
            .flatten()
    };
    let value = |entry: &'a Value, name: &str| entry.get("env")?.get(name);
    let mut names = BTreeSet::new();
    for (name, _) in set(now).chain(set(then)) {
        // Any other variable of ours that was agreed to holds a remote server's token, which may be renewed.
        let is_token = name.starts_with("ZKMCP_")
            && !OURS.contains(&name.as_str())
            && value(then, name).is_some();
        if !is_token && value(now, name) != value(then, name) {
            names.insert(name.as_str());
        }
    }
    // Codex passes on these of its own variables.
    let passed = |entry: &'a Value| -> BTreeSet<&'a str> {
        let all = entry
            .get("env_vars")
            .and_then(Value::as_array)
            .into_iter()
            .flatten();
        all.filter_map(|one| one.get("name").unwrap_or(one).as_str())
            .collect()
    };
    names.extend(passed(now).symmetric_difference(&passed(then)));
    names.retain(|name| steers(name));
    names
}
