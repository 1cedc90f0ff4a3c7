//! What an entry says once it is wrapped, and once it is unwrapped again.

use std::path::Path;

use serde_json::{Map, Value, json};
use url::Url;
use zkmcp_directory::{At, Directory, OperatorError, entries::Made, upstream::Address};

use crate::{
    entry::ClientEntry,
    kind::{EntryKind, HEADERS, URLS, Wrapped},
    program::{self, Program},
};

/// The words that put us in front of a server.
pub(crate) struct Ourselves {
    pub(crate) program: String,
    pub(crate) dir: String,
    pub(crate) agent: Option<String>,
}

impl Ourselves {
    pub(crate) fn new(directory: &Directory, agent: Option<String>) -> Result<Self, OperatorError> {
        let text = |path: &Path| {
            path.to_str()
                .map(String::from)
                .ok_or("a client's file cannot name a path that is not UTF-8")
                .at(path)
        };
        Ok(Self {
            program: text(&Program::find(directory)?.path)?,
            dir: text(directory.path())?,
            agent,
        })
    }

    /// Whether an entry should name us in place of a program that an upgrade or a cleaned cache would take away.
    pub(crate) fn outlasts(&self, other: &str) -> bool {
        let path = Path::new(other);
        other != self.program && path.is_absolute() && !program::lasts(path)
    }

    pub(crate) fn arguments(&self, server: &str, command: &[String]) -> Value {
        let mut words = vec!["wrap", "--dir", &self.dir, "--server", server];
        if let Some(agent) = &self.agent {
            words.extend(["--agent", agent]);
        }
        if !command.is_empty() {
            words.push("--");
            words.extend(command.iter().map(String::as_str));
        }
        words.into()
    }
}

/// Makes the words of a wrapped entry name this agent.
pub(crate) fn set_agent(words: &mut Vec<Value>, agent: &str) {
    let end = words.iter().position(|word| word == "--");
    let servers_words = words.split_off(end.unwrap_or(words.len()));
    if let Some(flag) = words.iter().position(|word| word == "--agent") {
        words.drain(flag..words.len().min(flag + 2));
    }
    words.retain(|word| {
        !word
            .as_str()
            .is_some_and(|word| word.starts_with("--agent="))
    });
    words.extend(["--agent", agent].map(Value::from));
    words.extend(servers_words);
}

/// The variable in which the client passes us a header's value, or a URL's query.
fn variable(server: &str, part: &str) -> String {
    format!("ZKMCP_{server}_{part}")
        .to_uppercase()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// No header has this name.
const QUERY: &str = "url?query";

impl ClientEntry {
    fn texts(&self, key: &str) -> impl Iterator<Item = (&String, &str)> {
        let table = self.value.get(key).and_then(Value::as_object);
        table
            .into_iter()
            .flatten()
            .filter_map(|(name, value)| Some((name, value.as_str()?)))
    }

    fn written_headers(&self) -> impl Iterator<Item = (&String, &str)> {
        self.texts("headers").chain(self.texts("http_headers"))
    }

    fn bearer_variable(&self) -> Option<&str> {
        self.value.get("bearer_token_env_var")?.as_str()
    }

    /// What `zkmcp.toml` says of a remote entry. The query and the headers' values stay in the client's
    /// file, as variables that it passes to us, so no secret is copied and the client's own variables still work.
    pub(crate) fn address(&self, url: &Url, server: &str) -> Address {
        let reference = |name: &str| format!("${{{name}}}");
        let mut address = Address::bare(url.clone());
        address.url.set_query(None);
        if url.query().is_some_and(|query| !query.is_empty()) {
            address.query = Some(reference(&variable(server, QUERY)));
        }
        for (header, _) in self.written_headers() {
            address
                .headers
                .insert(header.clone(), reference(&variable(server, header)));
        }
        // Codex leaves out such a header if its variable is unset or blank.
        for (header, name) in self.texts("env_http_headers") {
            address
                .optional_headers
                .insert(header.clone(), reference(name));
        }
        if let Some(name) = self.bearer_variable() {
            for headers in [&mut address.headers, &mut address.optional_headers] {
                headers.retain(|header, _| !header.eq_ignore_ascii_case("authorization"));
            }
            address.headers.insert(
                "Authorization".into(),
                format!("Bearer {}", reference(name)),
            );
        }
        address
    }

    /// The entry behind us.
    pub(crate) fn wrapped(&self, us: &Ourselves, server: &str) -> Value {
        let mut entry = self.value.as_object().cloned().unwrap_or_default();
        let command = match &self.kind {
            Ok(EntryKind::Command(command) | EntryKind::Wrapped(Wrapped { command, .. })) => {
                command.as_slice()
            }
            _ => &[],
        };
        entry.insert("command".into(), us.program.as_str().into());
        entry.insert("args".into(), us.arguments(server, command));
        let Ok(EntryKind::Remote(url)) = &self.kind else {
            return entry.into();
        };

        entry.retain(|key, _| !URLS.contains(&key.as_str()) && !HEADERS.contains(&key.as_str()));
        if let Some(stated) = entry.get_mut("type") {
            *stated = "stdio".into();
        }
        let mut parts: Vec<_> = self
            .written_headers()
            .map(|(header, value)| (header.as_str(), value))
            .collect();
        if let Some(query) = url.query().filter(|query| !query.is_empty()) {
            parts.push((QUERY, query));
        }
        for (part, value) in parts {
            if let Some(env) = entry.entry("env").or_insert(json!({})).as_object_mut() {
                env.insert(variable(server, part), value.into());
            }
        }
        for name in self
            .texts("env_http_headers")
            .map(|(_, name)| name)
            .chain(self.bearer_variable())
        {
            if let Some(passed) = entry.entry("env_vars").or_insert(json!([])).as_array_mut() {
                passed.push(name.into());
            }
        }
        entry.into()
    }

    /// Without us, and with whatever else has been changed since.
    pub(crate) fn unwrapped(&self, command: &[String], earlier: Option<&Made>) -> Option<Value> {
        let mut entry = self.value.as_object()?.clone();
        if let Some((program, arguments)) = command.split_first() {
            entry.insert("command".into(), program.as_str().into());
            entry.insert("args".into(), arguments.into());
            if arguments.is_empty()
                && earlier.is_none_or(|made| made.original.get("args").is_none())
            {
                entry.shift_remove("args");
            }
            return Some(entry.into());
        }
        let made = earlier?;
        let original = made.original.as_object()?;
        entry.retain(|key, _| original.contains_key(key) || made.wrapped.get(key).is_none());
        for (key, value) in original {
            if made.wrapped.get(key) != Some(value) {
                entry.insert(key.clone(), value.clone());
            }
        }
        self.restore_tokens(&made.server, &mut entry);
        Some(entry.into())
    }

    /// A token that was renewed in `env` goes back into its header, or its URL.
    fn restore_tokens(&self, server: &str, entry: &mut Map<String, Value>) {
        let passed = |part: &str| self.value.get("env")?.get(variable(server, part))?.as_str();
        for (key, value) in entry {
            match value {
                Value::Object(headers) if ["headers", "http_headers"].contains(&key.as_str()) => {
                    for (header, value) in headers {
                        if let Some(renewed) = passed(header) {
                            *value = renewed.into();
                        }
                    }
                }
                Value::String(text) if URLS.contains(&key.as_str()) => {
                    if let Ok(mut url) = Url::parse(text)
                        && passed(QUERY).is_some_and(|query| url.query() != Some(query))
                    {
                        url.set_query(passed(QUERY));
                        *text = url.into();
                    }
                }
                _ => {}
            }
        }
    }
}
