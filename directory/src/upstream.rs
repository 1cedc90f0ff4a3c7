//! From a server's table in `zkmcp.toml` to the way to reach it.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use url::Url;
use zeroize::Zeroizing;
use zkmcp_facts::suggestion;
use zkmcp_gate::http_client;
use zkmcp_gateway::{Remote, ServerCommand, Target, Tokens};

use crate::{
    config::{Config, ServerConfig, expand_with},
    entries::{Launch, WrapRecord},
    error::{At, OperatorError},
    login::Logins,
    vault::{SettingReference, VaultStore},
};

pub type Variables = BTreeMap<String, String>;

/// It is the process's, as the log is.
static LOGS_STDERR: AtomicBool = AtomicBool::new(false);

/// From now on a server's standard error goes through the log, so that it does not break lines of JSON.
pub fn log_stderr_of_servers() {
    LOGS_STDERR.store(true, Ordering::Relaxed);
}

/// A remote server as its table has it, with variables in place of secrets.
#[derive(Clone)]
pub struct Address {
    pub url: Url,
    pub query: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub optional_headers: BTreeMap<String, String>,
}

impl Address {
    pub fn bare(url: Url) -> Self {
        Self {
            url,
            query: None,
            headers: BTreeMap::new(),
            optional_headers: BTreeMap::new(),
        }
    }

    pub fn configured(own: &ServerConfig) -> Option<Self> {
        Some(Self {
            url: own.url.as_ref()?.0.clone(),
            query: own.query.clone(),
            headers: own.headers.clone(),
            optional_headers: own.optional_headers.clone(),
        })
    }
}

/// `given` is a command that takes the place of what is configured, unless it is empty.
pub fn target(config: &Config, name: &str, given: Vec<OsString>) -> Result<Target, OperatorError> {
    if !given.is_empty() {
        if let Some(managed) = &config.managed {
            managed.check_command(name, &given)?;
        }
        return Ok(Target::Command(command(
            config,
            name,
            given,
            Variables::new(),
        )?));
    }
    let Some(own) = config.servers.get(name) else {
        let hint = suggestion(name, config.servers.keys().map(String::as_str));
        return Err(format!(
            "there is no [servers.{name}], and no command after `--`{hint}"
        ))
        .at(&config.path());
    };
    let has_remote_keys = own.query.is_some()
        || own.ca_file.is_some()
        || !own.headers.is_empty()
        || !own.optional_headers.is_empty();
    match Address::configured(own) {
        Some(address) if own.command.is_empty() && own.env.is_empty() => {
            remote(config, name, &address, &recorded_variables(config, name)).map(Target::Remote)
        }
        None if own.is_reachable() && !has_remote_keys => configured_command(config, name, own),
        _ => Err(format!(
            "the server `{name}` needs either a `command`, which takes `env`, or a `url`, which takes `headers` and `ca_file`"
        ))
        .at(&config.path()),
    }
}

fn configured_command(
    config: &Config,
    name: &str,
    own: &ServerConfig,
) -> Result<Target, OperatorError> {
    let record = if own.from_client {
        WrapRecord::read(&config.directory)?
    } else {
        WrapRecord::default()
    };
    let words = own.command.iter().map(OsString::from).collect();
    let Some((made, launch)) = record.entry_of(name, &own.command) else {
        return Ok(Target::Command(command(
            config,
            name,
            words,
            Variables::new(),
        )?));
    };
    let words = if own.command.is_empty() {
        made.command()
    } else {
        own.command.clone()
    };
    let started = as_client(config, name, &words, &launch).map_err(|failure| {
        OperatorError::Wrong(format!(
            "`{name}` cannot be started as its client starts it: {}",
            failure.message()
        ))
    });
    started.map(Target::Command)
}

/// Those of a remote server's entry. It is no failure to find none, since a client may have passed them to us.
pub fn recorded_variables(config: &Config, name: &str) -> Variables {
    if !config.servers.get(name).is_some_and(|own| own.from_client) {
        return Variables::new();
    }
    let record = WrapRecord::read(&config.directory).unwrap_or_default();
    record
        .entry_of(name, &[])
        .and_then(|(_, launch)| launch.variables().ok())
        .unwrap_or_default()
}

/// What `zkmcp wrap` runs when a client starts it from an entry.
pub fn as_client(
    config: &Config,
    name: &str,
    words: &[String],
    launch: &Launch,
) -> Result<ServerCommand, OperatorError> {
    let words = words
        .iter()
        .map(|word| launch.expand(word).map(OsString::from))
        .collect::<Result<_, _>>()?;
    let folder = launch.folder()?;
    if !folder.is_dir() {
        return Err("the server starts in this folder, and there is none").at(&folder);
    }
    let mut variables = launch.variables()?;
    variables.retain(|name, _| !name.starts_with("ZKMCP_"));
    Ok(ServerCommand {
        folder: Some(folder),
        ..command(config, name, words, variables)?
    })
}

fn command(
    config: &Config,
    name: &str,
    command: Vec<OsString>,
    mut variables: Variables,
) -> Result<ServerCommand, OperatorError> {
    if let Some(own) = config.servers.get(name) {
        variables.extend(own.env.clone());
    }
    let env = environment(config, name, variables)?;
    Ok(ServerCommand {
        command,
        env,
        folder: None,
        log_stderr: LOGS_STDERR.load(Ordering::Relaxed),
    })
}

/// With values in place of references: in `env`, and in what the client has put into our own environment.
fn environment(
    config: &Config,
    server: &str,
    mut env: BTreeMap<String, String>,
) -> Result<BTreeMap<String, String>, OperatorError> {
    let store = VaultStore(config.directory.clone());
    for (name, value) in &mut env {
        let Some(reference) = SettingReference::find(value) else {
            continue;
        };
        let filled = reference.fill(&store, server).map_err(|why| {
            OperatorError::Wrong(format!("the variable {name} of `{server}`: {why}"))
        })?;
        value.clone_from(&filled);
    }
    // One that is not bound to this server may be meant for another, and is passed on as it is.
    for (name, value) in std::env::vars_os() {
        let Some((name, value)) = name.to_str().zip(value.to_str()) else {
            continue;
        };
        if let Some(reference) = SettingReference::find(value)
            && let Ok(filled) = reference.fill(&store, server)
        {
            env.entry(name.into()).or_insert_with(|| filled.to_string());
        }
    }
    Ok(env)
}

fn remedy(name: &str) -> String {
    format!("the operator should run `zkmcp login {name}`, or check the server's `headers`")
}

/// A variable that our own environment lacks is looked for among `passed`.
pub fn remote(
    config: &Config,
    name: &str,
    address: &Address,
    passed: &Variables,
) -> Result<Arc<Remote>, OperatorError> {
    let in_table = |why| format!("[servers.{name}]: {why}");
    let expand = |template: &str| {
        expand_with(template, |name| {
            std::env::var(name)
                .ok()
                .or_else(|| passed.get(name).cloned())
        })
    };
    let mut url = address.url.clone();
    if let Some(template) = &address.query {
        let query = expand(template).map_err(|why| in_table(format!("its `query`: {why}")));
        url.set_query(Some(&query.at(&config.path())?));
    }
    let mut values = BTreeMap::new();
    for (header, template) in &address.headers {
        let value = expand(template).map_err(|why| in_table(format!("the header {header}: {why}")));
        values.insert(header.clone(), value.at(&config.path())?);
    }
    for (header, template) in &address.optional_headers {
        if let Ok(value) = expand(template) {
            values.retain(|other, _| !other.eq_ignore_ascii_case(header));
            values.insert(header.clone(), value);
        }
    }
    let headers = headers(&VaultStore(config.directory.clone()), name, &values)
        .map_err(in_table)
        .at(&config.path())?;
    let url = &url;
    let is_same_origin = |own: &&ServerConfig| {
        own.url
            .as_ref()
            .is_some_and(|own| own.0.origin() == url.origin())
    };
    let own = config.servers.get(name).filter(is_same_origin);
    let authority = config.pem(own.and_then(|own| own.ca_file.as_ref()))?;
    let client = http_client(url, authority.as_deref())
        .map_err(in_table)
        .at(&config.path())?;
    let tokens: Option<Arc<dyn Tokens>> = if headers.contains_key(AUTHORIZATION) {
        None
    } else {
        Some(Arc::new(Logins::new(config, name, url, client.clone())))
    };
    Ok(Arc::new(Remote {
        remedy: remedy(name),
        url: url.clone(),
        client,
        headers,
        tokens,
        moved: Default::default(),
    }))
}

fn headers(
    store: &VaultStore,
    server: &str,
    values: &BTreeMap<String, Zeroizing<String>>,
) -> Result<HeaderMap, String> {
    const OURS: [&str; 7] = [
        "accept",
        "connection",
        "content-length",
        "content-type",
        "last-event-id",
        "transfer-encoding",
        "zkmcp-caller",
    ];
    let mut headers = HeaderMap::new();
    for (name, text) in values {
        let known = match HeaderName::try_from(name) {
            Ok(known) if !OURS.contains(&known.as_str()) && !known.as_str().starts_with("mcp-") => {
                known
            }
            _ => return Err(format!("`{name}` is not a header that can be set")),
        };
        let filled = match SettingReference::find(text.trim()) {
            Some(reference) => reference
                .fill(store, server)
                .map_err(|why| format!("the header {name}: {why}"))?,
            None => text.clone(),
        };
        let mut value = HeaderValue::try_from(filled.trim())
            .map_err(|_| format!("the header {name} has a control character"))?;
        value.set_sensitive(true);
        headers.append(known, value);
    }
    Ok(headers)
}
