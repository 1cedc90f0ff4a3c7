//! One server in a client's file: what it says, and what it says once it is wrapped.

use std::path::{Path, PathBuf};

use clap::{CommandFactory, FromArgMatches};
use serde_json::{Map, Value, json};
use url::Url;
use zkmcp_directory::{
    entries::{ClientApp, KeyPath, Made},
    upstream::Address,
};
use zkmcp_gate::Mode;

use super::document::Document;
use crate::commands::{Cli, Command};

const URLS: [&str; 3] = ["url", "httpUrl", "serverUrl"];
/// The keys of a remote server that we take over.
const HEADERS: [&str; 4] = ["headers", "http_headers", "env_http_headers", "bearer_token_env_var"];
/// With these the client does something for the server that it would not do for us.
const CLIENTS_OWN: [&str; 9] = [
    "oauth",
    "auth",
    "authProviderType",
    "headersHelper",
    "http_headers_helper",
    "bearer_token",
    "scopes",
    "oauth_resource",
    "sandboxEnabled",
];

/// With any value but `local`, Codex starts the server on another machine.
const PLACEMENTS: [&str; 2] = ["experimental_environment", "environment_id"];

pub(crate) struct Entry {
    pub(crate) at: KeyPath,
    pub(crate) value: Value,
    /// Or why it is left as it is.
    pub(crate) kind: Result<Kind, String>,
}

pub(crate) enum Kind {
    Command(Vec<String>),
    Remote(Url),
    Wrapped(Wrapped),
}

#[derive(Clone)]
pub(crate) struct Wrapped {
    pub(crate) program: String,
    pub(crate) dir: Option<PathBuf>,
    pub(crate) server: String,
    pub(super) agent: String,
    pub(crate) mode: Option<Mode>,
    pub(super) token_file: Option<PathBuf>,
    /// Empty if `zkmcp.toml` says how to reach the server.
    pub(crate) command: Vec<String>,
}

/// The words that put us in front of a server.
pub(super) struct Ourselves {
    pub(super) program: String,
    pub(super) dir: String,
}

impl Ourselves {
    pub(super) fn arguments(&self, server: &str, command: &[String]) -> Value {
        let ours = ["wrap", "--dir", &self.dir, "--server", server].into_iter();
        ours.chain(command.first().map(|_| "--")).chain(command.iter().map(String::as_str)).collect()
    }
}

pub(super) fn entries(client: ClientApp, document: &Document) -> Vec<Entry> {
    let mut all = Vec::new();
    for group in client.groups(&document.value) {
        for (name, value) in document.get(&group).and_then(Value::as_object).into_iter().flatten() {
            let at = [group.as_slice(), std::slice::from_ref(name)].concat();
            let repeated = document.repeated_key(&at);
            let mut entry = Entry::new(client, at, value.clone());
            if let Some(key) = repeated {
                entry.kind = Err(format!("`{key}` is written twice"));
            }
            all.push(entry);
        }
    }
    all
}

fn read(client: ClientApp, entry: &Map<String, Value>) -> Result<Kind, String> {
    let mut known = ["command", "args", "env", "type"].iter().chain(&URLS).chain(&HEADERS);
    let miscased = |known: &&str| entry.keys().find(|key| key != known && key.eq_ignore_ascii_case(known));
    if let Some((key, known)) = known.find_map(|known| Some((miscased(known)?, known))) {
        return Err(format!("it has `{key}`, which the client may not take for `{known}`"));
    }
    let is_set = |key: &&&str| entry.get(**key).is_some_and(|value| !value.is_null() && *value != false);
    if let Some(key) = CLIENTS_OWN.iter().find(is_set) {
        return Err(format!(
            "with `{key}` the client does more than start it; `zkmcp init` and `zkmcp login` can guard it"
        ));
    }
    let is_elsewhere = |key: &&&str| is_set(key) && entry.get(**key).is_some_and(|place| place != "local");
    if let Some(key) = PLACEMENTS.iter().find(is_elsewhere) {
        return Err(format!(
            "with `{key}` it runs on another machine, which has neither this zkmcp nor its directory"
        ));
    }
    if entry.get("env").is_some_and(|env| !env.is_object()) {
        return Err("its `env` is not a table".into());
    }
    let ways: Vec<_> = ["command"].iter().chain(&URLS).filter(is_set).copied().collect();
    let (way, stated) = match ways.as_slice() {
        [] => return Err("it has neither a command nor a URL".into()),
        [only] => (*only, entry.get("type").and_then(Value::as_str)),
        [one, other, ..] => return Err(format!("it has both `{one}` and `{other}`")),
    };
    let text = entry.get(way).and_then(Value::as_str).filter(|text| !text.trim().is_empty());
    let text = text.ok_or_else(|| format!("its `{way}` is empty, or not text"))?;
    match (way, stated) {
        ("command", None | Some("stdio")) => command(client, text, entry.get("args")),
        ("command", Some(other)) => Err(format!("it has a command, and its type is `{other}`")),
        (_, Some("stdio")) => Err("it has a URL, and its type is `stdio`".into()),
        _ if client == ClientApp::ClaudeDesktop => {
            Err("this client starts only commands from this file".into())
        }
        (_, None) if client == ClientApp::ClaudeCode => Err("it has a URL and no `type`".into()),
        _ if client.has_variables(text) => {
            Err("its URL has a variable; `zkmcp init --url` can guard it".into())
        }
        (_, None | Some("http" | "streamable-http" | "streamableHttp")) => {
            zkmcp_gate::safe_url(text).map(Kind::Remote)
        }
        (_, Some(other)) => Err(format!("zkMCP speaks stdio and Streamable HTTP, and not `{other}`")),
    }
}

fn command(client: ClientApp, program: &str, arguments: Option<&Value>) -> Result<Kind, String> {
    let arguments = arguments.cloned().map(serde_json::from_value::<Vec<String>>).transpose();
    let arguments = arguments.map_err(|_| "its `args` are not a list of texts")?.unwrap_or_default();
    let words = [vec![program.to_owned()], arguments].concat();
    if Path::new(program).file_stem().is_some_and(|stem| stem == "zkmcp") {
        // Our own ZKMCP_DIR is not the one that the client would pass.
        let flags = Cli::command().mut_arg("dir", |dir| dir.env(None)).try_get_matches_from(&words);
        match flags.and_then(|flags| Cli::from_arg_matches(&flags)) {
            Ok(Cli { dir, command: Command::Wrap(wrap) }) => {
                let command = wrap.command.iter().map(|word| word.to_string_lossy().into()).collect();
                return Ok(Kind::Wrapped(Wrapped {
                    program: program.into(),
                    dir,
                    server: wrap.route.server,
                    agent: wrap.route.agent,
                    mode: wrap.mode,
                    token_file: wrap.route.token_file,
                    command,
                }));
            }
            Ok(_) => {}
            Err(_) => return Err("it runs zkmcp with words that this version does not take".into()),
        }
    }
    let expanded = client.expand(program, Path::new("")).unwrap_or_else(|_| program.into());
    // Some clients give such a command to a shell, and we never do.
    if expanded.contains(char::is_whitespace) && !Path::new(&expanded).is_file() {
        return Err("its command has a space, and may be one program or a program with arguments; put those in `args`".into());
    }
    Ok(Kind::Command(words))
}

/// The variable in which the client passes us a header's value, or a URL's query.
fn variable(server: &str, part: &str) -> String {
    format!("ZKMCP_{server}_{part}").to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// No header has this name.
const QUERY: &str = "url?query";

impl Entry {
    pub(crate) fn new(client: ClientApp, at: KeyPath, value: Value) -> Self {
        let kind = match value.as_object() {
            Some(entry) => read(client, entry),
            None => Err("it is not a table".into()),
        };
        Self { at, value, kind }
    }

    /// The URL that it names, even if it cannot be wrapped.
    pub(crate) fn url(&self) -> Option<&str> {
        if self.value.get("command").is_some() {
            return None;
        }
        URLS.iter().find_map(|key| self.value.get(key)?.as_str())
    }

    pub(crate) fn name(&self) -> &str {
        self.at.last().map_or("", String::as_str)
    }

    pub(crate) fn is_disabled(&self) -> bool {
        self.value.get("disabled") == Some(&true.into()) || self.value.get("enabled") == Some(&false.into())
    }

    fn texts(&self, key: &str) -> impl Iterator<Item = (&String, &str)> {
        let table = self.value.get(key).and_then(Value::as_object);
        table.into_iter().flatten().filter_map(|(name, value)| Some((name, value.as_str()?)))
    }

    fn written_headers(&self) -> impl Iterator<Item = (&String, &str)> {
        self.texts("headers").chain(self.texts("http_headers"))
    }

    fn bearer_variable(&self) -> Option<&str> {
        self.value.get("bearer_token_env_var")?.as_str()
    }

    /// What `zkmcp.toml` says of a remote entry. The query and the headers' values stay in the client's
    /// file, as variables that it passes to us, so no secret is copied and the client's own variables still work.
    pub(super) fn address(&self, url: &Url, server: &str) -> Address {
        let reference = |name: &str| format!("${{{name}}}");
        let mut address = Address::bare(url.clone());
        address.url.set_query(None);
        if url.query().is_some_and(|query| !query.is_empty()) {
            address.query = Some(reference(&variable(server, QUERY)));
        }
        for (header, _) in self.written_headers() {
            address.headers.insert(header.clone(), reference(&variable(server, header)));
        }
        // Codex leaves out such a header if its variable is unset or blank.
        for (header, name) in self.texts("env_http_headers") {
            address.optional_headers.insert(header.clone(), reference(name));
        }
        if let Some(name) = self.bearer_variable() {
            for headers in [&mut address.headers, &mut address.optional_headers] {
                headers.retain(|header, _| !header.eq_ignore_ascii_case("authorization"));
            }
            address.headers.insert("Authorization".into(), format!("Bearer {}", reference(name)));
        }
        address
    }

    /// The entry behind us.
    pub(super) fn wrapped(&self, us: &Ourselves, server: &str) -> Value {
        let mut entry = self.value.as_object().cloned().unwrap_or_default();
        let command = match &self.kind {
            Ok(Kind::Command(command) | Kind::Wrapped(Wrapped { command, .. })) => command.as_slice(),
            _ => &[],
        };
        entry.insert("command".into(), us.program.as_str().into());
        entry.insert("args".into(), us.arguments(server, command));
        let Ok(Kind::Remote(url)) = &self.kind else { return entry.into() };

        entry.retain(|key, _| !URLS.contains(&key.as_str()) && !HEADERS.contains(&key.as_str()));
        if let Some(stated) = entry.get_mut("type") {
            *stated = "stdio".into();
        }
        let query = url.query().filter(|query| !query.is_empty()).map(|query| (QUERY, query));
        for (part, value) in
            self.written_headers().map(|(header, value)| (header.as_str(), value)).chain(query)
        {
            if let Some(env) = entry.entry("env").or_insert(json!({})).as_object_mut() {
                env.insert(variable(server, part), value.into());
            }
        }
        for name in self.texts("env_http_headers").map(|(_, name)| name).chain(self.bearer_variable()) {
            if let Some(passed) = entry.entry("env_vars").or_insert(json!([])).as_array_mut() {
                passed.push(name.into());
            }
        }
        entry.into()
    }

    /// Without us, and with whatever else has been changed since.
    pub(super) fn unwrapped(&self, command: &[String], earlier: Option<&Made>) -> Option<Value> {
        let mut entry = self.value.as_object()?.clone();
        if let Some((program, arguments)) = command.split_first() {
            entry.insert("command".into(), program.as_str().into());
            entry.insert("args".into(), arguments.into());
            if arguments.is_empty() && earlier.is_none_or(|made| made.original.get("args").is_none()) {
                entry.shift_remove("args");
            }
            return Some(entry.into());
        }
        let made = earlier?;
        let original = made.original.as_object()?;
        entry.retain(|key, _| original.contains_key(key) || made.wrapped.get(key).is_none());
        entry
            .extend(original.clone().into_iter().filter(|(key, value)| made.wrapped.get(key) != Some(value)));
        // A token that was renewed in `env` goes back into its header, or its URL.
        let passed = |part: &str| self.value.get("env")?.get(variable(&made.server, part))?.as_str();
        for (key, value) in &mut entry {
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
        Some(entry.into())
    }
}
