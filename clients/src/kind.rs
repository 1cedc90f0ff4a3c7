//! What kind of server an entry starts, or why it cannot be wrapped.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use url::Url;
use zkmcp_directory::entries::{ClientApp, Urls};
use zkmcp_gate::Mode;

pub(crate) const URLS: [&str; 3] = ["url", "httpUrl", "serverUrl"];
/// The keys of a remote server that we take over.
pub(crate) const HEADERS: [&str; 4] = [
    "headers",
    "http_headers",
    "env_http_headers",
    "bearer_token_env_var",
];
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

#[derive(Clone)]
pub enum EntryKind {
    Command(Vec<String>),
    Remote(Url),
    Wrapped(Wrapped),
}

#[derive(Clone)]
pub struct Wrapped {
    pub program: String,
    pub dir: Option<PathBuf>,
    pub server: String,
    pub agent: String,
    pub mode: Option<Mode>,
    pub token_file: Option<PathBuf>,
    /// Empty if `zkmcp.toml` says how to reach the server.
    pub command: Vec<String>,
}

/// What a command line that runs `zkmcp` asks of it.
pub enum Invocation {
    Wrap(Wrapped),
    Other,
    Invalid,
}

/// Reads such a command line with the program's own parser, so that the two cannot differ.
pub type ReadWords = fn(&[String]) -> Invocation;

pub(crate) fn read(
    client: ClientApp,
    entry: &Value,
    read_words: ReadWords,
) -> Result<EntryKind, String> {
    let entry = entry.as_object().ok_or("it is not a table")?;
    check_keys(entry)?;
    let ways = ["command"].into_iter().chain(URLS);
    let way = match Vec::from_iter(ways.filter(|key| is_set(entry, key))).as_slice() {
        [] => return Err("it has neither a command nor a URL".into()),
        [only] => *only,
        [one, other, ..] => return Err(format!("it has both `{one}` and `{other}`")),
    };
    let text = entry
        .get(way)
        .and_then(Value::as_str)
        .filter(|text| !text.trim().is_empty());
    let text = text.ok_or_else(|| format!("its `{way}` is empty, or not text"))?;
    let stated = entry.get("type").and_then(Value::as_str);
    match (way, stated) {
        ("command", None | Some("stdio")) => command(client, text, entry.get("args"), read_words),
        ("command", Some(other)) => Err(format!("it has a command, and its type is `{other}`")),
        _ => remote(client, text, stated),
    }
}

fn is_set(entry: &Map<String, Value>, key: &str) -> bool {
    entry
        .get(key)
        .is_some_and(|value| !value.is_null() && *value != false)
}

fn check_keys(entry: &Map<String, Value>) -> Result<(), String> {
    for known in ["command", "args", "env", "type"]
        .iter()
        .chain(&URLS)
        .chain(&HEADERS)
    {
        if let Some(key) = entry
            .keys()
            .find(|key| key != known && key.eq_ignore_ascii_case(known))
        {
            return Err(format!(
                "it has `{key}`, which the client may not take for `{known}`"
            ));
        }
    }
    if let Some(key) = CLIENTS_OWN.iter().find(|key| is_set(entry, key)) {
        return Err(format!(
            "with `{key}` the client does more than start it; `zkmcp init` and `zkmcp login` can \
             guard it"
        ));
    }
    for key in PLACEMENTS {
        if is_set(entry, key) && entry.get(key).is_some_and(|place| place != "local") {
            return Err(format!(
                "with `{key}` it runs on another machine, which has neither this zkmcp nor its \
                 directory"
            ));
        }
    }
    if entry.get("env").is_some_and(|env| !env.is_object()) {
        return Err("its `env` is not a table".into());
    }
    Ok(())
}

fn remote(client: ClientApp, url: &str, stated: Option<&str>) -> Result<EntryKind, String> {
    let urls = client.habits().urls;
    match stated {
        Some("stdio") => Err("it has a URL, and its type is `stdio`".into()),
        _ if urls == Urls::Never => Err("this client starts only commands from this file".into()),
        None if urls == Urls::OnlyWithType => Err("it has a URL and no `type`".into()),
        _ if client.has_variables(url) => {
            Err("its URL has a variable; `zkmcp init --url` can guard it".into())
        }
        None | Some("http" | "streamable-http" | "streamableHttp") => {
            zkmcp_gate::safe_url(url).map(EntryKind::Remote)
        }
        Some(other) => Err(format!(
            "zkMCP speaks stdio and Streamable HTTP, and not `{other}`"
        )),
    }
}

fn command(
    client: ClientApp,
    program: &str,
    arguments: Option<&Value>,
    read_words: ReadWords,
) -> Result<EntryKind, String> {
    let mut words = vec![program.to_owned()];
    if let Some(arguments) = arguments {
        let arguments = serde_json::from_value::<Vec<String>>(arguments.clone());
        words.extend(arguments.map_err(|_| "its `args` are not a list of texts")?);
    }
    if Path::new(program)
        .file_stem()
        .is_some_and(|stem| stem == "zkmcp")
    {
        match read_words(&words) {
            Invocation::Wrap(wrapped) => return Ok(EntryKind::Wrapped(wrapped)),
            Invocation::Other => {}
            Invocation::Invalid => {
                return Err("it runs zkmcp with words that this version does not take".into());
            }
        }
    }
    let expanded = client
        .expand(program, Path::new(""))
        .unwrap_or_else(|_| program.into());
    // Some clients give such a command to a shell, and we never do.
    if expanded.contains(char::is_whitespace) && !Path::new(&expanded).is_file() {
        let why = "its command has a space, and may be one program or a program with arguments; \
                   put those in `args`";
        return Err(why.into());
    }
    Ok(EntryKind::Command(words))
}
