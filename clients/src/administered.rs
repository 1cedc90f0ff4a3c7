//! The files with which an administrator keeps a client's hook on, and other servers out.

use std::{collections::BTreeMap, path::PathBuf};

use serde_json::{Value, json};
use zkmcp_directory::{
    At, OperatorError,
    config::Managed,
    entries::{ClientApp, OtherServers, Syntax},
};

use crate::hook::{
    edit::shell_command,
    entry::{self, HOOKS},
};

/// Gemini CLI takes an empty list of names to allow every server.
const NO_SERVER: &str = "(none)";

/// The text of each file, by its place. They serve every user, so they name no directory.
pub fn administrators_files(
    client: ClientApp,
    managed: Option<&Managed>,
    program: &str,
) -> Result<BTreeMap<PathBuf, String>, OperatorError> {
    let (Some(habits), Some(admin)) = (client.hook_habits(), client.admin_habits()) else {
        return Err(OperatorError::Wrong(format!(
            "zkMCP knows the managed settings of claude-code, codex and gemini, and not those of {client}"
        )));
    };
    let servers = managed.into_iter().flat_map(|managed| &managed.servers);
    let servers = servers.filter(|(_, own)| own.is_fixed());
    let servers: Vec<_> = servers.map(|(name, _)| name.as_str()).collect();
    let mut files = BTreeMap::new();

    let settings = files.entry(admin.hooks_place()).or_insert(Value::Null);
    *member(settings, admin.keeps_hooks_on.at) = admin.keeps_hooks_on.value.into();
    if let Some(key) = admin.only_these_hooks {
        *member(settings, &[key]) = true.into();
    }
    let command = shell_command(&[program, "hook", "--client", client.name()]);
    for event in habits.events {
        *member(settings, &[HOOKS, event]) = json!([entry::usual(habits, &command)]);
    }
    keep_others_out(settings, admin.other_servers, program, &servers);

    let listing = files.entry(admin.servers_place()).or_insert(Value::Null);
    let group = client.habits().groups.first().copied().unwrap_or_default();
    let entries = servers
        .iter()
        .map(|name| (*name, json!({ "command": program, "args": wrapping(name) })));
    *member(listing, group) = entries.collect();

    let mut texts = BTreeMap::new();
    for (place, value) in files {
        let text = match client.syntax(&place) {
            Syntax::Json => serde_json::to_string_pretty(&value).at(&place)? + "\n",
            Syntax::Toml => toml::to_string(&value).at(&place)?,
        };
        texts.insert(place, text);
    }
    Ok(texts)
}

/// The managed settings say how the server is reached.
fn wrapping(server: &str) -> [&str; 3] {
    ["wrap", "--server", server]
}

fn keep_others_out(settings: &mut Value, others: OtherServers, program: &str, servers: &[&str]) {
    match others {
        OtherServers::Ignored => {}
        OtherServers::NotNamed(at) if servers.is_empty() => {
            *member(settings, at) = json!([NO_SERVER]);
        }
        OtherServers::NotNamed(at) => *member(settings, at) = json!(servers),
        OtherServers::NotIdentified(key) => {
            let identity = |name| {
                let words = wrapping(name).map(|word| json!({ "match": "exact", "value": word }));
                json!({ "identity": { "command": { "executable": program, "args": words } } })
            };
            let identities = servers.iter().map(|name| (*name, identity(name)));
            *member(settings, &[key]) = identities.collect();
        }
    }
}

/// It is made if it is missing, and so is each table on the way.
fn member<'a>(file: &'a mut Value, at: &[&str]) -> &'a mut Value {
    at.iter().fold(file, |table, key| &mut table[key])
}
